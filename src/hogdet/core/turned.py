"""Boxes that may have an angle: (count, 4) rows if upright, (count, 4, 2) corners if turned.

Angles are in degrees, clockwise from the x axis as the picture is seen. A box looks the same
after half a turn, so they run from above -90 to 90. The length is the longer side.
"""

import numpy as np

from hogdet.core.arrays import Boxes, Corners, Floats

_ROUND_THE_BOX = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def corners(boxes: Boxes | Corners) -> Corners:
    """Boxes of either kind as corners."""
    return boxes if boxes.ndim == 3 else boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def enclosing(boxes: Boxes | Corners) -> Boxes:
    """The upright box around each box of either kind."""
    return np.hstack([boxes.min(axis=1), boxes.max(axis=1)]) if boxes.ndim == 3 else boxes


def from_measures(rows: Floats) -> Corners:
    """Corners, clockwise, from rows of centre x, centre y, length, width and angle."""
    cos, sin = np.cos(np.radians(rows[:, 4])), np.sin(np.radians(rows[:, 4]))
    axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    points: Corners = rows[:, None, :2] + _ROUND_THE_BOX @ (axes * rows[:, 2:4, None])
    return points


def measures(boxes: Boxes | Corners) -> Floats:
    """Rows of centre x, centre y, length, width and angle, for boxes of either kind."""
    points = corners(boxes)
    sides = _sides(points)
    lengths = np.linalg.norm(sides, axis=2)
    along = sides[np.arange(len(sides)), lengths.argmax(axis=1)]
    angle = 90 - (90 - np.degrees(np.arctan2(along[:, 1], along[:, 0]))) % 180
    return np.column_stack([points.mean(axis=1), lengths.max(axis=1), lengths.min(axis=1), angle])


def least_rectangle(points: Floats) -> Floats:
    """The (4, 2) corners of the rectangle of least area around some finite points.

    One of its sides lies along a side of their convex hull (Freeman and Shapira, 1975).
    """
    if len(points) > 4:
        from scipy.spatial import ConvexHull

        points = points[ConvexHull(points, qhull_options="QJ").vertices]  # QJ allows a flat hull
    # Of four points in any order, these are all the pairs.
    sides = np.concatenate([np.roll(points, step, axis=0) - points for step in (1, 2)])
    angles = np.arctan2(sides[:, 1], sides[:, 0])
    cos, sin = np.cos(angles), np.sin(angles)
    axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    spread = axes @ points.T
    low, high = spread.min(axis=2), spread.max(axis=2)
    best = (high - low).prod(axis=1).argmin()
    rectangle: Floats = corners(np.hstack([low, high]))[best] @ axes[best]
    return rectangle


def areas(boxes: Corners) -> Floats:
    return np.abs(_cross(*_sides(boxes).swapaxes(0, 1)))


def shared_areas(first: Corners, second: Corners) -> Floats:
    """The area that each first box shares with the second box in the same row.

    Seen along its own sides, the second box is the unit square. The outline of the first, cut
    where it crosses that square's four lines and pressed into it, encloses just what they share.
    """
    along, across = _sides(second).swapaxes(0, 1)[:, :, None]
    offsets, area = first - second[:, :1], _cross(along, across)
    with np.errstate(divide="ignore", invalid="ignore"):
        starts = np.stack([_cross(offsets, across) / area, _cross(along, offsets) / area], axis=2)
        steps = np.roll(starts, -1, axis=1) - starts
        cuts = np.concatenate([0 * starts[..., :1], -starts / steps, (1 - starts) / steps], axis=2)
        cuts = np.sort(np.nan_to_num(cuts).clip(0, 1), axis=2)
        outline = (starts[:, :, None] + cuts[..., None] * steps[:, :, None]).clip(0, 1)
    outline = np.nan_to_num(outline).reshape(-1, 4 * 5, 2)
    shoelace = _cross(outline, np.roll(outline, -1, axis=1)).sum(axis=1) / 2
    shared: Floats = np.abs(shoelace * area[:, 0])
    return shared


def _sides(boxes: Corners) -> Floats:
    """The two sides that leave the first corner."""
    return boxes[:, [1, 3]] - boxes[:, :1]


def _cross(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
