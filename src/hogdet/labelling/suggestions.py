"""Detections as questions to the user, and which of them the labels already answer."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Flags
from hogdet.core.boxes import covered, iou, nearest, strips
from hogdet.core.detections import Detections
from hogdet.datasets.drafts import Corners
from hogdet.datasets.formats.page import Box, Sheet
from hogdet.datasets.formats.page.sheets import boxes_from, outlines

LEAST_CONFIDENCE = 0.05
SAME_CLASS_IOU, SAME_PLACE_IOU = 0.4, 0.6
"""From these overlaps, two boxes of one class, or of any two, are taken for the same thing."""
IGNORED_SHARE = 0.5


class Suggestion(NamedTuple):
    corners: Corners
    class_id: int
    confidence: float
    angle: float | None = None

    @property
    def box(self) -> Box:
        return Box(self.corners, self.class_id, angle=self.angle)

    @property
    def key(self) -> str:
        return key_of(self.box)


def key_of(box: Box, kind: str = "s") -> str:
    """For a box that the page proposes: "s" if it is suggested, and "c" if it is copied.

    It is the same in every tab, and a box that no longer fits its key has been corrected.
    """
    values = (box.class_id, *box.corners, *([] if box.angle is None else [box.angle]))
    return kind + "-".join(str(round(value)) for value in values)


def corrections(sheet: Sheet) -> int:
    """How many boxes the user has drawn, changed or rejected."""
    return sum(
        box.kind != "object" or key != key_of(box, key[:1]) for key, box in sheet.boxes.items()
    )


def suggestions_in(found: Detections, class_ids: Sequence[int]) -> list[Suggestion]:
    places = found.boxes if found.boxes.ndim == 3 else found.xyxy.clip(0, found.image_size * 2)
    boxes = map(rounded, boxes_from(places, (class_ids[i] for i in found.class_id)))
    return [
        Suggestion(box.corners, box.class_id, confidence, box.angle)
        for box, confidence in zip(boxes, found.confidence.tolist(), strict=True)
        if box.corners[0] < box.corners[2] and box.corners[1] < box.corners[3]
    ]


def rounded(box: Box) -> Box:
    x0, y0, x1, y1 = (round(float(edge), 1) for edge in box.corners)
    return box._replace(corners=(x0, y0, x1, y1), angle=box.angle and round(box.angle, 1))


def is_taken(boxes: Sequence[Box], others: Sequence[Box]) -> Flags:
    """Whether each box is on the same thing as one of the others, or in an area to ignore."""
    own, theirs = outlines(boxes), outlines(others)
    own_class, their_class = ([box.class_id for box in each] for each in (boxes, others))
    ignores = np.array([box.kind == "ignore" for box in others], bool)
    taken = np.zeros(len(boxes), bool)
    for rows, near in strips(own, theirs):
        alike = np.equal.outer(np.take(own_class, rows), np.take(their_class, near))
        same = iou(own[rows], theirs[near]) >= np.where(alike, SAME_CLASS_IOU, SAME_PLACE_IOU)
        inside = covered(own[rows], theirs[near[ignores[near]]]) >= IGNORED_SHARE
        taken[rows] = same.any(axis=1) | inside.any(axis=1)
    return taken


def unanswered(found: list[Suggestion], sheet: Sheet) -> list[Suggestion]:
    """Those that are at no label, rejected box or ignore region, nor at an earlier suggestion.

    A detector may give a box a second class, which helps its score but is wrong as a label.
    """
    boxes = [each.box for each in found]
    places = outlines(boxes)
    is_open = ~is_taken(boxes, list(sheet.boxes.values()))
    kept = []
    for index, each in enumerate(found):
        if is_open[index] and each.key not in sheet.boxes:
            kept.append(each)
            is_open[iou(places, places[[index]])[:, 0] >= SAME_PLACE_IOU] = False
    return kept


def without_doubles(
    changes: Mapping[str, Box | None], sheet: Sheet, seen: Collection[str]
) -> dict[str, Box | None]:
    """Less the new objects that the sheet already has, in boxes that the user had not `seen`."""
    known = {*seen, *changes}
    unseen = [box for key, box in sheet.boxes.items() if key not in known and box.kind == "object"]
    new = {key: box for key, box in changes.items() if box and key not in sheet.boxes}
    doubled = dict(zip(new, is_taken(list(new.values()), unseen), strict=True))
    return {
        key: box
        for key, box in changes.items()
        if not (box and box.kind == "object" and doubled.get(key))
    }


def snapped(boxes: list[Box], found: list[Suggestion]) -> list[Box]:
    """Each box in the place of a suggestion that is on the same thing, if that is nearest it."""
    own, theirs = outlines(boxes), outlines([each.box for each in found])
    (best, overlap), (back, _) = nearest(own, theirs), nearest(theirs, own)
    return [
        found[best[i]].box._replace(class_id=box.class_id)
        if box.kind == "object" and overlap[i] >= SAME_PLACE_IOU and back[best[i]] == i
        else box
        for i, box in enumerate(boxes)
    ]
