"""Slide templates over a tile's features, and keep the windows that score well."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hogdet.arrays import Boxes, Floats, Ints
from hogdet.detection.correlate import with_room, write_scores
from hogdet.detection.model import Scanner, Template
from hogdet.detection.pyramid import Pyramid, octave_for
from hogdet.detection.tiles import Span, Tile
from hogdet.features.resample import resample
from hogdet.runtime.vectors import (
    Array,
    Value,
    Variable,
    constant,
    fma,
    kernel,
    loop,
    maximum,
    minimum,
    when,
)

# A hit's row in a table. Its offsets take its box to the refined one.
BOX, OFFSETS, SCORE, ROW, COLUMN, TEMPLATE, FIELDS = slice(0, 4), slice(4, 8), 8, 9, 10, 11, 12


class Hits(NamedTuple):
    """The windows of one template in one tile."""

    template_index: int
    template: Template
    grid: Floats
    table: Floats
    window_count: int
    """How many windows were tried."""

    @property
    def boxes(self) -> Boxes:
        return self.table[:, BOX]

    @property
    def scores(self) -> Floats:
        return self.table[:, SCORE]

    def features(self, chosen: Ints) -> Floats:
        windows = np.empty((len(chosen), *self.template.weights.shape), np.float32)
        _gather(self.grid, self.table[chosen], windows)
        return windows.reshape(len(chosen), self.template.weights.size)


def scan_tile(scanner: Scanner, pyramid: Pyramid, tile: Tile, *, peaks: bool) -> Iterator[Hits]:
    """Each template's windows above its floor or, with `peaks`, the local maxima among them."""
    across, down = tile.across, tile.down
    octave = octave_for(max(across.step, down.step))
    far = across.start + across.step * across.length, down.start + down.step * down.length
    box = np.array([[corner / 2**octave for corner in (across.start, down.start, *far)]])
    planes = resample(pyramid.octave(octave), box, down.length, across.length, largest_step=2)
    grid = scanner.descriptor.grids(planes)[0]

    stride_down, stride_across = scanner.descriptor.stride
    for index in tile.templates:
        template = scanner.templates[index]
        window, (tall, wide, _) = template.window, template.weights.shape
        rows = _Axis.of(
            down, len(grid) - tall + 1, stride_down, window.size[1], window.object_size[1]
        )
        columns = _Axis.of(
            across, grid.shape[2] - wide + 1, stride_across, window.size[0], window.object_size[0]
        )
        tried = int((rows.stop - rows.first) * (columns.stop - columns.first))
        padded, scores = with_room(grid, template.weights)
        table = np.empty((scores.size, FIELDS))
        count = _scan(
            padded,
            template.weights,
            template.refiner_by_feature,
            np.array([rows, columns]),
            float(template.bias),
            float(template.floor),
            index,
            scores,
            table,
            tall=tall,
            peaks=peaks,
        )
        yield Hits(index, template, grid, table[:count].copy(), tried)


class _Axis(NamedTuple):
    """A template's windows along one axis of a tile. The kernel sees the same fields as values."""

    positions: Any
    first: Any
    stop: Any
    """The positions from `first` to `stop` are the tile's own."""
    origin: Any
    pitch: Any
    length: Any
    """At position p, the object starts at origin + p * pitch and has this length, in the image."""

    @staticmethod
    def of(span: Span, positions: int, stride: int, window: int, inner: float) -> "_Axis":
        # In 256ths of a pixel, sums are exact, and so a box is the same from any tile.
        inner = round(inner * 256) / 256
        origin = span.start + (window - inner) / 2 * span.step
        own = span.owned.start, min(span.owned.stop, positions)
        return _Axis(positions, *own, origin, stride * span.step, inner * span.step)

    @staticmethod
    def read(fields: Array) -> "_Axis":
        return _Axis(*(fields[i].astype(np.int64) if i < 3 else fields[i] for i in range(6)))


@kernel
def _scan(
    grid: Array,
    weights: Array,
    refiner: Array,
    axes: Array,
    bias: Value,
    floor: Value,
    template: Value,
    scores: Array,
    table: Array,
    *,
    tall: int,
    peaks: bool,
) -> Value:
    """Score, select and refine in one call, since threads queue for the GIL between calls."""
    write_scores(grid, weights, bias, scores, tall=tall)
    rows, columns = _Axis.read(axes.at(0)), _Axis.read(axes.at(1))
    count = Variable(constant(0, np.int64))
    for row in loop(rows.first, rows.stop):
        for column in loop(columns.first, columns.stop):
            with when(scores[row, column] >= floor.astype(np.float32)):
                is_peak = (
                    _is_peak(scores, row, column, rows, columns) if peaks else constant(True, bool)
                )
                with when(is_peak):
                    hit = table.at(count.value)
                    for axis, (place, along) in enumerate([(column, columns), (row, rows)]):
                        hit[axis] = along.origin + place.astype(np.float64) * along.pitch
                        hit[axis + 2] = hit[axis] + along.length
                    hit[OFFSETS.start] = _offsets(grid, weights, refiner, row, column)
                    for field, value in enumerate((scores[row, column], row, column, template)):
                        hit[SCORE + field] = value.astype(np.float64)
                    count.value += 1
    return count.value


def _is_peak(scores: Array, row: Value, column: Value, rows: _Axis, columns: _Axis) -> Value:
    score, is_peak = scores[row, column], constant(True, bool)
    for down, across in product((-1, 0, 1), repeat=2):
        y = minimum(maximum(row + down, 0), rows.positions - 1)
        x = minimum(maximum(column + across, 0), columns.positions - 1)
        # A tie goes to the first in reading order, so a flat area is not all peaks.
        earlier = (y < row) | (y.equals(row) & (x < column))
        is_peak &= (score > scores[y, x]) | (score.equals(scores[y, x]) & ~earlier)
    return is_peak


def _offsets(grid: Array, weights: Array, refiner: Array, top: Value, left: Value) -> Value:
    """The refiner's four outputs for one window, or zeros if there is no refiner."""
    rows, columns, depth = weights.shape
    offsets = Variable(constant(0, np.float32, 4))
    with when(refiner.shape[0] > 0):
        offsets.value = refiner.load(rows * columns * depth, 0, lanes=4)
        for cell in loop(rows * columns):
            # A sum for each cell, so that the processor can work on several at once.
            part, y, x = (
                Variable(constant(0, np.float32, 4)),
                top + cell // columns,
                left + cell % columns,
            )
            for feature in loop(depth):
                slopes = refiner.load(cell * depth + feature, 0, lanes=4)
                part.value = fma(grid[y, feature, x], slopes, part.value)
            offsets.value += part.value
    return offsets.value.astype(np.float64)


@kernel
def _gather(grid: Array, table: Array, windows: Array) -> None:
    count, rows, columns, depth = windows.shape
    for hit in loop(count):
        top, left = table[hit, ROW].astype(np.int64), table[hit, COLUMN].astype(np.int64)
        for row in loop(rows):
            for column in loop(columns):
                for feature in loop(depth):
                    windows[hit, row, column, feature] = grid[top + row, feature, left + column]
