"""The second stage: a small convolutional network on a fine grid of HOG around each proposal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.pickling import PicklesWithoutCaches
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.second_stage import SecondStage
from hogdet.features.fhog import FHOG
from hogdet.kernels.network.inference import Quantised, quantise, run_on_crops
from hogdet.kernels.pixels.pyramid import Octaves, in_a_column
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

    @property
    def descriptor(self) -> FHOG:
        return FHOG(self.cell, colour=True)

    @cached_property
    def _quantised(self) -> dict[int | None, tuple[Quantised, int]]:
        """By where the stack stops: its layers in integers, and how many positions they leave."""
        return {}

    def frames(self, boxes: Boxes) -> Boxes:
        """What fills the window's `object_size`: each box, made squarer but still in sight."""
        if not self.squaring:
            return boxes
        size = np.maximum(geometry.sizes(boxes), 1e-6)
        shape = (size[:, ::-1] / size) ** (self.squaring / 2)
        least = min(self.window.object_size[0] / self.window.size[0] * self.clearance, 1)
        return geometry.around(geometry.centres(boxes), size * np.maximum(shape, least))

    def extras(self, boxes: Boxes) -> Floats:
        """The log of each box's aspect ratio and size, which its crop no longer shows."""
        width, height = np.log(np.maximum(geometry.sizes(boxes), 1e-6)).T
        least, greatest = map(math.log, self.size_limits)
        size = np.minimum(np.maximum((width + height) / 2, least), greatest)
        return np.column_stack([width - height, self.size_gain * (size - (least + greatest) / 2)])

    def activations(
        self, pyramid: Pyramid, boxes: Boxes, stop: int | None = None, *, mirror: bool = False
    ) -> Floats:
        frames = self.frames(boxes)[:, [2, 1, 0, 3]] if mirror else self.frames(boxes)
        growth = np.divide(self.window.size, self.window.object_size)
        crops = geometry.around(geometry.centres(frames), geometry.sizes(frames) * growth)
        return self._convolve(pyramid.octaves, crops, boxes, stop)

    def look_at_each(self, pyramids: Sequence[Pyramid], boxes: Boxes) -> tuple[Floats, Boxes]:
        """Stacked into one image, they run faster."""
        (width, height), frames = self.window.size, self.frames(boxes)
        crops = np.empty((len(boxes), 3, height, width), np.uint8)
        for row, pyramid in enumerate(pyramids):
            crops[row] = self.window.cut(pyramid, frames[row : row + 1])[0]
        places = np.arange(len(boxes))[:, None] * [0, height, 0, height]
        places[:, 2:] += width, height
        return self._read(self._convolve(in_a_column(crops), places, boxes, None), boxes, False)

    def _convolve(self, octaves: Octaves, crops: Boxes, boxes: Boxes, stop: int | None) -> Floats:
        if stop not in self._quantised:
            layers, sides = self.layers[:stop], [side // self.cell for side in self.window.size]
            for each in layers:
                sides = list(map(each.output_side, sides))
            self._quantised[stop] = quantise(layers), math.prod(sides)
        network, positions = self._quantised[stop]
        rows = np.column_stack([crops, self.extras(boxes)])
        return run_on_crops(network, self.cell, octaves, rows, self.window.size, positions)
