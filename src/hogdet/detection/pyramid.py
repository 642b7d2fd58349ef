"""An image at every power-of-two size, from which levels and crops are cut."""

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats, Planes
from hogdet.features.resample import halve, resample
from hogdet.features.turn import resample_turned


class Pyramid:
    """Bilinear sampling only shrinks well by up to 2, so each cut starts from the right octave."""

    def __init__(self, planes: Planes) -> None:
        self.channels, self.height, self.width = planes.shape
        self._octaves = {0: planes}

    def octave(self, index: int) -> Planes:
        """The image halved `index` times. Threads that race here store equal arrays."""
        if index not in self._octaves:
            self._octaves[index] = halve(self.octave(index - 1))
        return self._octaves[index]

    def cut(self, boxes: Boxes, height: int, width: int, angles: Floats | None = None) -> Planes:
        """Stretch each box onto height x width pixels; one with x1 < x0 comes out mirrored.

        `angles`, in radians, turn the boxes about their centres.
        """
        steps = (np.abs(geometry.sizes(boxes)) / (width, height)).max(axis=1)
        octaves = np.log2(np.maximum(steps, 1)).astype(int)
        turned = np.zeros(len(boxes), bool) if angles is None else angles != 0
        crops = np.empty((len(boxes), self.channels, height, width), np.uint8)
        for octave in set(octaves.tolist()):
            planes, scaled = self.octave(octave), boxes / 2**octave
            chosen = (octaves == octave) & ~turned
            crops[chosen] = resample(planes, scaled[chosen], height, width, largest_step=2)
            if angles is not None and (chosen := (octaves == octave) & turned).any():
                crops[chosen] = resample_turned(
                    planes, scaled[chosen], angles[chosen], height, width
                )
        return crops
