"""Corrections to boxes: the shift in box sizes, then the log of the growth.

A turned box shifts along its own sides, and a fifth offset is added to its angle.
"""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.kernels.boxes import move_boxes

LARGEST_REFINEMENT = 0.7  # A linear guess is no good further out.


def offsets_to(boxes: Boxes, targets: Boxes) -> Floats:
    """Any fifth column of the targets is their angle, as seen from the upright `boxes`."""
    size = geometry.sizes(boxes)
    shift = (geometry.centres(targets) - geometry.centres(boxes)) / size
    return np.hstack([shift, np.log(geometry.sizes(targets) / size), targets[:, 4:]])


def moved(boxes: Boxes, offsets: Floats, limit: float = np.inf) -> Boxes:
    """The inverse of `offsets_to`, with each of the first four held within the limit."""
    better = move_boxes(boxes, offsets, limit)
    return better if boxes.shape[1] == 4 else np.hstack([better, boxes[:, 4:] + offsets[:, 4:]])


def rotated(points: Floats, angles: Floats) -> Floats:
    """Points turned clockwise about the origin, by radians."""
    x, y, cosine, sine = points[..., 0], points[..., 1], np.cos(angles), np.sin(angles)
    return np.stack([x * cosine - y * sine, x * sine + y * cosine], axis=-1)
