"""Tracks against the truth: MOTA (Bernardin and Stiefelhagen, 2008) and IDF1 (Ristani, 2016)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from hogdet.core import documents
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.core.assignment import best_pairs
from hogdet.core.boxes import iou
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.datasets.formats import mot

LEAST_OVERLAP = 0.5
# As in motmetrics, an earlier pair stays a pair; then as many as possible are made.
_SAME_PAIR, _ANY_PAIR = 1e6, 1e3
_DISTRACTORS = 2, 7, 8, 12  # MOTChallenge's riders, still people, lookalikes and reflections.


class TrackTable(NamedTuple):
    """A row for each box in a video."""

    frame: Ints
    track_id: Ints
    xyxy: Boxes

    def select(self, chosen: Flags) -> "TrackTable":
        return TrackTable(self.frame[chosen], self.track_id[chosen], self.xyxy[chosen])


@dataclass(frozen=True)
class TrackEvaluation:
    true_boxes: int
    found_boxes: int
    matches: int
    switches: int
    """How often an object was matched to another track than the last time."""
    identity_matches: int
    """The matches that remain if each object may have only one track, for the whole video."""

    @property
    def misses(self) -> int:
        return self.true_boxes - self.matches

    @property
    def false_alarms(self) -> int:
        return self.found_boxes - self.matches

    @property
    def mota(self) -> float:
        return 1 - (self.misses + self.false_alarms + self.switches) / max(self.true_boxes, 1)

    @property
    def idf1(self) -> float:
        return 2 * self.identity_matches / max(self.true_boxes + self.found_boxes, 1)

    def to_dict(self) -> dict[str, Any]:
        derived = ("mota", "idf1", "misses", "false_alarms")
        return {name: getattr(self, name) for name in derived} | asdict(self)

    def summary(self) -> str:
        return (
            f"MOTA {100 * self.mota:.1f}, IDF1 {100 * self.idf1:.1f}\n"
            f"True boxes: {self.true_boxes}; missed: {self.misses}; "
            f"false alarms: {self.false_alarms}; identity switches: {self.switches}"
        )


def evaluate_track_files(found: StrPath, truth: StrPath) -> TrackEvaluation:
    """Two MOTChallenge files. True boxes that are marked 0 are not scored, and a box that was
    found on one of them is no false alarm if that one is a distractor.
    """
    from_cvat = mot.is_cvats(Path(truth))  # Its pixels count from 0, and its classes are its own.
    tracks, (objects, rows) = read_tracks(found)[0], read_tracks(truth, 0 if from_cvat else 1)
    scored = np.array([row.confidence != 0 for row in rows], bool)
    distracts = ~scored & np.array([row.class_id in _DISTRACTORS for row in rows], bool)
    distracts &= not from_cvat
    kept = np.ones(len(tracks.frame), bool)
    for true_rows, found_rows in _by_frame(objects, tracks) if distracts.any() else ():
        first, second = _pairs(iou(objects.xyxy[true_rows], tracks.xyxy[found_rows]))
        kept[found_rows[second]] = ~distracts[true_rows[first]]
    if not scored.any():
        raise HogdetError(f"{truth}: it has no boxes to score; name the true tracks first")
    return evaluate_tracks(tracks.select(kept), objects.select(scored))


def read_tracks(path: StrPath, first_pixel: int = 1) -> tuple[TrackTable, list[mot.Row]]:
    with documents.explained(Path(path)):
        rows = list(mot.parse(documents.load_text(Path(path)), first_pixel))
        for (frame, track_id), count in Counter(row[:2] for row in rows).most_common(1):
            if count > 1:
                raise ValueError(f"frame {frame} has {count} boxes with the id {track_id}")
        frames, ids = np.array([row[:2] for row in rows], int).reshape(-1, 2).T
    return TrackTable(frames, ids, np.reshape([row.corners for row in rows], (-1, 4))), rows


def evaluate_tracks(found: TrackTable, truth: TrackTable) -> TrackEvaluation:
    """Match the boxes frame by frame for MOTA, and whole tracks to whole objects for IDF1."""
    matches = switches = 0
    latest: dict[int, int] = {}  # Each object's track, whenever it last had one.
    together: Counter[tuple[int, int]] = Counter()
    for true_rows, found_rows in _by_frame(truth, found):
        objects, tracks = truth.track_id[true_rows], found.track_id[found_rows]
        overlap = iou(truth.xyxy[true_rows], found.xyxy[found_rows])
        together.update((objects[i], tracks[j]) for i, j in np.argwhere(overlap >= LEAST_OVERLAP))

        continued = np.array([latest.get(each, np.nan) for each in objects])[:, None] == tracks
        rows, columns = _pairs(overlap, _ANY_PAIR + _SAME_PAIR * continued)
        pairs = dict(zip(objects[rows].tolist(), tracks[columns].tolist(), strict=True))
        matches += len(pairs)
        switches += sum(latest.get(each, track) != track for each, track in pairs.items())
        latest |= pairs
    return TrackEvaluation(
        len(truth.frame), len(found.frame), matches, switches, _best_pairing(together)
    )


def _by_frame(first: TrackTable, second: TrackTable) -> Iterator[tuple[Ints, Ints]]:
    """The rows of both tables, for each frame in which both have some."""
    frames = np.intersect1d(first.frame, second.frame)

    def groups(table: TrackTable) -> Iterator[Ints]:
        order = np.argsort(table.frame, kind="stable")
        starts, stops = np.searchsorted(table.frame[order], [frames, frames + 1])
        return (order[start:stop] for start, stop in zip(starts, stops, strict=True))

    return zip(groups(first), groups(second), strict=True)


def _pairs(overlap: Floats, bonus: Any = 0) -> tuple[Ints, Ints]:
    worth = np.where(overlap >= LEAST_OVERLAP, overlap + bonus, 0)
    rows, columns = linear_sum_assignment(worth, maximize=True)
    matched = worth[rows, columns] > 0
    return rows[matched], columns[matched]


def _best_pairing(together: Counter[tuple[int, int]]) -> int:
    """The most frames that objects and tracks can share, if each has one partner."""
    objects, tracks = np.array([*together], int).reshape(-1, 2).T
    shared = np.array([*together.values()], float)
    return int(shared[best_pairs(objects, tracks, shared)].sum())
