"""The lines and zones that are drawn on the page, and the command that counts with them."""

import json
import os
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hogdet.core import documents
from hogdet.core.errors import HogdetError
from hogdet.core.files import atomic_write
from hogdet.core.places import read_places
from hogdet.datasets import parsing
from hogdet.labelling.workspace import Workspace


class Shape(NamedTuple):
    """Two points are a line, and more are a zone."""

    name: str
    points: list[tuple[int, int]]

    @staticmethod
    def from_json(entry: Any) -> "Shape":
        points = [(round(x), round(y)) for x, y in entry["points"]]
        if len(points) < 2:
            raise ValueError("a line needs two points")
        return Shape(parsing.class_name(entry["name"]).replace("=", "-"), points)

    @property
    def is_line(self) -> bool:
        return len(self.points) == 2

    def fault(self) -> str | None:
        """Why a command would refuse it."""
        places = {self.name: self.points}
        try:
            read_places(*((places, ()) if self.is_line else ((), places)))
        except HogdetError as error:
            return str(error)
        return None

    def arguments(self) -> list[str]:
        numbers = ",".join(f"{x},{y}" for x, y in self.points)
        return ["--line" if self.is_line else "--zone", f"{self.name}={numbers}"]


class Shapes:
    """They hold for every frame, and are saved in one file."""

    def __init__(self, workspace: Workspace) -> None:
        self._disk, self._path = workspace.disk, workspace.saved.folder / "lines-and-zones.json"
        self.by_key = self._read()

    def edit(self, shapes: Mapping[str, Shape | None]) -> None:
        """Adds or replaces those with these keys; None removes one."""
        with self._disk.changing():
            after = self._read()
            for key, shape in shapes.items():
                if shape is None:
                    after.pop(key, None)
                    continue
                if fault := shape.fault():
                    raise ValueError(fault)
                while any(other.name == shape.name for own, other in after.items() if own != key):
                    shape = shape._replace(name=f"{shape.name}b")  # Two tabs chose the same.
                after[key] = shape
            atomic_write(self._path, json.dumps({"lines_and_zones": _to_json(after)}).encode())
            self.by_key = after

    def to_json(self) -> dict[str, Any]:
        return _to_json(self.by_key)

    def command(self, source: Path, model: str | None, *, is_video: bool) -> str:
        """`track` for a video or a line, and `detect` for zones on photos."""
        shapes = [shape for shape in self.by_key.values() if not shape.fault()]
        tracks = is_video or any(shape.is_line for shape in shapes)
        words = ["hogdet", "track" if tracks else "detect"]
        words += [*(["--model", model] if model else []), str(source)]
        words += [word for shape in shapes for word in shape.arguments()]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)

    def _read(self) -> dict[str, Shape]:
        with documents.explained(self._path):
            saved = (
                documents.load_json(self._path)["lines_and_zones"] if self._path.exists() else {}
            )
            return {key: Shape.from_json(entry) for key, entry in saved.items()}


def _to_json(shapes: Mapping[str, Shape]) -> dict[str, Any]:
    return {key: shape._asdict() for key, shape in shapes.items()}
