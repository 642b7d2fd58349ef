"""The training images, decoded on demand, and their objects in one table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Flags, Floats, Ints
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.candidates import with_angles
from hogdet.detection.pyramid import Pyramid
from hogdet.training.data.cache import Cache
from hogdet.training.data.slant import slants

BACKGROUND_OVERLAP = 0.3  # A window that overlaps an object more is no fair negative.
CROWDING = 0.5  # An object counts as its picture's number of them, to minus this power.


class Objects(NamedTuple):
    image: Ints
    boxes: Boxes
    class_id: Ints


class Images:
    def __init__(self, dataset: Dataset, cache: Cache | None = None) -> None:
        self.dataset, self.cache = dataset, cache or Cache()
        self.sizes = np.array([image.size for image in dataset.images])
        self.oriented = dataset.oriented
        self.boxes = [with_angles(outlines_in(image)) for image in dataset.images]
        """Each image's, in the form of `Candidates`: in an oriented set, with an angle."""
        self._slants: dict[int, Floats] = {}
        counts = [int((~image.ignore).sum()) for image in dataset.images]
        self.objects = Objects(
            np.repeat(np.arange(len(counts)), counts),
            np.concatenate([own[~self[i].ignore] for i, own in enumerate(self.boxes)]),
            np.concatenate([image.class_id[~image.ignore] for image in dataset.images]),
        )
        self.has_objects = np.array(counts) > 0

    def __len__(self) -> int:
        return len(self.dataset.images)

    def __getitem__(self, index: int | np.integer) -> LabelledImage:
        return self.dataset.images[index]

    def pyramid(self, index: int) -> Pyramid:
        return self.cache.pyramid(self[index])

    def slants(self, index: int) -> Floats:
        if index not in self._slants:
            self._slants[index] = slants(self.pyramid(index), self[index].boxes)
        return self._slants[index]

    def level(self, boxes: Boxes) -> Boxes:
        """Upright boxes in the form of this set's own."""
        return np.pad(boxes, [(0, 0), (0, self.oriented)])

    def changed(self, images: Iterable[LabelledImage], *notes: str) -> "Images":
        """Other labels on the same pixels."""
        notes = (*self.dataset.notes, *notes)
        return Images(replace(self.dataset, images=tuple(images), notes=notes), self.cache)

    def only(self, indices: Ints) -> "Images":
        return self.changed(self[index] for index in indices)

    def some(self, most: int, random: np.random.Generator) -> Ints:
        """About so many indices. However rare the images with objects are, some are among them."""
        order = random.permutation(len(self))
        return np.union1d(order[:most], order[self.has_objects[order]][: most // 3])

    def is_clear(self, index: int, boxes: Boxes, of_class: int | None = None) -> Flags:
        """Which boxes are surely background, or at least not objects of the given class."""
        image = self[index]
        counted = ~image.ignore & (of_class is None or image.class_id == of_class)
        overlap = geometry.nearest(boxes, outlines_in(image)[counted])[1]
        return (overlap < BACKGROUND_OVERLAP) & ~self.is_ignored(index, boxes)

    def is_ignored(self, index: int, boxes: Boxes | Corners) -> Flags:
        """Which boxes lie on an ignore region, or mostly in one."""
        regions = outlines_in(self[index])[self[index].ignore]
        ignored = np.zeros(len(boxes), bool)
        for rows, near in geometry.strips(boxes, regions) if len(regions) else ():
            on = geometry.iou(boxes[rows], regions[near]) >= BACKGROUND_OVERLAP
            ignored[rows] = (on | (geometry.covered(boxes[rows], regions[near]) >= 0.5)).any(axis=1)
        return ignored


def outlines_in(image: LabelledImage) -> Boxes | Corners:
    return image.boxes if image.corners is None else image.corners


def with_guesses(
    image: LabelledImage, boxes: Boxes | Corners, class_id: Ints, ignore: Flags, confidence: Floats
) -> LabelledImage:
    """The image with further labels, which a model has found."""
    both = np.concatenate([outlines_in(image), boxes])
    return replace(
        image,
        boxes=np.concatenate([image.boxes, turned.enclosing(boxes)]),
        corners=None if image.corners is None else both,
        class_id=np.concatenate([image.class_id, class_id]),
        ignore=np.concatenate([image.ignore, ignore]),
        confidence=np.concatenate([np.ones(len(image.boxes)), confidence]),
    )
