"""Works out what a label's numbers count: fractions or pixels, upright or stored, at what size."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from hogdet.datasets.drafts import Draft, Label, Notes
from hogdet.media.images import Header, Orientation

Frame = Literal["auto", "upright", "stored"]
"""Which pixels the labels of an EXIF-rotated photograph refer to."""

ROUNDING = 1.0
"""Pixels of overhang that mean nothing."""


class Habits:
    """What a set's labels show as a whole. An image whose own boxes show nothing follows it."""

    def __init__(self, images: Sequence[tuple[Draft, Header]]) -> None:
        in_pixels = [(d, header) for d, header in images if d.labels and not d.relative]
        self.fractions = all(_are_small(draft.labels) for draft, _ in in_pixels)
        frames = [_frame_shown(*image) for image in in_pixels]
        self.stored = frames.count("stored") > frames.count("upright")
        self.stretched = sum(_stretch_shown(draft, header.size) for draft, header in in_pixels) > 0


def in_upright_pixels(
    draft: Draft, header: Header, name: str, notes: Notes, habits: Habits, frame: Frame
) -> list[Label]:
    if not draft.labels:
        return []
    if frame == "auto":
        frame = _guess_frame(draft, header, name, notes, habits)
    size = header.size[::-1] if header.orientation.swap and frame == "stored" else header.size

    labels = draft.labels
    has_decimals = any(value % 1 for label in labels for value in label.corners)
    if draft.relative:
        labels = _scaled(labels, *size)
    elif habits.fractions or (has_decimals and _are_small(labels)):
        notes.add("took coordinates from 0 to 1 as fractions of the image", name)
        labels = _scaled(labels, *size)
    elif draft.declared_size not in (None, size, size[::-1] if header.orientation.swap else None):
        labels = _resized(draft, size, name, notes, habits)
    if frame == "stored":
        return [_turned(label, header.orientation, *header.size) for label in labels]
    return labels


def _resized(
    draft: Draft, size: tuple[int, int], name: str, notes: Notes, habits: Habits
) -> list[Label]:
    """For an image that is not of the size that its label file declares."""
    width, height = declared = draft.declared_size or size
    across, down = size[0] / width, size[1] / height
    where = f"{name} is {size[0]}x{size[1]}, not {width:g}x{height:g}"
    if declared == size[::-1] and _fit(draft.labels, *declared) and not _fit(draft.labels, *size):
        notes.add("skipped the boxes of an image that was turned after labelling", where)
        return []
    stretched = habits.stretched and declared != size[::-1]
    if _fit(draft.labels, *declared) and (stretched or math.isclose(across, down, rel_tol=0.01)):
        notes.add("scaled the boxes of an image that was resized after labelling", where)
        return _scaled(draft.labels, across, down)
    notes.add("kept boxes as they are, though the image is not of the declared size", where)
    return draft.labels


def _stretch_shown(draft: Draft, size: tuple[int, int]) -> int:
    """1 if the boxes fit only the declared size, and -1 if they fit only the image."""
    if draft.declared_size in (None, size, size[::-1]):
        return 0
    return _fit(draft.labels, *(draft.declared_size or size)) - _fit(draft.labels, *size)


def _frame_shown(draft: Draft, header: Header) -> Frame | None:
    """The only frame that a quarter-turned photograph's labels can have been drawn in."""
    width, height = header.size
    if not header.orientation.swap or width == height:
        return None
    if draft.declared_size == (width, height):
        return "upright"
    if draft.declared_size == (height, width):
        upright = _fit(draft.labels, width, height)
    elif draft.declared_size is None:  # With no size to go by, an overhang is too little proof.
        corners = (label.corners for label in draft.labels)
        upright = all(x0 + x1 <= 2 * width and y0 + y1 <= 2 * height for x0, y0, x1, y1 in corners)
    else:
        return None
    if upright == _fit(draft.labels, height, width):
        return None
    return "upright" if upright else "stored"


def _guess_frame(draft: Draft, header: Header, name: str, notes: Notes, habits: Habits) -> Frame:
    if draft.relative or not any(header.orientation):
        return "upright"
    shown = _frame_shown(draft, header)
    if shown == "stored":
        notes.add("turned boxes that fit only the stored pixels of an EXIF-rotated photo", name)
    elif shown is None and habits.stored:
        notes.add("turned boxes on an EXIF-rotated photo, as those of others had to be", name)
        return "stored"
    elif header.orientation.swap and header.size != draft.declared_size == header.size[::-1]:
        notes.add(
            "took boxes as upright on an EXIF-rotated photo that is declared with its stored size "
            "(if they are not, give --frame stored, or frame='stored' in Python)",
            name,
        )
    return shown or "upright"


def _are_small(labels: list[Label]) -> bool:
    return all(abs(value) < 1.5 for label in labels for value in label.corners)


def _fit(labels: list[Label], width: float, height: float) -> bool:
    return all(
        max(x0, x1) <= width + ROUNDING and max(y0, y1) <= height + ROUNDING
        for x0, y0, x1, y1 in (label.corners for label in labels)
    )


def _scaled(labels: list[Label], across: float, down: float) -> list[Label]:
    return [_moved(label, lambda x, y: (x * across, y * down)) for label in labels]


def _turned(label: Label, orientation: Orientation, width: int, height: int) -> Label:
    def upright(x: Any, y: Any) -> tuple[Any, Any]:
        x, y = (y, x) if orientation.swap else (x, y)
        return width - x if orientation.mirror_x else x, height - y if orientation.mirror_y else y

    label = _moved(label, upright)
    x0, y0, x1, y1 = label.corners
    x0, x1 = (x1, x0) if orientation.mirror_x else (x0, x1)
    y0, y1 = (y1, y0) if orientation.mirror_y else (y0, y1)
    return label._replace(corners=(x0, y0, x1, y1))


def _moved(label: Label, move: Callable[[Any, Any], tuple[Any, Any]]) -> Label:
    corners = (*move(*label.corners[:2]), *move(*label.corners[2:]))
    points = None if label.points is None else np.column_stack(move(*label.points.T))
    return label._replace(corners=corners, points=points)
