"""The patch of pixels that a classifier sees, and where the object lies in it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats, Planes
from hogdet.detection.pyramid import Pyramid
from hogdet.features.descriptor import Descriptor
from hogdet.kernels.boxes import frame_boxes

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
        room = self.size[0] / self.object_size[0], self.size[1] / self.object_size[1]
        return frame_boxes(boxes, float(self.aspect), room, self.framing)

    def cut(
        self,
        pyramid: Pyramid,
        frames: Boxes,
        border: tuple[int, int] = (0, 0),
        angles: Floats | None = None,
    ) -> Planes:
        """The window around each frame, and `border` more pixels down and across on each side."""
        width, height = self.size[0] + 2 * border[1], self.size[1] + 2 * border[0]
        growth = width / self.object_size[0], height / self.object_size[1]
        return pyramid.cut(frames, height, width, angles, growth)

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
    """One row for each crop, as a scan would see it.

    The crops have a border of one stride, so that the window's edge has real neighbours.
    """
    inner = descriptor.grids(crops)[:, 1:-1, :, 1:-1]
    return np.ascontiguousarray(inner.swapaxes(2, 3)).reshape(len(crops), inner[:1].size)
