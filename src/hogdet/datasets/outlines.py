"""The shapes that label files draw round objects, each with the upright box that holds it."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hogdet.core.arrays import Floats
from hogdet.datasets import parsing
from hogdet.datasets.drafts import Corners, Label, Mark

_IGNORE_FLAGS = {"difficult", "ignore", "ignored", "iscrowd", "crowd"}


class Outline(NamedTuple):
    box: Corners
    points: Floats | None = None
    """(count, 2), unless the box is all there is."""
    is_turned: bool = False
    """The points were drawn as a turned box, and not as a polygon."""

    def label(self, name: str, ignore: bool = False) -> Label:
        return Label(name, self.box, ignore, self.points, self.is_turned)


def polygon(points: ArrayLike, *, is_turned: bool = False) -> Outline:
    """From pairs, or from x, y, x, y, ..."""
    pairs = np.array(points, np.float64).reshape(-1, 2)
    (x0, y0), (x1, y1) = pairs.min(axis=0).tolist(), pairs.max(axis=0).tolist()
    return Outline((x0, y0, x1, y1), pairs, is_turned)


def turned(box: Corners, degrees: float, pivot: tuple[float, float] | None = None) -> Outline:
    """A rectangle that is turned clockwise, by default about its centre."""
    if not degrees:
        return Outline(box)
    x0, y0, x1, y1 = box
    x, y = pivot or ((x0 + x1) / 2, (y0 + y1) / 2)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = [(a - x, d - y) for a, d in ((x0, y0), (x1, y0), (x1, y1), (x0, y1))]
    points = [(x + a * cos - d * sin, y + a * sin + d * cos) for a, d in offsets]
    return polygon(points, is_turned=True)


def ellipse(x: float, y: float, across: float, down: float, degrees: float = 0) -> Outline:
    """From its centre and its radii."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    width, height = math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos)
    frame = turned(parsing.from_centre(x, y, 2 * across, 2 * down), degrees)
    return Outline(parsing.from_centre(x, y, 2 * width, 2 * height), frame.points)


def is_ignored(attributes: Mapping[Any, Any]) -> bool:
    return any(
        re.sub(r"[\W_]", "", str(key).lower()) in _IGNORE_FLAGS and parsing.flag(value)
        for key, value in attributes.items()
    )


def with_attributes(name: str, outline: Outline, given: Mapping[Any, Any]) -> Label:
    """Applies what CVAT keeps beside a box in every format: its rotation, and ignore flags."""
    try:
        degrees = float(given.get("rotation", 0))
    except (TypeError, ValueError):  # The user's own attribute, such as "left".
        degrees = 0
    if degrees and not outline.is_turned:
        outline = turned(outline.box, degrees)
    return outline.label(name, is_ignored(given))


def grouped(marks: Iterable[tuple[Hashable, Mark]]) -> list[Mark]:
    """A group's polygons of one class are the pieces of one object, and its lone box is their box.

    Several boxes in a group are several objects. A mark in no group has the group None.
    """
    groups: dict[Hashable, list[Mark]] = defaultdict(list)
    for number, (group, mark) in enumerate(marks):
        groups[number if group is None else (group, mark.class_name)].append(mark)
    return [mark for group in groups.values() for mark in _as_one(group)]


def _as_one(group: list[Mark]) -> list[Mark]:
    labels = [mark for mark in group if isinstance(mark, Label)]
    pieces = [label.points for label in labels if label.points is not None and not label.is_turned]
    boxes = [label for label in labels if label.points is None or label.is_turned]
    if len(group) == 1 or len(boxes) > 1 or not labels:
        return group
    whole = (boxes or labels)[0]._replace(ignore=any(label.ignore for label in labels))
    if not pieces or whole.is_turned:
        return [whole]
    joined = polygon(np.concatenate(pieces))
    if not boxes:
        return [joined.label(whole.class_name, whole.ignore)]
    (x0, y0, x1, y1), (left, top, right, bottom) = whole.corners, joined.box
    holds_them = 2 * x0 <= left + right <= 2 * x1 and 2 * y0 <= top + bottom <= 2 * y1
    return [whole._replace(points=joined.points)] if holds_them else group
