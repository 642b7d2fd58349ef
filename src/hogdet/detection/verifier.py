"""The second stage: a closer look at each proposal, with richer features and a nonlinearity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats, Planes
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.learn.kernel import GaussianKernel
from hogdet.learn.products import affine
from hogdet.learn.quantised import QuantisedMap
from hogdet.runtime.vectors import Array, brief_kernel, loop

LARGEST_BATCH = 32
LOGITS_A_MARGIN = 4  # Puts scores on the scale of an SVM's, where 1 is sure.


@dataclass(frozen=True, eq=False)
class Appearance:
    """What the verifier sees of a box."""

    window: Window
    descriptors: tuple[Descriptor, ...]
    gains: tuple[Floats, ...]
    """For each descriptor, a factor for each of a grid point's values. They set its say."""

    @cached_property
    def length(self) -> int:
        return sum(self._lengths) + 1

    @cached_property
    def _lengths(self) -> list[int]:
        shapes = [each.grid_shape(*self.window.size[::-1]) for each in self.descriptors]
        return [
            rows * columns * len(gain)
            for (rows, columns), gain in zip(shapes, self.gains, strict=True)
        ]

    def describe(self, crops: Planes, frames: Boxes) -> Floats:
        """A row for each crop. It ends with the frame's shape, which the crop no longer shows."""
        features = np.empty((len(crops), self.length), np.float32)
        start = 0
        for descriptor, gain, length in zip(
            self.descriptors, self.gains, self._lengths, strict=True
        ):
            grids = descriptor.grids(crops)
            _flatten(grids, gain, features[:, start : start + length], columns=grids.shape[3])
            start += length
        features[:, -1] = 0.25 * np.log(np.divide(*geometry.sizes(frames).T))
        return features


@brief_kernel
def _flatten(grids: Array, gains: Array, features: Array, *, columns: int) -> None:
    count, rows, depth, _ = grids.shape
    for index in loop(count):
        for row in loop(rows):
            for value in loop(depth):
                scaled = grids.load(index, row, value, 0, lanes=columns) * gains[value]
                features[index, (row * depth + value) * columns] = scaled


@dataclass(frozen=True, eq=False)
class Verifier:
    """A linear projection, a rectifier or a Gaussian kernel, and linear outputs."""

    appearance: Appearance
    projection: Floats
    """float32 (units, features + 1), with the biases last."""
    kernel: GaussianKernel | None
    weights: Floats
    """float32 (classes + 4, units or landmarks + 1): each class's logit, then the `offsets`."""
    proposer_weight: float = 0.0
    """How much of the template's score is added to the best class's."""
    second_look: Literal["none", "same", "mirrored"] = "none"
    """How a promising box is judged once more, where the first look has moved it to."""

    @cached_property
    def _project(self) -> QuantisedMap:
        return QuantisedMap(self.projection[:, :-1], self.projection[:, -1])

    def judge(
        self, pyramid: Pyramid, frames: Boxes, *, mirror: bool = False
    ) -> tuple[Floats, Floats]:
        """Each frame's score for each class, and the offsets to its final box."""
        outputs = np.empty((len(frames), len(self.weights)))
        for start in range(0, len(frames), LARGEST_BATCH):
            batch = frames[start : start + LARGEST_BATCH]
            crops = self.appearance.window.cut(pyramid, batch[:, [2, 1, 0, 3]] if mirror else batch)
            units = self._project(self.appearance.describe(crops, batch))
            units = np.maximum(units, 0) if self.kernel is None else self.kernel(units)
            outputs[start : start + LARGEST_BATCH] = affine(units, self.weights)
        if mirror:
            outputs[:, -4] *= -1
        return class_scores(outputs[:, :-4]), outputs[:, -4:]


def class_scores(logits: Floats) -> Floats:
    """The log odds of each class against all the others and the background."""
    odds = np.exp(np.clip(logits, -30, 30))
    rivals = np.maximum(odds.sum(axis=1, keepdims=True) - odds, 0)
    scores: Floats = (logits - np.log1p(rivals)) / LOGITS_A_MARGIN
    return scores
