"""The second stage: the verifier looks at each proposal, and again where its box has moved to."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hogdet.kernels.boxes import box_around, centre_and_size, moved
from hogdet.kernels.candidates import Candidate, CandidateList, room_for
from hogdet.kernels.network.forward import Crop
from hogdet.kernels.network.inference import Network, write_outputs
from hogdet.kernels.network.product import BLOCK
from hogdet.kernels.pixels.pyramid import Octaves
from hogdet.kernels.vectors import (
    Array,
    Board,
    Pair,
    Real,
    Value,
    Variable,
    Whole,
    apart,
    clip,
    constant,
    empty,
    exp,
    join,
    log,
    loop,
    math_call,
    maximum,
    minimum,
    read_record,
    record_length,
    round_up,
    when,
    where,
    write_record,
)


class Cropping(NamedTuple):
    """How a `Verifier` is shown a box."""

    window_size: Pair
    object_size: Pair
    squaring: Real
    clearance: Real
    size_limits: Pair
    size_gain: Real


class Verifying(NamedTuple):
    """What is made of its outputs."""

    classes: Whole
    largest_offset: Real
    promising: Real
    mirrored: Whole
    second_weight: Real
    runner_up: Real
    proposer_weight: Real


class CompiledVerifier(NamedTuple):
    network: Network
    cropping: Any
    settings: Any
    """A `Cropping` and a `Verifying`."""


@contextmanager
def verified(
    board: Board,
    verifier: CompiledVerifier,
    octaves: Octaves,
    proposals: CandidateList,
    turned: bool,
) -> Iterator[CandidateList]:
    """A candidate for each proposal's best class, and for any other that it might be."""
    settings, unmirrored = read_record(Verifying, verifier.settings), constant(0, np.int64)
    count, classes = proposals.length, settings.classes
    with (
        empty(np.float64, 2, count, classes) as scores,
        empty(np.int64, count) as rows,
        room_for(count) as again,
        room_for(count * classes) as found,
    ):
        first, second = scores.at(0), scores.at(1)
        look(board, verifier, octaves, proposals, unmirrored, first, turned)
        for row in loop(count):
            with when(first[row, _best_class(first.at(row))] > settings.promising):
                rows[again.length] = row
                again.append(proposals.at(row))
        look(board, verifier, octaves, again, settings.mirrored, second, turned)

        def blend(old: Value, new: Value) -> Value:
            return old + settings.second_weight * (new - old)

        for index in loop(again.length):
            row, new = rows[index], again.at(index)
            old = proposals.at(row)
            proposals.put(
                row, old._replace(box=blend(old.box, new.box), angle=blend(old.angle, new.angle))
            )
            for each in loop(classes):
                first[row, each] = blend(first[row, each], second[index, each])

        for row in loop(count):
            proposal, best = proposals.at(row), _best_class(first.at(row))
            for each in loop(classes):
                with when(each.equals(best) | (first[row, each] > settings.runner_up)):
                    score = first[row, each] + settings.proposer_weight * proposal.score
                    found.append(proposal._replace(score=score, class_id=each))
        yield found


@apart
def look(
    board: Board,
    verifier: CompiledVerifier,
    octaves: Octaves,
    found: CandidateList,
    mirrored: Value,
    scores: Array,
    turned: bool,
) -> None:
    """Write each box's score for each class, and move it to a better place."""
    settings = read_record(Verifying, verifier.settings)
    cropping = read_record(Cropping, verifier.cropping)
    width, height = (cropping.window_size[axis].astype(np.int64) for axis in (0, 1))
    with (
        empty(np.float64, found.length, record_length(Crop)) as crops,
        empty(np.float32, found.length, round_up(settings.classes + 4 + turned, BLOCK)) as outputs,
    ):
        write_crops(found, cropping, mirrored, crops)
        write_outputs(board, verifier.network, octaves, crops, width, height, outputs)
        read_outputs(outputs, settings.largest_offset, mirrored, found, scores, turned)


def write_crops(found: CandidateList, settings: Cropping, mirrored: Value, crops: Array) -> None:
    for row in loop(found.length):
        write_record(crops.at(row), _crop_around(found.at(row), settings, mirrored))


def _crop_around(candidate: Candidate, settings: Cropping, mirrored: Value) -> Crop:
    """The box, made squarer but still in sight, with its surroundings."""
    centre, size = centre_and_size(candidate.box)
    size, growth = maximum(size, 1e-6), settings.window_size / settings.object_size
    shape = math_call("pow", size[1] / size[0], settings.squaring / 2)
    sides = size * maximum(join(shape, 1 / shape), minimum(settings.clearance / growth[0], 1))
    box = box_around(centre, sides * growth)
    # The crop no longer shows the box's shape and size, so the network is told them.
    least, greatest = (log(settings.size_limits[end]) for end in (0, 1))
    scale = clip(log(size[0] * size[1]) / 2, least, greatest) - (least + greatest) / 2
    extras = join(log(size[0] / size[1]), settings.size_gain * scale)
    return Crop(where(mirrored > 0, box[[2, 1, 0, 3]], box), candidate.angle, extras)


def read_outputs(
    outputs: Array, limit: Value, mirrored: Value, found: CandidateList, scores: Array, turned: bool
) -> None:
    """A row is a logit for each class, four offsets and, if `turned`, a change of angle."""
    classes, way = scores.shape[1], where(mirrored > 0, constant(-1, np.float64), 1)
    for row in loop(found.length):
        _write_class_scores(outputs.at(row), scores.at(row))
        old, offsets = found.at(row), outputs.load(row, classes, lanes=4).astype(np.float64)
        offsets = join(way * offsets[0], offsets[1], offsets[2], offsets[3])
        new = old._replace(box=moved(old.box, offsets, limit, old.angle))
        if turned:
            turn = clip(outputs[row, classes + 4].astype(np.float64), -math.pi / 4, math.pi / 4)
            new = new._replace(angle=old.angle + way * turn)
        found.put(row, new)


def _write_class_scores(logits: Array, scores: Array) -> None:
    """The log odds of each class against all the others and the background, whose logit is 0."""
    odds = Variable(constant(0, np.float64))
    for each in loop(scores.shape[0]):
        scores[each] = exp(clip(logits[each].astype(np.float64), -30, 30))
        odds.value += scores[each]
    for each in loop(scores.shape[0]):
        rivals = log(1 + maximum(odds.value - scores[each], 0))
        scores[each] = logits[each].astype(np.float64) - rivals


def _best_class(scores: Array) -> Value:
    best = Variable(constant(0, np.int64))
    for each in loop(1, scores.shape[0]):
        best.value = where(scores[each] > scores[best.value], each, best.value)
    return best.value
