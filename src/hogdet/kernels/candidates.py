"""Boxes on their way through a search, as a kernel sees them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Boxes, Floats, Ints
from hogdet.kernels.vectors import (
    Array,
    Box,
    Real,
    Value,
    Whole,
    argsort,
    constant,
    empty,
    loop,
    read_record,
    record_length,
    scratch,
    write_record,
)


class Candidate(NamedTuple):
    box: Box
    angle: Real
    """In radians, clockwise about the box's centre. Only an oriented model's is ever not 0."""
    score: Real
    class_id: Whole
    source: Whole
    """What proposed it: which template, or how many levels below a network's usual ones."""


FIELDS = record_length(Candidate)


class CandidateList(NamedTuple):
    """A list that grows within the room that it was given."""

    table: Array
    counter: Array

    @staticmethod
    def within(table: Array, length: Value) -> "CandidateList":
        counter = scratch(np.int64, 1)
        counter[0] = length
        return CandidateList(table, counter)

    @property
    def length(self) -> Value:
        return self.counter[0]

    @property
    def rows(self) -> Array:
        return self.table.corner(self.length, FIELDS)

    def at(self, index: Value) -> Candidate:
        return read_record(Candidate, self.table.at(index))

    def each(self) -> Iterator[Candidate]:
        for index in loop(self.length):
            yield self.at(index)

    def put(self, index: Value, candidate: Candidate) -> None:
        write_record(self.table.at(index), candidate)

    def append(self, candidate: Candidate) -> None:
        self.put(self.length, candidate)
        self.counter[0] += 1


def table_of(
    boxes: Boxes, scores: Floats | float = 0, class_id: Ints | int = 0, source: Ints | int = 0
) -> Floats:
    """A `Candidate` a row. The boxes may have angles, as a fifth column."""
    table = np.zeros((len(boxes), FIELDS))
    table[:, : boxes.shape[1]] = boxes
    table[:, 5], table[:, 6], table[:, 7] = scores, class_id, source
    return table


def listed(table: Array) -> CandidateList:
    """Those that Python has passed in."""
    return CandidateList.within(table, table.shape[0])


@contextmanager
def room_for(count: Value) -> Iterator[CandidateList]:
    with empty(np.float64, count, FIELDS) as table:
        yield CandidateList.within(table, constant(0, np.int64))


@contextmanager
def best_first(found: CandidateList) -> Iterator[Array]:
    with argsort(found.length, lambda index: -found.at(index).score) as order:
        yield order
