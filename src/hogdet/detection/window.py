"""The patch of pixels that a classifier sees, and where the object lies in it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats, Planes
from hogdet.detection.pyramid import Pyramid
from hogdet.features.descriptor import Descriptor

LETTERBOX_GREY = 127

Framing = Literal["context", "inside", "letterbox"]


@dataclass(frozen=True)
class Window:
    size: tuple[int, int]
    """Width and height, in the window's own pixels."""
    object_size: tuple[float, float]
    """The object, centred in the window. It may stick out."""
    framing: Framing = "context"
    """How an object of another shape is put in the window.

    context: to the same length, with whatever surrounds it.
    inside: as large as its own pixels allow, since a crop has no surroundings.
    letterbox: whole, on a grey ground.
    """
    stretch: float = 1.0
    """How much wider than tall a window pixel is in the image."""

    @property
    def aspect(self) -> float:
        """The object's width over its height, in the image."""
        return self.stretch * self.object_size[0] / self.object_size[1]

    def frame(self, boxes: Boxes) -> Boxes:
        """Give boxes the object's shape, keeping their centres."""
        shape = np.array([self.aspect, 1])
        heights = geometry.sizes(boxes) / shape  # As told by the width, and by the height.
        if self.framing == "context":
            # The long side is labelled more steadily, so it has the larger say.
            height = np.exp(np.log(heights) @ (shape**2 / (shape @ shape)))
        elif self.framing == "inside":
            height = heights.min(axis=1)
        else:
            whole = np.array(self.size) / self.object_size
            height = (heights / whole).max(axis=1)
        return geometry.around(geometry.centres(boxes), height[:, None] * shape)

    def cut(
        self,
        pyramid: Pyramid,
        frames: Boxes,
        border: tuple[int, int] = (0, 0),
        angles: Floats | None = None,
    ) -> Planes:
        """The window around each frame, and `border` more pixels down and across on each side."""
        width, height = self.size[0] + 2 * border[1], self.size[1] + 2 * border[0]
        growth = np.array([width, height]) / self.object_size
        outer = geometry.around(geometry.centres(frames), geometry.sizes(frames) * growth)
        return pyramid.cut(outer, height, width, angles)

    def grey_out(self, crops: Planes, frames: Boxes, boxes: Boxes) -> None:
        """Letterbox what `cut` gave: along the axis with room to spare, paint all but the box."""
        filled = np.abs(geometry.sizes(boxes) / geometry.sizes(frames)) * self.object_size
        for crop, size in zip(crops, filled, strict=True):
            axis = int(np.argmin(size / self.size))
            if size[axis] < self.size[axis] - 1:
                lines = crop.swapaxes(0, 2 - axis)
                start = (len(lines) - round(size[axis])) // 2
                lines[:start] = lines[start + round(size[axis]) :] = LETTERBOX_GREY


def describe_windows(descriptor: Descriptor, crops: Planes) -> Floats:
    """One row for each crop, as the scanner would see it.

    The crops have a border of one stride, so that the window's edge has real neighbours.
    """
    inner = descriptor.grids(crops)[:, 1:-1, :, 1:-1]
    return np.ascontiguousarray(inner.swapaxes(2, 3)).reshape(len(crops), inner[:1].size)
