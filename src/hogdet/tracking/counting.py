"""Crossings of lines and visits to zones, each counted once however a box jitters."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.places import Line, Places, Point, Zone, read_places
from hogdet.core.settings import check, one_of
from hogdet.tracking.edges import Course
from hogdet.tracking.tracks import LONGEST_HIDDEN

MARGIN = 0.25  # An object has passed a line, or left a zone, once it is this many sizes clear.
SETTLED_SHARE, SETTLED_SECONDS = 0.4, 1.0  # Jitter is brief, so a line needs less if that lasts.
BORDER = 0.02  # A line or a zone that ends within this share of the picture's edge reaches it.

Anchor = Literal["bottom", "centre"]


class Event(NamedTuple):
    frame: int
    time: float
    """When it happened. It is reported a little later, once it is certain."""
    track_id: int
    class_name: str
    kind: Literal["cross", "enter", "exit"]
    name: str
    """The line's or the zone's."""
    direction: str | None = None
    """Of a crossing, on the screen: "left" or "right", or "up" or "down"."""
    duration: float | None = None
    """Of the visit that an exit ends, in seconds."""


class _Moment(NamedTuple):
    frame: int
    time: float


@dataclass
class _Passage:
    """An object and a line."""

    point: Point
    distance: float
    near_time: float
    """When it was last on the line, or next to it."""
    side: bool
    """Where it last stood clear of the line."""
    through: _Moment | None = None
    """Since then, when it passed between the line's ends without coming back."""


@dataclass
class _Object:
    track_id: int
    class_name: str
    first: _Moment
    seen: _Moment
    course: Course
    passages: dict[str, _Passage] = field(default_factory=dict)
    visits: dict[str, tuple[_Moment, _Moment]] = field(default_factory=dict)
    """For each zone that it is in, when it was first and last inside."""


class Counter:
    """Turns tracked detections into events and counts.

    lines, zones: a list of coordinates, or a mapping from names to them.
    anchor: the point that stands for an object: the middle of its box's "bottom", or its "centre".
    """

    def __init__(
        self, lines: Places | None = None, zones: Places | None = None, anchor: Anchor = "bottom"
    ) -> None:
        check("anchor", anchor, one_of("bottom", "centre"))
        self.lines, self.zones = read_places(
            *(() if given is None else given for given in (lines, zones))
        )
        self.anchor = anchor
        self.counts: dict[tuple[str, str, str], int] = {}
        """By name, direction and class: a line's crossings so far, or those "inside" a zone now."""
        self._objects: dict[int, _Object] = {}
        self._now = _Moment(-1, -math.inf)
        self._updates, self._start = 0, math.inf

    def update(self, found: Detections, time: float, frame: int | None = None) -> list[Event]:
        """The events that the next frame makes certain. Frames are numbered from 0 by default."""
        if found.track_id is None:
            raise HogdetError("these detections have no track_id; take them from Tracker.update")
        self._now = _Moment(self._now.frame + 1 if frame is None else frame, time)
        self.counts = {
            (line.name, way, name): self.counts.get((line.name, way, name), 0)
            for line in self.lines
            for way in line.directions
            for name in found.names
        } | {(zone.name, "inside", name): 0 for zone in self.zones for name in found.names}
        self._size, self._start = found.image_size, min(self._start, time)
        self._updates += 1
        events = []
        rows = zip(found.track_id.tolist(), found.class_id, found.xyxy.tolist(), strict=True)
        for track_id, class_id, box in rows:
            if track_id not in self._objects:
                course = Course(box, time, self._updates)
                self._objects[track_id] = _Object(track_id, "", self._now, self._now, course)
            each = self._objects[track_id]
            each.class_name, each.seen = found.names[class_id], self._now
            if each.course.add(box, time, self._updates):
                self._trace_back(each)
            point, margin = self.point_of(box), MARGIN * each.course.last.size
            for line in self.lines:
                events += self._cross(each, line, point, margin)
            for zone in self.zones:
                events += self._visit(each, zone, point, margin)
        gone = [each for each in self._objects.values() if self._is_gone(each)]
        return events + [event for each in gone for event in self._end(each, math.inf)]

    def finish(self) -> list[Event]:
        """What is left to report when the video ends. Objects in the last frame have not left."""
        now, objects = self._now.time, list(self._objects.values())
        return [event for each in objects for event in self._end(each, now - each.seen.time)]

    def point_of(self, box: list[float]) -> Point:
        x0, y0, x1, y1 = box
        return (x0 + x1) / 2, y1 if self.anchor == "bottom" else (y0 + y1) / 2

    def _cross(self, each: _Object, line: Line, point: Point, margin: float) -> list[Event]:
        distance = line.locate(point)[1]
        side, now = distance > 0, self._now.time
        if line.name not in each.passages:
            each.passages[line.name] = _Passage(point, distance, now, side)
        passage = each.passages[line.name]
        if side != (passage.distance > 0):
            passage.near_time = now
            if self._passes(line, passage.point, point):
                passage.through = None if passage.through else each.seen
        passage.point, passage.distance = point, distance
        if abs(distance) < SETTLED_SHARE * margin:
            passage.near_time = now
        if abs(distance) < margin and now - passage.near_time < SETTLED_SECONDS:
            return []
        moment = passage.through if passage.side != side else None
        passage.side, passage.through = side, None
        if moment is None:
            return []
        direction = line.directions[side]
        self.counts[line.name, direction, each.class_name] += 1
        return [Event(*moment, each.track_id, each.class_name, "cross", line.name, direction)]

    def _passes(self, line: Line, start: Point, end: Point) -> bool:
        """Whether the way between two points goes through the line, and not round its ends."""
        before, after = line.locate(start)[1], line.locate(end)[1]
        if (before > 0) == (after > 0):
            return False
        share = before / (before - after)
        x, y = (a + share * (b - a) for a, b in zip(start, end, strict=True))
        return any(0 <= line.locate(point)[0] <= 1 for point in self._with_inner((x, y)))

    def _with_inner(self, point: Point) -> set[Point]:
        """The point and, if it is in the picture's border, the nearest one that is not."""
        (x, y), (width, height) = point, self._size
        across, down = BORDER * width, BORDER * height
        return {point, (min(max(x, across), width - across), min(max(y, down), height - down))}

    def _visit(self, each: _Object, zone: Zone, point: Point, margin: float) -> list[Event]:
        distance, events = min(map(zone.distance, self._with_inner(point))), []
        if zone.name in each.visits and distance > margin:
            return [_exit(each, zone.name)]
        if distance == 0:
            if zone.name not in each.visits:
                events.append(Event(*self._now, each.track_id, each.class_name, "enter", zone.name))
            each.visits[zone.name] = each.visits.get(zone.name, (self._now,))[0], self._now
        self.counts[zone.name, "inside", each.class_name] += zone.name in each.visits
        return events

    def _trace_back(self, each: _Object) -> None:
        """An object that came in over the picture's edge passed any line on its way."""
        first = self.point_of(each.course.first.box)
        outside = each.course.came_from(first, self._size, each.first.time - self._start)
        for line in self.lines:
            if self._passes(line, outside, first):
                passage = each.passages[line.name]
                passage.side = line.locate(outside)[1] > 0
                now_beyond = (passage.distance > 0) != passage.side
                passage.through = each.first if now_beyond else None

    def _is_gone(self, each: _Object) -> bool:
        seconds, frames = self._now.time - each.seen.time, self._updates - each.course.last.frame
        # In a time lapse, a single miss outlasts any number of seconds.
        return frames > 1 and (seconds > LONGEST_HIDDEN or each.course.is_out(self._size, seconds))

    def _end(self, each: _Object, seconds: float) -> list[Event]:
        """Its last events, if it has gone on unseen for so long."""
        del self._objects[each.track_id]
        point = each.course.went_to(self.point_of(each.course.last.box), self._size, seconds)
        margin = SETTLED_SHARE * MARGIN * each.course.last.size
        events = [event for line in self.lines for event in self._cross(each, line, point, margin)]
        return events + [_exit(each, name) for name in list(each.visits) if seconds]


def _exit(each: _Object, name: str) -> Event:
    first, last = each.visits.pop(name)
    duration = round(last.time - first.time, 6)
    return Event(*last, each.track_id, each.class_name, "exit", name, duration=duration)
