"""The score of a linear template at every position of a feature grid."""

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
    tall, wide, depth = weights.shape
    rows, columns = grid.shape[0] - tall + 1, grid.shape[2] - wide + 1
    if rows < ROWS_AT_ONCE or columns < LANES:
        shape = max(rows, ROWS_AT_ONCE) + tall - 1, depth, max(columns, LANES) + wide - 1
        padded = np.zeros(shape, np.float32)
        padded[: grid.shape[0], :, : grid.shape[2]] = grid
        return correlate(padded, weights, bias)[:rows, :columns]
    scores = np.empty((rows, columns), np.float32)
    # The weights of a band of template rows share the registers with the sums and one input.
    bands = -(-tall // (REGISTERS - ROWS_AT_ONCE - 1))
    band = -(-tall // bands)
    _correlate(grid, weights, float(bias), scores, band=band, last_band=tall % band)
    return scores


@kernel
def _correlate(
    grid: Array, weights: Array, bias: Value, scores: Array, *, band: int, last_band: int
) -> None:
    tall, wide, depth = weights.shape

    def add_band(sums: list[Variable], y: Value, x: Value, top: Value, height: int) -> None:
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
