"""Whether a set's boxes are turned, and each label's turned box if they are."""

from collections.abc import Sequence

import numpy as np

from hogdet.core import turned
from hogdet.datasets.drafts import Label

_LEAST_TURN = 1.0
"""Degrees. Less is an upright box whose corners were rounded."""


def are_turned(labels: Sequence[Label]) -> bool:
    """Whether any box was drawn at an angle, unless the set is mostly of polygons."""
    outlined = [each for each in labels if each.points is not None and not each.ignore]
    boxes = [each for each in outlined if each.is_turned]
    if 2 * len(boxes) <= len(outlined):
        return False
    points = (with_rectangle(each).points for each in boxes)
    angles = (turned.measures(each[None])[0, 4] for each in points if each is not None)
    return any(abs((angle + 45) % 90 - 45) > _LEAST_TURN for angle in angles)


def with_rectangle(label: Label) -> Label:
    """With the corners of the least rectangle around its points, as its points."""
    if not np.abs(label.corners).max() < 1e9:  # Repairs skip it.
        return label._replace(corners=(np.nan,) * 4, points=None)
    if label.points is None or len(label.points) < 3:
        return label._replace(points=turned.corners(np.array([label.corners], np.float64))[0])
    return label._replace(points=turned.least_rectangle(label.points))
