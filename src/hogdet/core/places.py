"""Lines and zones, and where a point stands in relation to them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hogdet.core.arrays import Flags, Floats
from hogdet.core.errors import HogdetError

Point = tuple[float, float]
Places = Mapping[str, Any] | Iterable[Any]
"""Coordinates, as x, y, x, y... or as pairs: a list of them, or a mapping from names."""


class Line(NamedTuple):
    name: str
    points: tuple[Point, ...]

    @property
    def directions(self) -> tuple[str, str]:
        """The names of a crossing to the negative side and to the positive side."""
        (x0, y0), (x1, y1) = self.points
        return ("left", "right") if abs(y1 - y0) >= abs(x1 - x0) else ("up", "down")

    def locate(self, point: Point) -> tuple[float, float]:
        """How far along the line a point is, from 0 to 1, and its signed distance from it."""
        (x0, y0), (x1, y1) = self.points
        across, down, x, y = x1 - x0, y1 - y0, point[0] - x0, point[1] - y0
        length = math.hypot(across, down)
        # The sign comes from the screen, so the order of the ends does not matter.
        sign = math.copysign(1, down if abs(down) >= abs(across) else -across)
        return (x * across + y * down) / length**2, sign * (x * down - y * across) / length


class Zone(NamedTuple):
    name: str
    points: tuple[Point, ...]

    def contains(self, points: Floats) -> Flags:
        """For rows of x, y. A point on the edge between two zones is in just one of them."""
        x, y = points.T
        inside = np.zeros(len(points), bool)
        for side in zip(self.points, self.points[1:] + self.points[:1], strict=True):
            (x0, y0), (x1, y1) = sorted(side, key=lambda corner: corner[1])
            inside ^= (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0))
        return inside

    def distance(self, point: Point) -> float:
        """How far outside the polygon a point is: 0 inside it or on its edge."""
        x, y = point
        inside, nearest = False, math.inf
        for (x0, y0), (x1, y1) in zip(self.points, self.points[1:] + self.points[:1], strict=True):
            across, down = x1 - x0, y1 - y0
            if (y0 > y) != (y1 > y) and x < x0 + (y - y0) * across / down:
                inside = not inside
            along = ((x - x0) * across + (y - y0) * down) / (across**2 + down**2 or 1)
            along = min(max(along, 0), 1)
            nearest = min(nearest, math.hypot(x0 + along * across - x, y0 + along * down - y))
        return 0.0 if inside or nearest < 1e-6 else nearest


def read_places(lines: Places, zones: Places) -> tuple[list[Line], list[Zone]]:
    """Those without names become line1, line2 and zone1."""
    all_lines = [Line(*each) for each in _named("line", lines)]
    all_zones = [Zone(*each) for each in _named("zone", zones)]
    for line in all_lines:
        if len(line.points) != 2 or line.points[0] == line.points[1]:
            raise HogdetError(f"line {line.name!r} must be x0, y0, x1, y1 of two different points")
    for zone in all_zones:
        if len(zone.points) < 3 or np.linalg.matrix_rank(np.diff(zone.points, axis=0)) < 2:
            raise HogdetError(
                f"zone {zone.name!r} must be x, y of three or more corners that enclose an area"
            )
        if any(zone.name == line.name for line in all_lines):
            raise HogdetError(f"a line and a zone are both named {zone.name!r}; rename one")
    return all_lines, all_zones


def _named(kind: str, places: Places) -> Iterable[tuple[str, tuple[Point, ...]]]:
    if not isinstance(places, Mapping):
        places = {f"{kind}{number}": each for number, each in enumerate(places, 1)}
    for name, given in places.items():
        try:
            points = np.array(given, float).reshape(-1, 2)
        except (TypeError, ValueError):
            points = np.array([np.nan])
        if not np.isfinite(points).all():
            raise HogdetError(
                f"{kind} {name!r} must be pairs of numbers, x and y, not {given!r}; "
                f"{kind}s takes a list of {kind}s"
            )
        yield str(name), tuple((x, y) for x, y in points.tolist())
