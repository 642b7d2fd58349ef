"""Bilinear resampling of 8-bit planes, bit for bit as OpenCV's INTER_LINEAR_EXACT.

Plain twin: `reference.pyramid.resample`.
"""

import numpy as np

from hogdet.kernels.pixels.planes import WIDE, Picture
from hogdet.kernels.vectors import (
    TABLE,
    Array,
    Value,
    Variable,
    apart,
    constant,
    empty,
    look_up,
    loop,
    maximum,
    minimum,
    pair_products,
    round_up,
    steps,
    when,
    where,
    zeros,
)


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


def _locate(index: Value, start: Value, step: Value, size: Value) -> tuple[Value, Value]:
    """The source pixel at or before a target pixel, and the weight of the next, out of 256."""
    position = (index.astype(np.float64) + 0.5) * step - 0.5 + start
    position = minimum(maximum(position, 0), (size - 1).astype(np.float64))
    pixel = minimum(position.floor(), maximum(size - 2, 0).astype(np.float64))
    return pixel.astype(np.int32), ((position - pixel) * 256).rint().astype(np.int32)


def _plan_columns(source: Picture, box: Value, width: Value, starts: Array, tables: Array) -> Value:
    """For each group, where its table starts; for each column, two places in it and weights.

    A group is the target columns whose sources all lie within one table. Returns their number.
    """
    step = (box[2] - box[0]) / width.astype(np.float64)
    # n columns span (n - 1) * step pixels, and the last has a neighbour. .001 allows for rounding.
    group = minimum((TABLE - 2.001) / abs(step) + 1, TABLE // 2).astype(np.int64)
    for x in loop(0, starts.shape[0], group):
        columns = x.astype(np.int32) + constant(range(TABLE // 2), np.int32)
        pixel, weight = _locate(columns, box[0], step, source.width)
        leftmost = minimum(pixel[0], pixel[group - 1])
        starts[x] = minimum(leftmost, source.planes.shape[2].astype(np.int32) - TABLE)
        left = (pixel - starts[x]) & (TABLE - 1)
        # A weight of 256 does not fit in a byte, so that pixel is taken twice, by halves.
        right = (left + (weight > 0).astype(np.int32)) & (TABLE - 1)
        left, weight = where(weight < 256, left, right), where((weight & 255) > 0, weight, 128)
        for table, (low, high) in enumerate([(left, right), (256 - weight, weight)]):
            tables[table, 2 * x] = (low + (high << 8)).astype(np.uint16).view(np.uint8)
    return group


def _stretch_row(
    planes: Array, y: Value, starts: Array, tables: Array, row: Array, group: Value, channels: int
) -> None:
    """Resample source row y along x, less 128, and keeping 8 bits after the point."""
    # A look-up always fills TABLE / 2 columns; the next group overwrites those it did not need.
    for x in loop(0, starts.shape[0], group):
        start, (places, weights) = starts[x], (tables.load(i, 2 * x, lanes=TABLE) for i in (0, 1))
        for channel in range(channels):
            pairs = look_up(planes.load(channel, y, start, lanes=TABLE), places)
            row[channel, x] = pair_products(weights, (pairs ^ 128).view(np.int8))


def _blend(above: Value, below: Value, fraction: Value) -> Value:
    """Pixels between two stretched rows. `fraction` is the lower one's share, out of 65536."""
    difference = (below - above).view(np.uint16).astype(np.uint32)
    change = (difference * fraction.astype(np.uint32) >> 16).astype(np.uint16)
    excess = where(below < above, fraction, 0)  # What a difference that wrapped around has added.
    blend = above.view(np.uint16) + change - excess
    return ((blend + (128 * 256 + 128)) >> 8).astype(np.uint8)  # Restores the 128, and rounds.


@apart
def write_resampled(source: Picture, box: Value, target: Picture, channels: int) -> None:
    """Stretch a box of the source, x0, y0, x1, y1, over the target. With x1 < x0 it is mirrored.

    Beyond the source, its edge repeats. There is no anti-aliasing: shrink by 2 at most, and halve
    for the rest. The source has room for TABLE columns, and the target for whole vectors.
    """
    pitch = round_up(target.width, WIDE)
    with (
        empty(np.int32, target.width) as starts,
        zeros(np.uint8, 2, 2 * pitch + TABLE) as tables,
        empty(np.int16, 3, channels, pitch + WIDE) as rows,
    ):
        group = _plan_columns(source, box, target.width, starts, tables)
        step = (box[3] - box[1]) / target.height.astype(np.float64)
        # Stretched source row r waits in rows[r % 2], as the next target row often needs it too.
        # rows[2] holds the fraction: read from memory, it lets LLVM multiply in one instruction.
        held = Variable(constant(-2, np.int64))
        for y in loop(target.height):
            pixel, weight = _locate(y, box[1], step, source.height)
            top = pixel.astype(np.int64)
            for needed in loop(top, top + 2):
                with when((needed < held.value) | (needed > held.value + 1)):
                    inside, row = minimum(needed, source.height - 1), rows.at(needed & 1)
                    _stretch_row(source.planes, inside, starts, tables, row, group, channels)
            held.value = top
            # A weight of 256 wraps to a fraction of 0, so then the upper row is the lower one too.
            upper = rows.at((top + (weight >> 8).astype(np.int64)) & 1)
            lower = rows.at(~top & 1)
            rows[2, 0, 0] = (weight.astype(np.int16) << 8).spread(WIDE)
            for x in loop(0, pitch, WIDE):
                fraction = rows.load(2, 0, 0, lanes=WIDE).view(np.uint16)
                for channel in range(channels):
                    above, below = (row.load(channel, x, lanes=WIDE) for row in (upper, lower))
                    target.planes[channel, y, x] = _blend(above, below, fraction)
