"""Makes one image's labels fit it. Every format, and arrays in memory, pass through here."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from hogdet.datasets.drafts import Corners, Draft, Label, Notes
from hogdet.media.images import Header, Orientation

Frame = Literal["auto", "upright", "stored"]
"""Which pixels the labels of an EXIF-rotated photograph refer to."""

_LEAST_INSIDE = 0.5
"""A box with less than this share of its area in the image becomes an ignore region."""
_ROUNDING = 1.0
"""Pixels of overhang that are clipped without a note."""


def repair(
    draft: Draft, header: Header, name: str, notes: Notes, *, frame: Frame, clip: bool
) -> list[Label]:
    """The draft's labels in upright pixels: ordered, on the image, and each there once."""
    width, height = header.size
    kept: dict[tuple[str, Corners], Label] = {}
    for number, label in enumerate(_in_upright_pixels(draft, header, name, frame, notes), 1):
        where = f"{name} box {number}"
        if not all(map(math.isfinite, label.corners)):
            notes.add("skipped a box with a coordinate that is not a number", where)
            continue
        x0, y0, x1, y1 = label.corners
        if x0 > x1 or y0 > y1:
            notes.add("reordered swapped corners", where)
            (x0, x1), (y0, y1) = sorted((x0, x1)), sorted((y0, y1))
        area = (x1 - x0) * (y1 - y0)
        if area == 0:
            notes.add("skipped a box of no area", where)
            continue
        left, top, right, bottom = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
        if left >= right or top >= bottom:
            notes.add("skipped a box wholly outside its image", where)
            continue
        ignore = label.ignore
        if (right - left) * (bottom - top) < _LEAST_INSIDE * area:
            notes.add("made an ignore region of a box mostly outside its image", where)
            ignore = True
        elif max(-x0, -y0, x1 - width, y1 - height) > _ROUNDING:
            notes.add("clipped a box to its image" if clip else "kept an overhanging box", where)
        key = (label.class_name, (left, top, right, bottom) if clip else (x0, y0, x1, y1))
        if key in kept:
            notes.add("merged a duplicate box", where)
            ignore = ignore and kept[key].ignore
        kept[key] = Label(*key, ignore)
    return list(kept.values())


def note_similar_classes(names: Iterable[str], notes: Notes) -> None:
    """Points out likely typing slips. They are not merged: Q and q may well be two classes."""
    first: dict[str, str] = {}
    for name in sorted(names):
        letters = re.sub(r"[\s_.-]", "", unicodedata.normalize("NFKC", name).casefold())
        if len(letters) > 1 and first.setdefault(letters, name) != name:
            notes.add("kept apart classes that may be one", f"{first[letters]!r} and {name!r}")


def _in_upright_pixels(
    draft: Draft, header: Header, name: str, frame: Frame, notes: Notes
) -> list[Label]:
    if not draft.labels:
        return []
    stored_size = header.size[::-1] if header.orientation.swap else header.size
    if frame == "auto":
        frame = _guess_frame(draft, header, name, notes)
    width, height = stored_size if frame == "stored" else header.size

    labels = draft.labels
    if draft.relative:
        labels = _scaled(labels, width, height)
    elif _are_fractions(labels):
        notes.add("took coordinates from 0 to 1 as fractions of the image", name)
        labels = _scaled(labels, width, height)
    elif draft.declared_size and draft.declared_size not in (header.size, stored_size):
        declared_width, declared_height = draft.declared_size
        across, down = width / declared_width, height / declared_height
        where = f"{name} is {width}x{height}, not {declared_width:g}x{declared_height:g}"
        if math.isclose(across, down, rel_tol=0.01) and _fit(labels, *draft.declared_size):
            notes.add("scaled the boxes of an image that was resized after labelling", where)
            labels = _scaled(labels, across, down)
        else:
            notes.add("kept boxes as they are, though the image is not of the declared size", where)
    if frame == "stored":
        return [
            label._replace(corners=_turned(label.corners, header.orientation, *header.size))
            for label in labels
        ]
    return labels


def _guess_frame(draft: Draft, header: Header, name: str, notes: Notes) -> Frame:
    """Upright, unless the labels declare the stored size and nothing says they are upright."""
    width, height = header.size
    if not header.orientation.swap or width == height or draft.declared_size != (height, width):
        return "upright"
    if _fit(draft.labels, height, width) and not _fit(draft.labels, width, height):
        notes.add("turned boxes that fit only the stored pixels of an EXIF-rotated photo", name)
        return "stored"
    notes.add(
        "took boxes as upright on an EXIF-rotated photo that is declared with its stored size "
        "(if they are not, give --frame stored, or frame='stored' in Python)",
        name,
    )
    return "upright"


def _are_fractions(labels: list[Label]) -> bool:
    values = [value for label in labels for value in label.corners]
    return all(abs(value) < 1.5 for value in values) and any(value % 1 for value in values)


def _fit(labels: list[Label], width: float, height: float) -> bool:
    return all(
        max(x0, x1) <= width + _ROUNDING and max(y0, y1) <= height + _ROUNDING
        for _, (x0, y0, x1, y1), _ in labels
    )


def _scaled(labels: list[Label], across: float, down: float) -> list[Label]:
    return [
        Label(class_name, (x0 * across, y0 * down, x1 * across, y1 * down), ignore)
        for class_name, (x0, y0, x1, y1), ignore in labels
    ]


def _turned(corners: Corners, orientation: Orientation, width: int, height: int) -> Corners:
    x0, y0, x1, y1 = corners
    if orientation.swap:
        x0, y0, x1, y1 = y0, x0, y1, x1
    if orientation.mirror_x:
        x0, x1 = width - x1, width - x0
    if orientation.mirror_y:
        y0, y1 = height - y1, height - y0
    return x0, y0, x1, y1
