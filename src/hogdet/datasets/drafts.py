"""Labels as their files state them, before they are checked against the images."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hogdet.core.arrays import Floats, Pixels

Corners = tuple[float, float, float, float]

DEFAULT_CLASS = "object"
ANY_CLASS = ""
"""For an ignore region or a skipped shape whose file gives it no class."""


class Label(NamedTuple):
    class_name: str
    corners: Corners
    """x0, y0, x1, y1: 0-based, with the far edge excluded."""
    ignore: bool = False
    points: Floats | None = None
    """(count, 2): the polygon or the turned box that `corners` hold."""
    is_turned: bool = False
    """The points were drawn as a turned box, and not as a polygon."""


class Skipped(NamedTuple):
    """Something that was marked on an image but gives no box."""

    class_name: str
    where: str
    what: str = "skipped a point, line or other shape that frames no object"


Mark = Label | Skipped


@dataclass
class Draft:
    """One image's labels. No labels means background."""

    source: Path | Pixels
    labels: list[Label] = field(default_factory=list)
    declared_size: tuple[float, float] | None = None
    """Width and height according to the label file."""
    relative: bool = False
    """Corners are fractions of the width and height."""
    complete: bool | None = None
    """Whether every object is labelled, if the file says."""
    rejected: list[Corners] = field(default_factory=list)
    """Boxes around things that are not objects, in upright pixels."""
    skipped: list[Skipped] = field(default_factory=list)


class Notes:
    """What was repaired or skipped, and where."""

    def __init__(self) -> None:
        self.places: dict[str, list[str]] = {}

    def add(self, what: str, where: object) -> None:
        self.places.setdefault(what, []).append(" ".join(str(where).splitlines()))

    def lines(self) -> tuple[str, ...]:
        """A line for each kind."""
        return tuple(f"{what}: {listed(places)}" for what, places in self.places.items())


def listed(places: list[str]) -> str:
    """The first few places, and how many more there are."""
    return "; ".join(places[:3]) + (f"; and {len(places) - 3} more" if len(places) > 3 else "")
