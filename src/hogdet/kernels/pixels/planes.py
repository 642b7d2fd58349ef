"""Pixels a channel at a time, as kernels read them."""

from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Pixels, Planes
from hogdet.kernels.vectors import (
    LANES,
    Array,
    Value,
    loop,
    maximum,
    minimum,
    parallel_kernel,
    steps,
    when,
)

WIDE = 2 * LANES  # Lanes of 16 bits.
ROWS_AN_ITEM = 96


class Picture(NamedTuple):
    """Planes inside a kernel. Vectors may read and write the columns past `width`."""

    planes: Array
    width: Value

    @property
    def height(self) -> Value:
        return self.planes.shape[1]


def widened(planes: Planes, width: int) -> Planes:
    """Repeat the last column until the planes are wide enough to fill a vector."""
    if planes.shape[-1] >= width:
        return planes
    return planes.take(np.arange(width), axis=-1, mode="clip")


def mirrored(index: Value, size: Value) -> Value:
    """Reflect about the first and last pixel, so that no gradient crosses the image's edge.

    An index that one reflection does not bring inside becomes 0.
    """
    return maximum(minimum(abs(index), 2 * (size - 1) - abs(index)), 0)


def to_planes(pixels: Pixels) -> Planes:
    """(height, width, channels) to (channels, height, width)."""
    height, width, channels = pixels.shape
    if channels == 1:
        return np.ascontiguousarray(pixels.transpose(2, 0, 1))
    planes = np.empty((3, height, width), np.uint8)
    split_channels(pixels, planes)
    return planes


def split_channels(pixels: Pixels, planes: Planes) -> None:
    """Fill the planes, which may be a view of larger ones, or be in reverse order."""
    height, width, channels = pixels.shape
    if channels == 3:
        rows = pixels.reshape(height, 3 * width)
        rows = rows if rows.strides[1] == 1 else rows.copy()
        _split_channels(-(-height // ROWS_AN_ITEM), rows, planes)
    else:
        planes[...] = pixels.transpose(2, 0, 1)


@parallel_kernel
def _split_channels(item: Value, rows: Array, planes: Array) -> None:
    for y in loop(item * ROWS_AN_ITEM, minimum((item + 1) * ROWS_AN_ITEM, rows.shape[0])):
        write_split(rows.at(y), 3, [planes.at(channel, y) for channel in range(3)], planes.shape[2])


def write_split(row: Array, step: int, targets: list[Array], width: Value) -> None:
    """Deal out a row of pixels of `step` bytes each. A grey one goes to every target."""

    def deal(x: Value, lanes: int) -> None:
        mixed = row.load(step * x, lanes=step * lanes)
        for channel, target in enumerate(targets):
            target[x] = mixed[channel % step :: step]

    with when(width >= WIDE):
        for x in steps(width, WIDE):
            deal(x, WIDE)
    with when(width < WIDE):
        for x in loop(width):
            deal(x, 1)
