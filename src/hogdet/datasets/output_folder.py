"""The folder that labels are written to, and the way from it to their images."""

import io
import os
from pathlib import Path

from PIL import Image

from hogdet.core import documents
from hogdet.core.errors import HogdetError
from hogdet.core.files import OutputNames, atomic_write
from hogdet.datasets.dataset import LabelledImage
from hogdet.datasets.drafts import Notes
from hogdet.datasets.finder import normalised


class OutputFolder:
    """The output folder, in which no file is replaced."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes = Notes()
        self._names = OutputNames()

    def write(self, name: str, data: bytes) -> bool:
        """Whether the file now holds this data."""
        path = self.path / name
        if not os.path.lexists(path):
            atomic_write(path, data)
        elif not (path.is_file() and _bytes_of(path) == data):
            self.notes.add("kept an existing file (delete it to have it written afresh)", name)
            return False
        return True

    def image_file(self, image: LabelledImage) -> Path:
        """The image's file. One that is only in memory is saved here."""
        if isinstance(image.source, Path):
            return normalised(image.source)
        name = f"{self._names.claim(image.name)}.png"
        encoded = io.BytesIO()
        pixels = image.pixels()
        Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(encoded, "PNG")
        if not self.write(name, encoded.getvalue()):
            raise HogdetError(f"{self.path / name} exists and is another image; write elsewhere")
        return self.path / name

    def paired_file(self, image: LabelledImage) -> Path | None:
        """A file of the image whose stem is safe and its own: a copy here, if need be."""
        path = self.image_file(image)
        if not isinstance(image.source, Path) or (stem := self._names.claim(path)) == path.stem:
            return path
        copy = self.path / f"{stem}{path.suffix}"
        return copy if self.write(copy.name, _bytes_of(path)) else None

    def route_to(self, path: Path) -> str:
        """The way from here to a file; absolute if it is on another drive."""
        same_drive = path.anchor == self.path.anchor
        return Path(os.path.relpath(path, self.path.resolve()) if same_drive else path).as_posix()


def _bytes_of(path: Path) -> bytes:
    with documents.explained(path):
        return path.read_bytes()
