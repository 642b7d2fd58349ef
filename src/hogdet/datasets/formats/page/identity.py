"""Knowing a picture by what is in it, whatever it is called."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hogdet.core import documents
from hogdet.core.errors import HogdetError
from hogdet.media.images import read_image

Stamp = tuple[int, ...]


class Identity(NamedTuple):
    size: int
    """In bytes, so that a search for a renamed file reads few others."""
    digest: str
    pixels: str
    """Stays the same when a photo manager writes a rating or a place into the file."""

    @staticmethod
    def of(path: Path) -> "Identity":
        pixels = _pixel_digest(path, stamp(path))
        return Identity(size_of(path), digest(path), pixels)

    def has_bytes_of(self, path: Path) -> bool:
        try:
            return size_of(path) == self.size and digest(path) == self.digest
        except HogdetError:
            return False

    def has_pixels_of(self, path: Path) -> bool:
        try:
            return _pixel_digest(path, stamp(path)) == self.pixels
        except HogdetError:
            return False


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does. Empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def size_of(path: Path) -> int:
    return next(iter(stamp(path)), -1)


def digest(path: Path) -> str:
    return _digest(path, stamp(path))


@lru_cache(1 << 16)
def _digest(path: Path, _: Stamp) -> str:
    with documents.explained(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(1 << 16)
def _pixel_digest(path: Path, _: Stamp) -> str:
    pixels = read_image(path)
    return hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()
