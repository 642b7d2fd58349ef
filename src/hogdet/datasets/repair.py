"""Makes one image's labels fit it. Every format, and arrays in memory, pass through here."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from hogdet.core import turned
from hogdet.core.boxes import covered
from hogdet.datasets.coordinates import ROUNDING
from hogdet.datasets.drafts import Label, Notes

_LEAST_INSIDE = 0.5
"""A box with less than this share of its area in the image becomes an ignore region."""


def repair(
    labels: list[Label], size: tuple[int, int], name: str, notes: Notes, *, clip: bool
) -> list[Label]:
    """The labels ordered, on the image, and each there once.

    A label's points, if it has any, are a turned box. That is judged in place of the upright one,
    and is never clipped.
    """
    width, height = size
    kept: dict[object, Label] = {}
    for number, label in enumerate(labels, 1):
        where = f"{name} box {number}"
        if not all(map(math.isfinite, label.corners)):
            notes.add("skipped a box with a coordinate that is not a number", where)
            continue
        x0, y0, x1, y1 = label.corners
        if x0 > x1 or y0 > y1:
            notes.add("reordered swapped corners", where)
            (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
        area = (x1 - x0) * (y1 - y0)
        if area == 0 or (label.points is not None and turned.areas(label.points[None])[0] < 1e-6):
            notes.add("skipped a box of no area", where)
            continue
        left, top, right, bottom = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
        inside = max(right - left, 0) * max(bottom - top, 0) / area
        if label.points is not None and 0 < inside < 1:
            inside = covered(label.points[None], np.array([(0.0, 0, width, height)])).item()
        if not inside > 0:
            notes.add("skipped a box wholly outside its image", where)
            continue
        ignore = label.ignore
        if inside < _LEAST_INSIDE:
            notes.add("made an ignore region of a box mostly outside its image", where)
            ignore = True
        elif max(-x0, -y0, x1 - width, y1 - height) > ROUNDING:
            notes.add("clipped a box to its image" if clip else "kept an overhanging box", where)
        box = (left, top, right, bottom) if clip else (x0, y0, x1, y1)
        place = box if label.points is None else frozenset(map(tuple, label.points.round(3)))
        key = label.class_name, place
        if key in kept:
            notes.add("merged a duplicate box", where)
            ignore = ignore and kept[key].ignore
        kept[key] = label._replace(corners=box, ignore=ignore)
    return list(kept.values())


def note_similar_classes(names: Iterable[str], notes: Notes) -> None:
    """Points out likely typing slips. They are not merged: Q and q may well be two classes."""
    first: dict[str, str] = {}
    for name in sorted(names):
        letters = re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())
        if len(letters) > 1 and first.setdefault(letters, name) != name:
            notes.add("kept apart classes that may be one", f"{first[letters]!r} and {name!r}")
