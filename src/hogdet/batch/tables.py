"""Results as CSV: a row for each picture, or for each object."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

import numpy as np

from hogdet.batch.inspection import Inspection
from hogdet.batch.results import Result
from hogdet.core import turned
from hogdet.core.detections import Detections
from hogdet.core.tables import csv_bytes, excel_mark

Row = list[Any]

_PLACE = "source", "frame", "time"
_VERDICT = "result", "reason"
_BYTES_IN_MEMORY = 1 << 24


class ResultTable(ABC):
    """The rows wait, since only the end shows whether frames need their columns."""

    def __init__(self, headings: Row, inspection: Inspection) -> None:
        self._inspection = inspection
        self._blank = [None] * len(headings)
        self._waiting = SpooledTemporaryFile(_BYTES_IN_MEMORY, "w+")  # noqa: SIM115 (see close)
        self._has_frames, self._mark = False, b""
        self._hold([[*_PLACE, *headings, *(_VERDICT if inspection.rules else ())]])

    @abstractmethod
    def _rows(self, found: Detections) -> Iterable[Row]: ...

    def add(self, result: Result) -> None:
        """An input that failed gets empty cells, which no one can take for zeros."""
        found, verdict = result.detections, result.verdict
        ending: Row = []
        rows = [self._blank] if found is None else list(self._rows(found))
        if self._inspection.rules:
            rows = rows or [self._blank]  # A picture with no objects has a verdict too.
            ending = (
                [str(verdict), "; ".join(verdict.reasons)] if verdict else ["error", result.error]
            )
        self._has_frames |= result.frame is not None
        self._hold([[result.source, result.frame, result.time, *row, *ending] for row in rows])

    def write(self, file: BinaryIO, *, for_excel: bool) -> None:
        file.write(self._mark * for_excel)
        self._waiting.seek(0)
        for rows in map(json.loads, self._waiting):
            file.write(
                csv_bytes(
                    row if self._has_frames else [row[0], *row[len(_PLACE) :]] for row in rows
                )
            )

    def close(self) -> None:
        self._waiting.close()

    def _hold(self, rows: list[Row]) -> None:
        texts = (cell for row in rows for cell in row if isinstance(cell, str))
        self._mark = self._mark or excel_mark(*texts)
        self._waiting.write(json.dumps(rows) + "\n")


class CountTable(ResultTable):
    """How many objects of each class, and in each zone, every picture holds."""

    def __init__(self, inspection: Inspection) -> None:
        headings = [*_PLACE, *(_VERDICT if inspection.rules else ())]
        own = len(headings)
        zones = [zone.name for zone in inspection.zones]
        for kind, names in (("class", inspection.class_names), ("zone", zones)):
            headings += [f"{name} ({kind})" if name in headings else name for name in names]
        super().__init__(headings[own:], inspection)

    def _rows(self, found: Detections) -> Iterable[Row]:
        classes = np.bincount(found.class_id, minlength=len(self._inspection.class_names))
        zones = [int(flags.sum()) for flags in self._inspection.inside(found).values()]
        return [[*classes.tolist(), *zones]]


class ObjectTable(ResultTable):
    """Each object's measures, in pixels or, given a pixel's size in them, in millimetres."""

    def __init__(self, inspection: Inspection, millimetres: float | None = None) -> None:
        self._scale, self._unit = millimetres or 1.0, "mm" if millimetres else "px"
        headings = ["number", "class", "confidence", "x", "y", "length", "width", "unit", "angle"]
        super().__init__([*headings, "at_edge"] + ["zone"] * bool(inspection.zones), inspection)

    def _rows(self, found: Detections) -> Iterable[Row]:
        inside = self._inspection.inside(found)
        far = found.xyxy[:, 2:] > np.subtract(found.image_size, 1)
        at_edge = ((found.xyxy[:, :2] < 1) | far).sum(axis=1) > 0
        for index, (*sizes, angle) in enumerate(turned.measures(found.boxes).tolist()):
            zones = "; ".join(name for name, flags in inside.items() if flags[index])
            yield [
                index + 1,
                found.names[found.class_id[index]],
                round(float(found.confidence[index]), 4),
                *(float(f"{round(size, 2) * self._scale:.7g}") for size in sizes),
                self._unit,
                round(angle, 2),
                int(at_edge[index]),
                *[zones] * bool(inside),
            ]
