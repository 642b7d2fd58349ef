"""What a few examples show of how their objects may be posed."""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.detection.networks.verifier import Verifier
from hogdet.training.data.images import Images, Objects
from hogdet.training.data.poses import Symmetry
from hogdet.training.examples.features import describe

TURNS, MOST_COMPARED = 24, 8
CLEARLY = 1.6  # Times as far.


def symmetry_of(images: Images, starter: Verifier) -> Symmetry:
    """Objects lie at any angle if the examples match each other far better once turned.

    They have mirror images, unless the examples match those far worse.
    """
    image, boxes, class_id = Objects._make(each[:MOST_COMPARED] for each in images.objects)
    pairs = (class_id[:, None] == class_id) & ~np.eye(len(boxes), dtype=bool)
    if images.oriented or not pairs.any():
        return Symmetry(len(set(class_id)) == 1, rotation=180.0 * images.oriented)

    # An object's box changes as it turns, but its diagonal changes little.
    sides = np.hypot(*geometry.sizes(boxes).T)[:, None] * (0.8, 0.8)
    squares = geometry.around(geometry.centres(boxes), sides).repeat(TURNS, axis=0)
    posed = np.c_[squares, np.tile(np.arange(TURNS) * 2 * np.pi / TURNS, len(boxes))]
    seen = np.stack([
        describe(starter, images, image.repeat(TURNS), posed, -3, mirror=each)
        for each in (False, True)
    ]).reshape(2, len(boxes), TURNS, -1)  # fmt: skip
    seen -= seen.mean(axis=2, keepdims=True)  # What is left changes with the angle.
    seen /= np.linalg.norm(seen, axis=3, keepdims=True) + 1e-9
    likeness = (seen @ seen[0, :, 0].T).swapaxes(2, 3)[:, pairs]
    level, best = (
        likeness[..., [-1, 0, 1]].max(axis=2).mean(axis=1),
        likeness.max(axis=2).mean(axis=1),
    )
    turns = 1 - level[0] > CLEARLY * (1 - best[0])
    plain, mirrored = best if turns else level
    return Symmetry(bool(1 - mirrored <= CLEARLY * (1 - plain)), rotation=180.0 * bool(turns))
