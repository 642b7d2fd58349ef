"""Lays the page's work over a set's other labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hogdet.core.errors import HogdetError
from hogdet.datasets.collector import Collector
from hogdet.datasets.dataset import Dataset, LabelledImage
from hogdet.datasets.drafts import Notes
from hogdet.datasets.formats.page.classes import Classes
from hogdet.datasets.formats.page.files import FOLDER, NAME, SavedWork
from hogdet.datasets.formats.page.sheets import Sheet, of_one_kind
from hogdet.datasets.splits import Split, split_of
from hogdet.media.images import read_header

Named = tuple[LabelledImage, Sequence[str | None]]
"""An image, and the name of each class id in it. None for a class that was deleted."""


def take(into: Collector) -> list[SavedWork]:
    """The work in and below a folder, innermost first. Other formats no longer see its files."""
    depth = len(into.root.parts)
    own = {path for path in into.finder.files if FOLDER in path.parts[depth:-1]}
    into.finder.files = [path for path in into.finder.files if path not in own]
    folders = {path.parts[: path.parts.index(FOLDER, depth)] for path in own}
    return [SavedWork(Path(*parts)) for parts in sorted(folders, key=lambda p: (-len(p), p))]


def is_numbered(into: Collector) -> bool:
    """Whether the label files give classes by their place in a list."""
    return any(claim.format == "YOLO" for claim in into.claims)


def overlay(
    dataset: Dataset, saved: list[SavedWork], into: Collector, split: Split | None
) -> Dataset:
    """The set, with each picture's latest sheet in place of its labels. `split` was read."""
    notes = Notes()
    notes.places = {what: list(places) for what, places in dataset.noted_places.items()}
    tables = {
        work: work.read_classes().including(dataset.class_names, numbered=is_numbered(into))
        for work in saved
    }
    renamed = {
        work: [_name(table, table.outside[name]) for name in dataset.class_names]
        for work, table in tables.items()
    }
    images: dict[str, Named] = {}
    for image in dataset.images:
        # Classes that were renamed in one split must be the same in the others.
        around = (work for work in saved if (into.root / image.name).is_relative_to(work.pictures))
        images[image.name] = image, renamed[next(around, saved[-1])]

    sheets = [(work, *each) for work in saved for each in work.placing.found.items()]
    for work, own_name, entry in sorted(sheets, key=lambda each: each[2].sheet.saved_at):
        path, sheet = work.pictures / own_name, entry.sheet.resolved(tables[work])
        name = path.relative_to(into.root).as_posix()
        if not (name in images or _is_in_split(name, sheet, into.wanted, split)):
            notes.add(f"left out work from `{NAME}`, as not in this split", name)
            continue
        if images.pop(name, None):
            notes.add(f"used the work from `{NAME}` in place of earlier labels", name)
        if sheet.is_blank:
            notes.add("skipped an unfinished image with no boxes", name)
            continue
        try:
            images[name] = sheet.labelled(name, path, read_header(path).size), tables[work].names
        except HogdetError as error:
            notes.add("skipped an image that cannot be read", str(error).replace(str(path), name))

    listed = [name for names in renamed.values() for name in names]
    for work, table in tables.items():
        own = (entry.sheet.resolved(table) for entry in work.placing.found.values())
        used = {box.class_id for sheet in own for box in sheet.objects}
        listed += table.listed(used).values()
        for entry in work.placing.lost:
            notes.add(f"left out work from `{NAME}` whose picture is gone or changed", entry.name)
    class_names = tuple(filter(None, dict.fromkeys(listed)))
    return replace(
        dataset,
        images=of_one_kind(renumbered(*each, class_names) for each in images.values()),
        class_names=class_names,
        notes=notes.lines(),
        noted_places=notes.places,
    )


def renumbered(
    image: LabelledImage, names: Sequence[str | None], class_names: Sequence[str]
) -> LabelledImage:
    """With its classes, which `names` names, as in `class_names`. Objects of others are dropped."""
    own = (names[class_id] for class_id in image.class_id.tolist())
    ids = np.array([class_names.index(n) if n in class_names else -1 for n in own], np.int64)
    kept = (ids >= 0) | image.ignore
    return replace(
        image,
        boxes=image.boxes[kept],
        class_id=ids[kept].clip(0),
        ignore=image.ignore[kept],
        corners=None if image.corners is None else image.corners[kept],
    )


def _name(table: Classes, class_id: int) -> str | None:
    resolved = table.resolve(class_id)
    return None if resolved is None else table.names[resolved]


def _is_in_split(name: str, sheet: Sheet, wanted: Split, split: Split | None) -> bool:
    """A picture that nothing puts in a split is for training."""
    own = split and (sheet.kept_back or split_of(name.split("/")[:-1]))
    return own == split if own else wanted == "train" or split in (None, "train")
