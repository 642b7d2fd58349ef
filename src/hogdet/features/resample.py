"""Bilinear resampling of 8-bit planes, bit for bit as OpenCV's INTER_LINEAR_EXACT."""

import numpy as np

from hogdet.arrays import Boxes, Pixels, Planes
from hogdet.runtime.vectors import (
    LANES,
    Array,
    Value,
    Variable,
    constant,
    kernel,
    loop,
    maximum,
    minimum,
    steps,
    when,
    where,
)

WIDE = 2 * LANES  # Lanes of 16 bits.
TABLE = 16  # Bytes that every CPU can look up in one instruction.


def widened(planes: Planes, width: int) -> Planes:
    """Repeat the last column until the planes are wide enough to fill a vector."""
    if planes.shape[-1] >= width:
        return planes
    return planes.take(np.arange(width), axis=-1, mode="clip")


def to_planes(pixels: Pixels, *, reverse: bool = False) -> Planes:
    """(height, width, channels) to (channels, height, width), on request last channel first."""
    height, width, channels = pixels.shape
    if channels == 1 or height * width < 2 * WIDE:
        return np.ascontiguousarray(pixels.transpose(2, 0, 1)[:: -1 if reverse else 1])
    planes = np.empty((3, height * width), np.uint8)
    _split_channels(np.ascontiguousarray(pixels).reshape(-1), planes[::-1] if reverse else planes)
    return planes.reshape(3, height, width)


@kernel
def _split_channels(mixed: Array, planes: Array) -> None:
    for x in steps(planes.shape[1], 2 * WIDE):
        triples = mixed.load(3 * x, lanes=6 * WIDE)
        for channel in range(3):
            planes[channel, x] = triples[channel::3]


def halve(planes: Planes) -> Planes:
    """Average each 2x2 square. An odd last row or column is repeated."""
    channels, height, width = planes.shape
    source = widened(planes, 2 * WIDE)
    half = np.empty((channels, (height + 1) // 2, (source.shape[2] + 1) // 2), np.uint8)
    _halve(source, half)
    return half[:, :, : (width + 1) // 2]


@kernel
def _halve(planes: Array, half: Array) -> None:
    channels, height, width = planes.shape
    for channel in loop(channels):
        for y in loop(half.shape[1]):
            upper, lower = (
                planes.at(channel, 2 * y),
                planes.at(channel, minimum(2 * y + 1, height - 1)),
            )
            target = half.at(channel, y)
            last = upper[width - 1].astype(np.uint16) + lower[width - 1].astype(np.uint16)
            target[half.shape[2] - 1] = ((last + 1) >> 1).astype(np.uint8)
            for x in steps(width // 2, WIDE):
                above, below = (
                    r.load(2 * x, lanes=2 * WIDE).view(np.uint16) for r in (upper, lower)
                )
                four = (above & 255) + (above >> 8) + (below & 255) + (below >> 8)
                target[x] = ((four + 2) >> 2).astype(np.uint8)


def resample(
    planes: Planes, boxes: Boxes, height: int, width: int, *, largest_step: float | None = None
) -> Planes:
    """Stretch each box onto a height x width grid, giving (boxes, channels, height, width).

    Beyond the planes, their edge repeats. A box with x1 < x0 comes out mirrored. There is no
    anti-aliasing: shrink by 2 at most, and `halve` for the rest. `largest_step`, the most source
    columns to a target column, saves working that out from the boxes.
    """
    if largest_step is None:
        largest_step = np.abs(boxes[:, 2] - boxes[:, 0]).max(initial=0) / width
    # A group is the target columns whose sources all lie within one table.
    group = 8 if largest_step <= 2 else 4 if largest_step <= 4.5 else 1
    pitch = -(-width // WIDE) * WIDE
    result = np.empty((len(boxes), len(planes), height, pitch), np.uint8)
    _resample(
        widened(planes, TABLE),
        np.ascontiguousarray(boxes, np.float64),
        result,
        width,
        np.empty(pitch, np.int32),
        np.zeros((2, 2 * pitch + TABLE), np.uint8),
        np.empty((3, len(planes), pitch + TABLE), np.uint16),
        group=group,
        channels=len(planes),
    )
    return result[..., :width]


def _locate(index: Value, start: Value, step: Value, size: Value) -> tuple[Value, Value]:
    """The source pixel at or before a target pixel, and the weight of the next, out of 256."""
    position = (index.astype(np.float64) + 0.5) * step - 0.5 + start
    position = minimum(maximum(position, 0), (size - 1).astype(np.float64))
    pixel = minimum(position.floor(), maximum(size - 2, 0).astype(np.float64))
    return pixel.astype(np.int32), ((position - pixel) * 256).rint().astype(np.int32)


def _plan_columns(
    box: Array, width: Value, source_width: Value, starts: Array, tables: Array, group: int
) -> None:
    """For each group, where its table starts; for each column, two places in it and a weight."""
    step = (box[2] - box[0]) / width.astype(np.float64)
    for x in loop(0, starts.shape[0], group):
        columns = x.astype(np.int32) + constant(range(group), np.int32)
        pixel, weight = _locate(columns, box[0], step, source_width)
        leftmost = minimum(pixel[:1], pixel[-1:])
        starts[x] = minimum(leftmost, source_width.astype(np.int32) - TABLE)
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


def _blend_rows(upper: Array, lower: Array, weight: Array, target: Array) -> None:
    """`weight` holds the lower row's share, out of 65536, in each lane. Read from memory, it lets
    LLVM multiply in one instruction. A difference that wraps around adds that share too much.
    """
    for x in loop(0, target.shape[0], WIDE):
        fraction = weight.load(0, lanes=WIDE)
        above, below = upper.load(x, lanes=WIDE), lower.load(x, lanes=WIDE)
        change = ((below - above).astype(np.uint32) * fraction.astype(np.uint32) >> 16).astype(
            np.uint16
        )
        excess = where(below < above, fraction, 0)
        target[x] = ((above + change - excess + 128) >> 8).astype(np.uint8)


@kernel
def _resample(
    planes: Array,
    boxes: Array,
    result: Array,
    width: Value,
    starts: Array,
    tables: Array,
    rows: Array,
    *,
    group: int,
    channels: int,
) -> None:
    source_height, source_width = planes.shape[1:]
    height = result.shape[2]
    for index in loop(boxes.shape[0]):
        box = boxes.at(index)
        _plan_columns(box, width, source_width, starts, tables, group)
        step = (box[3] - box[1]) / height.astype(np.float64)
        # Stretched source row r waits in rows[r % 2], as the next target row often needs it too.
        held = Variable(constant(-2, np.int64))
        for y in loop(height):
            pixel, weight = _locate(y, box[1], step, source_height)
            top = pixel.astype(np.int64)
            for needed in loop(top, top + 2):
                with when((needed < held.value) | (needed > held.value + 1)):
                    inside = minimum(needed, source_height - 1)
                    _stretch_row(
                        planes, inside, starts, tables, rows.at(needed & 1), group, channels
                    )
            held.value = top
            rows[2, 0, 0] = (weight.astype(np.uint16) << 8).spread(WIDE)
            for channel in loop(channels):
                upper, lower = (
                    rows.at((top + (weight >> 8).astype(np.int64)) & 1, channel),
                    rows.at(~top & 1, channel),
                )
                _blend_rows(upper, lower, rows.at(2, 0), result.at(index, channel, y))
