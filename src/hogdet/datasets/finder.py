"""Finds the image that a label file means, wherever the set has been moved."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from hogdet.datasets.splits import split_of
from hogdet.errors import HogdetError
from hogdet.files import list_files, name_key
from hogdet.media.images import is_image

_LABEL_FOLDER = re.compile(r"(annotations?|anns?|labels?|xmls?)([\W_].*)?", re.IGNORECASE)
_IMAGE_FOLDERS = {"images", "jpegimages", "img", "imgs"}


class ImageFinder:
    """Looks under `root`; and beside it too, if it is a folder of labels alone."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._indexes: dict[Path, dict[str, list[Path]]] = {}

    @cached_property
    def files(self) -> list[Path]:
        return list_files(self.root)

    def named(self, reference: str, label_file: Path) -> Path | None:
        """The image at this path from the label file, or else the one with its base name."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        for folder in (label_file.parent, self.root):
            if os.path.isfile(folder / wanted):  # noqa: PTH113 - Path's raises on a long name.
                return Path(os.path.normpath(folder / wanted))
        return self._search(wanted.stem if is_image(wanted) else wanted.name, wanted, label_file)

    def paired(self, label_file: Path, reference: str = "") -> Path | None:
        """The image with the label file's own stem, or else the one that it names."""
        wanted = PurePosixPath(reference.strip().replace("\\", "/"))
        own = PurePosixPath(label_file.stem)
        found = self._search(own.name, wanted, label_file)
        if found is None and is_image(own):  # As in photo.jpg.xml.
            found = self._search(own.stem, own, label_file)
        return found or (self.named(reference, label_file) if wanted.name else None)

    def _search(self, stem: str, wanted: PurePosixPath, label_file: Path) -> Path | None:
        for area in self._areas:
            split = split_of(_folders(label_file, area) + wanted.parent.parts[-1:])
            candidates = [
                path
                for path in self._index(area).get(name_key(stem), ())
                if split is None or split_of(_folders(path, area)) in (None, split)
            ]
            if candidates:
                return _likeliest(candidates, stem, wanted, label_file)
        return None

    @cached_property
    def _areas(self) -> list[Path]:
        nearby = (self.root, self.root.parent) if split_of([self.root.name]) else (self.root,)
        return [self.root, *(up.parent for up in nearby if _LABEL_FOLDER.fullmatch(up.name))]

    def _index(self, area: Path) -> dict[str, list[Path]]:
        if area not in self._indexes:
            self._indexes[area] = defaultdict(list)
            for path in filter(is_image, self.files if area == self.root else list_files(area)):
                self._indexes[area][name_key(path.stem)].append(path)
        return self._indexes[area]


def _folders(path: Path, area: Path) -> tuple[str, ...]:
    return path.parts[len(area.parts) : -1]


def _likeliest(candidates: list[Path], stem: str, wanted: PurePosixPath, label_file: Path) -> Path:
    if len(candidates) == 1:
        return candidates[0]
    wanted_tail = [name_key(part) for part in reversed(wanted.parts)]

    def likeness(path: Path) -> tuple[int, ...]:
        tail = [name_key(part) for part in reversed(path.parts)]
        return (
            len(os.path.commonprefix([tail, wanted_tail])),
            -len(set(path.parent.parts) ^ set(label_file.parent.parts)),
            path.stem == stem,
            tail[1] in _IMAGE_FOLDERS,
        )

    best, second = sorted(candidates, key=likeness, reverse=True)[:2]
    if likeness(best) == likeness(second):
        raise HogdetError(
            f"{label_file}: {wanted.name or stem!r} could be {best} or {second}; "
            f"correct the path in the labels, or move one image away"
        )
    return best
