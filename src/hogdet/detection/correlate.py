"""The score of a linear template at every position of a feature grid."""

import math

import numpy as np

from hogdet.arrays import Floats
from hogdet.runtime.vectors import (
    LANES,
    REGISTERS,
    Array,
    Value,
    Variable,
    fma,
    kernel,
    loop,
    steps,
)

ROWS_AT_ONCE = 8  # Enough independent sums to keep both multiply-add units busy.


def correlate(grid: Floats, weights: Floats, bias: float) -> Floats:
    """Slide weights (rows, columns, depth) over a grid (rows, depth, columns) that can hold them.

    Both are float32. Returns weights · window + bias for each place of the window's corner.
    """
    padded, scores = with_room(grid, weights)
    _correlate(padded, weights, float(bias), scores, tall=len(weights))
    return scores[: len(grid) - len(weights) + 1, : grid.shape[2] - weights.shape[1] + 1]


def with_room(grid: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The grid, padded if it has less than one block of windows, and an array for its scores."""
    (tall, wide, _), (rows, depth, columns) = weights.shape, grid.shape
    shape = max(rows - tall + 1, ROWS_AT_ONCE), max(columns - wide + 1, LANES)
    if shape != (rows - tall + 1, columns - wide + 1):
        small, grid = grid, np.zeros((shape[0] + tall - 1, depth, shape[1] + wide - 1), np.float32)
        grid[:rows, :, :columns] = small
    return grid, np.empty(shape, np.float32)


def write_scores(grid: Array, weights: Array, bias: Value, scores: Array, *, tall: int) -> None:
    """The body of `correlate`, for use inside other kernels too."""
    _, wide, depth = weights.shape
    # The weights of a band of template rows share the registers with the sums and one input.
    bands = math.ceil(tall / (REGISTERS - ROWS_AT_ONCE - 1))
    band = math.ceil(tall / bands)
    last_band = tall % band

    def add_band(sums: list[Variable], y: Value, x: Value, top: Value | int, height: int) -> None:
        """Each vector that is loaded serves every window row that sees it."""
        for feature in loop(depth):
            for column in loop(wide):
                taps = [weights[top + row, column, feature] for row in range(height)]
                for row in range(height + ROWS_AT_ONCE - 1):
                    values = grid.load(y + top + row, feature, x + column)
                    for window, running in enumerate(sums):
                        if 0 <= row - window < height:
                            running.value = fma(taps[row - window], values, running.value)

    for y in steps(scores.shape[0], ROWS_AT_ONCE):
        for x in steps(scores.shape[1], LANES):
            sums = [Variable(bias.astype(np.float32).spread(LANES)) for _ in range(ROWS_AT_ONCE)]
            for top in loop(0, tall - last_band, band):
                add_band(sums, y, x, top, band)
            if last_band:
                add_band(sums, y, x, tall - last_band, last_band)
            for window, running in enumerate(sums):
                scores[y + window, x] = running.value


_correlate = kernel(write_scores)
