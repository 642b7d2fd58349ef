"""Corrections to boxes: the shift in box sizes, then the log of the growth."""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.kernels.boxes import move_boxes

LARGEST_REFINEMENT = 0.7  # A linear guess is no good further out.


def offsets_to(boxes: Boxes, targets: Boxes) -> Floats:
    size = geometry.sizes(boxes)
    shift = (geometry.centres(targets) - geometry.centres(boxes)) / size
    return np.concatenate([shift, np.log(geometry.sizes(targets) / size)], axis=-1)


def moved(boxes: Boxes, offsets: Floats, limit: float = np.inf) -> Boxes:
    """The inverse of `offsets_to`, with each offset held within the limit."""
    return move_boxes(boxes, offsets, limit)
