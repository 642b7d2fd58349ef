"""The default first stage: a tiny network that slides over the HOG pyramid.

It is a sliding window with hidden layers. At each position it says whether an object of about the
level's size is centred there, and where that object's box is. So one network serves every class
and shape, and two scales an octave are enough.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats, Ints
from hogdet.core.pickling import PicklesWithoutCaches
from hogdet.detection.candidates import Candidates
from hogdet.detection.offsets import moved
from hogdet.detection.pyramid import MOST_ENLARGEMENT, Pyramid
from hogdet.detection.search import Search
from hogdet.features.fhog import FHOG
from hogdet.kernels.network.inference import Quantised, quantise, run_network
from hogdet.learn.layers import Convolution

CELL, STRIDE = 4, 8  # Level pixels to a HOG cell, and to a position.
LARGEST_TILE, HALO = 64, 2  # In positions.
TILES_A_CALL = 64  # Bounds memory, and the wait after Ctrl-C.


@dataclass(frozen=True, eq=False)
class ProposalNetwork(PicklesWithoutCaches):
    layers: tuple[Convolution, ...]
    """The outputs are a logit, and the `offsets` from a square of `object_size`."""
    object_size: float
    """The root of an object's area, in the pixels of the level that finds it."""
    aspects: tuple[float, float, float]
    """Width over height of a narrow object, a typical one and a wide one."""
    size_range: tuple[float, float]
    """The least and greatest object heights to look for, in pixels."""
    least_in_small_images: float = math.inf
    """Small images cost little, and so may be searched down to this height."""
    small_image: float = 15.0
    """They are searched from the height of which so many fit along their side."""
    floor: float = -4.4
    """Positions with a lower logit are dropped at once."""
    level_ratio: float = 2**0.5
    reach: float = 2**0.4
    """A level finds objects this much smaller or larger than its own."""
    most_enlargement: float = MOST_ENLARGEMENT
    smallest_level: int = 8
    """In positions a side."""
    largest_offset: float = 2.0

    @property
    def descriptor(self) -> FHOG:
        return FHOG(CELL, colour=True)

    @cached_property
    def stretch(self) -> Floats:
        """A level pixel's width and height, of area 1: typical objects become half as oblong."""
        return np.power(self.aspects[1], [0.25, -0.25])

    @cached_property
    def quantised(self) -> Quantised:
        return quantise(self.layers)

    def least_height(self, width: int, height: int) -> float:
        small = max(self.least_in_small_images, math.sqrt(width * height) / self.small_image)
        return min(self.size_range[0], small)

    def finest_step(self, least_height: float) -> float:
        """Image pixels to a pixel of the level that finds narrow objects of that height."""
        step = least_height * math.sqrt(self.aspects[0]) * self.reach / self.object_size
        return max(step, 1 / self.most_enlargement)

    def scan(self, pyramid: Pyramid, search: Search) -> Candidates:
        """The box of every position that reaches the floor."""
        size = pyramid.width, pyramid.height
        places = None if search.places is None else tuple(map(tuple, search.places.tolist()))
        least = search.least_height(self.least_height(*size))
        batches = _plan(self, *size, least, search.max_size, places)
        return Candidates.join([self._scan_tiles(pyramid, tiles) for tiles in batches])

    def positions(self, width: int, height: int) -> int:
        """How many windows `scan` tries by default."""
        batches = _plan(self, width, height, self.least_height(width, height), None, None)
        return sum(int(geometry.areas(tiles.owned * 1.0).sum()) for tiles in batches)

    def _scan_tiles(self, pyramid: Pyramid, tiles: "_Tiles") -> Candidates:
        outputs = run_network(
            self.quantised, CELL, pyramid.octaves, tiles.boxes, tiles.groups, tiles.positions
        )
        hits = np.flatnonzero(outputs[:, 0] >= self.floor)
        tile = tiles.groups[:, 4].searchsorted(hits, "right") - 1
        groups, owned, boxes = tiles.groups[tile], tiles.owned[tile], tiles.boxes[tile]
        place = np.column_stack(np.divmod(hits - groups[:, 4], groups[:, 2] // STRIDE)[::-1])
        own = ((place >= owned[:, :2]) & (place < owned[:, 2:])).all(axis=1)
        pixel = (boxes[:, 2:4] - boxes[:, :2]) / groups[:, 2:4]
        squares = geometry.around(
            boxes[:, :2] + (place + 0.5) * STRIDE * pixel, self.object_size * pixel
        )
        outputs = outputs[hits[own]].astype(np.float64)
        return Candidates.of(
            moved(squares[own], outputs[:, 1:], self.largest_offset), outputs[:, 0]
        )


class _Tiles(NamedTuple):
    boxes: Floats
    groups: Ints
    positions: int
    """These three are as `run_network` takes them."""
    owned: Ints
    """The box of positions that each tile reports on. The others are there as neighbours."""


@lru_cache(maxsize=32)  # The frames of a video share one plan.
def _plan(
    network: ProposalNetwork,
    width: int,
    height: int,
    least: float,
    max_size: float | None,
    places: tuple[tuple[float, ...], ...] | None,
) -> list[_Tiles]:
    greatest = network.size_range[1] if max_size is None else max_size
    step, reach, fewest = network.finest_step(least), network.reach, network.smallest_level
    narrow, _, wide = np.sqrt(network.aspects).tolist()
    across, down = network.stretch.tolist()
    rows: list[tuple[float, ...]] = []
    while (size := step * network.object_size) <= reach * math.sqrt(width * height):
        heights = size / reach / wide, size * reach / narrow
        if heights[0] > greatest:
            break
        for left, top, right, bottom, low, high in (
            [(0, 0, width, height, 0, math.inf)] if places is None else places
        ):
            if low <= heights[1] and heights[0] <= high:
                columns = _spans(width, step * across, left, right, fewest)
                for x, y in product(columns, _spans(height, step * down, top, bottom, fewest)):
                    rows.append(tuple(value for pair in zip(x, y, strict=True) for value in pair))
        step *= network.level_ratio
    table = np.reshape(rows, (-1, 10))
    return [_batch(table[i : i + TILES_A_CALL]) for i in range(0, len(table), TILES_A_CALL)]


def _spans(
    size: int, step: float, low: float, high: float, fewest: int
) -> Iterator[tuple[float, ...]]:
    """Tiles along one axis: start and end in the image, positions, and those that it owns."""
    pitch = step * STRIDE
    count = max(math.ceil(size / pitch), fewest)
    origin = (size - count * pitch) / 2
    first = max(math.floor((low - origin) / pitch), 0)
    stop = min(math.ceil((high - origin) / pitch), count)
    tiles = math.ceil((stop - first) / LARGEST_TILE)
    for tile in range(tiles):
        start, end = (first + (stop - first) * each // tiles for each in (tile, tile + 1))
        near, far = max(start - HALO, 0), min(end + HALO, count)
        yield origin + near * pitch, origin + far * pitch, far - near, start - near, end - near


def _batch(table: Floats) -> _Tiles:
    table = table[np.argsort(-table[:, 4] * table[:, 5], kind="stable")]  # Largest first.
    sides, count = table[:, 4:6].astype(np.int64), len(table)
    ends = np.cumsum(sides.prod(axis=1))
    groups = np.column_stack(
        [np.arange(count), np.ones(count, np.int64), sides * STRIDE, ends - sides.prod(axis=1)]
    )
    boxes = np.column_stack([table[:, :4], np.zeros((count, 2))])
    return _Tiles(boxes, groups, int(ends[-1]), table[:, 6:].astype(np.int64))
