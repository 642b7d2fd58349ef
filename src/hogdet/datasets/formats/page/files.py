"""The files in `hogdet-labels/`, and the picture that each sheet belongs to."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hogdet.core import documents
from hogdet.core.errors import HogdetError
from hogdet.core.files import atomic_write, list_files, safe_name, writing
from hogdet.datasets.formats.page.classes import Classes
from hogdet.datasets.formats.page.identity import Identity, digest, size_of
from hogdet.datasets.formats.page.sheets import Sheet
from hogdet.media.images import is_image

NAME = "hogdet label"
FOLDER = "hogdet-labels"
VERSION = 2


class Entry(NamedTuple):
    file: Path
    name: str
    """What the picture was called when this was saved."""
    identity: Identity | None
    """None in version 1, where the file's path named the picture and nothing else did."""
    sheet: Sheet


class Placing(NamedTuple):
    found: dict[str, Entry]
    """By the name that the picture has now."""
    lost: list[Entry]


@dataclass(frozen=True)
class SavedWork:
    """The files for one folder of pictures."""

    pictures: Path

    @property
    def folder(self) -> Path:
        return self.pictures / FOLDER

    def read_classes(self) -> Classes:
        path = self.folder / "classes.json"
        with documents.explained(path):
            return Classes.from_json(documents.load_json(path)) if path.exists() else Classes()

    def write_classes(self, classes: Classes) -> None:
        atomic_write(self.folder / "classes.json", json.dumps(classes.to_json()).encode())

    def read_sheet(self, name: str) -> Sheet | None:
        """That of the picture as it is now, if it was saved under this name."""
        file = self.file_of(name)
        return self._entry(file).sheet if file.exists() else None

    def write_sheet(self, name: str, sheet: Sheet) -> None:
        picture = {"name": name, **Identity.of(self.pictures / name)._asdict()}
        saved = {"version": VERSION, "picture": picture, **sheet.to_json()}
        atomic_write(self.file_of(name), json.dumps(saved).encode())

    def remove(self, file: Path) -> None:
        with writing(file):
            file.unlink(missing_ok=True)

    def file_of(self, name: str) -> Path:
        """Its own for each name and content, so that no sheet ever replaces another picture's."""
        key = hashlib.sha256(os.fsencode(name) + digest(self.pictures / name).encode()).hexdigest()
        return self.folder / "boxes" / f"{safe_name(Path(name).name)}.{key[:16]}.json"

    def entries(self, on_damage: Callable[[HogdetError], object] | None = None) -> list[Entry]:
        top, entries = self.folder / "boxes", []
        for file in list_files(top) if top.is_dir() else ():
            try:
                entries += [self._entry(file)] if file.suffix == ".json" else []
            except HogdetError as error:
                if on_damage is None:
                    raise
                on_damage(error)
        ids = (box.class_id for entry in entries for box in entry.sheet.boxes.values())
        if (needed := max(ids, default=-1) + 1) > len(self.read_classes().names):
            example = json.dumps({"class_names": [f"name {n + 1}" for n in range(min(needed, 3))]})
            raise HogdetError(
                f"{self.folder / 'classes.json'}: it is missing or short of the {needed} class "
                f"name(s) that the saved boxes use; put it back, or write it as {example}"
            )
        # Version 1 left a blank sheet where work was undone.
        return [entry for entry in entries if entry.identity or not entry.sheet.is_blank]

    @cached_property
    def placing(self) -> Placing:
        """As things were when this was first asked."""
        files = filter(is_image, list_files(self.pictures))
        pictures = {file.relative_to(self.pictures).as_posix(): file for file in files}
        return place(self.entries(), pictures)

    def names(self) -> list[str]:
        """The pictures that have a sheet."""
        return list(self.placing.found)

    def _entry(self, file: Path) -> Entry:
        with documents.explained(file):
            saved = documents.load_json(file)
            version = saved.get("version", 1)
            if version == 1:
                name = file.relative_to(self.folder / "boxes").with_suffix("").as_posix()
                return Entry(file, name, None, Sheet.from_json(saved))
            if version != VERSION:
                raise HogdetError(f"{file}: a later hogdet saved this; upgrade to open it")
            picture = saved["picture"]
            identity = Identity(int(picture["size"]), picture["digest"], picture["pixels"])
            return Entry(file, str(picture["name"]), identity, Sheet.from_json(saved))


def place(entries: Iterable[Entry], pictures: Mapping[str, Path]) -> Placing:
    """Gives each sheet its picture, by the surest sign first. Copies are separate pictures."""
    by_content: dict[tuple[int, str], list[str]] = defaultdict(list)

    def unchanged(entry: Entry) -> Iterable[str]:
        path = pictures.get(entry.name)
        return [entry.name] if path and entry.identity and entry.identity.has_bytes_of(path) else []

    def renamed(entry: Entry) -> Iterable[str]:
        names = by_content[entry.identity[:2]] if entry.identity else []
        return sorted(names, key=lambda name: pictures[name].name != entry.name.split("/")[-1])

    def retagged(entry: Entry) -> Iterable[str]:
        path = None if entry.name in found else pictures.get(entry.name)
        same = path and (entry.identity is None or entry.identity.has_pixels_of(path))
        return [entry.name] if same else []

    found: dict[str, Entry] = {}
    waiting = sorted(entries, key=lambda entry: -entry.sheet.saved_at)
    for sign in (unchanged, renamed, retagged):
        if sign is renamed and (sizes := {each.identity.size for each in waiting if each.identity}):
            for name, path in pictures.items():
                if name not in found and size_of(path) in sizes and os.access(path, os.R_OK):
                    by_content[size_of(path), digest(path)].append(name)
        lost = []
        for entry in waiting:
            if free := next((name for name in sign(entry) if name not in found), None):
                found[free] = entry
            else:
                lost.append(entry)
        waiting = lost
    return Placing(dict(sorted(found.items())), waiting)
