"""Bytes to documents, and a document's values to numbers and boxes.

Readers raise ValueError for a bad value; `explained` adds the file's name.
"""

import json
import math
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lxml import etree

from hogdet.datasets.drafts import DEFAULT_CLASS, Corners
from hogdet.errors import HogdetError

Element = etree._Element


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a failure to read a label file into one line that names it."""
    try:
        yield
    except OSError as error:
        raise HogdetError(f"{path}: cannot read it ({error.strerror}); check the path") from error
    except KeyError as error:
        raise HogdetError(f"{path}: an entry has no {error}; add it, or export again") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise HogdetError(f"{path}: an entry has the wrong form ({error}); export again") from error
    except (ValueError, SyntaxError, RecursionError, OverflowError) as error:
        problem = " ".join(str(error).split())
        raise HogdetError(f"{path}: {problem}; correct the file, or export again") from error


def load_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def load_xml(path: Path) -> Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(path.read_bytes().lstrip(), parser)


def load_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    return str(from_bytes(path.read_bytes()).best() or "")


def number(value: Any, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        found = "missing" if value is None else f"{value!r:.40}, not a number"
        raise ValueError(f"{what} is {found}") from None


def flag(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def class_name(value: Any) -> str:
    text = "" if value is None else str(value)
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


def enclosing(coordinates: Sequence[float]) -> Corners:
    """The box around the points x, y, x, y, ..."""
    xs, ys = coordinates[0::2], coordinates[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def attributes(element: Element, *names: str) -> list[float]:
    return [number(element.get(name), f"{name} on line {element.sourceline}") for name in names]
