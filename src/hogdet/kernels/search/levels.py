"""Which parts of the pyramid the proposal network scans: its levels, each cut into tiles."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hogdet.kernels.search.sizes import Scope
from hogdet.kernels.vectors import (
    Box,
    Real,
    Triple,
    Value,
    Variable,
    Whole,
    as_long_as,
    constant,
    join,
    loop,
    maximum,
    minimum,
    when,
    where,
)

CELL, STRIDE = 4, 8  # Level pixels to a HOG cell, and to a position.


class Proposing(NamedTuple):
    """The numbers of a `ProposalNetwork`."""

    object_size: Real
    aspects: Triple
    floor: Real
    level_ratio: Real
    reach: Real
    most_enlargement: Real
    smallest_level: Whole
    largest_tile: Whole
    halo: Whole
    largest_offset: Real


class LevelTile(NamedTuple):
    box: Box
    columns: Whole
    rows: Whole
    left: Whole
    top: Whole
    right: Whole
    bottom: Whole
    """The positions that it reports on. The others are there as neighbours."""
    source: Whole

    @property
    def positions(self) -> Value:
        return (self.right - self.left) * (self.bottom - self.top)


def tiles(settings: Proposing, scope: Scope, image_size: Value) -> Iterator[LevelTile]:
    """From the finest level to the coarsest."""
    # A level's pixels are stretched, so that typical objects become half as oblong.
    stretch = settings.aspects[1].sqrt().sqrt()
    for step, below in _levels(settings, scope, image_size):
        for y0, y1, rows, top, bottom in _spans(settings, image_size[1], step * (1 / stretch)):
            for x0, x1, columns, left, right in _spans(settings, image_size[0], step * stretch):
                yield LevelTile(
                    join(x0, y0, x1, y1), columns, rows, left, top, right, bottom, below
                )


def _levels(settings: Proposing, scope: Scope, image_size: Value) -> Iterator[tuple[Value, Value]]:
    """Image pixels to a level's pixel, and how many levels it lies below the usual ones.

    The usual levels stay where they are however many are added, and so find what they always do.
    """
    ratio, reach, finest = settings.level_ratio, settings.reach, 1 / settings.most_enlargement
    narrow, wide = settings.aspects[0].sqrt(), settings.aspects[2].sqrt()
    least, usual = (
        maximum(height * narrow * reach / settings.object_size, finest)
        for height in (scope.least, scope.usual)
    )
    step, below = Variable(usual), Variable(constant(0, np.int64))
    for _ in as_long_as(lambda: step.value > least * (1 + 1e-9)):
        step.value, below.value = step.value / ratio, below.value + 1

    def size() -> Value:
        return maximum(step.value, finest) * settings.object_size

    # A level that the limit on enlarging has moved may lie close to the next, which does no harm.
    for _ in as_long_as(lambda: size() <= reach * (image_size[0] * image_size[1]).sqrt()):
        with when(size() / reach / wide <= scope.greatest):
            yield maximum(step.value, finest), below.value
        step.value = where(below.value.equals(1), usual, step.value * ratio)
        below.value = maximum(below.value - 1, 0)


def _spans(settings: Proposing, side: Value, step: Value) -> Iterator[tuple[Value, ...]]:
    """Tiles along one axis: start and end in the image, positions, and those that it owns."""
    pitch = step * STRIDE
    count = maximum((side / pitch).ceil().astype(np.int64), settings.smallest_level)
    origin = (side - count.astype(np.float64) * pitch) / 2
    parts = (count + settings.largest_tile - 1) // settings.largest_tile
    for part in loop(parts):
        start, end = count * part // parts, count * (part + 1) // parts
        near, far = maximum(start - settings.halo, 0), minimum(end + settings.halo, count)
        first, last = (origin + each.astype(np.float64) * pitch for each in (near, far))
        yield first, last, far - near, start - near, end - near
