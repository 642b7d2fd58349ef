"""Bilinear resampling of turned boxes, for making turned copies of training examples."""

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats, Planes
from hogdet.runtime.vectors import Array, Value, fma, kernel, loop, maximum, minimum


def resample_turned(
    planes: Planes, boxes: Boxes, angles: Floats, height: int, width: int
) -> Planes:
    """As `resample`, with each box first turned clockwise about its centre, in radians."""
    steps = geometry.sizes(boxes) / (width, height)
    across = np.stack([np.cos(angles), np.sin(angles)], axis=1) * steps[:, :1]
    down = np.stack([-np.sin(angles), np.cos(angles)], axis=1) * steps[:, 1:]
    first = geometry.centres(boxes) - 0.5 - across * (width - 1) / 2 - down * (height - 1) / 2
    crops = np.empty((len(boxes), len(planes), height, width), np.uint8)
    _sample(planes, np.stack([first, across, down], axis=1), crops, channels=len(planes))
    return crops


@kernel
def _sample(planes: Array, walks: Array, crops: Array, *, channels: int) -> None:
    def neighbours(walk: Array, axis: int, x: Value, y: Value) -> tuple[Value, Value, Value]:
        last = planes.shape[2 - axis] - 1
        position = fma(
            x.astype(np.float64),
            walk[1, axis],
            fma(y.astype(np.float64), walk[2, axis], walk[0, axis]),
        )
        position = minimum(maximum(position, 0), last.astype(np.float64))
        fixed = fma(position, 256, 0.5).astype(np.int64)
        return fixed >> 8, minimum((fixed >> 8) + 1, last), fixed & 255

    for index in loop(crops.shape[0]):
        for y in loop(crops.shape[2]):
            for x in loop(crops.shape[3]):
                left, right, rightward = neighbours(walks.at(index), 0, x, y)
                top, bottom, downward = neighbours(walks.at(index), 1, x, y)
                for channel in range(channels):
                    upper, lower = (
                        planes[channel, row, left].astype(np.int64) * (256 - rightward)
                        + planes[channel, row, right].astype(np.int64) * rightward
                        for row in (top, bottom)
                    )
                    blend = upper * (256 - downward) + lower * downward
                    crops[index, channel, y, x] = ((blend + 32768) >> 16).astype(np.uint8)
