"""OpenCV's padding: the image, mirrored outwards."""

from typing import NamedTuple

import numpy as np

from hogdet.arrays import Planes
from hogdet.errors import HogdetError
from hogdet.features.gradients import mirrored
from hogdet.features.resample import WIDE, widened
from hogdet.opencv.arguments import Pair
from hogdet.runtime.vectors import Array, Value, kernel, loop, maximum, steps, where

MOST_PADDING = 4096


class Padded(NamedTuple):
    planes: Planes
    rim: int
    """Further pixels around the padding, which only its gradients see."""
    size: Pair
    """With the padding and without the rim."""

    @property
    def later_wins_from(self) -> int:
        """OpenCV does four columns at a time, and breaks ties the other way in those left over."""
        return self.rim + self.size[0] // 4 * 4


def pad(planes: Planes, before: Pair, after: Pair) -> Padded:
    size = planes.shape[2] + before[0] + after[0], planes.shape[1] + before[1] + after[1]
    if before == after == (0, 0):
        return Padded(planes, 0, size)
    if not 0 <= min(*before, *after) <= max(*before, *after) <= MOST_PADDING:
        raise HogdetError(f"padding must be from 0 to {MOST_PADDING}, not {before} and {after}")
    padded = np.empty((len(planes), size[1] + 2, size[0] + 2 + WIDE), np.uint8)
    _mirror(widened(planes, WIDE), planes.shape[2], before[0] + 1, before[1] + 1, padded)
    return Padded(padded[..., :-WIDE], 1, size)


@kernel
def _mirror(planes: Array, width: Value, left: Value, top: Value, padded: Array) -> None:
    """As `np.pad(mode="reflect")`, which takes longer than describing a crop does."""

    def folded(index: Value, size: Value) -> Value:
        return mirrored(abs(index) % maximum(2 * size - 2, 1), size)

    for channel in loop(planes.shape[0]):
        source, target = planes.at(channel), padded.at(channel)
        for y in loop(target.shape[0]):
            row = source.at(folded(y - top, source.shape[0]))
            for x in steps(source.shape[1], WIDE):
                target[y, x + left] = row.load(x, lanes=WIDE)
        for added in loop(target.shape[1] - WIDE - width):
            x = where(added < left, added, added + width)
            original = left + folded(x - left, width)
            for y in loop(target.shape[0]):
                target[y, x] = target[y, original]
