"""A folder's pictures and labels. A change is on the disk before anything else can see it."""

import threading
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import EllipsisType

from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.datasets import Dataset
from hogdet.datasets.drafts import DEFAULT_CLASS, listed
from hogdet.datasets.finder import normalised
from hogdet.datasets.formats.page import Box, Classes, SavedWork, Sheet
from hogdet.datasets.formats.page.files import Entry, place
from hogdet.datasets.formats.page.identity import Stamp, digest, size_of
from hogdet.datasets.formats.page.laying import renumbered
from hogdet.datasets.formats.page.sheets import of_one_kind
from hogdet.datasets.parsing import class_name
from hogdet.labelling import imported
from hogdet.labelling.folder import Folder
from hogdet.labelling.suggestions import without_doubles
from hogdet.media.images import read_header


class Workspace:
    """Pictures go by their paths from the folder. Call `load_labels` before the first change.

    A change that makes no sense raises ValueError, and one that cannot be saved HogdetError.
    """

    def __init__(self, folder: StrPath) -> None:
        self.folder = self.root = normalised(Path(folder))
        """`root` is the folder of the whole set, which may lie above the pictures'."""
        self.disk, self.saved = Folder(self.folder), SavedWork(self.folder)
        self.others = imported.Imported()
        self.names: list[str] = []
        self.table = self._saved_table = Classes()
        self.notices: list[str] = []
        """What the user should know about the folder."""
        self.problems: dict[str, str] = {}
        """The pictures that cannot be labelled, and why."""
        self.altered: list[Entry] = []
        """Work whose picture is gone, though another has its name."""
        self.revision = self.listed_at = 0
        """A count of the changes, and the one at which `names` last changed."""
        self.changed_at: dict[str, int] = {}
        self.lock, self._refreshing = threading.RLock(), threading.Lock()
        self._sheets: dict[str, Sheet] = {}
        self._resolved: dict[str, tuple[Sheet, Classes, Sheet]] = {}
        self._stamps: dict[Path, Stamp] = {}
        self._model_classes: list[str] = []
        self._take(self.disk.stamps(self.folder))

    @property
    def classes(self) -> list[str]:
        return list(self.table.live.values())

    def load_labels(self, class_names: Iterable[str] = ()) -> None:
        """Reads other programs' labels, which takes seconds for thousands of pictures.

        `class_names` are those of a model that is to make suggestions.
        """
        self._model_classes = list(class_names)
        self.root = imported.set_around(self.folder)
        self._stamps = {}
        self.refresh()

    def refresh(self, *, own_work: bool = False) -> None:
        """Takes in changes to the pictures and label files and, if asked, to the saved work."""
        with self._refreshing:
            stamps = self.disk.stamps(self.root)
            if stamps != self._stamps:
                others = imported.read_others(self.root, self.saved)
                with self.lock:
                    self.others = others
                    self._take(stamps)
            elif own_work:
                with self.lock:
                    self._take(stamps)

    def path(self, name: str) -> Path:
        path = self.folder / name
        if name not in self.changed_at or not self.disk.holds(path):
            raise HogdetError(f"{name}: this is not one of the folder's pictures")
        return path

    def name_now(self, name: str, content: str, size: int) -> str:
        """Of the picture that had this name and digest, whatever has been renamed since."""
        self.disk.check()
        for other in (name, *self.names):
            with suppress(HogdetError):
                if size_of(self.folder / other) == size and digest(self.path(other)) == content:
                    return other
        raise HogdetError(f"{name} is gone, or is now another picture")

    def sheet(self, name: str) -> Sheet:
        saved, table = self._sheets.get(name) or Sheet(), self.table
        known = self._resolved.get(name)
        if not (known and known[0] is saved and known[1] is table):
            known = self._resolved[name] = saved, table, saved.resolved(table)
        return known[2]

    def is_kept_back(self, name: str) -> bool:
        """Whether it is for validation or testing, in a folder that also has others."""
        return self._has_training and bool(self.sheet(name).kept_back)

    def labelled(self) -> list[str]:
        """The pictures with any work on them, the last to change first."""
        with self.lock:
            sheets = self._sheets
            names = [name for name in self.names if not sheets[name].is_blank]
            return sorted(names, key=lambda n: (sheets[n].saved_at, self.changed_at[n]))[::-1]

    def unfinished(self) -> list[str]:
        with self.lock:
            usable = (name for name in self.names if name not in self.problems)
            return [name for name in usable if self._sheets[name].complete is False]

    def dataset(self, names: Iterable[str], classes: Mapping[int, str] | None = None) -> Dataset:
        """These pictures as they are labelled now, less any that cannot be read."""
        with self.lock:
            table, sheets = self.table, {name: self.sheet(name) for name in sorted(names)}
        classes = classes or table.live
        by_id, class_names = [*map(classes.get, range(len(table.names)))], (*classes.values(),)
        images = []
        for name, sheet in sheets.items():
            try:
                image = sheet.labelled(name, self.path(name), read_header(self.path(name)).size)
                images.append(renumbered(image, by_id, class_names))
            except HogdetError as error:
                self.set_aside(name, error)
        return Dataset(of_one_kind(images), class_names)

    def set_aside(self, name: str, error: HogdetError) -> None:
        """For a picture that cannot be read, until its file changes."""
        with self.lock:
            if name in self.changed_at and name not in self.problems and self.folder.is_dir():
                self.problems[name] = str(error)
                self._touch(name)

    def edit(
        self,
        name: str,
        boxes: Mapping[str, Box | None],
        complete: bool | EllipsisType | None = ...,
        seen: Collection[str] | None = None,
    ) -> None:
        """Adds or replaces the boxes with these keys; None removes one. The others stay.

        seen: the keys of the boxes near these that the user had on screen. A new box is dropped
            if any other is on the same object, since another tab has labelled it meanwhile.
        """
        with self.lock:
            if name not in self.changed_at:
                raise ValueError(f"{name} is not one of the folder's pictures")
            if any(box and box.class_id >= len(self.table.names) for box in boxes.values()):
                raise ValueError("a box is of an unknown class")
            if self.folder / name in self.others.damaged and name in self.problems:
                raise HogdetError(self.problems[name])
            with self.disk.changing():
                self._save_table(self.table)
                before = self._latest(name, self.saved.read_sheet(name))
                if seen is not None:
                    boxes = without_doubles(boxes, before.resolved(self.table), seen)
                after = replace(
                    before,
                    boxes={key: box for key, box in {**before.boxes, **boxes}.items() if box},
                    complete=before.complete if isinstance(complete, EllipsisType) else complete,
                    saved_at=max(time.time(), before.saved_at),
                )
                if after == self._latest(name, None):  # All was undone, so label files count again.
                    self.saved.remove(self.saved.file_of(name))
                else:
                    self.saved.write_sheet(name, after)
            self._sheets[name] = after
            self._touch(name)

    def name_class(self, name: str, class_id: int | None = None) -> int:
        """Renames a class or, with no `class_id`, adds one. Gives its id."""
        name = class_name(name)
        with self.lock, self.disk.changing():
            self._save_table(self.table.naming(name, class_id))
            self.revision += 1
            return next(i for i, own in self.table.live.items() if own == name)

    def merge_class(self, class_id: int, into: int | None) -> None:
        """None deletes the class with its boxes, and its own id brings them back."""
        with self.lock, self.disk.changing():
            table = self.table.merging(class_id, into)
            if not table.live:
                raise ValueError("the last class cannot be deleted")
            before = {name: self.sheet(name) for name in self.names}
            self._save_table(table)
            self.revision += 1
            for name in self.names:
                if self.sheet(name) != before[name]:
                    self._touch(name)

    def reattach(self) -> None:
        """The user says that the `altered` pictures still show the same."""
        with self.lock:
            self._settle({entry.name: entry for entry in reversed(self.altered)})
        self.refresh(own_work=True)

    def _take(self, stamps: dict[Path, Stamp]) -> None:
        pictures, outside = self.disk.pictures(stamps)
        damage: list[HogdetError] = []
        found, lost = place(self.saved.entries(damage.append), pictures)
        self._settle(found)
        self._saved_table = self.saved.read_classes()
        table = self._saved_table.including(self.others.class_names, numbered=self.others.numbered)
        table = table.including(self._model_classes)
        table = table if table.live else table.naming(DEFAULT_CLASS)

        shown = {name: (self.sheet(name), self.problems.get(name)) for name in self.names}
        same = {name for name, file in pictures.items() if stamps[file] == self._stamps.get(file)}
        unreadable = {n: why for n, why in self.problems.items() if not why.startswith(_LABELS)}
        self.table, self._stamps = table, stamps
        self.problems = {name: why for name, why in unreadable.items() if name in same}
        self._sheets = {
            n: self._latest(n, found[n].sheet if n in found else None) for n in pictures
        }
        self._has_training = not all(sheet.kept_back for sheet in self._sheets.values())
        self.changed_at = {name: self.changed_at.get(name, 0) for name in pictures}
        self.revision += 1
        if list(pictures) != self.names:
            self.names, self.listed_at = list(pictures), self.revision
        for name, file in pictures.items():
            if file in self.others.damaged and name not in found:
                self.problems[name] = f"{_LABELS} {self.others.damaged[file]}"
            if name not in same or shown.get(name) != (self.sheet(name), self.problems.get(name)):
                self._touch(name)

        self.altered = [entry for entry in lost if entry.name in pictures.keys() - found.keys()]
        gone = [entry.name for entry in lost if entry not in self.altered]
        self.notices = [*self.others.problems, *(f"Work was not loaded. {e}." for e in damage)]
        for what, names in (
            ("Left out links that lead out of the folder", outside),
            ("Labels are kept for pictures that are no longer here", gone),
        ):
            self.notices += [f"{what}: {listed(names)}."] if names else []

    def _settle(self, found: Mapping[str, Entry]) -> None:
        """Saves again the sheets of version 1, and those whose picture has a new name or tags."""
        for name, entry in found.items():
            with suppress(HogdetError):  # It stays as it is, and is found again next time.
                if entry.file != self.saved.file_of(name):
                    with self.disk.changing():
                        if not self.saved.file_of(name).exists():
                            self.saved.write_sheet(name, entry.sheet)
                            self.saved.remove(entry.file)

    def _latest(self, name: str, own: Sheet | None) -> Sheet:
        other = self.others.sheet(self.folder / name, self.table)
        return own if own and own.saved_at >= other.saved_at else other

    def _save_table(self, table: Classes) -> None:
        if table != self._saved_table:
            if self.saved.read_classes() not in (self._saved_table, table):
                raise HogdetError("another program changed the classes; start `hogdet label` again")
            self.saved.write_classes(table)
        self.table = self._saved_table = table

    def _touch(self, name: str) -> None:
        self.revision += 1
        self.changed_at[name] = self.revision


_LABELS = "Its labels cannot be read."
