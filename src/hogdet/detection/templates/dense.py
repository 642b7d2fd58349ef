"""A second stage of dense layers on whole descriptors, such as an SVM with a Gaussian kernel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats, Planes
from hogdet.detection.candidates import Candidates
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.second_stage import SecondStage
from hogdet.features.descriptor import Descriptor
from hogdet.learn.kernel import GaussianKernel
from hogdet.learn.layers import Dense

LARGEST_BATCH = 48


@dataclass(frozen=True, eq=False, kw_only=True)
class DenseVerifier(SecondStage):
    descriptors: tuple[Descriptor, ...]
    layers: tuple[Dense | GaussianKernel, ...]

    def describe(self, crops: Planes, boxes: Boxes) -> Floats:
        """What the layers see: a row for each crop, which ends with its box's shape."""
        # Not every descriptor takes an empty batch, which an image with no proposals gives.
        some = crops if len(crops) else np.zeros((1, *crops.shape[1:]), crops.dtype)
        rows = [each.grids(some).reshape(len(some), -1)[: len(crops)] for each in self.descriptors]
        sides = np.log(np.maximum(geometry.sizes(boxes), 1e-6))
        return np.concatenate([*rows, (sides[:, :1] - sides[:, 1:]) / 4], axis=1, dtype=np.float32)

    def activations(
        self, pyramid: Pyramid, boxes: Boxes, stop: int | None = None, *, mirror: bool = False
    ) -> Floats:
        frames, outputs = boxes[:, [2, 1, 0, 3]] if mirror else boxes, []
        for start in range(0, max(len(boxes), 1), LARGEST_BATCH):
            batch = slice(start, start + LARGEST_BATCH)
            values = self.describe(self.window.cut(pyramid, frames[batch]), boxes[batch])
            for layer in self.layers[:stop]:
                values = layer(values)
            outputs.append(values)
        return np.concatenate(outputs)

    def verify(
        self, pyramid: Pyramid, proposals: Candidates, framed: Callable[[Candidates], Boxes]
    ) -> Candidates:
        """Judge every proposal, and the promising ones again where their boxes have moved to."""
        scores, boxes = self.look(pyramid, framed(proposals))
        again = np.flatnonzero(scores.max(axis=1) > self.promising)
        if self.second_look != "none" and len(again):
            frames = framed(proposals._replace(boxes=boxes).select(again))
            new, better = self.look(pyramid, frames, mirror=self.second_look == "mirrored")
            scores[again] += self.second_weight * (new - scores[again])
            boxes[again] += self.second_weight * (better - boxes[again])
        best = scores.max(axis=1) + self.proposer_weight * proposals.scores
        return Candidates.of(boxes, best, scores.argmax(axis=1))
