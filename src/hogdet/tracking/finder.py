"""The tracker's use of the detector: where to search, what is there, and how it looks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.detections import Detections
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.tracking.appearance import colours
from hogdet.tracking.changes import Changes
from hogdet.tracking.kalman import JITTER, Motion

if TYPE_CHECKING:
    from hogdet.detector import Detector

FULL_SECONDS, FULL_FRAMES = 3.0, 25  # A full search is due when both have passed.
SIZE_STEP = 1.15  # A tracked object is sought at this many times its height, either way,
REACH = 0.75  # and at most this many sizes from its predicted place. Further off, it is a change.
EXPLAINED = 0.25  # Changes within this many sizes of a tracked box are taken to be its own.
PATCH_TO_OBJECT = 2.0  # An object may be this much taller than the change that it makes.


@dataclass
class Finder:
    """For each frame, call `see`, then `find`, then `looks`. The settings are `Tracker`'s."""

    detector: "Detector"
    min_size: float | None
    max_size: float | None
    region: Sequence[float] | None
    full_search: bool

    def __post_init__(self) -> None:
        self._image_size = 0, 0
        self.steady = False
        """Whether the last frame was mostly like the one before."""

    def see(self, pyramid: Pyramid) -> Floats:
        """Take the next frame. Returns how far the camera has moved the picture."""
        self._pyramid = pyramid
        if self._image_size != (size := (pyramid.width, pyramid.height)):
            self._bounds = geometry.region_inside(self.region, *size)
            usual = min(self.detector.sizes_searched(*size)[0], (self.max_size or math.inf) / 2)
            self.least_height = usual if self.min_size is None else self.min_size
            self._changes = Changes(pyramid, self.least_height or usual)
            self._image_size, self._full_time, self._frames_since = size, -math.inf, FULL_FRAMES
        else:
            self._changes.see(pyramid)
            self._frames_since += 1
        shift = self._changes.camera_shift()
        self._still = bool((np.abs(shift) < 1).all())
        return shift

    def find(self, time: float, motions: Sequence[Motion]) -> Detections:
        """All that there is, however unsure, near these objects and where the picture changed."""
        due = time - self._full_time >= FULL_SECONDS and self._frames_since >= FULL_FRAMES
        patches = None if self.full_search else self._changes.take(_explained(motions))
        self.steady = self._still and patches is not None
        if patches is not None and not due:
            return self._search([*map(_around_object, motions), *map(_around_patch, patches)])
        self._changes.searched_all()
        self._full_time, self._frames_since = time, 0
        return self._search(None if self.region is None else [[*self._bounds, 0, math.inf]])

    def looks(self, boxes: Boxes) -> list[Floats]:
        """Descriptions of each box: its colours, and what the verifier makes of it."""
        if not len(boxes):
            return []
        embedded = self.detector.model.embed(self._pyramid, boxes)
        seen = colours(self._pyramid, boxes)
        return [seen] if embedded is None else [seen, embedded.astype(float)]

    def _search(self, rows: list[list[float]] | None) -> Detections:
        regions = None
        if rows is not None:
            regions = np.reshape(rows, (-1, 6))
            regions[:, :2] = np.maximum(regions[:, :2], self._bounds[:2])
            regions[:, 2:4] = np.minimum(regions[:, 2:4], self._bounds[2:])
            regions = regions[(regions[:, :2] < regions[:, 2:4]).all(axis=1)]
        search = Search(self.min_size, self.max_size, min_confidence=0, places=regions)
        found = self.detector.model.search(self._pyramid, search)
        if self.region is None:
            return found
        (x, y), (x0, y0, x1, y1) = geometry.centres(found.xyxy).T, self._bounds
        return found[(x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)]


def _around_patch(patch: Floats) -> list[float]:
    return [*patch, 0, PATCH_TO_OBJECT * geometry.sizes(patch).max()]


def _around_object(motion: Motion) -> list[float]:
    (x, y), height = motion.centre, math.exp(motion.log_sides[1])
    reach = motion.size * min(2 * math.sqrt(motion.variance + JITTER**2), REACH)
    return [x - reach, y - reach, x + reach, y + reach, height / SIZE_STEP, height * SIZE_STEP]


def _explained(motions: Sequence[Motion]) -> Boxes:
    """Where the objects that are in view were, and where they should be now."""
    boxes = [
        geometry.around(centre, np.exp(each.log_sides) + 2 * EXPLAINED * each.size)
        for each in motions
        if each.in_view
        for centre in (each.last_centre, each.centre)
    ]
    return np.reshape(boxes, (-1, 4))
