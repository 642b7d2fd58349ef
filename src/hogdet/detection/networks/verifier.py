"""The second stage: a small convolutional network on a fine grid of HOG around each proposal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.pickling import PicklesWithoutCaches
from hogdet.detection.candidates import Candidates
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.second_stage import SecondStage
from hogdet.features.fhog import FHOG
from hogdet.kernels.candidates import table_of
from hogdet.kernels.network.inference import (
    Network,
    forward_code,
    run_on_crops,
)
from hogdet.kernels.network.quantising import Quantised, quantise
from hogdet.kernels.pixels.pyramid import Octaves, in_a_column
from hogdet.kernels.search import record_of, stages
from hogdet.kernels.search.verification import CompiledVerifier, Cropping, Verifying
from hogdet.learn.layers import Convolution


@dataclass(frozen=True, eq=False, kw_only=True)
class Verifier(SecondStage, PicklesWithoutCaches):
    layers: tuple[Convolution, ...]
    cell: int
    """Window pixels to a HOG cell."""
    squaring: float = 0.0
    """How far a box is stretched to fill the window: 1 keeps the pixels square, and 0 is all the
    way."""
    clearance: float = 1.1
    """The window is at least this many times a box's longer side."""
    size_limits: tuple[float, float] = (1.0, 1.0)
    size_gain: float = 1.5
    """The layers are told the log of a box's size, held within those limits, times this."""
    runner_up: float = -8.0
    """A box also carries any other class that scores this much."""

    @property
    def descriptor(self) -> FHOG:
        return FHOG(self.cell, colour=True)

    @cached_property
    def cropping(self) -> Floats:
        window = self.window
        return record_of(Cropping, self, window_size=window.size, object_size=window.object_size)

    @cached_property
    def settings(self) -> Floats:
        return record_of(
            Verifying,
            self,
            classes=len(self.layers[-1].biases) - 4 - self.oriented,
            promising=math.inf if self.second_look == "none" else self.promising,
            mirrored=self.second_look == "mirrored",
        )

    def quantised(self, stop: int | None = None) -> Quantised:
        if stop not in self._quantised:
            self._quantised[stop] = quantise(self.layers[:stop])
        return self._quantised[stop]

    @cached_property
    def _quantised(self) -> dict[int | None, Quantised]:
        return {}

    def code(self, channels: int, turned: bool = False) -> int:
        return int(forward_code(cell=self.cell, channels=channels, turned=turned or self.oriented))

    def compiled(self, code: int) -> CompiledVerifier:
        network = Network(*self.quantised()[:3], code)
        return CompiledVerifier(network, self.cropping, self.settings)

    def verify(self, pyramid: Pyramid, proposals: Candidates) -> Candidates:
        """Judge every proposal, and the promising ones again where their boxes have moved to."""
        verifier = self.compiled(self.code(pyramid.channels))
        table = stages.verify(verifier, pyramid.octaves, proposals.table, turned=self.oriented)
        return Candidates.from_table(table, self.oriented)

    def frames(self, boxes: Boxes) -> Boxes:
        """What fills the window's `object_size`: each box, made squarer but still in sight."""
        crops = self._crops(boxes)[:, :4]
        share = np.divide(self.window.object_size, self.window.size)
        frames = geometry.around(geometry.centres(crops), geometry.sizes(crops) * share)
        return np.hstack([frames, boxes[:, 4:]])

    def extras(self, boxes: Boxes) -> Floats:
        """The log of each box's aspect ratio and size, which its crop no longer shows."""
        return self._crops(boxes)[:, -2:]

    def activations(
        self, pyramid: Pyramid, boxes: Boxes, stop: int | None = None, *, mirror: bool = False
    ) -> Floats:
        return self._convolve(pyramid.octaves, self._crops(boxes, mirror), stop)

    def look_at_each(self, pyramids: Sequence[Pyramid], boxes: Boxes) -> tuple[Floats, Boxes]:
        """Stacked into one image, they run faster."""
        (width, height), crops = self.window.size, self._crops(boxes)
        stacked = np.empty((len(boxes), 3, height, width), np.uint8)
        for row, pyramid in enumerate(pyramids):
            crop = crops[row : row + 1]
            stacked[row] = pyramid.cut(crop[:, :4], height, width, crop[:, 4])[0]
        crops[:, :5] = np.arange(len(boxes))[:, None] * [0, height, 0, height, 0]
        crops[:, 2:4] += width, height
        return self._read(self._convolve(in_a_column(stacked), crops, None), boxes, False)

    def _crops(self, boxes: Boxes, mirror: bool = False) -> Floats:
        return stages.crops_around(table_of(boxes), self.cropping, mirror)

    def _convolve(self, octaves: Octaves, crops: Floats, stop: int | None) -> Floats:
        sides = [side // self.cell for side in self.window.size]
        for layer in self.layers[:stop]:
            sides = list(map(layer.output_side, sides))
        layers, positions = self.quantised(stop), math.prod(sides)
        network = Network(*layers[:3], self.code(octaves.channels, bool(crops[:, 4].any())))
        outputs = run_on_crops(network, octaves, crops, self.window.size, positions)
        return outputs[..., : layers.outputs].reshape(len(crops), positions * layers.outputs)
