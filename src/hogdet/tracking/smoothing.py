"""Better tracks for a bounded wait: gaps are filled, first frames restored and boxes steadied."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Flags, Floats
from hogdet.core.detections import Detections
from hogdet.tracking.association import shapes_of
from hogdet.tracking.tracks import FEWEST_FRAMES, LONGEST_HIDDEN, Sightings, is_lost

# A box is averaged over the less of these, either way. Walkers 1.
STEADY_SECONDS, STEADY_FRAMES = 0.3, 2
# The rest scores nothing, but without it a shaking camera counts a part that waits on the line.
SHAKE_FRAMES = 4  # For counting, its place on the screen is averaged over so many, spread as far,
MOST_SHAKE = 0.5  # but moves by no more than this many sizes, so that a quick turn still shows.

# The columns of a row. Centres are stored without the shifts that all objects share.
KEY, CENTRE, SIDES, ANGLE, CONFIDENCE, SCORE = 0, slice(1, 3), slice(3, 5), 5, 6, 7
BOX, SHAPE = slice(1, 5), slice(1, 6)
# A track's latest row has these as well.
TRACK_ID, CLASS_ID, TIME, NUMBER = 8, 9, 10, 11

Tag = TypeVar("Tag")


class Smoothed(NamedTuple, Generic[Tag]):
    tag: Tag
    found: Detections
    counted: Detections
    """The same objects where they would be if the camera did not shake."""


@dataclass
class _Frame:
    number: int
    time: float
    shift: Floats
    """The sum of all so far."""
    parts: list[Floats]
    like: Detections
    """No detections, with its classes, size and kind of box."""

    @property
    def rows(self) -> Floats:
        """In the order of their keys."""
        if len(self.parts) > 1:
            rows = np.concatenate(self.parts)
            self.parts = [rows[rows[:, KEY].argsort()]]
        return self.parts[0]


class FixedLagSmoother(Generic[Tag]):
    """Takes each frame's sightings, and gives back its tag and objects `delay` seconds later.

    The delay of None is as long as an object can be hidden.
    """

    def __init__(self, delay: float | None = None) -> None:
        self._seconds = LONGEST_HIDDEN if delay is None else delay
        self._fewest = FEWEST_FRAMES if delay is None else 0
        self._tags: deque[Tag] = deque()
        self._frames: deque[_Frame] = deque()
        """Those of the tags, after a few that have been given back and are kept for averaging."""
        self._latest = np.zeros((0, NUMBER + 1))

    def __len__(self) -> int:
        return len(self._tags)

    def add(self, tag: Tag, time: float, seen: Sightings) -> None:
        found, last = seen.found, self._frames[-1] if self._frames else None
        number, shift = (last.number + 1, last.shift + seen.shift) if last else (0, seen.shift)
        when = np.broadcast_to([time, number], (len(found), 2))
        assert found.track_id is not None
        labels = found.confidence, found.score, found.track_id, found.class_id
        rows = np.column_stack([seen.keys, shapes_of(found), *labels, when])
        rows[:, CENTRE] -= shift
        known, earlier = _lookup(self._latest, rows)
        self._fill_gaps(earlier, rows[known])
        self._frames.append(_Frame(number, time, shift, [rows[:, :TRACK_ID]], found[:0]))
        self._tags.append(tag)

        first, latest = self._frames[-len(self)], self._latest
        over = is_lost(time - latest[:, TIME], number - 1 - latest[:, NUMBER])
        over &= latest[:, NUMBER] < first.number
        latest = np.concatenate([rows, latest[~over]])
        self._latest = latest[np.unique(latest[:, KEY], return_index=True)[1]]

    def due(self, now: float) -> Iterator[Smoothed[Tag]]:
        """The frames that have waited long enough. With a `now` of infinity, that is all."""
        while len(self) and (frame := self._frames[-len(self)]).time + self._seconds <= now:
            if len(self) <= self._fewest and now < math.inf:
                break
            found, counted = self._smoothed(len(self._frames) - len(self))
            while self._frames[0].time < frame.time - STEADY_SECONDS:
                self._frames.popleft()
            yield Smoothed(self._tags.popleft(), found, counted)

    def _fill_gaps(self, before: Floats, after: Floats) -> None:
        """Each object went straight from one sighting to the next, and has no score on the way."""
        for frame in reversed(self._frames):
            hidden = before[:, NUMBER] < frame.number
            if not hidden.any():
                break
            before, after = before[hidden], after[hidden]
            change = after - before
            change[:, ANGLE] = (change[:, ANGLE] + 90) % 180 - 90
            share = (frame.time - before[:, TIME]) / np.maximum(change[:, TIME], 1e-9)
            rows = (before + share[:, None] * change)[:, :TRACK_ID]
            rows[:, SCORE] = np.nan
            frame.parts.append(rows)

    def _smoothed(self, index: int) -> tuple[Detections, Detections]:
        frame = self._frames[index]
        latest = _lookup(self._latest, frame.rows)[1]
        rows, latest = frame.rows[latest[:, TRACK_ID] > 0], latest[latest[:, TRACK_ID] > 0]
        reach = self._reach(index)
        shapes = rows[:, SHAPE].copy()
        shapes[:, :4] = self._mean(index, rows, range(1, min(reach, STEADY_FRAMES) + 1))
        spread = range(reach, 0, -max(math.ceil(reach / SHAKE_FRAMES), 1))
        shake = shapes[:, :2] - self._mean(index, rows, spread, on_screen=True)[:, :2]
        most = MOST_SHAKE * np.sqrt(shapes[:, 2:3] * shapes[:, 3:4])
        shapes[:, :2] += frame.shift
        still = np.column_stack([shapes[:, :2] - shake.clip(-most, most), shapes[:, 2:]])

        found = replace(
            frame.like,
            confidence=rows[:, CONFIDENCE],
            score=rows[:, SCORE],
            class_id=latest[:, CLASS_ID].astype(int),
            track_id=latest[:, TRACK_ID].astype(int),
        )
        found, counted = _with_shapes(found, shapes), _with_shapes(found, still)
        inside = np.flatnonzero(((shapes[:, :2] >= 0) & (shapes[:, :2] <= found.image_size)).all(1))
        order = inside[np.argsort(-found.confidence[inside], kind="stable")]
        return found[order], counted[order]

    def _reach(self, index: int) -> int:
        """How many frames on both sides of this one are near enough to be averaged with it."""
        frames, most = self._frames, min(index, len(self._frames) - 1 - index)
        spans = (frames[index + far].time - frames[index - far].time for far in range(1, most + 1))
        return sum(span <= 2 * STEADY_SECONDS for span in spans)

    def _mean(
        self, index: int, rows: Floats, taps: Iterable[int], on_screen: bool = False
    ) -> Floats:
        """Frames are taken in pairs, one on either side, which leaves steady motion where it is."""
        frame = self._frames[index]
        total, count = rows[:, BOX].copy(), np.ones((len(rows), 1))
        for tap in taps:
            before, after = self._frames[index - tap], self._frames[index + tap]
            share = (frame.time - before.time) / max(after.time - before.time, 1e-9)
            both = _lookup(before.rows, rows)[0] & _lookup(after.rows, rows)[0]
            for each, weight in ((before, 1 - share), (after, share)):
                boxes = _lookup(each.rows, rows[both])[1][:, BOX]
                boxes[:, :2] += on_screen * (each.shift - frame.shift)
                total[both] += 2 * weight * boxes
            count[both] += 2
        mean: Floats = total / count
        return mean


def _lookup(table: Floats, rows: Floats) -> tuple[Flags, Floats]:
    """Which of the rows' keys the sorted table has, and its rows for those."""
    places = table[:, KEY].searchsorted(rows[:, KEY])
    known = np.append(table[:, KEY], -1)[places] == rows[:, KEY]
    return known, table[places[known]]


def _with_shapes(found: Detections, shapes: Floats) -> Detections:
    if found.corners is not None:
        return found.with_boxes(turned.from_measures(shapes))
    boxes = geometry.around(shapes[:, :2], shapes[:, 2:4])
    return found.with_boxes(geometry.clip(boxes, *found.image_size))
