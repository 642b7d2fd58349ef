"""One kernel from an image to the scores of a level's windows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hogdet.core.arrays import Floats, Planes
from hogdet.kernels.hog.blocks import Method, block_writer
from hogdet.kernels.hog.pooling import Layout, Pooling
from hogdet.kernels.hog.voting import Column
from hogdet.kernels.opencv.gradient import vote_like_opencv
from hogdet.kernels.opencv.padding import write_mirrored
from hogdet.kernels.pixels.planes import WIDE, Picture, widened
from hogdet.kernels.pixels.resample import write_resampled
from hogdet.kernels.scan.correlate import window_scores
from hogdet.kernels.vectors import (
    LANES,
    TABLE,
    Array,
    Value,
    Whole,
    constant,
    either,
    empty,
    join,
    loop,
    parallel_kernel,
    read_record,
    round_up,
    tabulate,
    when,
    where,
)


class Lattice(NamedTuple):
    """Along one axis, windows whose blocks fall on one grid."""

    first: Whole
    period: Whole
    count: Whole
    """They are windows first, first + period and so on."""
    pixel: Whole
    length: Whole
    """The grid starts at this pixel, and has this many blocks."""
    skip: Whole
    """Blocks from one of the windows to the next."""


class Side(NamedTuple):
    """A level along x or y."""

    size: Whole
    border: Whole
    """Its padding and rim, on each side."""
    windows: Whole
    first: Whole
    stop: Whole
    """Its lattices are those from `first` to `stop`."""


class Level(NamedTuple):
    down: Side
    across: Side
    rim: Whole
    later_wins_from: Whole
    """These two are as in `Padding`."""
    start: Whole
    """Where its scores go."""


def score_levels(
    planes: Planes,
    tables: tuple[Floats, Floats],
    template: tuple[Floats, float],
    pooling: Pooling,
    method: Method,
    scores: Floats,
) -> None:
    """`tables` lists the `Level`s and their `Lattice`s."""
    (channels, _, width), (layout, *taps) = planes.shape, pooling
    arrays = *tables, widened(planes, max(WIDE, TABLE)), width, *template, scores, *taps
    _score_level(len(tables[0]), *arrays, layout=layout, method=method, channels=channels)


def tables_of(levels: list[Level], lattices: list[Lattice]) -> tuple[Floats, Floats]:
    return tabulate(Level, levels), tabulate(Lattice, lattices)


@parallel_kernel
def _score_level(
    index: Value,
    levels: Array,
    lattices: Array,
    planes: Array,
    width: Value,
    weights: Array,
    bias: Value,
    all_scores: Array,
    *taps: Any,
    layout: Layout,
    method: Method,
    channels: int,
) -> None:
    level = read_record(Level, levels.at(index))
    down, across, (depth, wide, tall) = level.down, level.across, weights.shape
    scores = all_scores.part(level.start, down.windows, across.windows)

    def vote(column: Column) -> None:
        vote_like_opencv(column, level.later_wins_from)

    def score_lattice(image: Picture, y: Lattice, x: Lattice) -> None:
        """Describe one grid, score all its positions, and copy out those that are windows."""
        corner = y.pixel + level.rim, x.pixel + level.rim
        with empty(np.float32, y.length, depth, round_up(x.length, LANES)) as grid:
            write_blocks(image, corner, grid, x.length)
            positions = y.length - tall + 1, x.length - wide + 1
            with window_scores(grid, *positions, weights, bias) as own:
                for i in loop(y.count):
                    target = scores.at(y.first + i * y.period)
                    for j in loop(x.count):
                        target[x.first + j * x.period] = own[i * y.skip, j * x.skip]

    with (
        _shrunken(Picture(planes, width), level, channels) as shrunken,
        _padded(shrunken, level, channels) as image,
        block_writer(taps, vote, layout, method, channels) as write_blocks,
    ):
        for row in loop(down.first, down.stop):
            for column in loop(across.first, across.stop):
                score_lattice(image, *(read_record(Lattice, lattices.at(i)) for i in (row, column)))


@contextmanager
def _shrunken(source: Picture, level: Level, channels: int) -> Iterator[Picture]:
    width, height = level.across.size, level.down.size
    needed = (width < source.width) | (height < source.height)
    with empty(np.uint8, channels, where(needed, height, 0), round_up(width, WIDE)) as planes:
        whole = join(constant(0, np.int64, 2), join(source.width, source.height)).astype(np.float64)
        with when(needed):
            write_resampled(source, whole, Picture(planes, width), channels)
        yield Picture(either(needed, planes, source.planes), width)


@contextmanager
def _padded(source: Picture, level: Level, channels: int) -> Iterator[Picture]:
    top, left, needed = level.down.border, level.across.border, level.rim > 0
    width, height = source.width + 2 * left, where(needed, source.height + 2 * top, 0)
    with empty(np.uint8, channels, height, width + WIDE) as planes:
        with when(needed):
            write_mirrored(source, left, top, Picture(planes, width))
        yield Picture(either(needed, planes, source.planes), width)
