"""Bilinear resampling of turned boxes. Plain twin: `reference.pyramid.resample`."""

import numpy as np

from hogdet.kernels.boxes import centre_and_size, turned_by
from hogdet.kernels.pixels.planes import Picture
from hogdet.kernels.vectors import (
    LANES,
    Value,
    apart,
    clip,
    constant,
    empty,
    join,
    loop,
    maximum,
    minimum,
    round_up,
)


@apart
def write_turned(source: Picture, box: Value, angle: Value, target: Picture, channels: int) -> None:
    """As `write_resampled`, with the box first turned clockwise about its centre, in radians."""
    centre, size = centre_and_size(box)
    pixels = join(target.width, target.height).astype(np.float64)
    # How far the source position moves, in x and y, from one target pixel to the next.
    across, down = (
        turned_by(size / pixels * constant(axis, np.float64), angle) for axis in np.eye(2)
    )
    first = centre - 0.5 - across * (pixels[0] - 1) / 2 - down * (pixels[1] - 1) / 2
    last = join(source.width, source.height).astype(np.float64) - 1
    origin = clip(centre.floor(), 0, last)  # Near it, float32 is exact enough.

    def locate(axis: int, x: Value, y: Value) -> tuple[Value, Value]:
        """The source pixel at or before each target pixel, and the next one's weight out of 256."""
        start = (first + y.astype(np.float64) * down - origin)[axis].astype(np.float32)
        columns = (x.astype(np.int32) + constant(range(LANES), np.int32)).astype(np.float32)
        low, high = (each[axis].astype(np.float32) for each in (-origin, last - origin))
        position = clip(start + columns * across[axis].astype(np.float32), low, high)
        pixel = minimum(position.floor(), maximum(high - 1, low))
        weight = ((position - pixel) * 256).rint().astype(np.int32)
        return pixel.astype(np.int32) + origin[axis].astype(np.int32), weight

    pitch, row_step = round_up(target.width, LANES), source.planes.shape[2]
    below = minimum(source.height - 1, 1) * row_step
    with empty(np.int32, 3, pitch) as plan, empty(np.uint8, channels, 2, 2 * pitch) as pairs:
        for y in loop(target.height):
            for x in loop(0, pitch, LANES):
                (left, plan[1, x]), (top, plan[2, x]) = locate(0, x, y), locate(1, x, y)
                plan[0, x] = top * row_step.astype(np.int32) + left
            for x in loop(target.width):
                place = plan[0, x].astype(np.int64)
                for channel in range(channels):
                    plane = source.planes.at(channel).flat()
                    for row, start in enumerate((place, place + below)):
                        pairs[channel, row, 2 * x] = plane.load(start, lanes=2)
            for x in loop(0, pitch, LANES):
                rightward, downward = plan.load(1, x), plan.load(2, x)
                for channel in range(channels):
                    rows = (pairs.load(channel, row, 2 * x, lanes=2 * LANES) for row in (0, 1))
                    words = (row.view(np.uint16).astype(np.int32) for row in rows)
                    upper, lower = (_between(each & 255, each >> 8, rightward) for each in words)
                    blend = (_between(upper, lower, downward) + 32768) >> 16
                    target.planes[channel, y, x] = blend.astype(np.uint8)


def _between(first: Value, second: Value, weight: Value) -> Value:
    return (first << 8) + (second - first) * weight
