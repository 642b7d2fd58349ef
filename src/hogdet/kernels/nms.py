"""Greedy non-maximum suppression with box voting. Plain twin: `reference.nms.nms`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hogdet.core.arrays import Boxes, Floats, Ints
from hogdet.kernels.boxes import (
    area,
    box_around,
    centre_and_size,
    enclosing,
    shared_area,
    turned_shared_area,
)
from hogdet.kernels.candidates import (
    Candidate,
    CandidateList,
    best_first,
    listed,
    room_for,
    table_of,
)
from hogdet.kernels.vectors import (
    Array,
    Value,
    Variable,
    apart,
    argsort,
    as_long_as,
    constant,
    empty,
    kernel,
    loop,
    maximum,
    minimum,
    returned,
    when,
    where,
    zeros,
)

WAITING, KEPT, REMOVED = range(3)
BAND_WIDTH = 2.0**30
VOTING_OVERLAP = 0.55


class NmsRule(NamedTuple):
    overlap: Any
    """A box removes those that it overlaps by more than this intersection over union,"""
    by_class: Any
    """only of its own class if this is 1,"""
    cover: Any
    """and those of its class that share more than this of the smaller one's area."""
    voting_overlap: Any
    """Those of them that overlap it by this much pull it towards themselves."""
    temperature: Any
    """One that scores this much less has 1/e of the vote."""


@contextmanager
def nms(
    found: CandidateList, order: Array, rule: NmsRule, turned: bool
) -> Iterator[tuple[Array, CandidateList]]:
    """Of those in `order`, the ones that no earlier one removes: their indices, and voted boxes."""
    with empty(np.int64, order.shape[0]) as kept, room_for(order.shape[0]) as voted:
        _suppress(found, order, rule, kept, voted, turned)
        yield kept, voted


@apart
def _suppress(
    found: CandidateList,
    order: Array,
    rule: NmsRule,
    kept: Array,
    voted: CandidateList,
    turned: bool,
) -> None:
    def settle(rank: Value) -> None:
        best = found.at(order[rank])
        # A better box that is much smaller did not look far enough to see this one.
        for other in grid.near(best):
            with when(states[other].equals(KEPT)):
                clash, _ = _compare(best, found.at(order[other]), rule, turned)
                states[rank] = where(clash, REMOVED, states[rank])
        with when(states[rank].equals(WAITING)):
            states[rank], kept[voted.length] = constant(KEPT, np.int64), order[rank]
            box, angle, votes = map(Variable, (best.box, best.angle, constant(1, np.float64)))
            for other in grid.near(best):
                with when(states[other].equals(WAITING)):
                    rival = found.at(order[other])
                    clash, agree = _compare(best, rival, rule, turned)
                    states[other] = where(clash, REMOVED, WAITING)
                    with when(clash & agree):
                        rival = _described_like(rival, best) if turned else rival
                        # (1 + x/4)^-4 stands in for exp(-x).
                        base = 1 + maximum(best.score - rival.score, 0) / (4 * rule.temperature)
                        vote = 1 / (base * base * base * base)
                        box.value += rival.box * vote
                        angle.value += rival.angle * vote
                        votes.value += vote
            voted.append(
                best._replace(box=box.value / votes.value, angle=angle.value / votes.value)
            )

    with _grid_of(found, order, turned) as grid, zeros(np.int64, order.shape[0]) as states:
        for rank in loop(order.shape[0]):
            with when(states[rank].equals(WAITING)):
                settle(rank)


def _compare(
    first: Candidate, second: Candidate, rule: NmsRule, turned: bool
) -> tuple[Value, Value]:
    """Whether two boxes clash, and whether they agree closely."""
    if turned:
        shared = turned_shared_area(first.box, first.angle, second.box, second.angle)
    else:
        shared = shared_area(first.box, second.box)
    union = area(first.box) + area(second.box) - shared
    same_class = first.class_id.equals(second.class_id)
    within = same_class & (shared > rule.cover * minimum(area(first.box), area(second.box)))
    close = (shared > rule.overlap * union) & (same_class | rule.by_class.equals(0))
    return close | within, shared > rule.voting_overlap * union


def _described_like(candidate: Candidate, model: Candidate) -> Candidate:
    """The same rectangle, by an angle within 45 degrees of the model's, so that the two average."""
    quarters = ((candidate.angle - model.angle) / (math.pi / 2)).rint()
    centre, size = centre_and_size(candidate.box)
    size = where((quarters.astype(np.int64) & 1) > 0, size[::-1], size)
    return candidate._replace(
        box=box_around(centre, size), angle=candidate.angle - quarters * (math.pi / 2)
    )


class _Grid(NamedTuple):
    """Sorted into bands and then left to right, a box need only meet those around it."""

    ranks: Array
    keys: Array
    band_height: Value
    turned: bool

    def near(self, candidate: Candidate) -> Iterator[Value]:
        """The boxes whose centres are within a width and a height of its own, and some more."""
        centre, size = centre_and_size(_extent(candidate, self.turned))
        first, last = (_band(centre[1] + way * size[1], self.band_height) for way in (-1, 1))
        for band in loop(first.astype(np.int64), last.astype(np.int64) + 1):
            key = band.astype(np.float64) * BAND_WIDTH + centre[0]
            for place in loop(self._first_from(key - size[0]), self._first_from(key + size[0])):
                yield self.ranks[place]

    def _first_from(self, key: Value) -> Value:
        """By bisection, the first place whose key is at least this."""
        low, high = Variable(constant(0, np.int64)), Variable(self.keys.shape[0])
        for _ in as_long_as(lambda: low.value < high.value):
            half = (low.value + high.value) // 2
            before = self.keys[half] < key
            low.value = where(before, half + 1, low.value)
            high.value = where(before, high.value, half)
        return low.value


@contextmanager
def _grid_of(found: CandidateList, order: Array, turned: bool) -> Iterator[_Grid]:
    count, heights = order.shape[0], Variable(constant(0, np.float64))
    for rank in loop(count):
        heights.value += centre_and_size(_extent(found.at(order[rank]), turned))[1][1]
    band_height = 2 * heights.value / maximum(count, 1).astype(np.float64) + 1

    def key(rank: Value) -> Value:
        centre, _ = centre_and_size(found.at(order[rank]).box)
        return _band(centre[1], band_height) * BAND_WIDTH + centre[0]

    with argsort(count, key) as ranks, empty(np.float64, count) as keys:
        for place in loop(count):
            keys[place] = key(ranks[place])
        yield _Grid(ranks, keys, band_height, turned)


def _band(y: Value, band_height: Value) -> Value:
    return (maximum(y, 0) / band_height).floor()


def _extent(candidate: Candidate, turned: bool) -> Value:
    return enclosing(candidate.box, candidate.angle) if turned else candidate.box


def greedy_nms(
    boxes: Boxes, scores: Floats, class_id: Ints, overlap: float, cover: float, by_class: bool
) -> tuple[Ints, Boxes]:
    """The indices of the boxes that no better box removes, best first, and their voted boxes.

    The scores are logits. A fifth column of the boxes is their angle.
    """
    table, sides = table_of(boxes, scores, class_id, np.arange(len(boxes))), boxes.shape[1]
    rule = NmsRule(float(overlap), int(by_class), float(cover), VOTING_OVERLAP, 1.0)
    voted = _greedy_nms(table, rule, turned=sides == 5)
    return voted[:, -1].astype(np.int64), voted[:, :sides]


@partial(kernel, table=True)
def _greedy_nms(table: Array, rule: NmsRule, *, turned: bool) -> Any:
    found = listed(table)
    with best_first(found) as order, nms(found, order, rule, turned) as (_, voted):
        result = returned(voted.rows)
    return result
