"""Boxes on their way through the detector.

An oriented model's have a fifth column: the angle, in radians, by which the box of the first four
is turned about its centre.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Flags, Floats, Ints
from hogdet.kernels.candidates import table_of


class Candidates(NamedTuple):
    boxes: Boxes
    scores: Floats
    class_id: Ints
    source: Ints
    """Which template proposed each box, or how many levels below a network's usual ones it lay."""

    @staticmethod
    def of(boxes: Boxes, scores: Floats, class_id: Ints | int = 0) -> "Candidates":
        zeros = np.zeros(len(boxes), np.int64)
        return Candidates(boxes, scores, zeros + class_id, zeros)

    @staticmethod
    def from_table(table: Floats, oriented: bool) -> "Candidates":
        return Candidates(table[:, : 4 + oriented], table[:, 5], *table[:, 6:].T.astype(np.int64))

    @property
    def table(self) -> Floats:
        """A copy, as kernels take it."""
        return table_of(*self)

    @property
    def oriented(self) -> bool:
        return bool(self.boxes.shape[1] == 5)

    def select(self, chosen: Flags | Ints | slice) -> "Candidates":
        return Candidates._make(column[chosen] for column in self)

    @staticmethod
    def join(parts: Sequence["Candidates"]) -> "Candidates":
        if not parts:
            return Candidates.of(np.zeros((0, 4)), np.zeros(0))
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def outlines(boxes: Boxes) -> Boxes | Corners:
    """Candidates' boxes as `core.boxes` takes them: unchanged if upright, and otherwise corners."""
    if boxes.shape[1] == 4:
        return boxes
    upright, degrees = boxes[:, :4], np.degrees(boxes[:, 4])
    return turned.from_measures(np.c_[geometry.centres(upright), geometry.sizes(upright), degrees])


def with_angles(boxes: Boxes | Corners) -> Boxes:
    """The inverse of `outlines`. A turned box lies along its length."""
    if boxes.ndim == 2:
        return boxes
    rows = turned.measures(boxes)
    return np.hstack([geometry.around(rows[:, :2], rows[:, 2:4]), np.radians(rows[:, 4:])])
