"""Scan every tile of an image.

If the descriptor has a writer, one kernel takes a tile from the pyramid to its hits. A small level
costs less to scan than three calls from Python would.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hogdet.arrays import Floats
from hogdet.detection.correlate import room_for
from hogdet.detection.model import Scanner
from hogdet.detection.pyramid import Octaves, Pyramid
from hogdet.detection.scan import FIELDS, Placement, place, scan_tile, write_hits
from hogdet.detection.tiles import Tile, plan_tiles
from hogdet.features.descriptor import NARROWEST, Writer
from hogdet.features.planes import WIDE
from hogdet.features.resample import Picture, write_resampled
from hogdet.runtime.threads import kernel_threads, parallel_map
from hogdet.runtime.vectors import (
    LANES,
    Array,
    Bound,
    Real,
    Value,
    Whole,
    empty,
    join,
    loop,
    maximum,
    parallel_kernel,
    read_record,
    round_up,
    tabulate,
    zeros,
)

HITS_A_THREAD = 1 << 17  # Room in the table for one call. It also bounds the wait after Ctrl-C.


def sweep(
    scanner: Scanner, pyramid: Pyramid, min_size: float | None, max_size: float | None, peaks: bool
) -> Floats:
    """The hits of `scan_tile` for all the tiles, in one table."""
    threads, tables = kernel_threads(), [np.zeros((0, FIELDS))]
    tiles, writer, batches = _plan(
        scanner, pyramid.width, pyramid.height, min_size, max_size, peaks, threads
    )
    if writer is None:

        def scan(tile: Tile) -> list[Floats]:
            return [hits.table for hits in scan_tile(scanner, pyramid, tile, peaks=peaks)]

        found = parallel_map(scan, tiles, threads)
        return np.concatenate(tables + [table for tile in found for table in tile])

    for passes, placements, starts in batches:
        table, counts = np.empty((starts[-1], FIELDS)), np.empty(len(placements), np.int64)
        _sweep(
            len(passes),
            passes,
            placements,
            pyramid.memory,
            pyramid.layout,
            scanner.packed.values,
            table,
            counts,
            *writer.tables,
            write=writer.write,
            channels=pyramid.channels,
            peaks=peaks,
        )
        spans = zip(starts, counts.tolist(), strict=False)
        tables.append(np.concatenate([table[start : start + count] for start, count in spans]))
    return np.concatenate(tables)


class _Pass(NamedTuple):
    """A tile, as the kernel sees it."""

    left: Real
    top: Real
    right: Real
    bottom: Real
    width: Whole
    height: Whole
    rows: Whole
    columns: Whole
    depth: Whole
    padded: Whole
    """The shape of its grid, and whether that had to grow to have room for its templates."""
    first: Whole
    stop: Whole
    """Its placements are those from `first` to `stop`."""


class _Listed(NamedTuple):
    placement: Placement
    start: Whole
    """The row of the table where its hits start."""


class _Batch(NamedTuple):
    passes: Floats
    placements: Floats
    starts: list[int]
    """For each placement, and then the table's length."""


@lru_cache(maxsize=32)  # The frames of a video share one plan.
def _plan(
    scanner: Scanner,
    width: int,
    height: int,
    min_size: float | None,
    max_size: float | None,
    peaks: bool,
    threads: int,
) -> tuple[list[Tile], Writer | None, list[_Batch]]:
    tiles = plan_tiles(scanner, width, height, min_size, max_size, threads)
    writer = scanner.descriptor.writer(max((tile.across.length for tile in tiles), default=0))
    waiting, batches = iter(tiles), []
    while writer and (batch := _next_batch(scanner, waiting, peaks, threads)):
        batches.append(batch)
    return tiles, writer, batches


def _next_batch(
    scanner: Scanner, tiles: Iterator[Tile], peaks: bool, threads: int
) -> _Batch | None:
    passes: list[_Pass] = []
    placements: list[_Listed] = []
    starts = [0]
    for tile in tiles:
        first = len(placements)
        for index in tile.templates:
            placements.append(_Listed(place(scanner, tile, index), starts[-1]))
            starts.append(starts[-1] + placements[-1].placement.most_hits(peaks))
        size = tile.across.length, tile.down.length
        templates = (scanner.templates[index].weights.shape[:2] for index in tile.templates)
        shape = scanner.descriptor.grid_shape(*size[::-1])
        room = room_for(shape, *templates)
        grid = *room, scanner.descriptor.depth, room != shape
        passes.append(_Pass(*tile.box, *size, *grid, first, len(placements)))
        if starts[-1] >= threads * HITS_A_THREAD and len(passes) % threads == 0:
            break
    if not passes:
        return None
    return _Batch(tabulate(_Pass, passes), tabulate(_Listed, placements), starts)


@parallel_kernel
def _sweep(
    index: Value,
    passes: Array,
    placements: Array,
    memory: Array,
    layout: Array,
    packed: Array,
    table: Array,
    counts: Array,
    *tables: Any,
    write: Bound,
    channels: int,
    peaks: bool,
) -> None:
    tile = read_record(_Pass, passes.at(index))
    readable = maximum(tile.width, NARROWEST)
    grid_shape = tile.rows, tile.depth, round_up(tile.columns, LANES)
    with (
        empty(np.uint8, channels, tile.height, round_up(readable, WIDE)) as planes,
        zeros(np.float32, *grid_shape, only_if=tile.padded > 0) as grid,
    ):
        level, box = Picture(planes, tile.width), join(tile.left, tile.top, tile.right, tile.bottom)
        write_resampled(*Octaves(memory, layout, channels).source_of(box, level), level, channels)
        level = Picture(planes.corner(channels, tile.height, readable), tile.width)
        write(level, grid, channels, *tables)
        for each in loop(tile.first, tile.stop):
            placement, start = read_record(_Listed, placements.at(each))
            counts[each] = write_hits(grid, packed, placement, table, start, peaks) - start
