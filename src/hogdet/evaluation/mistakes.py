"""What went wrong at the threshold, and the likely reason for each mistake."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Floats
from hogdet.evaluation.matching import FALSE_ALARM, match
from hogdet.evaluation.scenes import Evaluation

SizeRange = tuple[float, float] | Callable[[int, int], tuple[float, float]]
"""The least and greatest sizes searched for, or what gives them for a width and height."""

LOOSE_IOU = 0.2
"""From this overlap, a box that is no match is still taken to be on the object."""


class Cause(StrEnum):
    WRONG_CLASS = "wrong class"
    SECOND_BOX = "second box"
    LOOSE_BOX = "loose box"
    NO_LABEL = "no label here"
    TOO_SMALL = "too small"
    TOO_LARGE = "too large"
    UNSURE = "below the threshold"
    NOT_SEEN = "not seen"


@dataclass(frozen=True, eq=False)
class Mistake:
    image: int
    """An index into the set's images."""
    outline: Floats
    """An upright box, or a turned one's corners."""
    class_name: str
    confidence: float
    """Of the false alarm or, for a miss, of the box that found it too weakly; 0 if none did."""
    cause: Cause
    size: float = 0
    """Of a missed object, as the search measures it."""

    @property
    def box(self) -> Floats:
        box: Floats = turned.enclosing(self.outline[None])[0]
        return box


@dataclass
class Mistakes:
    false_alarms: list[Mistake] = field(default_factory=list)
    """The most confident first."""
    misses: list[Mistake] = field(default_factory=list)
    """The least confident first, but those found under a wrong name last."""
    confusion: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    """Counts of (true class, detected class). None stands for no object, or no detection."""


def find_mistakes(
    evaluation: Evaluation, size_range: SizeRange, either_way: bool = False
) -> Mistakes:
    """A size is a box's height or, if objects may lie `either_way`, its longer side."""
    found = Mistakes()
    for name, result in evaluation.per_class.items():
        found.confusion[name, name] = result.counts.hits
    for image, detections in enumerate(evaluation.found):
        searched = size_range(*detections.image_size) if callable(size_range) else size_range
        _explain_image(evaluation, image, searched, either_way, found)
    found.false_alarms.sort(key=lambda mistake: -mistake.confidence)
    found.misses.sort(key=lambda miss: (miss.cause is Cause.WRONG_CLASS, miss.confidence))
    return found


def _explain_image(
    evaluation: Evaluation,
    image: int,
    size_range: tuple[float, float],
    either_way: bool,
    found: Mistakes,
) -> None:
    alarms: list[Mistake] = []
    misses: list[Mistake] = []
    labelled = evaluation.boxes_of(evaluation.truth.images[image])
    for name, result in evaluation.per_class.items():
        scene, matches = result.scenes[image], result.matches[image]
        sure = scene.confidence >= evaluation.threshold
        wrong = sure & (matches == FALSE_ALARM)
        stray = scene.boxes[wrong]
        for row in np.flatnonzero(wrong):
            box = scene.boxes[row]
            cause = _alarm_cause(box, scene.truth[~scene.ignore], labelled)
            alarms.append(Mistake(image, box, name, float(scene.confidence[row]), cause))

        heights = geometry.sizes(turned.enclosing(scene.truth))[:, 1]
        sizes = turned.measures(scene.truth)[:, 2] if either_way else heights
        best = np.full(len(scene.truth), -1.0)
        best[matches[matches >= 0]] = scene.confidence[matches >= 0]
        for row in np.flatnonzero(~scene.ignore & (best < evaluation.threshold)):
            box = scene.truth[row]
            size = float(sizes[row])
            cause = _miss_cause(box, size, best[row] >= 0, stray, size_range)
            misses.append(Mistake(image, box, name, max(float(best[row]), 0), cause, size))

    # A false alarm that matches a miss can only be that object under another name.
    alarms.sort(key=lambda mistake: -mistake.confidence)
    partners = match(_boxes(alarms), _boxes(misses), np.zeros(len(misses), bool))
    for alarm, partner in zip(alarms, partners, strict=True):
        found.confusion[misses[partner].class_name if partner >= 0 else None, alarm.class_name] += 1
        found.false_alarms.append(_misnamed(alarm) if partner >= 0 else alarm)
    misnamed = set(partners.tolist())
    for index, miss in enumerate(misses):
        found.confusion[miss.class_name, None] += index not in misnamed
        found.misses.append(_misnamed(miss) if index in misnamed else miss)


def _alarm_cause(box: Floats, own_class: Boxes | Corners, every_class: Boxes | Corners) -> Cause:
    if _overlap(box, own_class) >= 0.5:
        return Cause.SECOND_BOX
    if _overlap(box, every_class) >= 0.5:
        return Cause.WRONG_CLASS
    return Cause.LOOSE_BOX if _overlap(box, own_class) >= LOOSE_IOU else Cause.NO_LABEL


def _miss_cause(
    box: Floats, size: float, seen: bool, stray: Boxes | Corners, size_range: tuple[float, float]
) -> Cause:
    if _overlap(box, stray) >= LOOSE_IOU:
        return Cause.LOOSE_BOX
    if size < size_range[0]:
        return Cause.TOO_SMALL
    if size > size_range[1]:
        return Cause.TOO_LARGE
    return Cause.UNSURE if seen else Cause.NOT_SEEN


def _overlap(box: Floats, others: Boxes | Corners) -> float:
    return float(geometry.iou(box[None], others).max(initial=0))


def _boxes(mistakes: list[Mistake]) -> Boxes | Corners:
    return np.array([mistake.outline for mistake in mistakes]) if mistakes else np.zeros((0, 4))


def _misnamed(mistake: Mistake) -> Mistake:
    return replace(mistake, cause=Cause.WRONG_CLASS)
