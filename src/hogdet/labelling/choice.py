"""Which picture to ask about next: uncertainty sampling, over pictures from all over the folder."""

from collections.abc import Iterator

import numpy as np

from hogdet.labelling.suggestions import Suggestion


def uncertainty(found: list[Suggestion]) -> float:
    """The mistakes to expect for each object, since a confidence is the chance of being right.

    By their plain number, the most crowded pictures would come while the model is at its worst.
    """
    mistakes = sum(min(each.confidence, 1 - each.confidence) for each in found)
    return mistakes / (1 + sum(each.confidence for each in found))


def spread_out(names: list[str], waiting: list[str]) -> Iterator[str]:
    """The waiting pictures, each as far along the list as can be from all that are taken.

    Neighbours in a folder or a video tend to look alike, and teach the same thing twice.
    """
    names = list(names)  # Frames of a video may still be arriving.
    wanted = set(waiting)
    places = np.arange(len(names), dtype=float)
    taken = np.array([name not in wanted for name in names], bool)
    before = np.maximum.accumulate(np.where(taken, places, -np.inf))
    after = np.minimum.accumulate(np.where(taken, places, np.inf)[::-1])[::-1]
    distance = np.minimum(places - before, after - places)
    for _ in wanted:
        farthest = int(distance.argmax())
        yield names[farthest]
        distance = np.minimum(distance, abs(places - farthest))
