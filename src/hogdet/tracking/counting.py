"""Crossings of lines and visits to zones, each counted once however a box jitters."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.places import Line, Places, Point, Zone, read_places
from hogdet.core.settings import check, one_of
from hogdet.tracking.association import LONGEST_HIDDEN

MARGIN = (
    0.25  # An object has passed a line, or left a zone, once it is this many sizes clear of it.
)
SETTLED_SHARE, SETTLED_SECONDS = 0.4, 1.0  # Jitter is brief, so a line needs less if that lasts.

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

    along: float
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
    seen: _Moment
    passages: dict[str, _Passage] = field(default_factory=dict)
    visits: dict[str, tuple[_Moment, _Moment]] = field(default_factory=dict)
    """For each zone that it is in, when it was first and last inside."""


class Counter:
    """Turns tracked detections into events and counts.

    lines, zones: a list of coordinates, or a mapping from names to them.
    anchor: the point that stands for an object: the middle of its box's "bottom", or its "centre".
    """

    def __init__(self, lines: Places = (), zones: Places = (), anchor: Anchor = "bottom") -> None:
        check("anchor", anchor, one_of("bottom", "centre"))
        self.lines, self.zones = read_places(lines, zones)
        self.anchor = anchor
        self.counts: dict[tuple[str, str, str], int] = {}
        """By name, direction and class: a line's crossings so far, or those "inside" a zone now."""
        self._objects: dict[int, _Object] = {}
        self._now = _Moment(-1, -math.inf)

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
        events = self._forget(before=time - LONGEST_HIDDEN)
        rows = zip(found.track_id.tolist(), found.class_id, found.xyxy.tolist(), strict=True)
        for track_id, class_id, (x0, y0, x1, y1) in rows:
            each = self._objects.setdefault(track_id, _Object(track_id, "", self._now))
            each.class_name, each.seen = found.names[class_id], self._now
            point = self.point_of([x0, y0, x1, y1])
            margin = MARGIN * math.sqrt((x1 - x0) * (y1 - y0))
            for line in self.lines:
                events += self._cross(each, line, point, margin)
            for zone in self.zones:
                events += self._visit(each, zone, point, margin)
        return events

    def finish(self) -> list[Event]:
        """The exits of objects that vanished in a zone. Those in the last frame have not left."""
        return self._forget(before=self._now.time)

    def point_of(self, box: list[float]) -> Point:
        x0, y0, x1, y1 = box
        return (x0 + x1) / 2, y1 if self.anchor == "bottom" else (y0 + y1) / 2

    def _cross(self, each: _Object, line: Line, point: Point, margin: float) -> list[Event]:
        along, distance = line.locate(point)
        side, now = distance > 0, self._now.time
        passage = each.passages.setdefault(line.name, _Passage(along, distance, now, side))
        if side != (passage.distance > 0):
            passage.near_time = now
            share = passage.distance / (passage.distance - distance)
            if 0 <= passage.along + share * (along - passage.along) <= 1:
                passage.through = None if passage.through else self._now
        passage.along, passage.distance = along, distance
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

    def _visit(self, each: _Object, zone: Zone, point: Point, margin: float) -> list[Event]:
        distance, events = zone.distance(point), []
        if zone.name in each.visits and distance > margin:
            return [_exit(each, zone.name)]
        if distance == 0:
            if zone.name not in each.visits:
                events.append(Event(*self._now, each.track_id, each.class_name, "enter", zone.name))
            each.visits[zone.name] = each.visits.get(zone.name, (self._now,))[0], self._now
        self.counts[zone.name, "inside", each.class_name] += zone.name in each.visits
        return events

    def _forget(self, before: float) -> list[Event]:
        gone = [each for each in self._objects.values() if each.seen.time < before]
        for each in gone:
            del self._objects[each.track_id]
        return [_exit(each, name) for each in gone for name in list(each.visits)]


def _exit(each: _Object, name: str) -> Event:
    first, last = each.visits.pop(name)
    duration = round(last.time - first.time, 6)
    return Event(*last, each.track_id, each.class_name, "exit", name, duration=duration)
