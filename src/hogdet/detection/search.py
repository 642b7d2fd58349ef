"""What one search of an image looks for. `detect`, `find`, `track` and the exports all mean this.

Sizes. An object's size is its box's height or, if the model's objects may stand as well as lie,
its longer side. `max_size` drops larger boxes, and a `min_size` above the model's own drops smaller
ones. At the model's own, to the nearest pixel, nothing changes. Below it, finer levels are added,
and what the usual ones find stays. A box may pass either limit by 15%. With no `min_size`, the
search reaches down to at least half of `max_size`. `kernels.search.sizes` has the arithmetic.

Region. The image is searched as if it had been cropped to the region's whole pixels. Boxes still
refer to the whole image.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hogdet.core.arrays import Floats
from hogdet.core.settings import check, one_of, within
from hogdet.kernels.search.sizes import UNSET, Scope, scope_in

_UNSET = one_of(None)
_ANY_CONFIDENCE, _ANY_SIZE = within(0.0, 1.0) | _UNSET, within(0.0, math.inf) | _UNSET


@dataclass(frozen=True, eq=False)
class Search:
    """What is None is left to the model."""

    min_size: float | None = None
    max_size: float | None = None
    region: Sequence[float] | None = None
    """x0, y0, x1, y1."""
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        check("min_confidence", self.min_confidence, _ANY_CONFIDENCE)
        check("min_size", self.min_size, _ANY_SIZE)
        if self.max_size is not None:
            check("max_size", self.max_size, within(float(self.min_size or 0), math.inf) | _UNSET)

    @property
    def limits(self) -> tuple[float, float]:
        """The two sizes, as a kernel takes them."""
        least = UNSET if self.min_size is None else self.min_size
        greatest = UNSET if self.max_size is None else self.max_size
        return float(least), float(greatest)

    def scope(self, sizes: Floats, image_size: tuple[int, int]) -> Scope:
        """What this comes to in an image, for a model whose `Sizes` are these."""
        return scope_in(sizes, image_size, *self.limits)
