"""The work that `hogdet label` saves. It lies over any other labels, which stay as they are.

    FOLDER/hogdet-labels/classes.json             the classes' names, in order
    FOLDER/hogdet-labels/boxes/day1/a.jpg.json    the `Sheet` of FOLDER/day1/a.jpg

A change rewrites one small file, however large the set. Suggestions are never saved.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hogdet.core import documents
from hogdet.core.boxes import areas, clip, nearest
from hogdet.core.errors import HogdetError
from hogdet.core.files import atomic_write, list_files
from hogdet.datasets import parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.dataset import Dataset, LabelledImage
from hogdet.datasets.drafts import Corners, Notes
from hogdet.datasets.splits import Split, split_of
from hogdet.media.images import read_header

NAME = "hogdet label"
FOLDER = "hogdet-labels"
KINDS = ("object", "ignore", "rejected")

_REDRAWN_IOU = 0.3
"""A rejected box that overlaps a label this much was a poor fit, and is not background."""


class Box(NamedTuple):
    corners: Corners
    class_id: int
    kind: str = "object"

    @staticmethod
    def from_json(entry: Any, class_count: int) -> "Box":
        x0, y0, x1, y1 = corners = [documents.number(x, "a corner") for x in entry["corners"]]
        if not (all(map(math.isfinite, corners)) and x0 < x1 and y0 < y1):
            raise ValueError(f"the box {corners} has no area")
        if entry["class_id"] not in range(class_count) or entry["kind"] not in KINDS:
            raise ValueError(f"the box {corners} is of an unknown class or kind")
        return Box((x0, y0, x1, y1), int(entry["class_id"]), entry["kind"])


@dataclass(frozen=True)
class Sheet:
    """What is known of one picture."""

    boxes: Mapping[str, Box] = field(default_factory=dict)
    """By keys that last, so that changes from two tabs merge."""
    complete: bool | None = False
    """Whether it was marked as finished. None for labels from another program."""
    kept_back: str | None = None
    """The split that other labels put it in, if training does not read that one."""

    @property
    def is_blank(self) -> bool:
        return self.complete is False and not self.boxes

    def to_json(self) -> dict[str, Any]:
        boxes = {key: box._asdict() for key, box in self.boxes.items()}
        return {"complete": self.complete, "kept_back": self.kept_back, "boxes": boxes}

    def labelled(self, name: str, path: Path, size: tuple[int, int]) -> LabelledImage:
        boxes = self.boxes.values()
        corners = clip(np.array([box.corners for box in boxes], float).reshape(-1, 4), *size)
        class_id = np.array([box.class_id for box in boxes], np.int64)
        kind = np.where(areas(corners) > 0, np.array([box.kind for box in boxes], str), "outside")
        labels = np.isin(kind, ("object", "ignore"))
        rejected = corners[kind == "rejected"]
        return LabelledImage(
            name,
            path,
            size,
            corners[labels],
            class_id[labels],
            kind[labels] == "ignore",
            complete=self.complete,
            rejected=rejected[nearest(rejected, corners[labels])[1] < _REDRAWN_IOU],
        )


@dataclass(frozen=True)
class SavedWork:
    """The files for one folder of pictures."""

    pictures: Path

    @property
    def folder(self) -> Path:
        return self.pictures / FOLDER

    def read_classes(self) -> list[str]:
        path = self.folder / "classes.json"
        with documents.explained(path):
            names = documents.load_json(path)["class_names"] if path.exists() else []
            return [parsing.class_name(name) for name in names]

    def write_classes(self, names: list[str]) -> None:
        atomic_write(self.folder / "classes.json", json.dumps({"class_names": names}).encode())

    def names(self) -> list[str]:
        """The pictures that have a sheet."""
        top = self.folder / "boxes"
        files = [path for path in list_files(top) if path.suffix == ".json"] if top.is_dir() else []
        return [path.relative_to(top).with_suffix("").as_posix() for path in files]

    def read_sheet(self, name: str, class_count: int) -> Sheet | None:
        path = self._file_of(name)
        with documents.explained(path):
            if not path.exists():
                return None
            saved = documents.load_json(path)
            boxes = {key: Box.from_json(box, class_count) for key, box in saved["boxes"].items()}
            return Sheet(boxes, saved["complete"], saved["kept_back"])

    def write_sheet(self, name: str, sheet: Sheet) -> None:
        atomic_write(self._file_of(name), json.dumps(sheet.to_json()).encode())

    def _file_of(self, name: str) -> Path:
        return self.folder / "boxes" / f"{name}.json"


def take(into: Collector) -> list[SavedWork]:
    """The work in and below a folder, innermost first. Other formats no longer see its files."""
    depth = len(into.root.parts)
    own = {path for path in into.finder.files if FOLDER in path.parts[depth:-1]}
    into.finder.files = [path for path in into.finder.files if path not in own]
    folders = {path.parts[: path.parts.index(FOLDER, depth)] for path in own}
    return [SavedWork(Path(*parts)) for parts in sorted(folders, key=lambda p: (-len(p), p))]


def overlay(
    dataset: Dataset, saved: list[SavedWork], into: Collector, split: Split | None
) -> Dataset:
    for work in saved:
        dataset = _overlay(dataset, work, into.root, into.wanted, split)
    return dataset


def _overlay(
    dataset: Dataset, work: SavedWork, root: Path, wanted: Split, split: Split | None
) -> Dataset:
    """The set, with each picture's sheet in place of its labels. `split` is what was read."""
    images = {image.name: image for image in dataset.images}
    names = work.read_classes()
    class_names = tuple(dict.fromkeys([*dataset.class_names, *names]))
    class_id = np.array([class_names.index(name) for name in names], np.int64)
    notes = Notes()
    notes.places = {what: list(places) for what, places in dataset.noted_places.items()}
    for own_name in work.names():
        path = work.pictures / own_name
        name = path.relative_to(root).as_posix()
        sheet = work.read_sheet(own_name, len(names))
        if sheet is None:
            continue
        if not (name in images or _is_in_split(name, sheet, wanted, split)):
            notes.add(f"left out work from `{NAME}`, as not in this split", name)
            continue
        if images.pop(name, None):
            notes.add(f"used the work from `{NAME}` in place of earlier labels", name)
        if sheet.is_blank:
            notes.add("skipped an unfinished image with no boxes", name)
            continue
        try:
            image = sheet.labelled(name, path, read_header(path).size)
        except HogdetError as error:
            notes.add("skipped an image that cannot be read", str(error).replace(str(path), name))
            continue
        images[name] = replace(image, class_id=class_id[image.class_id])
    return replace(
        dataset,
        images=tuple(images.values()),
        class_names=class_names,
        notes=notes.lines(),
        noted_places=notes.places,
    )


def _is_in_split(name: str, sheet: Sheet, wanted: Split, split: Split | None) -> bool:
    """A picture that nothing puts in a split is for training."""
    own = sheet.kept_back or (split_of(name.split("/")[:-1]) if split else None)
    return own == split if own else wanted == "train" or split in (None, "train")
