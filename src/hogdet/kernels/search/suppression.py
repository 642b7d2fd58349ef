"""From candidates to one box for each object."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hogdet.kernels.boxes import area, centre_and_size, inside
from hogdet.kernels.candidates import Candidate, CandidateList, room_for
from hogdet.kernels.nms import NmsRule, nms
from hogdet.kernels.search.sizes import Scope, is_wanted
from hogdet.kernels.vectors import (
    Array,
    Pair,
    Real,
    Value,
    Whole,
    argsort,
    clip,
    constant,
    exp,
    log,
    loop,
    maximum,
    minimum,
    when,
    where,
)

LEAD = 1e6  # So large that a level's share of it outweighs any difference in score.


class Suppressing(NamedTuple):
    """The numbers of a `Suppression`."""

    overlap: Real
    cover: Real
    second_guesses: Whole
    class_overlap: Real
    second_guess: Real
    size_weight: Real
    size_limits: Pair
    voting_overlap: Real
    temperature: Real


@contextmanager
def suppressed(
    found: CandidateList,
    settings: Suppressing,
    scope: Scope,
    image_size: Value,
    sure: Value,
    turned: bool,
) -> Iterator[CandidateList]:
    """Boxes that score `sure` go first, and of those, the usual levels' before any added level's.

    So a search for smaller objects never loses one that the usual search reports.
    """

    def turn(candidate: Candidate) -> Value:
        ahead = where(candidate.score >= sure, 1 / (1 + candidate.source.astype(np.float64)), 0)
        return -candidate.score - LEAD * ahead

    no_cover, voting = (
        constant(math.inf, np.float64),
        (settings.voting_overlap, settings.temperature),
    )
    cover = where(settings.second_guesses > 0, no_cover, settings.cover)
    first_rule = NmsRule(settings.overlap, settings.second_guesses, cover, *voting)
    second_rule = NmsRule(settings.class_overlap, constant(0, np.int64), settings.cover, *voting)
    with room_for(found.length) as wanted:
        for each in found.each():
            box = each.box if turned else inside(each.box, image_size)
            with when(is_wanted(each.box, scope) & _is_in_view(box, image_size)):
                score = each.score + size_prior(each.box, settings, turned)
                wanted.append(each._replace(box=box, score=score))
        with (
            argsort(wanted.length, lambda index: turn(wanted.at(index))) as order,
            nms(wanted, order, first_rule, turned) as (_, objects),
        ):
            with when(settings.second_guesses > 0):
                _lower_second_guesses(objects, order, second_rule, settings, turned)
            yield objects


def _is_in_view(box: Value, image_size: Value) -> Value:
    centre, _ = centre_and_size(box)
    return (area(box) >= 1) & ~((centre < 0) | (centre > image_size)).any()


def size_prior(box: Value, settings: Suppressing, turned: bool) -> Value:
    _, sides = centre_and_size(box)
    size, greatest = maximum(sides[0], sides[1]) if turned else sides[1], settings.size_limits[1]
    return settings.size_weight * log(clip(size, settings.size_limits[0], greatest) / greatest)


def _lower_second_guesses(
    objects: CandidateList, order: Array, rule: NmsRule, settings: Suppressing, turned: bool
) -> None:
    """A box that lies inside a better one, or on a better one of another class, stays unsure."""
    for index in loop(objects.length):
        order[index] = index
    with nms(objects, order.corner(objects.length), rule, turned) as (kept, firsts):
        for index in loop(objects.length):
            # A smooth minimum, which keeps the second guesses in order.
            each, most, unit = objects.at(index), settings.second_guess, settings.temperature
            easing = unit * log(1 + exp(-abs(each.score - most) / unit))
            objects.put(index, each._replace(score=minimum(each.score, most) - easing))
        for place in loop(firsts.length):
            objects.put(kept[place], objects.at(kept[place])._replace(score=firsts.at(place).score))
