"""What one search of an image looks for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats
from hogdet.core.settings import check, one_of, within
from hogdet.detection.candidates import Candidates

SIZE_SLACK = 1.15  # An object right at a size limit is kept even if its box is a little off.

_UNSET = one_of(None)
_ANY_CONFIDENCE, _ANY_SIZE = within(0.0, 1.0) | _UNSET, within(0.0, math.inf) | _UNSET


@dataclass(frozen=True, eq=False)
class Search:
    """What is None is left to the model."""

    min_size: float | None = None
    max_size: float | None = None
    """Box heights, in pixels."""
    region: Sequence[float] | None = None
    """x0, y0, x1, y1 of the part of the image to search."""
    min_confidence: float | None = None
    places: Floats | None = None
    """Where a tracker expects objects. A row is x0, y0, x1, y1 of where a centre may lie, and the
    least and greatest height."""

    def __post_init__(self) -> None:
        check("min_confidence", self.min_confidence, _ANY_CONFIDENCE)
        check("min_size", self.min_size, _ANY_SIZE)
        if self.max_size is not None:
            check("max_size", self.max_size, within(float(self.min_size or 0), math.inf) | _UNSET)

    def least_height(self, usual: float) -> float:
        """Where the search starts, for a model that would start at `usual`."""
        if self.min_size is not None:
            return self.min_size
        return usual if self.max_size is None else min(usual, self.max_size / 2)

    def of_its_sizes(self, found: Candidates) -> Candidates:
        if self.min_size is None and self.max_size is None:
            return found
        heights = geometry.sizes(found.boxes)[:, 1]
        least, greatest = self.min_size or 0, math.inf if self.max_size is None else self.max_size
        return found.select((heights * SIZE_SLACK >= least) & (heights <= greatest * SIZE_SLACK))
