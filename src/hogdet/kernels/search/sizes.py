"""The rule for sizes, which `detection.search.Search` states in words."""

import math
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.kernels.boxes import centre_and_size
from hogdet.kernels.vectors import (
    Array,
    Pair,
    Real,
    Value,
    brief_kernel,
    join,
    maximum,
    minimum,
    read_record,
    record_length,
    where,
    write_record,
)

UNSET = -1.0
"""An option that is left to the model."""
SIZE_SLACK = 1.15
"""An object right at a size limit is kept even if its box is this much off."""


class Sizes(NamedTuple):
    """What a model looks for."""

    size_range: Pair
    least_in_small_images: Real
    small_image: Real
    narrow: Real
    """The width over the height of its narrow objects."""
    size_slack: Real


class Scope(NamedTuple):
    """What one search looks for."""

    least: Real
    greatest: Real
    usual: Real
    """The greater of `least` and the model's own. Any levels below this are only added."""
    shortest: Real
    longest: Real
    """Boxes beyond these two are dropped."""
    either_way: Real
    """Whether objects may stand or lie, so that a box's size is its longer side."""


EVERY_SIZE = Scope(0.0, math.inf, 0.0, 0.0, math.inf, 0.0)


def scope_of(sizes: Sizes, image_size: Value, min_size: Value, max_size: Value) -> Scope:
    side = (image_size[0] * image_size[1]).sqrt()
    own = minimum(
        sizes.size_range[0], maximum(sizes.least_in_small_images, side / sizes.small_image)
    )
    least = where(max_size < 0, own, minimum(own, max_size / 2))
    least = where(min_size < 0, least, min_size)
    least = where(abs(least - own) <= 0.5, own, least)  # It is printed in whole pixels.
    return Scope(
        least=least,
        greatest=where(max_size < 0, sizes.size_range[1], max_size),
        usual=maximum(least, own),
        shortest=where(least > own, least / sizes.size_slack, 0),
        longest=where(max_size < 0, math.inf, max_size * sizes.size_slack),
        either_way=(sizes.narrow < 1).astype(np.float64),
    )


def is_wanted(box: Value, scope: Scope) -> Value:
    _, sides = centre_and_size(box)
    size = where(scope.either_way > 0, maximum(sides[0], sides[1]), sides[1])
    return (size >= scope.shortest) & (size <= scope.longest)


def scope_in(sizes: Floats, image_size: tuple[int, int], min_size: float, max_size: float) -> Scope:
    """`scope_of`, from Python."""
    row = np.empty(record_length(Scope))
    _scope(sizes, *image_size, min_size, max_size, row)
    return Scope(*row.tolist())


@brief_kernel
def _scope(
    sizes: Array, width: Value, height: Value, min_size: Value, max_size: Value, row: Array
) -> None:
    image_size = join(width, height).astype(np.float64)
    write_record(row, scope_of(read_record(Sizes, sizes), image_size, min_size, max_size))
