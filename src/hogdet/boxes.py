"""Box geometry. A box is x0, y0, x1, y1, with the far edge excluded."""

import numpy as np

from hogdet.arrays import Boxes, Floats


def sizes(boxes: Boxes) -> Floats:
    """Width and height of each box."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Boxes) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def areas(boxes: Boxes) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def around(centre: Floats, size: Floats) -> Boxes:
    """Boxes with these centres and these widths and heights."""
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def clip(boxes: Boxes, width: float, height: float) -> Boxes:
    return np.minimum(np.maximum(boxes, 0), (width, height, width, height))


def intersections(first: Boxes, second: Boxes) -> Floats:
    """Shared area of every pair, as (len(first), len(second))."""
    near = np.maximum(first[:, None, :2], second[None, :, :2])
    far = np.minimum(first[:, None, 2:], second[None, :, 2:])
    shared = np.maximum(far - near, 0)
    return shared[..., 0] * shared[..., 1]


def iou(first: Boxes, second: Boxes) -> Floats:
    """Intersection over union of every pair."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)


def covered(first: Boxes, second: Boxes) -> Floats:
    """The share of each first box that lies inside each second box."""
    return intersections(first, second) / np.maximum(areas(first)[:, None], 1e-12)


def offsets(boxes: Boxes, targets: Boxes) -> Floats:
    """What takes each box to its target: the shift in box sizes, then the log of the growth."""
    size = sizes(boxes)
    shift = (centres(targets) - centres(boxes)) / size
    return np.concatenate([shift, np.log(sizes(targets) / size)], axis=-1)


def moved(boxes: Boxes, offset: Floats) -> Boxes:
    """The inverse of `offsets`."""
    size = sizes(boxes)
    return around(centres(boxes) + offset[..., :2] * size, size * np.exp(offset[..., 2:]))
