"""An image at every power-of-two size, from which levels and crops are cut."""

import math
from collections import defaultdict

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats, Planes
from hogdet.features.resample import halve, resample
from hogdet.features.turn import resample_turned


def octave_for(step: float) -> int:
    """The octave from which a step, in image pixels, shrinks by less than 2."""
    return int(math.log2(max(step, 1)))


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
        # Sorted in plain Python: for a few dozen boxes, that beats a NumPy mask for each group.
        groups = defaultdict(list)
        turned = [False] * len(boxes) if angles is None else (angles != 0).tolist()
        for index, step in enumerate(steps.tolist()):
            groups[octave_for(step), turned[index]].append(index)
        crops = np.empty((len(boxes), self.channels, height, width), np.uint8)
        for (octave, is_turned), rows in groups.items():
            planes, scaled = self.octave(octave), boxes[rows] / 2**octave
            if is_turned and angles is not None:
                crops[rows] = resample_turned(planes, scaled, angles[rows], height, width)
            else:
                crops[rows] = resample(planes, scaled, height, width, largest_step=2)
        return crops
