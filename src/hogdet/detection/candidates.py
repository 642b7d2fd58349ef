"""Boxes on their way through the detector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Boxes, Flags, Floats, Ints


class Candidates(NamedTuple):
    boxes: Boxes
    scores: Floats
    class_id: Ints
    template: Ints
    """Which one proposed each box, if templates did."""

    @staticmethod
    def of(boxes: Boxes, scores: Floats, class_id: Ints | int = 0) -> "Candidates":
        zeros = np.zeros(len(boxes), np.int64)
        return Candidates(boxes, scores, zeros + class_id, zeros)

    def select(self, chosen: Flags | Ints | slice) -> "Candidates":
        return Candidates._make(column[chosen] for column in self)

    @staticmethod
    def join(parts: Sequence["Candidates"]) -> "Candidates":
        if not parts:
            return Candidates.of(np.zeros((0, 4)), np.zeros(0))
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))
