"""Box geometry. A box is x0, y0, x1, y1, with the far edge excluded.

The overlaps also take turned boxes, on either side, and are then those of the turned shapes.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Floats, Ints
from hogdet.core.errors import HogdetError

BOXES_A_STRIP = 256


def sizes(boxes: Boxes) -> Floats:
    """Width and height of each box."""
    return boxes[..., 2:4] - boxes[..., :2]


def centres(boxes: Boxes) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:4]) / 2


def areas(boxes: Boxes) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def around(centre: Floats, size: Floats) -> Boxes:
    """Boxes with these centres and these widths and heights."""
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def clip(boxes: Boxes, width: float, height: float) -> Boxes:
    return np.minimum(np.maximum(boxes, 0), (width, height, width, height))


def intersections(first: Boxes | Corners, second: Boxes | Corners) -> Floats:
    """Shared area of every pair, as (len(first), len(second))."""
    if first.ndim == 3 or second.ndim == 3:
        table = intersections(turned.enclosing(first), turned.enclosing(second)).astype(float)
        rows, columns = np.nonzero(table)
        pairs = turned.corners(first)[rows], turned.corners(second)[columns]
        table[rows, columns] = turned.shared_areas(*pairs)
        return table
    width, height = (
        np.minimum(first[:, None, far], second[:, far])
        - np.maximum(first[:, None, near], second[:, near])
        for near, far in ((0, 2), (1, 3))
    )
    shared: Floats = np.maximum(width, 0) * np.maximum(height, 0)
    return shared


def iou(first: Boxes | Corners, second: Boxes | Corners) -> Floats:
    """Intersection over union of every pair."""
    shared = intersections(first, second)
    return shared / np.maximum(_areas(first)[:, None] + _areas(second) - shared, 1e-12)


def strips(boxes: Boxes | Corners, others: Boxes | Corners) -> Iterator[tuple[Ints, Ints]]:
    """The indices of boxes in strips from left to right, each with the others that reach into it.

    So thousands of boxes need no table of every pair.
    """
    boxes, others = turned.enclosing(boxes), turned.enclosing(others)
    order = np.argsort(boxes[:, 0])
    for start in range(0, len(boxes), BOXES_A_STRIP):
        rows = order[start : start + BOXES_A_STRIP]
        left, right = boxes[rows[0], 0], boxes[rows, 2].max()
        yield rows, np.flatnonzero((others[:, 2] > left) & (others[:, 0] < right))


def nearest(boxes: Boxes | Corners, others: Boxes | Corners) -> tuple[Ints, Floats]:
    """For each box, the other that it overlaps most and by how much, which is 0 if none does."""
    index, overlap = np.zeros(len(boxes), int), np.zeros(len(boxes))
    for rows, near in strips(boxes, others):
        if len(near):
            table = iou(boxes[rows], others[near])
            index[rows], overlap[rows] = near[table.argmax(axis=1)], table.max(axis=1)
    return index, overlap


def covered(first: Boxes | Corners, second: Boxes | Corners) -> Floats:
    """The share of each first box that lies inside each second box."""
    return intersections(first, second) / np.maximum(_areas(first)[:, None], 1e-12)


def _areas(boxes: Boxes | Corners) -> Floats:
    return turned.areas(boxes) if boxes.ndim == 3 else areas(boxes)


def region_inside(
    region: Sequence[float] | None, width: int, height: int
) -> tuple[int, int, int, int]:
    """The whole pixels of a region that lie in the image."""
    if region is None:
        return 0, 0, width, height
    try:
        left, top, right, bottom = map(float, region)
    except (TypeError, ValueError):
        left = top = right = bottom = math.nan
    if not (left < right and top < bottom):
        raise HogdetError(f"region must be x0, y0, x1, y1 with x0 < x1 and y0 < y1, not {region!r}")
    corners = np.clip([left, top, right, bottom], 0, (width, height) * 2).tolist()
    return (
        math.floor(corners[0]),
        math.floor(corners[1]),
        math.ceil(corners[2]),
        math.ceil(corners[3]),
    )
