"""The training images, decoded on demand, and their objects in one table."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Flags, Ints
from hogdet.datasets import Dataset
from hogdet.detection.pyramid import Pyramid
from hogdet.features.resample import to_planes
from hogdet.runtime.threads import Progress, parallel_map, reporting
from hogdet.tune import T

BACKGROUND_OVERLAP = 0.3  # Between this and 0.5, a box is neither background nor an object.

Result = TypeVar("Result")


class Objects(NamedTuple):
    image: Ints
    boxes: Boxes
    class_id: Ints


class Scenes:
    """Runs work over a data set's images on threads, keeping as many decoded as fit a budget."""

    def __init__(self, dataset: Dataset, cache_bytes: int, threads: int, progress: Progress | None) -> None:
        self.dataset, self.images, self.threads = dataset, dataset.images, threads
        self.progress = progress
        self.sizes = np.array([image.size for image in self.images])
        counts = [int((~image.ignore).sum()) for image in self.images]
        self.objects = Objects(
            np.repeat(np.arange(len(counts)), counts),
            np.concatenate([image.boxes[~image.ignore] for image in self.images]),
            np.concatenate([image.class_id[~image.ignore] for image in self.images]),
        )
        self.has_objects = np.array(counts) > 0
        self._cached = np.cumsum(4 * self.sizes.prod(axis=1)) <= cache_bytes
        self._pyramids: dict[int, Pyramid] = {}

    def pyramid(self, index: int) -> Pyramid:
        pyramid = self._pyramids.get(index) or Pyramid(to_planes(self.images[index].pixels()))
        if self._cached[index]:
            self._pyramids[index] = pyramid
        return pyramid

    def map(
        self,
        stage: str,
        work: Callable[[int], Result],
        indices: Sequence[int] | Ints,
        done: int = 0,
        total: int | None = None,
    ) -> list[Result]:
        """Apply `work` to each index and report progress, as part of a longer stage if need be."""
        run = reporting(work, self.progress, stage, total or len(indices), done)
        return parallel_map(run, map(int, indices), self.threads)

    def is_clear(self, index: int, boxes: Boxes, of_class: int | None = None, overlap: float = BACKGROUND_OVERLAP) -> Flags:
        """Which boxes are surely background, or at least not objects of the given class."""
        image = self.images[index]
        counted = image.ignore | (of_class is None or image.class_id == of_class)
        clear = geometry.nearest(boxes, image.boxes[counted])[1] < overlap
        if image.ignore.any():
            clear &= geometry.covered(boxes, image.boxes[image.ignore]).max(axis=1) < 0.5
        return clear

    def may_be_unlabelled(self, index: int, boxes: Boxes) -> Flags:
        """Which boxes could be objects that were overlooked: not in a background, nor mere parts."""
        if self.dataset.crops or not self.has_objects[index]:
            return np.zeros(len(boxes), bool)
        labelled = self.images[index].boxes
        nearest, overlap = geometry.nearest(boxes, labelled)
        # From the overlap, shared / (first + second - shared), to the shared area.
        shared = overlap / (1 + overlap) * (geometry.areas(boxes) + geometry.areas(labelled[nearest]))
        return (overlap < T("strayiou", 0.35)) & (shared < T("straycov", 0.7) * geometry.areas(boxes))
