"""The labels that a folder has from elsewhere. A file that cannot be read costs only its own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from hogdet.core.errors import HogdetError
from hogdet.core.files import is_clutter
from hogdet.datasets import LabelledImage, read_dataset
from hogdet.datasets.collector import Collector
from hogdet.datasets.formats import PER_IMAGE, page
from hogdet.datasets.formats.page.laying import is_numbered
from hogdet.datasets.formats.page.sheets import boxes_from
from hogdet.datasets.layout import Survey, is_supporting
from hogdet.datasets.reading import NoLabels, read_surveyed
from hogdet.datasets.splits import Split, is_split_name

PICTURE_FOLDER = re.compile(r"(jpeg)?images?|imgs?", re.IGNORECASE)
_LABEL_FOLDER = re.compile(r"annotations?|labels?(txt)?", re.IGNORECASE)
_LISTS = (".json", ".csv", ".xml", ".yaml", ".yml")


@dataclass
class Imported:
    """Pictures go by their whole paths."""

    images: dict[Path, tuple[LabelledImage, tuple[str, ...]]] = field(default_factory=dict)
    """Each with the names of its classes."""
    class_names: list[str] = field(default_factory=list)
    numbered: bool = False
    splits: dict[Path, Split] = field(default_factory=dict)
    """Also of pictures that have no labels."""
    saved_at: dict[Path, float] = field(default_factory=dict)
    """For work that was done with the page open on a folder above or below this one."""
    coco_files: set[Path] = field(default_factory=set)
    damaged: dict[Path, str] = field(default_factory=dict)
    """The pictures whose own label file cannot be read, and why."""
    problems: dict[str, None] = field(default_factory=dict)

    def sheet(self, picture: Path, classes: page.Classes) -> page.Sheet:
        split = self.splits.get(picture)
        kept_back = split if split != "train" and self.class_names else None
        if picture not in self.images:
            return page.Sheet(kept_back=kept_back)
        image, names = self.images[picture]
        places = image.boxes if image.corners is None else image.corners
        labels = boxes_from(places, (classes.outside[names[i]] for i in image.class_id))
        boxes = [
            box._replace(kind="ignore") if ignore else box
            for box, ignore in zip(labels, image.ignore, strict=True)
        ]
        boxes += [page.Box(tuple(box), 0, "rejected") for box in image.rejected.tolist()]
        by_key = {str(key): box for key, box in enumerate(boxes)}
        return page.Sheet(by_key, image.complete, kept_back, self.saved_at.get(picture, 0))


def set_around(folder: Path) -> Path:
    """The folder that holds the pictures' labels too, as `set` does for `set/images/train`."""
    root, is_part = folder, False
    for below in (folder, *folder.parents[:-1]):
        is_split = is_split_name(below.name) and (is_part or below == folder)
        is_part = bool(PICTURE_FOLDER.fullmatch(below.name)) or is_split
        with suppress(OSError, HogdetError):
            work = (below.parent / entry.name for entry in page.SavedWork(below.parent).entries())
            has_work = any(picture.is_relative_to(folder) for picture in work)
            if has_work or (is_part and any(map(_holds_labels, below.parent.iterdir()))):
                root = below.parent
    return root


def _holds_labels(path: Path) -> bool:
    if path.is_dir():
        return bool(_LABEL_FOLDER.fullmatch(path.name))
    if is_clutter(path.name) or path.suffix.lower() not in _LISTS:
        return False
    try:
        return any(read_dataset(path, unlabelled="skip").images)
    except HogdetError:
        return False


def read_others(root: Path, own: page.SavedWork) -> Imported:
    """Every split of the set in `root`, without the page's `own` work."""
    found, skipped = Imported(), set[Path]()
    waiting = list(get_args(Split))
    while waiting:
        survey = Survey(Collector(root, waiting[0]))
        saved = [work for work in page.take(survey.into) if work != own]
        survey.into.finder.files = [f for f in survey.into.finder.files if f not in skipped]
        survey.read_folder()
        if failed := {path for path in survey.failed if not is_supporting(path)}:
            _note_failures(survey, failed, found)
            skipped |= failed
            continue
        _note_splits(survey, found)
        try:
            _note_labels(survey, saved, found)
        except NoLabels:
            break
        except HogdetError as error:
            found.problems[f"Not all of the folder's labels were loaded. {error}."] = None
            rivals = _lists_named_in(str(error), survey)
            skipped.update(rivals[-1:])
            if rivals:
                continue
        by_path = {*survey.folder_splits.values(), *survey.file_splits.values()}
        stated = by_path.union(*(claim.splits for claim in survey.into.claims))
        waiting = [split for split in waiting[1:] if split in stated | {*found.splits.values()}]
    return found


def _note_failures(survey: Survey, failed: set[Path], found: Imported) -> None:
    for path in sorted(failed):
        found.problems[f"A label file was not loaded. {survey.failed[path]}."] = None
        if lead := survey.into.finder.paired(path):
            found.damaged |= dict.fromkeys(lead.nearest(), str(survey.failed[path]))


def _note_splits(survey: Survey, found: Imported) -> None:
    for picture, splits in survey.into.listed.items():
        if own := next((split for split in get_args(Split) if split in splits), None):
            found.splits[picture] = own
    for path in survey.into.finder.files:
        if split := survey.folder_splits.get(path.parent):
            found.splits.setdefault(path, split)


def _note_labels(survey: Survey, saved: list[page.SavedWork], found: Imported) -> None:
    root = survey.into.root
    dataset, chosen = read_surveyed(root, survey, saved, "skip", "auto")
    found.class_names = list(dict.fromkeys([*found.class_names, *dataset.class_names]))
    found.numbered |= is_numbered(survey.into)
    found.coco_files |= {claim.label_file for claim in chosen.used if claim.format == "COCO"}
    for image in dataset.images:
        if isinstance(image.source, Path) and image.source not in found.images:
            found.images[image.source] = image, dataset.class_names
            found.damaged.pop(image.source, None)
            if chosen.split:
                found.splits[image.source] = chosen.split
    for picture, when in _times(saved):
        found.saved_at[picture] = max(when, found.saved_at.get(picture, 0))


def _times(saved: list[page.SavedWork]) -> Iterator[tuple[Path, float]]:
    for work in saved:
        for name, entry in work.placing.found.items():
            yield work.pictures / name, entry.sheet.saved_at


def _lists_named_in(message: str, survey: Survey) -> list[Path]:
    """Of two files that label the same pictures, the newer is last."""
    lists = {claim.label_file for claim in survey.into.claims if claim.format not in PER_IMAGE}
    return sorted((f for f in lists if str(f) in message), key=lambda f: f.stat().st_mtime_ns)
