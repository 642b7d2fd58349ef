"""Slide templates over a tile's features, and keep the windows that score well."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hogdet.arrays import Boxes, Floats, Ints
from hogdet.detection.correlate import correlate
from hogdet.detection.model import Scanner, Template
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.tiles import Tile
from hogdet.features.resample import resample
from hogdet.learn.products import affine
from hogdet.runtime.vectors import (
    Array,
    Value,
    Variable,
    constant,
    kernel,
    loop,
    maximum,
    minimum,
    when,
)


@dataclass(eq=False)
class Hits:
    """The windows of one template in one tile."""

    index: int
    template: Template
    grid: Floats
    table: Floats
    """A row for each hit: its box, its score, and its row and column in the grid."""
    window_count: int
    """How many windows were tried."""

    @property
    def boxes(self) -> Boxes:
        return self.table[:, :4]

    @property
    def scores(self) -> Floats:
        return self.table[:, 4]

    def features(self, chosen: Ints | slice = slice(None)) -> Floats:
        table = self.table[chosen]
        windows = np.empty((len(table), *self.template.weights.shape), np.float32)
        _gather(self.grid, table, windows)
        return windows.reshape(len(table), self.template.weights.size)

    def predict(self, weights: Floats) -> Floats:
        """Linear outputs for each hit. `weights` has a row for each output, with its bias last."""
        outputs = np.empty((len(self.table), len(weights)))
        for start in range(0, len(outputs), 256):
            batch = slice(start, start + 256)
            outputs[batch] = affine(self.features(batch), weights)
        return outputs


def scan_tile(scanner: Scanner, pyramid: Pyramid, tile: Tile, *, peaks: bool) -> Iterator[Hits]:
    """Each template's windows above its floor or, with `peaks`, the local maxima among them."""
    across, down = tile.across, tile.down
    octave = max(0, math.floor(math.log2(max(across.step, down.step))))
    far = across.start + across.step * across.length, down.start + down.step * down.length
    box = np.array([[across.start, down.start, *far]]) / 2**octave
    planes = resample(pyramid.octave(octave), box, down.length, across.length, largest_step=2)
    grid = scanner.descriptor.grids(planes)[0]

    stride_down, stride_across = scanner.descriptor.stride
    for index in tile.templates:
        template = scanner.templates[index]
        scores = correlate(grid, template.weights, template.bias)
        rows = down.owned.start, min(down.owned.stop, scores.shape[0])
        columns = across.owned.start, min(across.owned.stop, scores.shape[1])
        wide, tall = template.window.size
        # In 256ths of a pixel, sums are exact, and so a box is the same from any tile.
        object_wide, object_tall = (round(side * 256) / 256 for side in template.window.object_size)
        table = np.empty((scores.size, 7))
        count = _collect(
            scores,
            float(template.floor),
            *rows,
            *columns,
            across.start + (wide - object_wide) / 2 * across.step,
            down.start + (tall - object_tall) / 2 * down.step,
            stride_across * across.step,
            stride_down * down.step,
            object_wide * across.step,
            object_tall * down.step,
            table,
            peaks=peaks,
        )
        tried = (rows[1] - rows[0]) * (columns[1] - columns[0])
        yield Hits(index, template, grid, table[:count].copy(), tried)


@kernel
def _collect(
    scores: Array,
    floor: Value,
    first_row: Value,
    row_stop: Value,
    first_column: Value,
    column_stop: Value,
    left: Value,
    top: Value,
    pitch_across: Value,
    pitch_down: Value,
    width: Value,
    height: Value,
    table: Array,
    *,
    peaks: bool,
) -> Value:
    count = Variable(constant(0, np.int64))
    for row in loop(first_row, row_stop):
        for column in loop(first_column, column_stop):
            score = scores[row, column]
            with when(score >= floor.astype(np.float32)):
                keep = constant(True, bool)
                for down, across in np.ndindex(3, 3) if peaks else ():
                    y = minimum(maximum(row + down - 1, 0), scores.shape[0] - 1)
                    x = minimum(maximum(column + across - 1, 0), scores.shape[1] - 1)
                    # A tie goes to the first in reading order, so a flat area is not all peaks.
                    earlier = (y < row) | (y.equals(row) & (x < column))
                    keep &= (score > scores[y, x]) | (score.equals(scores[y, x]) & ~earlier)
                with when(keep):
                    y, x = row.astype(np.float64), column.astype(np.float64)
                    x0, y0 = left + x * pitch_across, top + y * pitch_down
                    for field, value in enumerate((x0, y0, x0 + width, y0 + height, score, y, x)):
                        table[count.value, field] = value.astype(np.float64)
                    count.value += 1
    return count.value


@kernel
def _gather(grid: Array, table: Array, windows: Array) -> None:
    count, rows, columns, depth = windows.shape
    for hit in loop(count):
        top, left = table[hit, 5].astype(np.int64), table[hit, 6].astype(np.int64)
        for row in loop(rows):
            for column in loop(columns):
                for feature in loop(depth):
                    windows[hit, row, column, feature] = grid[top + row, feature, left + column]
