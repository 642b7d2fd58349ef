"""The folder on disk: which pictures it has now, and whether it is still where it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from hogdet.core.errors import HogdetError
from hogdet.core.files import list_files, writing
from hogdet.core.output_kinds import without_own_pictures
from hogdet.datasets.formats.page import FOLDER
from hogdet.datasets.formats.page.identity import Stamp, stamp
from hogdet.media.images import is_image


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._real = path, path.resolve()
        with writing(path):
            self._status = path.stat()

    def stamps(self, root: Path) -> dict[Path, Stamp]:
        """Of every file in `root`, which is this folder or one above, apart from the page's own."""
        self.check()
        own = f"{self.path / FOLDER}{os.sep}"
        return {file: stamp(file) for file in list_files(root) if not str(file).startswith(own)}

    def pictures(self, files: dict[Path, Stamp]) -> tuple[dict[str, Path], list[str]]:
        """Its pictures by name, and the names of those that are links to somewhere else."""
        images = (file for file in files if is_image(file) and file.is_relative_to(self.path))
        named = {f.relative_to(self.path).as_posix(): f for f in without_own_pictures(images)}
        outside = [name for name, file in named.items() if not self.holds(file)]
        return {name: file for name, file in named.items() if name not in outside}, outside

    def holds(self, path: Path) -> bool:
        try:
            return path.resolve().is_relative_to(self._real)
        except (OSError, RuntimeError):  # A loop of links.
            return False

    def check(self) -> None:
        if not (self.path.is_dir() and os.path.samestat(self.path.stat(), self._status)):
            raise HogdetError(f"{self.path} was renamed, moved or removed; put it back to go on")

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around each change to the saved work, so that no other program's falls in between."""
        self.check()
        with writing(self.path / FOLDER), FileLock(self.path / FOLDER / ".change.lock"):
            yield
