"""The objects that are being followed, and when their tracks begin and end."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Flags, Floats, Ints
from hogdet.core.assignment import best_pairs
from hogdet.core.detections import Detections
from hogdet.tracking import association
from hogdet.tracking.appearance import Appearance
from hogdet.tracking.kalman import MOTION, STEADY, STOPPED, Motions, Prediction, first_motions

LONGEST_HIDDEN, FEWEST_FRAMES = 5.0, 6  # A track lasts for so many seconds and frames unseen,
UNSURE_TIMES = 3  # and this many times as long on weak detections alone.
SLOWEST_FRAME = 0.25  # Sparser frames are taken to be so many seconds apart. 10 belts.

# A track's evidence adds up its detections' log odds over the threshold's. One frame counts for
# little, since a detector repeats its mistakes.
CONFIRMING, MISSED, LEAST_IF_SURE, MOST_A_FRAME = 6.0, -1.0, 1.0, 2.0
TENTATIVE = 0.3  # Until then its claims are worth this share, so others choose first. Walkers 2.

OTHER_CLASS = -2.0  # The log odds that an object's class seems to change.
SAME_OBJECT = 0.6  # Boxes that overlap by more are one object, reported under two classes.
LOOKS_SECONDS = 3.0  # A track's looks are a running mean over about this long.

_FIELDS: list[Any] = [
    ("key", int),
    ("id", int),
    ("motion", MOTION),
    ("evidence", float),
    ("confirmed", bool),
    ("missed", int),  # Frames since its last detection,
    ("unsure", int),  # and since its last confident one,
    ("sure_time", float),  # which was at this time.
    ("sure_count", int),
]


class Observation(NamedTuple):
    """What one frame shows."""

    found: Detections
    looks: Sequence[Floats] = ()
    """Descriptions of some kinds, each with a row for each detection."""
    least_size: float = 0.0
    """Smaller objects were not searched for, and are followed only if they are found reliably."""
    region: Sequence[float] | None = None

    @property
    def view(self) -> Floats:
        """The box that was searched."""
        return np.array(geometry.region_inside(self.region, *self.found.image_size), float)


class Sightings(NamedTuple):
    """The tracks that were seen in one frame, in the order in which they began."""

    found: Detections
    """With each track's class, and its `track_id`, which is 0 until it is confirmed."""
    keys: Ints
    """Numbers that the tracks have from the start."""
    shift: Floats
    """How far all objects have moved as one since the frame before, beyond their own motion."""


def is_lost(seconds: Any, frames: Any) -> Any:
    """Whether an object has been out of sight for too long to be known again."""
    return (seconds > LONGEST_HIDDEN) & (frames > FEWEST_FRAMES)


class Tracks:
    """thresholds: for each class, the confidence that starts a track."""

    def __init__(self, thresholds: Sequence[float]) -> None:
        self.time = -math.inf
        self._thresholds = np.clip(thresholds, 0.01, 0.99)
        self._table = np.zeros(0, [*_FIELDS, ("votes", float, (len(thresholds),))])
        self._appearances: list[Appearance] = []
        self._steps: deque[float] = deque(maxlen=9)  # Seconds between the latest frames.
        self._keys = self._ids = 0
        self._shift: Floats = np.zeros(2)

    def update(self, observation: Observation, time: float) -> Sightings:
        """Take in the next frame."""
        found, looks, least_size, _ = observation
        if not math.isinf(self.time):
            self._steps.append(max(time - self.time, 1e-3))
        self.time = time
        self._appearances = self._appearances or [Appearance(each.shape[1]) for each in looks]
        shapes = association.shapes_of(found)
        sureness = logit(found.confidence) - logit(self._thresholds[found.class_id])

        column: Ints = np.zeros(0, int)
        shift: Floats = np.zeros(2)
        if len(self._table):
            column, shift = self._follow(observation, shapes, sureness)
        if len(born := _unexplained(found, sureness >= 0, column[column >= 0])):
            cut = association.cut_sides(found, observation.view)[born]
            self._begin(first_motions(shapes[born], cut), [each[born] for each in looks])
        column = np.concatenate([column, born])

        rows = np.flatnonzero(column >= 0)
        seen = found[column[rows]]
        small = shapes[column[rows], 2:4].max(axis=1) < least_size
        self._credit(rows, seen, sureness[column[rows]], small)
        tracks = self._table[rows]
        seen = replace(seen, class_id=tracks["votes"].argmax(axis=1), track_id=tracks["id"])
        return Sightings(seen, tracks["key"], shift)

    def _follow(
        self, observation: Observation, shapes: Floats, sureness: Floats
    ) -> tuple[Ints, Floats]:
        """Moves the tracks on, and ends some. Gives each one's detection or -1, and the shift."""
        table, found, step = self._table, observation.found, self._steps[-1]
        pace = min(1.0, SLOWEST_FRAME / statistics.median_low(self._steps))
        motions, view = table["motion"], observation.view
        motions["unseen"] += step
        expected = Prediction(motions, step, pace)
        known = (table["sure_count"] > 1) & (table["unsure"] == 0)
        known &= association.share_inside(expected.boxes, view) > 0.95
        shift = association.common_shift(
            expected.centre[STEADY, known], expected.size[known], shapes[sureness >= 0, :2]
        )
        expected.centre[[STEADY, STOPPED]] += shift
        motions["centre"] += shift

        column = np.full(len(table), -1)
        if len(found):
            rows, columns = self._assign(expected, observation, shapes, sureness)
            cut = association.cut_sides(found, view)[columns]
            column[rows], motions[rows] = columns, expected.corrected(rows, shapes[columns], cut)
            rows = rows[sureness[columns] >= 0]
            share = np.maximum(1 / (table["sure_count"][rows] + 1), pace * step / LOOKS_SECONDS)
            for each, looks in zip(self._appearances, observation.looks, strict=True):
                change = looks[column[rows]] - each.tracks[rows]
                each.tracks[rows] += np.minimum(share, 0.5)[:, None] * change
        if np.hypot(*(shift - self._shift)) < np.hypot(*shift) / 3:  # Twice alike is a velocity.
            motions["velocity"] += shift / step
            motions["centre"] -= shift / step * motions["unseen"][:, None]
        self._shift = shift

        due = expected.centre[STEADY]
        kept = self._survivors(column >= 0, ((due >= view[:2]) & (due <= view[2:])).all(axis=1))
        self._table = table[kept]
        for each in self._appearances:
            each.tracks = each.tracks[kept]
        return column[kept], shift

    def _assign(
        self, expected: Prediction, observation: Observation, shapes: Floats, sureness: Floats
    ) -> tuple[Ints, Ints]:
        """The likeliest pairs of tracks and detections."""
        table, found = self._table, observation.found
        rows, columns = association.candidates(expected, shapes[:, :2])
        odds = association.log_odds(expected, found, observation.view, sureness, rows, columns)
        odds += OTHER_CLASS * (table["votes"].argmax(axis=1)[rows] != found.class_id[columns])
        distances = {
            each: each.distances(rows, looks[columns])
            for each, looks in zip(self._appearances, observation.looks, strict=True)
        }
        for each, distance in distances.items():
            odds += each.evidence(distance)
        chosen = best_pairs(rows, columns, odds * np.where(table["confirmed"][rows], 1, TENTATIVE))

        own = chosen[sureness[columns[chosen]] >= 0]
        other = np.isin(rows, rows[own]) & np.isin(columns, columns[own])
        other[own] = False
        for each, distance in distances.items():
            each.learn(distance[own], distance[other])
        return rows[chosen], columns[chosen]

    def _survivors(self, seen: Flags, in_picture: Flags) -> Flags:
        table = self._table
        table["missed"] = np.where(seen, 0, table["missed"] + 1)
        table["unsure"] += 1
        table["evidence"] += MISSED * ~seen
        waits = in_picture & ~is_lost(table["motion"]["unseen"], table["missed"])
        unsure = self.time - table["sure_time"], table["unsure"]
        kept: Flags = (seen | waits) & ~is_lost(*(each / UNSURE_TIMES for each in unsure))
        kept &= table["confirmed"] | (table["evidence"] > MISSED)
        return kept

    def _begin(self, motions: Motions, looks: Sequence[Floats]) -> None:
        new = np.zeros(len(motions), self._table.dtype)
        new["key"], new["motion"] = self._keys + np.arange(len(new)), motions
        self._table, self._keys = np.concatenate([self._table, new]), self._keys + len(new)
        for each, described in zip(self._appearances, looks, strict=True):
            each.tracks = np.concatenate([each.tracks, described], dtype=np.float32)

    def _credit(self, rows: Ints, seen: Detections, sureness: Floats, small: Flags) -> None:
        table, sure = self._table, sureness >= 0
        table["votes"][rows, seen.class_id] += seen.confidence
        least = np.where(sure, LEAST_IF_SURE * ~small, MISSED)
        table["evidence"][rows] += sureness.clip(least, MOST_A_FRAME)
        table["evidence"][rows[small & ~sure]] = MISSED
        rows = rows[sure]
        table["sure_count"][rows] += 1
        table["sure_time"][rows], table["unsure"][rows] = self.time, 0
        table["confirmed"][rows] |= table["evidence"][rows] >= CONFIRMING
        # What the first frame shows is reported at once, though it has yet to prove itself.
        rows = rows[(table["id"][rows] == 0) & (table["confirmed"][rows] | (not self._steps))]
        table["id"][rows] = self._ids + 1 + np.arange(len(rows))
        self._ids += len(rows)


def _unexplained(found: Detections, could_start: Flags, taken: Ints) -> Ints:
    """The detections of objects that have no track, under any class."""
    could_start[taken] = False
    spare = np.flatnonzero(could_start)
    if len(found.names) == 1 or not len(spare):
        return spare
    boxes, repeated = found.boxes[np.concatenate([taken, spare])], np.zeros(len(spare), bool)
    for rows, near in geometry.strips(found.boxes[spare], boxes):
        same = geometry.iou(boxes[len(taken) + rows], boxes[near]) > SAME_OBJECT
        repeated[rows] = (same & (near < len(taken) + rows[:, None])).any(axis=1)
    return spare[~repeated]
