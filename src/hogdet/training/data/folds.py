"""Which part of the data each sample is held out with."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats, Ints
from hogdet.training.data.images import Images

FEWEST_OBJECTS = 3  # What is learned from one object says little of a model that has two.
RUN_SHARE = 8  # Neighbouring files are often neighbouring frames, so deal them out in runs.
MOST_IN_A_FOLD = 0.7  # Of a class's views. With more, the other folds hardly teach it.


@dataclass(frozen=True, eq=False)
class Folds:
    count: int
    """1 means that nothing can be held out."""
    of_image: Ints
    borders: Floats | None = None
    """If only one view has objects, images are cut into strips at these coordinates instead."""
    axis: int = 0

    @staticmethod
    def none(images: int) -> "Folds":
        return Folds(1, np.zeros(images, np.int64))

    def of(self, image: Ints, points: Floats) -> Ints:
        if self.borders is None:
            return self.of_image[image]
        return np.searchsorted(self.borders, points[:, self.axis])

    def in_image(self, index: int) -> list[int]:
        return [int(self.of_image[index])] if self.borders is None else list(range(self.count))

    def to_hold_out(self, images: Images) -> int:
        """For a learner that holds out one fold: the first that costs it no class, or -1."""
        if self.count == 1:
            return -1
        image, boxes, class_id = images.objects
        counts = _tally(class_id, self.of(image, geometry.centres(boxes)))
        lost = (counts * (counts == counts.sum(axis=1, keepdims=True))).sum(axis=0)
        return int(np.where(counts.any(axis=0), lost, np.inf).argmin())


def make_folds(images: Images, most: int) -> Folds:
    """Up to `most` folds, or one if holding out would leave most objects' classes untaught."""
    folds, objects = _divide(images, most), images.objects
    counts = _tally(objects.class_id, folds.of(objects.image, geometry.centres(objects.boxes)))
    untaught = np.count_nonzero(counts, axis=1) == 1
    if untaught[objects.class_id].mean() >= 0.5 or len(objects.boxes) < FEWEST_OBJECTS:
        return Folds.none(len(images))
    return folds


def _divide(images: Images, most: int) -> Folds:
    # Frames whose objects have not moved are one view, wherever they are in the list.
    views: dict[object, int] = {}
    labelled = np.flatnonzero(images.has_objects)
    view_of = [
        views.setdefault(index if images.dataset.crops else _layout(images, index), len(views))
        for index in labelled.tolist()
    ]
    of_image = np.zeros(len(images), int)
    if len(views) > 1:
        classes_of: list[set[int]] = [set() for _ in views]
        for index, view in zip(labelled, view_of, strict=True):
            classes_of[view] = classes_of[view] or set(images[index].class_id.tolist())
        count, backgrounds = min(most, len(views)), np.flatnonzero(~images.has_objects)
        of_image[labelled] = _deal(classes_of, most)[view_of]
        of_image[backgrounds] = _deal([()] * len(backgrounds), count)
        return Folds(count, of_image)

    points = geometry.centres(images.objects.boxes[images.objects.image == labelled[0]])
    axis = int(np.ptp(points, axis=0).argmax())
    places = np.unique(points[:, axis])
    strips = np.array_split(places, min(most, len(places)))
    borders = [(before[-1] + after[0]) / 2 for before, after in pairwise(strips)]
    return Folds(len(strips), of_image, np.array(borders), axis)


def _layout(images: Images, index: int) -> object:
    image = images[index]
    coarse = np.round(image.boxes / (0.01 * max(image.size)))
    return image.size, tuple(sorted(map(tuple, coarse.tolist())))


def _tally(classes: Ints, folds: Ints) -> Ints:
    """How often each class, a row, is in each fold, a column."""
    counts = np.zeros((classes.max() + 1, folds.max() + 1), int)
    np.add.at(counts, (classes, folds), 1)
    return counts


def _deal(classes_of: Sequence[Collection[int]], count: int) -> Ints:
    """Each item's fold depends only on those before it, so adding one at the end moves no other.

    Runs grow with their place in the list. One ends early if its fold would hold most of a class,
    as it would where the files are sorted by class.
    """

    def has_room(counts: Ints, fold: int) -> bool:
        return bool(counts[fold] + 1 <= max(MOST_IN_A_FOLD * (counts.sum() + 1), 1))

    seen: defaultdict[int, Ints] = defaultdict(lambda: np.zeros(count, np.int64))
    folds, fold, left = np.zeros(len(classes_of), np.int64), -1, 0
    for item, classes in enumerate(classes_of):
        for _ in range(count):
            if left and all(has_room(seen[each], fold) for each in classes):
                break
            fold, left = (fold + 1) % count, item // RUN_SHARE + 1
        folds[item], left = fold, left - 1
        for each in classes:
            seen[each][fold] += 1
    return folds
