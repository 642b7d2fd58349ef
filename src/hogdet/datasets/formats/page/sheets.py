"""What the page knows of one picture, and the labelled image that this makes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import documents, turned
from hogdet.core.arrays import Floats
from hogdet.datasets.dataset import LabelledImage
from hogdet.datasets.drafts import Corners
from hogdet.datasets.formats.page.classes import Classes

KINDS = ("object", "ignore", "rejected")

_REDRAWN_IOU = 0.3
"""A rejected box that overlaps a label this much was a poor fit, and is not background."""


class Box(NamedTuple):
    corners: Corners
    """x0, y0, x1, y1, before any turn."""
    class_id: int
    kind: str = "object"
    angle: float | None = None
    """Degrees clockwise about its centre. None for an upright box."""

    @staticmethod
    def from_json(entry: Any) -> "Box":
        x0, y0, x1, y1 = corners = [documents.number(x, "a corner") for x in entry["corners"]]
        angle = None if entry.get("angle") is None else documents.number(entry["angle"], "an angle")
        if not (all(map(math.isfinite, [*corners, angle or 0])) and x0 < x1 and y0 < y1):
            raise ValueError(f"the box {corners} has no area")
        if entry["class_id"] not in range(1 << 20) or entry["kind"] not in KINDS:
            raise ValueError(f"the box {corners} is of an unknown class or kind")
        return Box((x0, y0, x1, y1), int(entry["class_id"]), entry["kind"], angle)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


def outlines(boxes: Sequence[Box]) -> Floats:
    """Upright rows or, if any box is turned, the four corners of each."""
    rows = np.array([box.corners for box in boxes], float).reshape(-1, 4)
    if all(box.angle is None for box in boxes):
        return rows
    angles = [box.angle or 0 for box in boxes]
    measures = np.column_stack([geometry.centres(rows), geometry.sizes(rows), angles])
    return turned.from_measures(measures)


def boxes_from(places: Floats, class_ids: Iterable[int]) -> list[Box]:
    """The reverse of `outlines`."""
    angles = [None] * len(places)
    if places.ndim == 3:
        rows = turned.measures(places)
        places, angles = geometry.around(rows[:, :2], rows[:, 2:4]), rows[:, 4].tolist()
    fields = zip(places.tolist(), class_ids, angles, strict=True)
    return [Box(tuple(corners), class_id, angle=angle) for corners, class_id, angle in fields]


@dataclass(frozen=True)
class Sheet:
    boxes: Mapping[str, Box] = field(default_factory=dict)
    """By keys that last, so that changes from two tabs merge."""
    complete: bool | None = False
    """Whether it was marked as finished. None for labels from another program."""
    kept_back: str | None = None
    """The split that other labels put it in, if training does not read that one."""
    saved_at: float = field(default=0.0, compare=False)
    """Seconds since 1970."""

    @staticmethod
    def from_json(saved: Any) -> "Sheet":
        boxes = {key: Box.from_json(box) for key, box in saved["boxes"].items()}
        return Sheet(boxes, saved["complete"], saved["kept_back"], float(saved.get("saved_at", 0)))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"boxes": {key: box.to_json() for key, box in self.boxes.items()}}

    @property
    def is_blank(self) -> bool:
        return self.complete is False and not self.boxes

    @property
    def objects(self) -> list[Box]:
        return [box for box in self.boxes.values() if box.kind == "object"]

    def resolved(self, classes: Classes) -> "Sheet":
        """As it reads now that classes are merged or deleted. An area to ignore outlasts any."""
        if not classes.merged:
            return self
        boxes = {}
        for key, box in self.boxes.items():
            if (class_id := classes.resolve(box.class_id)) is not None:
                boxes[key] = box._replace(class_id=class_id)
            elif box.kind == "ignore":
                boxes[key] = box._replace(class_id=min(classes.live, default=0))
        return replace(self, boxes=boxes)

    def labelled(self, name: str, path: Path, size: tuple[int, int]) -> LabelledImage:
        boxes = list(self.boxes.values())
        places = outlines(boxes)
        rows = geometry.clip(turned.enclosing(places), *size)
        kind = np.where(geometry.areas(rows) > 0, np.array([box.kind for box in boxes], str), "")
        labels, rejected = np.isin(kind, ("object", "ignore")), kind == "rejected"
        redrawn = geometry.nearest(places[rejected], places[labels])[1] >= _REDRAWN_IOU
        return LabelledImage(
            name,
            path,
            size,
            rows[labels],
            np.array([box.class_id for box in boxes], np.int64)[labels],
            kind[labels] == "ignore",
            complete=self.complete,
            rejected=rows[rejected][~redrawn],
            corners=places[labels] if places.ndim == 3 else None,
        )


def of_one_kind(images: Iterable[LabelledImage]) -> tuple[LabelledImage, ...]:
    """In a set that has a turned box, every image has corners."""
    images = tuple(images)
    if all(image.corners is None for image in images):
        return images
    return tuple(
        replace(image, corners=turned.corners(image.boxes)) if image.corners is None else image
        for image in images
    )
