"""A label file's values to class names, flags and boxes."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any

from hogdet.core.documents import Element, number
from hogdet.datasets.drafts import DEFAULT_CLASS, Corners

DETECTIONS = "detections by hogdet"
"""Marks labels that a detector wrote, in the formats that have no place for a confidence."""
UNLISTED_CLASS = "named a class by its number, as it is not listed"
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
THOUSANDS_MARK = r"(?<=\d)[{}\s](?=\d{{3}}(\D|$))"


def flag(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def class_name(value: Any) -> str:
    """One line of text with no control characters."""
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", "" if value is None else str(value))
    return unicodedata.normalize("NFC", text).strip() or DEFAULT_CLASS


def declared_size(width: Any, height: Any) -> tuple[float, float] | None:
    """The size that a file states, if it makes sense. The image is measured in any case."""
    try:
        size = float(width), float(height)
    except (TypeError, ValueError):
        return None
    return size if all(0 < side < math.inf for side in size) else None


def from_corner_and_size(x: float, y: float, width: float, height: float) -> Corners:
    return x, y, x + width, y + height


def from_centre(x: float, y: float, width: float, height: float) -> Corners:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def from_inclusive(x0: float, y0: float, x1: float, y1: float) -> Corners:
    """From pixels counted from 1, both ends included: only the lower end moves.

    A 0 is tolerated, and a mere click, with both ends equal, stays empty.
    """
    return x0 - (1 <= x0 < x1), y0 - (1 <= y0 < y1), x1 - (1 <= x1 < x0), y1 - (1 <= y1 < y0)


def numbers(entry: Mapping[str, Any], *keys: str) -> list[float]:
    return [number(entry.get(key), f"a shape's {key}") for key in keys]


def lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold more than a comment, with their numbers."""
    for place, line in enumerate(text.splitlines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            yield place, line


def words(line: str) -> list[str]:
    """A line of five or more numbers, however they are separated."""
    parts = re.findall(r'[^\s;"]+', line.partition("#")[0])
    if len(parts) >= 5:  # Any comma inside a number is then a decimal one.
        return [part.strip(",").replace(",", ".") for part in parts if part != ","]
    return " ".join(parts).replace(",", " ").split()


def decimal_mark_of(cells: list[str], delimiter: str) -> str | None:
    """The point or the comma, as the first number that leaves no doubt uses it."""
    for cell in cells:
        if (last := re.search(r"([.,])\d*$", cell)) and not _MAYBE_THOUSANDS.fullmatch(cell):
            return last[1]
    return "." if delimiter == "," and not any("," in cell for cell in cells) else None


def plain_number(cell: str, decimal_mark: str | None, line: int) -> str:
    if decimal_mark is None and _MAYBE_THOUSANDS.fullmatch(cell):
        raise ValueError(f"{cell!r} on line {line} may be decimals or thousands; write 1234.5")
    grouping = "." if decimal_mark == "," else ","
    return re.sub(THOUSANDS_MARK.format(grouping), "", cell).replace(",", ".")


def attributes(element: Element, *names: str) -> list[float]:
    return [number(element.get(name), f"{name} on line {element.sourceline}") for name in names]
