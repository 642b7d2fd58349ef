"""What a network sees: 31-d HOG with colour, and two planes that each hold one number.

Plain twin: `reference.fhog.fhog`, less CENTRES and times GAINS.
"""

import numpy as np

from hogdet.core.arrays import Floats, Planes
from hogdet.kernels.fhog import fhog_writer
from hogdet.kernels.pixels.planes import Picture
from hogdet.kernels.vectors import (
    LANES,
    Array,
    Value,
    constant,
    loop,
    parallel_kernel,
    round_up,
)

FEATURES, DEPTH = 34, 36
COLOUR = slice(31, 34)  # Brightness, red - green and yellow - blue.

# These give each feature a mean near 0 and a spread near 1. Saved models depend on them.
CENTRES = (0.08,) * 18 + (0.14,) * 9 + (0.17,) * 4 + (0.0,) * 3
GAINS = (8.0,) * 31 + (5.0, 12.0, 12.0)


def network_inputs(cell: int, crops: Planes, extras: Floats) -> Floats:
    """(crops, rows, DEPTH, columns). The last axis is padded."""
    count, _, height, width = crops.shape
    grids = np.empty((count, height // cell, DEPTH, round_up(width // cell, LANES)), np.float32)
    _inputs(count, crops, extras.astype(np.float64), grids, cell=cell)
    return grids


@parallel_kernel
def _inputs(index: Value, crops: Array, extras: Array, grids: Array, *, cell: int) -> None:
    write_inputs(
        Picture(crops.at(index), crops.shape[3]),
        extras.load(index, 0, lanes=2),
        grids.at(index),
        cell,
    )


def write_inputs(
    picture: Picture, extras: Value, grid: Array, cell: int, channels: int = 3
) -> None:
    fhog_writer(cell, True).write(picture, grid, channels)
    centres, gains = constant(CENTRES, np.float32), constant(GAINS, np.float32)
    for y in loop(grid.shape[0]):
        for x in loop(0, grid.shape[2], LANES):
            for feature in range(FEATURES):
                grid[y, feature, x] = (grid.load(y, feature, x) - centres[feature]) * gains[feature]
            for extra in range(DEPTH - FEATURES):
                grid[y, FEATURES + extra, x] = extras[extra].astype(np.float32).spread(LANES)
