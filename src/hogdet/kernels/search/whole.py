"""The whole search, from an image's octaves to calibrated boxes. Plain twin: `reference.search`.

Python calls it through `search`, and an export compiles `objects_in` for another processor.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hogdet.kernels.boxes import centre_and_size, enclosing, inside
from hogdet.kernels.candidates import Candidate, CandidateList
from hogdet.kernels.pixels.pyramid import Octaves
from hogdet.kernels.search.proposals import CompiledProposer, hits_of
from hogdet.kernels.search.shortlist import Shortlisting, looks_allowed, shortlist_of
from hogdet.kernels.search.sizes import Sizes, scope_of
from hogdet.kernels.search.suppression import Suppressing, suppressed
from hogdet.kernels.search.verification import CompiledVerifier, verified
from hogdet.kernels.vectors import (
    Array,
    Board,
    Box,
    Pair,
    Real,
    Value,
    Variable,
    Whole,
    argsort,
    constant,
    empty,
    exp,
    leading_kernel,
    loop,
    maximum,
    minimum,
    read_record,
    record_length,
    returned,
    when,
    where,
    write_record,
)


class CompiledModel(NamedTuple):
    """A model as arrays. Python holds NumPy's here, and a kernel `Array`s."""

    sizes: Any
    proposer: CompiledProposer
    shortlist: Any
    verifier: CompiledVerifier
    suppression: Any
    calibration: Any
    """A row for each class, with the slope and the intercept of its sigmoid."""
    sure: Any
    """No class reaches the model's threshold with a lower score than this."""


class Options(NamedTuple):
    min_size: Any
    max_size: Any
    min_confidence: Any


class Detection(NamedTuple):
    box: Box
    """Upright, and inside the image."""
    confidence: Real
    score: Real
    class_id: Whole
    centre: Pair
    length: Real
    width: Real
    angle: Real
    """As in `core.turned.measures`."""


@contextmanager
def objects_in(
    board: Board, model: CompiledModel, octaves: Octaves, options: Options, turned: bool
) -> Iterator[Array]:
    """A `Detection` a row, best first."""
    size = octaves.image_size
    scope = scope_of(read_record(Sizes, model.sizes), size, options.min_size, options.max_size)
    shortlisting = read_record(Shortlisting, model.shortlist)
    suppressing = read_record(Suppressing, model.suppression)
    looks = looks_allowed(shortlisting, size, scope.usual)
    with (
        hits_of(board, model.proposer, octaves, scope, turned) as hits,
        shortlist_of(hits, shortlisting, looks, turned) as proposals,
        verified(board, model.verifier, octaves, proposals, turned) as candidates,
        suppressed(candidates, suppressing, scope, size, model.sure, turned) as objects,
        _calibrated(objects, model.calibration, options.min_confidence, size, turned) as rows,
    ):
        yield rows


@partial(leading_kernel, table=True)
def search(
    board: Board, model: CompiledModel, octaves: Octaves, options: Options, *, turned: bool
) -> Any:
    with objects_in(board, model, octaves, options, turned) as rows:
        result = returned(rows)
    return result


@contextmanager
def _calibrated(
    objects: CandidateList, calibration: Array, least: Value, image_size: Value, turned: bool
) -> Iterator[Array]:
    def logit(each: Candidate) -> Value:
        return calibration[each.class_id, 0] * each.score + calibration[each.class_id, 1]

    count = Variable(constant(0, np.int64))
    with (
        argsort(objects.length, lambda index: -logit(objects.at(index))) as order,
        empty(np.float64, objects.length, record_length(Detection)) as rows,
    ):
        for rank in loop(objects.length):
            each = objects.at(order[rank])
            confidence = 1 / (1 + exp(-logit(each)))
            with when(confidence >= least):
                write_record(rows.at(count.value), _detection(each, confidence, image_size, turned))
                count.value += 1
        yield rows.corner(count.value, rows.shape[1])


def _detection(each: Candidate, confidence: Value, image_size: Value, turned: bool) -> Detection:
    box = inside(enclosing(each.box, each.angle) if turned else each.box, image_size)
    centre, sides = centre_and_size(each.box if turned else box)
    length, width = maximum(sides[0], sides[1]), minimum(sides[0], sides[1])
    degrees = each.angle * (180 / math.pi)
    degrees = where(sides[0] < sides[1], degrees + 90, degrees)
    degrees += 180 * ((90 - degrees) / 180).floor()
    return Detection(box, confidence, each.score, each.class_id, centre, length, width, degrees)
