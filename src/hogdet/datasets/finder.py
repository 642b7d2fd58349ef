"""Finds the images that a label file may mean, wherever the set has been moved."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from hogdet.core.files import list_files, name_key
from hogdet.datasets.names import portable
from hogdet.datasets.splits import is_split_name, split_of
from hogdet.media.images import is_image
from hogdet.media.video import VIDEO_SUFFIXES

_LABEL_FOLDER = re.compile(r"(annotations?|anns?|labels?(txt)?|xmls?)([\W_].*)?", re.IGNORECASE)
_KIND_OF_FOLDER = re.compile(
    r"^(annotations?|anns?|labels?(txt)?|xmls?|(jpeg)?images?|imgs?)(?![a-z])[\W_]*"
)
_HASH = re.compile(r"^(\d+-(?=[0-9a-f]{8}-))?[0-9a-f]{8}(-|__)")
"""Label Studio puts one before an uploaded file's name, and another before a downloaded one's."""

Branch = tuple[str, ...]


class Lead(NamedTuple):
    """The images that a name in a label file could be."""

    candidates: list[Path]
    wanted: PurePath
    home: Branch | None
    """The folders in which the label file expects it. None if it is at the very path given."""

    def nearest(self) -> list[Path]:
        """The candidates whose last folders agree best with those of the path given."""
        folders = self.wanted.parent.parts[::-1]
        shared = {p: shared_length([p.parent.parts[::-1], folders]) for p in self.candidates}
        most = max(shared.values())
        return [path for path in shared if shared[path] == most]


def normalised(path: Path) -> Path:
    """Absolute and without '..', but with links left as they are."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def shared_length(paths: Sequence[Sequence[str]]) -> int:
    """How many leading parts all of these paths have in common."""
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def surroundings(root: Path) -> list[Path]:
    """The folders above `root` that belong to the same set, as `set` does to set/labels/train."""
    folders = []
    for folder in (root, root.parent):
        if not (_LABEL_FOLDER.fullmatch(folder.name) or is_split_name(folder.name)):
            break
        folders.append(folder.parent)
    return folders


@lru_cache(4096)
def branch_of(folders: tuple[str, ...]) -> Branch:
    """What images share with their labels: day1 of day1/images, and 2 of image_2 and label_2."""
    names = (_KIND_OF_FOLDER.sub("", name_key(name)) for name in folders)
    return tuple(name for name in names if name not in ("", "/", ".."))


def mirrored_folder(images: Path) -> Path:
    """Where YOLO keeps the labels of a folder of images: the last `images` becomes `labels`."""
    return Path(re.sub(r"(.*)/images(/|$)", r"\1/labels\2", images.as_posix(), flags=re.I))


class ImageFinder:
    """Looks under `root`, and then beside it if it is only a part of its set."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.far_away: dict[Path, Path] = {}
        """The images of label files that we wrote in another place."""
        self._indexes: dict[tuple[Path, bool], dict[str, dict[Branch, list[Path]]]] = {}
        self._folders: dict[Path, dict[str, Path]] = {}

    @cached_property
    def files(self) -> list[Path]:
        return list_files(self.root)

    def branch(self, path: Path) -> Branch:
        top = self._areas[-1].parts
        return branch_of(path.parts[len(top) if path.parts[: len(top)] == top else 0 : -1])

    @staticmethod
    def existing(path: Path) -> Path | None:
        return normalised(path) if os.path.isfile(path) else None  # noqa: PTH113 - Never raises.

    def named(self, reference: str, label_file: Path) -> Lead | None:
        """The image at this path from the label file, or else those with its base name."""
        wanted = portable(reference)
        if exact := self.existing(label_file.parent / wanted) or self.existing(self.root / wanted):
            return Lead([exact], wanted, None)
        home = branch_of(wanted.parts[:-1]) or self.branch(label_file)
        return self._search(reference, wanted, home, label_file)

    def paired(self, label_file: Path, reference: str = "") -> Lead | None:
        """The images with the label file's own stem. `reference` only settles a tie."""
        wanted = portable(reference or label_file.stem)
        lead = self._search(label_file.stem, wanted, self.branch(label_file), label_file)
        if lead is None and label_file in self.far_away:
            return Lead([self.far_away[label_file]], wanted, None)
        return lead

    def video(self, reference: str) -> Path | None:
        """The video with this base name, in the folders that agree best with its path."""
        videos = [path for path in self.files if path.suffix.lower() in VIDEO_SUFFIXES]
        for key, loosely in _keys(reference):
            named = [p for p in videos if (_loose_key if loosely else name_key)(p.name) == key]
            if named:
                best, *tied = Lead(named, portable(reference), None).nearest()
                if tied:
                    raise ValueError(f"{best.name!r} could be {best} or {tied[0]}")
                return best
        return None

    def label_of(self, image: Path, suffix: str) -> Path | None:
        """The label file in the `labels` folder that mirrors `images`, or else beside the image."""
        for folder in (mirrored_folder(image.parent), image.parent):
            if folder not in self._folders:
                files = folder.iterdir() if folder.is_dir() else iter(())
                self._folders[folder] = {name_key(file.name): file for file in files}
            if found := self._folders[folder].get(name_key(image.stem + suffix)):
                return found
        return None

    def _search(self, name: str, wanted: PurePosixPath, home: Branch, file: Path) -> Lead | None:
        for key, loosely in _keys(name):
            for area in self._areas:
                by_branch = self._index(area, loosely).get(key, {})
                candidates = by_branch.get(_branch(file, area)) if len(wanted.parts) < 2 else None
                if by_branch and not candidates:
                    # Frames are often numbered afresh in each split, so never borrow from another.
                    split = split_of(_branch(file, area))
                    candidates = [
                        path
                        for branch, paths in by_branch.items()
                        if split is None or split_of(branch) in (None, split)
                        for path in paths
                    ]
                if candidates:
                    return Lead(candidates, wanted, home)
        return None

    @cached_property
    def _areas(self) -> list[Path]:
        labels_only = any(map(_LABEL_FOLDER.fullmatch, self.root.parts[-2:]))
        return [self.root, *surroundings(self.root)] if labels_only else [self.root]

    def _index(self, area: Path, loosely: bool) -> dict[str, dict[Branch, list[Path]]]:
        """The area's images by stem, then by branch."""
        if (area, loosely) not in self._indexes:
            index = self._indexes[area, loosely] = {}
            for path in filter(is_image, self.files if area == self.root else list_files(area)):
                by_branch = index.setdefault((_loose_key if loosely else name_key)(path.stem), {})
                by_branch.setdefault(_branch(path, area), []).append(path)
        return self._indexes[area, loosely]


def _branch(path: Path, area: Path) -> Branch:
    return branch_of(path.parts[len(area.parts) : -1])


def _keys(reference: str) -> Iterator[tuple[str, bool]]:
    """The stem as it is given, and then as it may have been before a web server renamed it."""
    stem = _stem(reference)
    yield name_key(stem), False
    if (plain := _stem(unquote(re.sub(r"(://[^?]*)\?.*", r"\1", reference)))) != stem:
        yield name_key(plain), False
    while (plain := _HASH.sub("", stem := plain)) != stem:
        yield name_key(plain), False
        yield _loose_key(plain), True


def _stem(reference: str) -> str:
    path = portable(reference)
    return path.stem if is_image(path) else path.name


def _loose_key(stem: str) -> str:
    """An upload's spaces become underscores, and most of its punctuation goes."""
    return re.sub(r"[^-\w.]", "", name_key(stem).strip().replace(" ", "_"))
