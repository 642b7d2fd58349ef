"""Bilinear resampling of 8-bit planes, bit for bit as OpenCV's INTER_LINEAR_EXACT."""

from typing import NamedTuple

import numpy as np

from hogdet.features.planes import WIDE
from hogdet.runtime.vectors import (
    Array,
    Value,
    Variable,
    constant,
    empty,
    loop,
    maximum,
    minimum,
    round_up,
    steps,
    when,
    where,
    zeros,
)

TABLE = 16  # Bytes that every CPU can look up in one instruction.
GROUPS = {8: 2.0, 4: 4.5, 1: np.inf}
"""Target columns whose sources all lie within one table, and the most that they can shrink by."""


class Picture(NamedTuple):
    """Planes inside a kernel. Vectors may read and write the columns past `width`."""

    planes: Array
    width: Value

    @property
    def height(self) -> Value:
        return self.planes.shape[1]


def write_halved(source: Picture, half: Picture, channel: Value) -> None:
    """Average each 2x2 square. An odd last row or column is repeated.

    Both have room for 2 * WIDE columns.
    """
    for y in loop(half.height):
        upper = source.planes.at(channel, 2 * y)
        lower = source.planes.at(channel, minimum(2 * y + 1, source.height - 1))
        target = half.planes.at(channel, y)
        for x in steps(maximum(source.width // 2, WIDE), WIDE):
            above, below = (r.load(2 * x, lanes=2 * WIDE).view(np.uint16) for r in (upper, lower))
            four = (above & 255) + (above >> 8) + (below & 255) + (below >> 8)
            target[x] = ((four + 2) >> 2).astype(np.uint8)
        with when((source.width & 1) > 0):
            above, below = (r[source.width - 1].astype(np.uint16) for r in (upper, lower))
            target[half.width - 1] = ((above + below + 1) >> 1).astype(np.uint8)


def group_for(step: float) -> int:
    """The largest group that can shrink by this much."""
    return next(group for group, most in GROUPS.items() if step <= most)


def _locate(index: Value, start: Value, step: Value, size: Value) -> tuple[Value, Value]:
    """The source pixel at or before a target pixel, and the weight of the next, out of 256."""
    position = (index.astype(np.float64) + 0.5) * step - 0.5 + start
    position = minimum(maximum(position, 0), (size - 1).astype(np.float64))
    pixel = minimum(position.floor(), maximum(size - 2, 0).astype(np.float64))
    return pixel.astype(np.int32), ((position - pixel) * 256).rint().astype(np.int32)


def _plan_columns(
    source: Picture, box: Value, width: Value, starts: Array, tables: Array, group: int
) -> None:
    """For each group, where its table starts; for each column, two places in it and a weight."""
    step = (box[2] - box[0]) / width.astype(np.float64)
    for x in loop(0, starts.shape[0], group):
        columns = x.astype(np.int32) + constant(range(group), np.int32)
        pixel, weight = _locate(columns, box[0], step, source.width)
        leftmost = minimum(pixel[:1], pixel[-1:])
        starts[x] = minimum(leftmost, source.planes.shape[2].astype(np.int32) - TABLE)
        place = minimum(pixel - starts[x], TABLE - 2)
        tables[0, 2 * x] = (place + ((place + 1) << 8)).astype(np.uint16).view(np.uint8)
        tables[1, 2 * x] = weight.astype(np.uint16).view(np.uint8)


def _stretch_row(
    planes: Array, y: Value, starts: Array, tables: Array, row: Array, group: int, channels: int
) -> None:
    """Resample source row y along x, keeping 8 bits after the point."""
    # Two loops, because LLVM misses the look-up if groups are joined in registers.
    # A look-up always fills 8 columns; the next group overwrites those it did not need.
    for x in loop(0, starts.shape[0], WIDE):
        for i in range(0, WIDE, group):
            start, places = starts[x + i], tables.load(0, 2 * (x + i), lanes=TABLE)
            for channel in range(channels):
                table = planes.load(channel, y, start, lanes=TABLE)
                row[channel, x + i] = table[places].view(np.uint16)
    for x in loop(0, starts.shape[0], WIDE):
        weight = tables.load(1, 2 * x, lanes=2 * WIDE).view(np.uint16)
        for channel in range(channels):
            pairs = row.load(channel, x, lanes=WIDE)
            # left * (256 - weight) + right * weight, as a pair is left + 256 * right.
            row[channel, x] = pairs * (256 - weight) + (pairs >> 8) * (257 * weight)


def _blend_rows(upper: Array, lower: Array, weight: Array, target: Array, width: Value) -> None:
    """`weight` holds the lower row's share, out of 65536, in each lane. Read from memory, it lets
    LLVM multiply in one instruction. A difference that wraps around adds that share too much.
    """
    for x in loop(0, width, WIDE):
        fraction = weight.load(0, lanes=WIDE)
        above, below = upper.load(x, lanes=WIDE), lower.load(x, lanes=WIDE)
        change = ((below - above).astype(np.uint32) * fraction.astype(np.uint32) >> 16).astype(
            np.uint16
        )
        excess = where(below < above, fraction, 0)
        target[x] = ((above + change - excess + 128) >> 8).astype(np.uint8)


def write_resampled(
    source: Picture, box: Value, target: Picture, channels: int, group: int = 8
) -> None:
    """Stretch a box of the source, x0, y0, x1, y1, over the target. With x1 < x0 it is mirrored.

    Beyond the source, its edge repeats. There is no anti-aliasing: shrink by 2 at most, and halve
    for the rest. The source has room for TABLE columns, and the target for whole vectors.
    """
    pitch = round_up(target.width, WIDE)
    with (
        empty(np.int32, pitch) as starts,
        zeros(np.uint8, 2, 2 * pitch + TABLE) as tables,
        empty(np.uint16, 3, channels, pitch + TABLE) as rows,
    ):
        _plan_columns(source, box, target.width, starts, tables, group)
        step = (box[3] - box[1]) / target.height.astype(np.float64)
        # Stretched source row r waits in rows[r % 2], as the next target row often needs it too.
        held = Variable(constant(-2, np.int64))
        for y in loop(target.height):
            pixel, weight = _locate(y, box[1], step, source.height)
            top = pixel.astype(np.int64)
            for needed in loop(top, top + 2):
                with when((needed < held.value) | (needed > held.value + 1)):
                    inside, row = minimum(needed, source.height - 1), rows.at(needed & 1)
                    _stretch_row(source.planes, inside, starts, tables, row, group, channels)
            held.value = top
            rows[2, 0, 0] = (weight.astype(np.uint16) << 8).spread(WIDE)
            for channel in loop(channels):
                upper = rows.at((top + (weight >> 8).astype(np.int64)) & 1, channel)
                lower = rows.at(~top & 1, channel)
                _blend_rows(upper, lower, rows.at(2, 0), target.planes.at(channel, y), pitch)
