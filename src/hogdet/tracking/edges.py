"""The part of an object's way that the picture's edge hides.

A detector finds an object only once most of it is in view, and by then it has passed a line near
the edge. So a track that begins or ends there, heading in or out, is continued to the outside.
That is worth 9 belts.
"""

import math
from typing import NamedTuple

from hogdet.core.places import Point

LEG = 0.5  # A heading is measured over at least this many sizes.
UNSEEN_SIZES, UNSEEN_FRAMES = 0.5, 3  # An object may be unseen for both of these inside the edge.
BEYOND = 0.25  # Sizes outside the picture at which its way starts or ends.
SHORTEST_WAIT = 1.0  # Seconds before an object that heads out is taken to have left.


class Fix(NamedTuple):
    centre: Point
    size: float
    box: list[float]
    time: float
    frame: int


class Course:
    """Where an object was first and last seen, and its heading at both."""

    def __init__(self, box: list[float], time: float, frame: int) -> None:
        self.first = self.last = self._earlier = self._recent = _fix(box, time, frame)

    def add(self, box: list[float], time: float, frame: int) -> bool:
        """Returns True once, when the first heading has become known."""
        self.last = last = _fix(box, time, frame)
        if math.dist(last.centre, self._recent.centre) <= LEG * last.size:
            return False
        self._earlier, self._recent = self._recent, last
        return self._earlier is self.first

    def came_from(self, point: Point, image_size: tuple[int, int], seconds: float) -> Point:
        """Where a point of the first box was, up to so many seconds before."""
        return _continued(point, self.last, self.first, image_size, seconds)

    def went_to(self, point: Point, image_size: tuple[int, int], seconds: float) -> Point:
        """Where a point of the last box is, up to so many seconds later."""
        if self._recent is self.first:
            return point
        return _continued(point, self._earlier, self.last, image_size, seconds)

    def is_out(self, image_size: tuple[int, int], seconds: float) -> bool:
        """Whether it would have left in half of the seconds for which it has not been seen."""
        if seconds < SHORTEST_WAIT:
            return False
        (x, y), (width, height) = (
            self.went_to(self.last.centre, image_size, seconds / 2),
            image_size,
        )
        return not (0 <= x <= width and 0 <= y <= height)


def _fix(box: list[float], time: float, frame: int) -> Fix:
    x0, y0, x1, y1 = box
    return Fix(((x0 + x1) / 2, (y0 + y1) / 2), math.sqrt((x1 - x0) * (y1 - y0)), box, time, frame)


def _continued(
    point: Point, start: Fix, end: Fix, image_size: tuple[int, int], seconds: float
) -> Point:
    """The point, moved on as from start to end until it is out of the picture, if that is near."""
    length = math.dist(start.centre, end.centre)
    if not length:
        return point
    heading = [(b - a) / length for a, b in zip(start.centre, end.centre, strict=True)]

    def to_edge(place: Point) -> float:
        axes = zip(place, heading, image_size, strict=True)
        return min((side * (way > 0) - at) / way for at, way, side in axes if way)

    size, radius = max(start.size, end.size), math.dist(end.box[:2], end.centre)
    reach = radius + UNSEEN_SIZES * size + UNSEEN_FRAMES * length / abs(end.frame - start.frame)
    if to_edge(end.centre) > reach:
        return point
    speed = length / max(abs(end.time - start.time), 1e-9)
    way = min(min(to_edge(point), reach + radius) + BEYOND * size, speed * seconds)
    return point[0] + way * heading[0], point[1] + way * heading[1]
