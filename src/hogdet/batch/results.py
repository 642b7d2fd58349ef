"""What a batch asks of a detector, what it gives back, and how that reads as JSON."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from hogdet.batch.inspection import Verdict
from hogdet.core.arrays import Pixels
from hogdet.core.detections import Detections
from hogdet.media.images import ImageSource


class Detects(Protocol):
    def detect(self, image: ImageSource, *, threads: int | None = None) -> Detections: ...


@dataclass(frozen=True, eq=False)
class Result:
    """One image or frame: its detections or, if it could not be read, the reason."""

    source: str
    """The path as it was given. An image in memory is called "image 0", "image 1" and so on."""
    detections: Detections | None = None
    error: str | None = None
    frame: int | None = None
    time: float | None = None
    """Seconds from the start of the video."""
    pixels: Pixels | None = field(default=None, repr=False)
    """The upright frame, if `keep_pixels` asked for it."""
    verdict: Verdict | None = None

    def to_dict(self) -> dict[str, Any]:
        if self.detections is None:
            return {"source": self.source, "error": self.error}
        found = self.detections
        columns = {
            "xyxy": found.xyxy,
            "confidence": found.confidence,
            "class_name": found.class_name,
            **({} if found.track_id is None else {"track_id": found.track_id}),
        }
        if found.corners is not None:
            columns |= {key: getattr(found, key) for key in ("corners", "length", "width", "angle")}
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        record: dict[str, Any] = {
            "source": self.source,
            **({} if self.frame is None else {"frame": self.frame, "time": self.time}),
            "width": int(found.image_size[0]),
            "height": int(found.image_size[1]),
            "detections": [dict(zip(columns, row, strict=True)) for row in rows],
        }
        if self.verdict and self.verdict.zones:
            record["zones"] = self.verdict.zones
        if self.verdict and self.verdict.passed is not None:
            record |= {"passed": self.verdict.passed, "reasons": list(self.verdict.reasons)}
        return record

    @staticmethod
    def from_dict(record: dict[str, Any], class_names: tuple[str, ...]) -> "Result":
        """The inverse of `to_dict`, but without a verdict, and with NaN for the raw scores."""
        if "error" in record:
            return Result(record["source"], error=record["error"])
        rows = record["detections"]
        found = Detections(
            np.array([row["xyxy"] for row in rows], float).reshape(-1, 4),
            np.array([row["confidence"] for row in rows], float),
            np.full(len(rows), np.nan),
            np.array([class_names.index(row["class_name"]) for row in rows], int),
            class_names,
            (record["width"], record["height"]),
            corners=np.array([row["corners"] for row in rows], float).reshape(-1, 4, 2)
            if rows and "corners" in rows[0]
            else None,
        )
        return Result(record["source"], found, frame=record.get("frame"), time=record.get("time"))
