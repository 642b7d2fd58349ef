"""Labelled images, in the one form that every label format is read into."""

from dataclasses import dataclass
from pathlib import Path

from hogdet.arrays import Boxes, Flags, Ints, Pixels
from hogdet.media.images import read_image


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """One image and its objects. No boxes means background."""

    name: str
    source: Path | Pixels
    size: tuple[int, int]
    """Width and height of the upright image."""
    boxes: Boxes
    class_id: Ints
    ignore: Flags
    """Marks the boxes that count neither as objects nor as background."""

    def pixels(self) -> Pixels:
        return read_image(self.source)


@dataclass(frozen=True, eq=False)
class Dataset:
    images: tuple[LabelledImage, ...]
    class_names: tuple[str, ...]
    crops: bool = False
    """Each image is either one object, edge to edge, or background."""
    notes: tuple[str, ...] = ()
    """What was repaired or skipped in reading, a line each."""
