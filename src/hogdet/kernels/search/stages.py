"""The stages one at a time, for training and for the models that use only some of them.

Candidates come and go as tables, with a `Candidate` a row.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.kernels.candidates import listed, room_for
from hogdet.kernels.network.forward import Crop
from hogdet.kernels.pixels.pyramid import Octaves
from hogdet.kernels.search.levels import Proposing
from hogdet.kernels.search.proposals import CompiledProposer, count_tiles, hits_of
from hogdet.kernels.search.shortlist import Shortlisting, append_best, looks_allowed
from hogdet.kernels.search.sizes import Scope
from hogdet.kernels.search.suppression import Suppressing, size_prior, suppressed
from hogdet.kernels.search.verification import (
    CompiledVerifier,
    Cropping,
    read_outputs,
    verified,
    write_crops,
)
from hogdet.kernels.vectors import (
    Array,
    Board,
    Value,
    brief_kernel,
    constant,
    join,
    kernel,
    leading_kernel,
    loop,
    read_record,
    record_length,
    returned,
)


@partial(leading_kernel, table=True)
def propose(
    board: Board, proposer: CompiledProposer, octaves: Octaves, scope: Scope, *, turned: bool
) -> Any:
    with hits_of(board, proposer, octaves, scope, turned) as hits:
        result = returned(hits.rows)
    return result


@brief_kernel
def count_positions(settings: Array, scope: Scope, width: Value, height: Value) -> Value:
    return count_tiles(read_record(Proposing, settings), scope, _size(width, height))[1]


def looks(settings: Floats, image_size: tuple[int, int], least: float) -> float:
    result = np.empty(1)
    _looks(settings, *image_size, float(least), result)
    return float(result[0])


@brief_kernel
def _looks(settings: Array, width: Value, height: Value, least: Value, result: Array) -> None:
    result[0] = looks_allowed(read_record(Shortlisting, settings), _size(width, height), least)


@partial(kernel, table=True)
def shortlist(hits: Array, settings: Array, looks: Value, *, turned: bool) -> Any:
    with room_for(hits.shape[0]) as best:
        append_best(listed(hits), read_record(Shortlisting, settings), looks, best, turned)
        result = returned(best.rows)
    return result


@partial(leading_kernel, table=True)
def verify(
    board: Board, verifier: CompiledVerifier, octaves: Octaves, proposals: Array, *, turned: bool
) -> Any:
    with verified(board, verifier, octaves, listed(proposals), turned) as found:
        result = returned(found.rows)
    return result


def crops_around(found: Floats, cropping: Floats, mirrored: bool) -> Floats:
    """A `Crop` a row."""
    crops = np.empty((len(found), record_length(Crop)))
    _crops_around(found, cropping, int(mirrored), crops)
    return crops


@brief_kernel
def _crops_around(found: Array, cropping: Array, mirrored: Value, crops: Array) -> None:
    write_crops(listed(found), read_record(Cropping, cropping), mirrored, crops)


@brief_kernel
def write_verdicts(
    outputs: Array, limit: Value, mirrored: Value, found: Array, scores: Array, *, turned: bool
) -> None:
    """Writes the scores, and moves the boxes in `found`."""
    read_outputs(outputs, limit, mirrored, listed(found), scores, turned)


@partial(kernel, table=True)
def suppress(
    found: Array, row: Array, scope: Scope, width: Value, height: Value, *, turned: bool
) -> Any:
    settings, never = read_record(Suppressing, row), constant(math.inf, np.float64)
    with suppressed(listed(found), settings, scope, _size(width, height), never, turned) as objects:
        result = returned(objects.rows)
    return result


def size_priors(found: Floats, settings: Floats, turned: bool) -> Floats:
    priors = np.empty(len(found))
    _size_priors(found, settings, priors, turned=turned)
    return priors


@brief_kernel
def _size_priors(found: Array, settings: Array, priors: Array, *, turned: bool) -> None:
    for row in loop(found.shape[0]):
        priors[row] = size_prior(
            listed(found).at(row).box, read_record(Suppressing, settings), turned
        )


def _size(width: Value, height: Value) -> Value:
    return join(width, height).astype(np.float64)
