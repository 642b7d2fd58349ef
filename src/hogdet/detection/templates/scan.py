"""The sliding window: score templates at every position and scale, and keep the hits."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Boxes, Floats, Ints
from hogdet.core.threads import even_batches, kernel_threads, parallel_map
from hogdet.detection.candidates import Candidates
from hogdet.detection.offsets import moved
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.detection.templates.sliding_window import SlidingWindow, Template
from hogdet.detection.templates.tiles import Span, Tile, plan_tiles
from hogdet.kernels.scan.hits import (
    BOX,
    FIELDS,
    OFFSETS,
    SCORE,
    TEMPLATE,
    Placement,
    Positions,
    copy_windows,
    find_hits,
)
from hogdet.kernels.scan.tiles import Batch, TileLayout, batch_of, scan_batch
from hogdet.kernels.search.sizes import Scope
from hogdet.kernels.writer import Writer

HITS_A_THREAD = 1 << 17  # Room in the table for one call. It also bounds the wait after Ctrl-C.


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
        copy_windows(self.grid, self.table[chosen], windows)
        return windows.reshape(len(chosen), self.template.weights.size)


def propose(
    sliding_window: SlidingWindow, pyramid: Pyramid, search: Search, *, peaks: bool
) -> Candidates:
    """The boxes of the windows that reach their template's floor, after box regression."""
    table = scan_pyramid(sliding_window, pyramid, search, peaks)
    template = table[:, TEMPLATE].astype(np.int64)
    classes = np.array([each.class_id for each in sliding_window.templates])
    boxes = moved(table[:, BOX], table[:, OFFSETS], sliding_window.largest_offset)
    return Candidates(boxes, table[:, SCORE], classes[template], template)


def scan_pyramid(
    sliding_window: SlidingWindow, pyramid: Pyramid, search: Search, peaks: bool
) -> Floats:
    """The hits of `scan_tile` for all the tiles, in one table."""
    threads, packed = kernel_threads(), sliding_window.packed.values
    scope = search.scope(sliding_window.sizes, pyramid.size)
    tiles, writer, batches = _plan(sliding_window, *pyramid.size, scope, peaks, threads)

    def scan(tile: Tile) -> list[Floats]:
        return [hits.table for hits in scan_tile(sliding_window, pyramid, tile, peaks=peaks)]

    if writer is None:
        tables = [table for found in parallel_map(scan, tiles, threads) for table in found]
    else:  # The same steps, with no Python between them.
        tables = [scan_batch(batch, pyramid.octaves, writer, packed, peaks) for batch in batches]
    return np.concatenate([np.zeros((0, FIELDS)), *tables])


def scan_tile(
    sliding_window: SlidingWindow, pyramid: Pyramid, tile: Tile, *, peaks: bool
) -> Iterator[Hits]:
    """Each template's windows above its floor or, with `peaks`, the local maxima among them."""
    planes = pyramid.cut(np.array([tile.box]), tile.down.length, tile.across.length)
    grid = sliding_window.descriptor.grids(planes)[0]
    for index in tile.templates:
        template, placement = sliding_window.templates[index], _place(sliding_window, tile, index)
        table = find_hits(grid, sliding_window.packed.values, placement, peaks)
        yield Hits(index, template, grid, table, placement.most_hits(peaks=False))


def _place(sliding_window: SlidingWindow, tile: Tile, index: int) -> Placement:
    descriptor, template = sliding_window.descriptor, sliding_window.templates[index]
    points = descriptor.grid_shape(tile.down.length, tile.across.length)

    def along(axis: int, span: Span) -> Positions:
        cells, window = template.weights.shape[axis], template.window
        positions = points[axis] - cells + 1
        # In 256ths of a pixel, sums are exact, and so a box is the same from any tile.
        inner = round(window.object_size[1 - axis] * 256) / 256
        origin = span.start + (window.size[1 - axis] - inner) / 2 * span.step
        own = span.owned.start, min(span.owned.stop, positions)
        pitch = descriptor.stride[axis] * span.step
        return Positions(cells, positions, *own, origin, pitch, inner * span.step)

    return Placement(
        along(0, tile.down),
        along(1, tile.across),
        index,
        sliding_window.packed.starts[index],
        template.refiner is not None,
        template.bias,
        template.floor,
    )


@lru_cache(maxsize=32)  # The frames of a video share one plan.
def _plan(
    sliding_window: SlidingWindow, width: int, height: int, scope: Scope, peaks: bool, threads: int
) -> tuple[list[Tile], Writer | None, list[Batch]]:
    tiles = plan_tiles(sliding_window, width, height, scope, threads)
    writer = sliding_window.descriptor.writer(
        max((tile.across.length for tile in tiles), default=0)
    )
    if writer is None:
        return tiles, None, []
    placed = [[_place(sliding_window, tile, index) for index in tile.templates] for tile in tiles]
    sizes = [sum(each.most_hits(peaks) for each in placements) for placements in placed]

    def layout(tile: Tile) -> TileLayout:
        size = tile.across.length, tile.down.length
        grid = *sliding_window.descriptor.grid_shape(*size[::-1]), sliding_window.descriptor.depth
        return TileLayout(*tile.box, *size, *grid)

    runs = even_batches(sizes, threads, HITS_A_THREAD)
    batches = [batch_of([(layout(tiles[i]), placed[i]) for i in run], peaks) for run in runs]
    return tiles, writer, batches
