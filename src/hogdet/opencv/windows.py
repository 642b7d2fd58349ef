"""Where OpenCV puts its windows, and their values and scores from hogdet's kernels."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hogdet.arrays import Flags, Floats, Ints, Planes
from hogdet.detection.correlate import correlate
from hogdet.errors import HogdetError
from hogdet.features.blocks import block_grids
from hogdet.opencv.arguments import Pair, size_of
from hogdet.storage.opencv_hog import HogSettings

WINDOWS_A_BATCH = 64
MOST_PADDING = 4096


class Padded(NamedTuple):
    """An image, mirrored outwards."""

    planes: Planes
    rim: int
    """Further pixels around the padding, which only its gradients see."""
    size: Pair
    """With the padding and without the rim."""

    @property
    def later_wins_from(self) -> int:
        """OpenCV does four columns at a time, and breaks ties the other way in those left over."""
        return self.rim + self.size[0] // 4 * 4


def pad(planes: Planes, before: Pair, after: Pair) -> Padded:
    size = planes.shape[2] + before[0] + after[0], planes.shape[1] + before[1] + after[1]
    if before == after == (0, 0):
        return Padded(planes, 0, size)
    if not 0 <= min(*before, *after) <= max(*before, *after) <= MOST_PADDING:
        raise HogdetError(f"padding must be from 0 to {MOST_PADDING}, not {max(before, after)}")
    widths = (0, 0), (before[1] + 1, after[1] + 1), (before[0] + 1, after[0] + 1)
    return Padded(np.pad(planes, widths, mode="reflect"), 1, size)


class Windows:
    """Describes and scores the windows of one set of HOG settings. It never changes."""

    def __init__(self, settings: HogSettings) -> None:
        descriptor = settings.descriptor()
        self.settings, self.method = settings, descriptor.method()
        self._pooling = descriptor.pooling()
        self._blocks = settings.shape[1], settings.shape[0]
        self.length = math.prod(settings.shape)

    def spacing(self, stride: object, padding: object, default: Pair) -> tuple[Pair, Pair]:
        """The stride, and the padding as OpenCV rounds it up."""
        across, down = size_of("winStride", stride, default)
        if across < 1 or down < 1:
            raise HogdetError(f"winStride must be positive, not {stride!r}")
        units = map(math.gcd, (across, down), self.settings.blockStride)
        wanted = size_of("padding", padding, (0, 0))
        x, y = ((max(p, 0) + unit - 1) & -unit for p, unit in zip(wanted, units, strict=True))
        return (across, down), (x, y)

    def count(self, image: Padded, stride: Pair) -> tuple[int, int]:
        """Rows and columns of windows."""
        (width, height), (wide, tall) = image.size, self.settings.winSize
        return max((height - tall) // stride[1] + 1, 0), max((width - wide) // stride[0] + 1, 0)

    def fit(self, image: Padded, corners: Ints) -> Flags:
        room = np.subtract(image.size, self.settings.winSize)
        return np.asarray(((corners >= 0) & (corners <= room)).all(axis=1))

    def _grids(self, image: Padded, corners: Ints, shape: tuple[int, int]) -> Floats:
        places = np.zeros((len(corners), 3), np.int64)
        places[:, 1:] = corners[:, ::-1] + image.rim
        return block_grids(
            image.planes[None],
            self._pooling,
            self.method,
            corners=places,
            shape=shape,
            later_wins_from=image.later_wins_from,
        )

    def values_at(self, image: Padded, corners: Ints) -> Floats:
        """A row in OpenCV's order for each corner: x and y in the padded image."""
        values = np.empty((len(corners), *self.settings.shape), np.float32)
        for start in range(0, len(corners), WINDOWS_A_BATCH):
            batch = slice(start, start + WINDOWS_A_BATCH)
            grids = self._grids(image, corners[batch], self._blocks)
            values[batch] = self.settings.by_columns(grids.swapaxes(2, 3))
        return values.reshape(len(corners), self.length)

    def _lattices(
        self, image: Padded, stride: Pair
    ) -> Iterator[tuple[tuple[slice, slice], Floats, tuple[slice, slice]]]:
        """Split the windows into sets whose blocks fall on one grid.

        Gives each set's place among all windows, its grid, and its place among the grid's windows.
        """
        counts, steps = self.count(image, stride), self.settings.blockStride
        down = _axis_sets(counts[0], stride[1], steps[1], self._blocks[0])
        across = _axis_sets(counts[1], stride[0], steps[0], self._blocks[1])
        for rows, top, height, grid_rows in down:
            for columns, left, width, grid_columns in across:
                grid = self._grids(image, np.array([[left, top]]), (height, width))[0]
                yield (rows, columns), grid, (grid_rows, grid_columns)

    def all_values(self, image: Padded, stride: Pair) -> Floats:
        counts = self.count(image, stride)
        if counts == (1, 1):
            return self.values_at(image, np.zeros((1, 2), np.int64))
        values = np.empty((*counts, *self.settings.shape), np.float32)
        for place, grid, chosen in self._lattices(image, stride):
            blocks = np.ascontiguousarray(self.settings.by_columns(grid.swapaxes(1, 2)))
            windows = sliding_window_view(blocks, self.settings.shape)[:, :, 0, 0, 0]
            values[place] = windows.swapaxes(0, 1)[chosen]
        return values

    def all_scores(self, image: Padded, stride: Pair, weights: Floats, bias: float) -> Floats:
        scores = np.empty(self.count(image, stride), np.float32)
        for place, grid, chosen in self._lattices(image, stride):
            scores[place] = correlate(grid, weights, bias)[chosen]
        return scores


def _axis_sets(
    count: int, stride: int, step: int, blocks: int
) -> list[tuple[slice, int, int, slice]]:
    """Along one axis, each set's windows, its first pixel, its grid's length, and its places there.

    Windows `period` apart are `skip` blocks apart. If they then share none, each is a set.
    """
    period, skip = step // math.gcd(stride, step), stride // math.gcd(stride, step)
    if skip > 2 * blocks:
        period = max(count, 1)
    sets = []
    for first in range(min(period, count)):
        length = (count - 1 - first) // period * skip + blocks
        sets.append((slice(first, None, period), first * stride, length, slice(None, None, skip)))
    return sets
