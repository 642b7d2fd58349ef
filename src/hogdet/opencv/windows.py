"""Where OpenCV puts its windows, and their values and scores from hogdet's kernels."""

import math
from collections.abc import Iterator

import numpy as np

from hogdet.arrays import Flags, Floats, Ints
from hogdet.detection.correlate import correlate
from hogdet.errors import HogdetError
from hogdet.features.blocks import block_grids
from hogdet.opencv.arguments import Pair, size_of
from hogdet.opencv.padding import Padded
from hogdet.storage.opencv_hog import HogSettings

WINDOWS_A_BATCH = 64


class Windows:
    """Describes and scores the windows of one set of HOG settings. It never changes."""

    def __init__(self, settings: HogSettings) -> None:
        descriptor = settings.descriptor()
        self.settings, self.method = settings, descriptor.method()
        # Listing the cells column by column puts each block's values in OpenCV's order.
        order = np.arange(math.prod(settings.cells)).reshape(settings.cells[::-1]).T.ravel()
        pooling = descriptor.pooling()
        self._pooling = pooling._replace(across=pooling.across[order], places=pooling.places[order])
        self._blocks = settings.shape[1], settings.shape[0]
        self._shape = *settings.shape[:2], descriptor.depth
        self.length = math.prod(settings.shape)

    def template(self, detector: Floats) -> tuple[Floats, float]:
        """A detector's weights as `all_scores` takes them, and its bias."""
        weights = detector[: self.length].reshape(self._shape).swapaxes(0, 1)
        return np.ascontiguousarray(weights), float(detector[self.length :].sum())

    def spacing(self, stride: object, padding: object, default: Pair) -> tuple[Pair, Pair]:
        """The stride, and the padding as OpenCV rounds it up."""
        if stride is None and padding is None:
            return default, (0, 0)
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

    def _grids(self, image: Padded, corners: list[list[int]], shape: tuple[int, int]) -> Floats:
        return block_grids(
            image.planes[None],
            self._pooling,
            self.method,
            corners=np.array([(0, y + image.rim, x + image.rim) for x, y in corners], np.int64),
            shape=shape,
            later_wins_from=image.later_wins_from,
        )

    def values_at(self, image: Padded, corners: Ints) -> Floats:
        """A row in OpenCV's order for each corner: x and y in the padded image."""
        values = np.empty((len(corners), *self._shape), np.float32)
        for start in range(0, len(corners), WINDOWS_A_BATCH):
            batch = slice(start, start + WINDOWS_A_BATCH)
            grids = self._grids(image, corners[batch].tolist(), self._blocks)
            values[batch] = grids.transpose(0, 3, 1, 2)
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
                grid = self._grids(image, [[left, top]], (height, width))[0]
                yield (rows, columns), grid, (grid_rows, grid_columns)

    def all_values(self, image: Padded, stride: Pair) -> Floats:
        counts, (wide, tall) = self.count(image, stride), self.settings.winSize
        if 0 in counts:
            raise HogdetError(
                f"img is {image.size[0]}x{image.size[1]} with its padding, and the window needs "
                f"at least {wide}x{tall}; resize or pad it"
            )
        if counts == (1, 1):
            return self._grids(image, [[0, 0]], self._blocks).transpose(0, 3, 1, 2)
        values = np.empty((*counts, *self._shape), np.float32)
        for place, grid, chosen in self._lattices(image, stride):
            blocks = np.ascontiguousarray(grid.transpose(2, 0, 1))
            # Overlapping views of the blocks, as (rows, columns) of windows.
            shape = grid.shape[0] - self._shape[1] + 1, grid.shape[2] - self._shape[0] + 1
            strides = blocks.strides[1::-1] + blocks.strides
            values[place] = np.ndarray(shape + self._shape, np.float32, blocks, 0, strides)[chosen]
        return values

    def all_scores(self, image: Padded, stride: Pair, weights: Floats, bias: float) -> Floats:
        counts = rows, columns = self.count(image, stride)
        if stride == self.settings.blockStride and rows and columns:  # One set: nothing to copy.
            shape = rows + self._blocks[0] - 1, columns + self._blocks[1] - 1
            return correlate(self._grids(image, [[0, 0]], shape)[0], weights, bias)
        scores = np.empty(counts, np.float32)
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
