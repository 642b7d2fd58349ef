"""Results as rows: events, counts and MOTChallenge's tracks."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO

import numpy as np

from hogdet.core.tables import csv_bytes, excel_mark
from hogdet.tracking.counting import Event
from hogdet.tracking.video import TrackResult

Row = Sequence[Any]

EVENT_HEADER = Event._fields


class Table:
    """A CSV file that is written a whole frame at a time."""

    def __init__(
        self,
        file: BinaryIO,
        header: Row | None,
        rows: Callable[[TrackResult], Iterable[Row]],
        names: Sequence[str] = (),
    ) -> None:
        """`names` is the text that it may come to hold, if Excel is to open it."""
        self._file, self._rows = file, rows
        file.write(excel_mark(*names))
        self._write([header] if header else [])

    def add(self, result: TrackResult) -> None:
        self._write(self._rows(result))

    def _write(self, rows: Iterable[Row]) -> None:
        self._file.write(csv_bytes(rows))
        self._file.flush()


def event_rows(result: TrackResult) -> Iterable[Row]:
    return result.events


def count_header(result: TrackResult) -> Row:
    in_view = (f"{name} in view" for name in result.detections.names)
    return ["frame", "time", *in_view, *map(" ".join, result.counts)]


def count_rows(result: TrackResult) -> Iterable[Row]:
    found = result.detections
    in_view = np.bincount(found.class_id, minlength=len(found.names)).tolist()
    return [[result.frame, result.time, *in_view, *result.counts.values()]]


def mot_rows(result: TrackResult) -> Iterable[Row]:
    """MOTChallenge counts both frames and pixels from 1."""
    found = result.detections
    assert found.track_id is not None
    boxes = np.c_[found.xyxy[:, :2] + 1, found.xyxy[:, 2:] - found.xyxy[:, :2]].round(2).tolist()
    rows = zip(found.track_id.tolist(), boxes, found.confidence.tolist(), strict=True)
    return [
        [result.frame + 1, track_id, *box, round(confidence, 4), -1, -1, -1]
        for track_id, box, confidence in sorted(rows)
    ]
