"""The first stage: the proposal network gives every position of every level a score and a box."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hogdet.kernels.boxes import box_around, centre_and_size, moved
from hogdet.kernels.candidates import Candidate, CandidateList, room_for
from hogdet.kernels.network.forward import Crop
from hogdet.kernels.network.inference import Network
from hogdet.kernels.network.product import BLOCK
from hogdet.kernels.pixels.pyramid import Octaves
from hogdet.kernels.search.levels import STRIDE, LevelTile, Proposing, tiles
from hogdet.kernels.search.sizes import Scope
from hogdet.kernels.vectors import (
    Array,
    Board,
    Value,
    Variable,
    clip,
    constant,
    empty,
    exp,
    join,
    log,
    loop,
    math_call,
    read_record,
    record_length,
    scratch,
    spread,
    when,
    write_record,
)

# A hit waits as the network's outputs, and then its place in the tile.
LOGIT, OFFSETS, SKEW, PLACE, HIT = 0, 1, 5, 6, 8


class CompiledProposer(NamedTuple):
    network: Network
    settings: Any
    """A `Proposing`."""


@contextmanager
def hits_of(
    board: Board, proposer: CompiledProposer, octaves: Octaves, scope: Scope, turned: bool
) -> Iterator[CandidateList]:
    """The box of every position that reaches the floor, finest level first."""
    settings = read_record(Proposing, proposer.settings)
    count, positions = count_tiles(settings, scope, octaves.image_size)
    with (
        empty(np.float64, count, record_length(LevelTile)) as plan,
        empty(np.int64, count, 2) as spans,  # Of `waiting`. Each tile has room for its positions.
        empty(np.float32, positions, HIT) as waiting,
    ):
        index, start, total = (Variable(constant(0, np.int64)) for _ in range(3))
        for tile in tiles(settings, scope, octaves.image_size):
            write_record(plan.at(index.value), tile)
            spans[index.value, 0] = start.value
            index.value, start.value = index.value + 1, start.value + tile.positions
        spread(board, count, _scan_tile, proposer, octaves, plan, spans, waiting)
        for each in loop(count):
            total.value += spans[each, 1] - spans[each, 0]
        with room_for(total.value) as hits:
            for each in loop(count):
                tile = read_record(LevelTile, plan.at(each))
                for row in loop(spans[each, 0], spans[each, 1]):
                    hits.append(_decoded(waiting.load(row, 0, lanes=HIT), tile, settings, turned))
            yield hits


def count_tiles(settings: Proposing, scope: Scope, image_size: Value) -> tuple[Value, Value]:
    """How many there are, and how many positions they report on."""
    count, positions = (Variable(constant(0, np.int64)) for _ in range(2))
    for tile in tiles(settings, scope, image_size):
        count.value, positions.value = count.value + 1, positions.value + tile.positions
    return count.value, positions.value


def _scan_tile(
    index: Value,
    proposer: CompiledProposer,
    octaves: Octaves,
    plan: Array,
    spans: Array,
    waiting: Array,
) -> None:
    tile, floor = (
        read_record(LevelTile, plan.at(index)),
        read_record(Proposing, proposer.settings).floor,
    )
    crop, zero = scratch(np.float64, 1, record_length(Crop)), constant(0, np.float64)
    write_record(crop.at(0), Crop(tile.box, zero, zero.spread(2)))
    with empty(np.float32, tile.rows * tile.columns, BLOCK) as outputs:
        proposer.network.run(octaves, crop, tile.columns * STRIDE, tile.rows * STRIDE, outputs)
        end = Variable(spans[index, 0])
        for row in loop(tile.top, tile.bottom):
            for column in loop(tile.left, tile.right):
                position = outputs.at(row * tile.columns + column)
                with when(position[LOGIT] >= floor.astype(np.float32)):
                    waiting[end.value, 0] = position.load(0, lanes=HIT)
                    waiting[end.value, PLACE] = join(column, row).astype(np.float32)
                    end.value += 1
        spans[index, 1] = end.value


def _decoded(hit: Value, tile: LevelTile, settings: Proposing, turned: bool) -> Candidate:
    """The offsets move a square of the level's object size, which is centred on the position."""
    hit, limit = hit.astype(np.float64), settings.largest_offset
    pixel = (tile.box[2:] - tile.box[:2]) / (join(tile.columns, tile.rows) * STRIDE).astype(
        np.float64
    )
    centre = tile.box[:2] + (hit[PLACE:] + 0.5) * STRIDE * pixel
    box = moved(box_around(centre, settings.object_size * pixel), hit[OFFSETS:SKEW], limit)
    angle = constant(0, np.float64)
    if turned:
        box, angle = _skewed(box, clip(hit[SKEW], -limit, limit))
    return Candidate(box, angle, hit[LOGIT], constant(0, np.int64), tile.source)


def _skewed(box: Value, skew: Value) -> tuple[Value, Value]:
    """A turned box, from an upright one of its area and one more number.

    With e half the log of its length over its width, half the log of the upright box's width over
    its height is e cos 2a, and the skew is e sin 2a. Unlike the angle a, neither ever jumps.
    """
    centre, size = centre_and_size(box)
    flatness = log(size[0] / size[1]) / 2
    oblong = exp((flatness * flatness + skew * skew).sqrt())
    size = (size[0] * size[1]).sqrt() * join(oblong, 1 / oblong)
    return box_around(centre, size), math_call("atan2", skew, flatness) / 2
