"""The kinds of file that hogdet writes, and how it knows each one again."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Name = TypeVar("Name", str, Path)

_MARK_BYTES = 256
"""A picture's mark lies this near its start or a GIF's palette, and an MP4's or WebP's its end."""


@dataclass(frozen=True)
class Kind:
    name: str
    """As it reads after "this is not"."""
    signature: bytes | None = None
    """A pattern that such a file starts with, and no other. Without one, it gets a receipt."""

    def is_in(self, path: Path) -> bool:
        """Whether the file's own bytes show that hogdet wrote it as this kind."""
        with path.open("rb") as file:
            start = file.read(1 << 20)
        if path.suffix.lower() == ".gz":
            with suppress(zlib.error):
                start = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, 1 << 20)
        return bool(self.signature and re.match(self.signature, start))


@dataclass(frozen=True)
class PictureKind(Kind):
    """An image or a video, which carries a mark in its comment."""

    reusable: bool = False
    """People sort such pictures into training sets, so one moved to another folder is theirs."""

    def mark(self, path: Path) -> str:
        mark = f"hogdet wrote this as {self.name}"
        if not self.reusable:
            return mark
        folder = os.fsencode(Path(os.path.realpath(path)).parent.name)
        return f"{mark} ({hashlib.sha256(folder).hexdigest()[:8]})"

    def is_in(self, path: Path) -> bool:
        return self.mark(path).encode() in _where_a_mark_lies(path)


MODEL = Kind("a model", rb'(?s).{8}\{"__metadata__":\{"hogdet":')
RESULTS = Kind(
    "a list of detections",
    rb'\{"source": "(\\.|[^"\\])*", ("error": "|("frame": \d+, "time": [^,]+, )?'
    rb'"width": \d+, "height": \d+, "detections": \[(\]|\{"xyxy": ))',
)
FIGURES_JSON = Kind(
    "an evaluation's JSON",
    rb'\{("images": \d+, "threshold": .*"ap50"|.*"positive_accuracy".*"miss_rate_at"'
    rb'|"mota": .*"identity_matches"): .*\}\n\Z',
)
FIGURES_TEXT = Kind("an evaluation's text")
REPORT = Kind("a report", rb'(?s)<!doctype html>.{,200}<meta name="generator" content="hogdet">')
COUNTS = Kind("a table of counts")
OBJECTS = Kind("a table of objects")
EVENTS = Kind("a table of events")
TRACKS = Kind("a MOTChallenge file of tracks")
FEATURES = Kind("a file of features")
EXPORTED = Kind("a part of an export")
OPENCV_EXPORT = Kind("a model for OpenCV")
# A script that changes only its import must still save over what OpenCV saved for it before.
OPENCV_OBJECT = Kind(
    "a saved HOGDescriptor or SVM",
    rb"(?s).{,400}(opencv-object-detector-hog|opencv_ml_svm|opencv-ml-svm|svmType)",
)
LABELS = Kind("a file of labels")

DRAWING = PictureKind("a drawing of detections")
LABEL_DRAWING = PictureKind("a drawing of labels")
DIAGRAM = PictureKind("a diagram")
BLURRED = PictureKind("a blurred copy", reusable=True)
CROP = PictureKind("a crop", reusable=True)
_PICTURES = (DRAWING, LABEL_DRAWING, DIAGRAM, BLURRED, CROP)


def without_own_pictures(pictures: Iterable[Name], folder: Path | None = None) -> list[Name]:
    """Of the images and videos in a folder, those that hogdet did not write.

    If there are no others, the user has named an output folder on purpose, and gets its pictures.
    Given that `folder`, the pictures of output folders further down are left out even then.
    """
    pictures = list(pictures)

    def was_saved_to_folder(path: Path) -> bool:
        return folder in (None, path.parent) or (folder == path.parent.parent and CROP.is_in(path))

    users = [each for each in pictures if not is_own_picture(Path(each))]
    return users or [each for each in pictures if was_saved_to_folder(Path(each))]


def is_own_picture(path: Path) -> bool:
    marked = b"hogdet wrote" in _where_a_mark_lies(path)
    return marked and any(kind.is_in(path) for kind in _PICTURES)


def _where_a_mark_lies(path: Path) -> bytes:
    try:
        with path.open("rb", buffering=0) as file:
            if path.suffix.lower() in (".mp4", ".webp"):
                file.seek(max(file.seek(0, os.SEEK_END) - _MARK_BYTES, 0))
            return file.read(_MARK_BYTES + 768 * (path.suffix.lower() == ".gif"))
    except OSError:  # Whoever reads the picture will say what is wrong.
        return b""
