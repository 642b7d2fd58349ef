"""Between the stages: merge the hits on each object, and keep as many as are worth a closer look.

A weak first stage must cost a bounded time, and a crowd of thousands must still be found. So an
image has a budget of unsure proposals, and a few more for each object that it is likely to hold.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hogdet.kernels.candidates import CandidateList, best_first, room_for
from hogdet.kernels.nms import NmsRule, nms
from hogdet.kernels.vectors import (
    Real,
    Value,
    Variable,
    as_long_as,
    constant,
    exp,
    loop,
    maximum,
    minimum,
    when,
)


class Shortlisting(NamedTuple):
    """The numbers of a `Shortlist`."""

    budget: Real
    least_height: Real
    looks_an_image: Real
    looks_an_object: Real
    overlap: Real
    voting_overlap: Real
    hits_a_look: Real
    likely: Real


def looks_allowed(settings: Shortlisting, image_size: Value, least: Value) -> Value:
    """How many unsure proposals an image may have, when it is searched from that size."""
    least = maximum(least, settings.least_height)
    room = image_size[0] * image_size[1] / (least * least)
    return settings.looks_an_image + settings.budget * room / 100


@contextmanager
def shortlist_of(
    hits: CandidateList, settings: Shortlisting, looks: Value, turned: bool
) -> Iterator[CandidateList]:
    """Each level that was added for smaller objects has a list of its own, and crowds out none."""
    with room_for(hits.length) as proposals:
        done = Variable(constant(0, np.int64))
        for _ in as_long_as(lambda: done.value < hits.length):
            source = hits.at(done.value).source
            with room_for(hits.length - done.value) as some:
                for hit in hits.each():
                    with when(hit.source.equals(source)):
                        some.append(hit)
                append_best(some, settings, looks, proposals, turned)
                done.value += some.length
        yield proposals


def append_best(
    hits: CandidateList,
    settings: Shortlisting,
    looks: Value,
    proposals: CandidateList,
    turned: bool,
) -> None:
    likely, expected = (Variable(constant(0, np.float64)) for _ in range(2))
    for hit in hits.each():
        likely.value += (hit.score > settings.likely).astype(np.float64)
    merging = _at_most(hits, settings.hits_a_look * (looks + likely.value))
    no_cover, one = constant(math.inf, np.float64), constant(1, np.float64)
    rule = NmsRule(settings.overlap, constant(0, np.int64), no_cover, settings.voting_overlap, one)
    with best_first(hits) as order, nms(hits, order.corner(merging), rule, turned) as (_, merged):
        for each in merged.each():
            expected.value += 1 / (1 + exp(-each.score))
        for index in loop(_at_most(merged, looks + settings.looks_an_object * expected.value)):
            proposals.append(merged.at(index))


def _at_most(found: CandidateList, count: Value) -> Value:
    return minimum(count, found.length.astype(np.float64)).astype(np.int64)
