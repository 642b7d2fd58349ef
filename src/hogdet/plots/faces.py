"""The faces that anonymising must hide, although the run itself does not find them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hogdet.core.arrays import Boxes, Pixels

if TYPE_CHECKING:
    from hogdet.detector import Detector

SIZES_A_STRIP = 4
"""A strip along an edge is searched from one size up, and is so many times as deep."""


@dataclass(frozen=True)
class FaceSearch:
    detector: "Detector"
    min_confidence: float
    whole: bool
    """Whether to look for whole faces, besides those that the picture's edge cuts."""
    threads: int | None = None

    def boxes(self, pixels: Pixels) -> Boxes:
        whole = self._find(pixels, None) if self.whole else np.empty((0, 4))
        return np.vstack([whole, *self._cut(pixels)])

    def _cut(self, pixels: Pixels) -> Iterator[Boxes]:
        """A detector misses half a face, but finds it beside its mirror image."""
        height, width = pixels.shape[:2]
        size = self.detector.sizes_searched(width, height)[0]
        while size < min(width, height):
            for axis, length in enumerate((width, height)):
                depth = min(round(SIZES_A_STRIP * size), length)
                inwards = np.r_[depth - 1 : -1 : -1, :depth]
                for edge, lines in ((0, inwards), (length, length - 1 - inwards)):
                    boxes = self._find(pixels[lines] if axis else pixels[:, lines], size)
                    before, after = depth - boxes[:, axis], boxes[:, axis + 2] - depth
                    reach = np.maximum(before, after)
                    boxes[:, axis] = np.maximum(edge - reach, 0)
                    boxes[:, axis + 2] = np.minimum(edge + reach, length)
                    yield boxes[np.minimum(before, after) > 0]
            size *= SIZES_A_STRIP

    def _find(self, pixels: Pixels, size: float | None) -> Boxes:
        found = self.detector.detect(
            pixels, min_confidence=self.min_confidence, min_size=size, threads=self.threads
        )
        return np.array(found.xyxy, float)
