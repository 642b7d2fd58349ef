"""A whole network in 16-bit integers, from a box of the image to its outputs.

Two neighbouring channels share an int32. Plain twin: `reference.network.forward`.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from hogdet.kernels.network.inputs import DEPTH, write_inputs
from hogdet.kernels.network.product import BLOCK, BLOCKS, ROWS, tile, tile_columns
from hogdet.kernels.network.quantising import ONE, Step
from hogdet.kernels.network.rectifier import CEILING
from hogdet.kernels.pixels.planes import WIDE, Picture
from hogdet.kernels.pixels.pyramid import Octaves
from hogdet.kernels.vectors import (
    LANES,
    Array,
    Box,
    Pair,
    Real,
    Value,
    Variable,
    apart,
    constant,
    empty,
    exact_fma,
    join,
    loop,
    maximum,
    minimum,
    read_record,
    round_up,
    when,
    where,
)
from hogdet.kernels.writer import NARROWEST

# Of a position: where it reads and writes, and how many taps to its left, top, right and bottom
# lie on the border.
READS, WRITES, TAPS = range(3)


class Crop(NamedTuple):
    """What a network is run on."""

    box: Box
    """With x1 < x0 it is mirrored."""
    angle: Real
    extras: Pair
    """The two inputs that are the same at every position."""


class _Grid(NamedTuple):
    """The size of a layer's input, with its border, and the steps between its int32s."""

    rows: Value
    columns: Value
    sample_step: Value
    row_step: Value
    column_step: Value
    pair_step: Value


def write_forward(
    _: Value,
    steps: Array,
    weights: Array,
    lines: Array,
    memory: Array,
    layout: Array,
    crops: Array,
    width: Value,
    height: Value,
    outputs: Array,
    *,
    cell: int,
    channels: int,
    turned: bool,
) -> None:
    octaves, count = Octaves(memory, layout, channels), crops.shape[0]
    rows, columns, readable = height // cell, width // cell, maximum(width, NARROWEST)
    pitch, pairs, one = round_up(columns, LANES), DEPTH // 2, constant(1, np.int64)
    room = maximum(rows * pairs * pitch, _largest_layer(steps, rows, columns))
    with empty(np.int32, 2, count * room) as buffers:
        with (
            empty(np.uint8, channels, height, round_up(readable, WIDE)) as planes,
            empty(np.float32, rows, DEPTH, pitch) as features,
        ):
            for sample in loop(count):
                crop = read_record(Crop, crops.at(sample))
                octaves.write_cut(crop.box, crop.angle if turned else None, Picture(planes, width))
                cut = Picture(planes.corner(channels, height, readable), width)
                write_inputs(cut, crop.extras, features, cell, channels)
                _write_paired(features, buffers.at(0).part(sample * room, rows, pairs, pitch))

        grid = [Variable(each) for each in _Grid(rows, columns, room, pairs * pitch, one, pitch)]
        for layer in loop(steps.shape[0]):
            step, below = read_record(Step, steps.at(layer)), _Grid(*(x.value for x in grid))
            sides = _above(step, below.rows), _above(step, below.columns)
            half = step.outputs // 2
            above = _Grid(*sides, room, sides[1] * half, half, one)
            last = (layer + 1).equals(steps.shape[0]).astype(np.int64)
            source, target = buffers.at(layer & 1), buffers.at(~layer & 1)
            _write_layer(step, count, source, below, target, above, weights, lines, outputs, last)
            for variable, value in zip(grid, above, strict=True):
                variable.value = value


def _above(step: Step, side: Value) -> Value:
    """A side of a layer's output from that of its input, each with its border."""
    return (side - step.size) // step.stride + 1 + 2 * step.border


def _largest_layer(steps: Array, rows: Value, columns: Value) -> Value:
    down, across, largest = Variable(rows), Variable(columns), Variable(constant(0, np.int64))
    for layer in loop(steps.shape[0]):
        step = read_record(Step, steps.at(layer))
        down.value, across.value = _above(step, down.value), _above(step, across.value)
        largest.value = maximum(largest.value, down.value * across.value * step.outputs // 2)
    return largest.value


def _whole(activations: Value, floor: float) -> Value:
    return minimum(maximum(activations, floor), CEILING * ONE).rint().astype(np.int32)


def _write_paired(features: Array, paired: Array) -> None:
    rows, pairs, pitch = paired.shape
    for y in loop(rows):
        for pair in loop(pairs):
            for x in loop(0, pitch, LANES):
                low, high = (
                    _whole(features.load(y, 2 * pair + side, x) * ONE, -CEILING * ONE)
                    for side in (0, 1)
                )
                paired[y, pair, x] = (low & 0xFFFF) | (high << 16)


@apart
def _write_layer(
    step: Step,
    count: Value,
    source: Array,
    below: _Grid,
    target: Array,
    above: _Grid,
    weights: Array,
    lines: Array,
    outputs: Array,
    last: Value,
) -> None:
    terms = step.size * step.size * step.pairs
    with (
        empty(np.int64, terms) as offsets,
        empty(np.int64, count * above.rows * above.columns + ROWS, TAPS + 4) as tables,
    ):
        for tap in loop(step.size * step.size):
            corner = tap // step.size * below.row_step + tap % step.size * below.column_step
            for pair in loop(step.pairs):
                offsets[tap * step.pairs + pair] = corner + pair * below.pair_step
        total = _write_positions(step, count, below, target, above, last, tables)

        def write(row: Value, column: Value, sums: list[Value]) -> None:
            scale, bias = (lines.load(i, step.first_output + column, lanes=BLOCK) for i in (0, 1))
            values = [exact_fma(each.astype(np.float32), scale, bias) for each in sums]
            with when(last > 0):
                for index, value in enumerate(values):
                    outputs[tables[row + index, WRITES], column] = value * (1 / ONE)
            with when(last.equals(0)):
                for index, value in enumerate(values):
                    paired = _whole(value, 0).astype(np.int16).view(np.int32)
                    target[tables[row + index, WRITES] + column // 2] = paired

        def needed_terms(row: Value) -> Iterator[Value]:
            """Taps that meet only the border's zeros at all of a tile's positions are left out."""
            cut = reduce(
                minimum, (tables.load(row + index, TAPS, lanes=4) for index in range(ROWS))
            )
            for y in loop(cut[1], step.size - cut[3]):
                first, stop = y * step.size + cut[0], (y + 1) * step.size - cut[2]
                yield from loop(first * step.pairs, stop * step.pairs)

        # A band of positions meets every block of weights while its inputs are in the cache.
        for band in loop(0, total, 8 * ROWS):
            for first in loop(0, step.outputs, BLOCKS * BLOCK):
                columns = tile_columns(first, step.outputs)
                blocks = [
                    weights.part(step.first_weight + column * 2 * terms, terms, 2 * BLOCK)
                    for column in columns
                ]
                for row in loop(band, minimum(band + 8 * ROWS, total), ROWS):
                    starts = [tables[row + index, READS] for index in range(ROWS)]
                    products = tile(source, starts, offsets, blocks, needed_terms(row))
                    for column, sums in zip(columns, products, strict=True):
                        write(row, column, sums)


def _write_positions(
    step: Step, count: Value, below: _Grid, target: Array, above: _Grid, last: Value, tables: Array
) -> Value:
    """List the positions, with the samples' at one place together, and zero the border.

    Returns their number.
    """
    listed = Variable(constant(0, np.int64))
    for y in loop(above.rows):
        for x in loop(above.columns):
            edge = minimum(minimum(y, above.rows - 1 - y), minimum(x, above.columns - 1 - x))
            corner = (join(x, y) - step.border) * step.stride
            gaps = join(corner, join(below.columns, below.rows) - step.size - corner)
            for sample in loop(count):
                place = sample * above.sample_step + y * above.row_step + x * above.column_step
                with when(edge < step.border):
                    for pair in loop(0, above.column_step, BLOCK // 2):
                        target[place + pair] = constant(0, np.int32, BLOCK // 2)
                position = tables.at(listed.value)
                position[READS] = (
                    sample * below.sample_step
                    + (corner * join(below.column_step, below.row_step)).sum()
                )
                position[WRITES] = where(
                    last > 0, (sample * above.rows + y) * above.columns + x, place
                )
                position[TAPS] = maximum(step.padding - gaps, 0)
                listed.value += (edge >= step.border).astype(np.int64)
    for spare in loop(listed.value, listed.value + ROWS):  # The last tile repeats the last one.
        tables[spare, 0] = tables.load(listed.value - 1, 0, lanes=TAPS + 4)
    return listed.value
