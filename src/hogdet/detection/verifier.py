"""The second stage: a closer look at each proposal, with richer features and a kernel machine."""

from dataclasses import dataclass

import numpy as np

from hogdet.arrays import Boxes, Floats, Planes
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.learn.kernel import KernelMap
from hogdet.learn.products import products
from hogdet import boxes as geometry
from hogdet.runtime.threads import parallel_map

LARGEST_BATCH = 48


@dataclass(frozen=True, eq=False)
class Appearance:
    """What the verifier sees of a box."""

    window: Window
    descriptors: tuple[Descriptor, ...]
    gains: tuple[Floats, ...]
    """For each descriptor, a factor for each of a grid point's values. They set its say."""

    @property
    def length(self) -> int:
        return sum(self._lengths) + 1

    @property
    def _lengths(self) -> list[int]:
        shapes = [each.grid_shape(*self.window.size[::-1]) for each in self.descriptors]
        return [rows * columns * len(gain) for (rows, columns), gain in zip(shapes, self.gains, strict=True)]

    def describe(self, crops: Planes, frames: Boxes) -> Floats:
        """A row for each crop. It ends with the frame's shape, which the crop no longer shows."""
        features = np.empty((len(crops), self.length), np.float32)
        start = 0
        for descriptor, gain, length in zip(self.descriptors, self.gains, self._lengths, strict=True):
            grids = descriptor.grids(crops).swapaxes(2, 3)
            np.multiply(grids, gain, out=features[:, start : start + length].reshape(grids.shape))
            start += length
        features[:, -1] = 0.25 * np.log(np.divide(*geometry.sizes(frames).T))
        return features


@dataclass(frozen=True, eq=False)
class Verifier:
    appearance: Appearance
    kernel: KernelMap
    weights: Floats
    """float32 (classes + 4, landmarks + 1): each class's score, then the box's `offsets`."""
    proposer_weight: float
    """How much of the template's score is added to the best class's."""

    def judge(self, pyramid: Pyramid, frames: Boxes, threads: int = 1) -> tuple[Floats, Floats]:
        """Each frame's score for each class, and the offsets to its final box."""
        outputs = np.empty((len(frames), len(self.weights)))
        size = min(LARGEST_BATCH, max(6, -(-len(frames) // threads)))

        def judge_batch(start: int) -> None:
            batch = frames[start : start + size]
            features = self.appearance.describe(self.appearance.window.cut(pyramid, batch), batch)
            outputs[start : start + size] = products(self.kernel(features), self.weights[:, :-1])

        parallel_map(judge_batch, range(0, len(frames), size), threads)
        outputs += self.weights[:, -1]
        return outputs[:, :-4], outputs[:, -4:]
