"""The figures of one class. Each is computed when first asked for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Flags, Floats, Ints
from hogdet.evaluation.curves import Curve
from hogdet.evaluation.matching import FALSE_ALARM, IGNORED, match, match_at

COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10).tolist()
COCO_DETECTIONS_PER_IMAGE = 100
PEDESTRIAN_ASPECT = 0.41
STANDING_ASPECTS = (0.2, 0.6)
STANDING_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Scene:
    """One class's share of one image. Detections are best first."""

    boxes: Boxes | Corners
    confidence: Floats
    score: Floats
    truth: Boxes | Corners
    ignore: Flags


@dataclass(frozen=True)
class Counts:
    hits: int
    false_alarms: int
    objects: int


class AtThreshold(ABC):
    """The figures that follow from the counts at one threshold."""

    @cached_property
    @abstractmethod
    def counts(self) -> Counts: ...

    @cached_property
    @abstractmethod
    def miscounts(self) -> Ints:
        """For each image, how far the count of each class is from the truth, added up."""

    @property
    def count_error(self) -> float:
        """All the miscounts, over the number of objects. It can exceed 1."""
        return int(self.miscounts.sum()) / max(self.counts.objects, 1)

    @property
    def counted_exactly(self) -> float:
        """The share of the images in which every count is right."""
        return float((self.miscounts == 0).mean())

    @property
    def precision(self) -> float:
        return self.counts.hits / max(self.counts.hits + self.counts.false_alarms, 1)

    @property
    def recall(self) -> float:
        return self.counts.hits / max(self.counts.objects, 1)

    @property
    def f1(self) -> float:
        counts = self.counts
        return 2 * counts.hits / max(counts.hits + counts.false_alarms + counts.objects, 1)


class ClassEvaluation(AtThreshold):
    """AP and the miss rate cover the whole curve; the rest are at the threshold."""

    def __init__(self, name: str, scenes: Sequence[Scene], threshold: float) -> None:
        self.name = name
        self.scenes = scenes
        self.threshold = threshold
        self.objects = np.concatenate([scene.truth[~scene.ignore] for scene in scenes])
        self.confidence = np.concatenate([scene.confidence for scene in scenes])
        # Confidence saturates, so the raw score breaks its ties.
        score = np.concatenate([scene.score for scene in scenes])
        self._best_first = np.lexsort((-score, -self.confidence))

    @cached_property
    def matches(self) -> list[Ints]:
        """For each scene, what each detection found at IoU 0.5."""
        return [match(scene.boxes, scene.truth, scene.ignore) for scene in self.scenes]

    @cached_property
    def outcomes(self) -> Ints:
        """`matches` end to end, parallel to `confidence`."""
        return np.concatenate(self.matches)

    @cached_property
    def counts(self) -> Counts:
        kept = self.outcomes[self.confidence >= self.threshold]
        return Counts(int((kept >= 0).sum()), int((kept == FALSE_ALARM).sum()), len(self.objects))

    @cached_property
    def miscounts(self) -> Ints:
        differences = [
            ((scene.confidence >= self.threshold) & (matches != IGNORED)).sum()
            - (~scene.ignore).sum()
            for scene, matches in zip(self.scenes, self.matches, strict=True)
        ]
        return np.abs(differences)

    @cached_property
    def measuring_errors(self) -> Floats:
        """For each hit: how far off its length and width are, as shares, and its angle."""
        errors = []
        for scene, matches in zip(self.scenes, self.matches, strict=True):
            hits = (scene.confidence >= self.threshold) & (matches >= 0)
            found, true = map(turned.measures, (scene.boxes[hits], scene.truth[matches[hits]]))
            angles = (found[:, 4] - true[:, 4] + 90) % 180 - 90
            errors.append(np.column_stack([found[:, 2:4] / true[:, 2:4] - 1, angles]))
        return np.abs(np.concatenate(errors))

    @cached_property
    def curve(self) -> Curve:
        return self._curve(self.outcomes)

    @cached_property
    def ap50(self) -> float:
        return self._coco_precision(self.outcomes)

    @cached_property
    def ap(self) -> float:
        """COCO's AP: the mean over IoU thresholds from 0.5 to 0.95."""
        outcomes = np.concatenate(
            [match_at(s.boxes, s.truth, s.ignore, COCO_THRESHOLDS) for s in self.scenes]
        )
        return float(np.mean([self._coco_precision(column) for column in outcomes.T]))

    @cached_property
    def standing(self) -> bool:
        """Whether nearly every true box has the shape of a standing person."""
        if self.objects.ndim == 3:
            return False
        width, height = geometry.sizes(self.objects).T
        narrowest, widest = STANDING_ASPECTS
        shaped = (width >= narrowest * height) & (width <= widest * height)
        return bool(shaped.any() and shaped.mean() >= STANDING_SHARE)

    @cached_property
    def miss_curve(self) -> Curve:
        """The curve behind `miss_rate`.

        A pedestrian's width changes with every stride, so published miss rates first give all
        boxes one shape. That would be wrong for other shapes, which are matched as they are.
        """
        if not self.standing:
            return self.curve
        matches = [
            match(
                _as_pedestrians(scene.boxes),
                np.where(scene.ignore[:, None], scene.truth, _as_pedestrians(scene.truth)),
                scene.ignore,
            )
            for scene in self.scenes
        ]
        return self._curve(np.concatenate(matches))

    @property
    def miss_rate(self) -> float:
        return self.miss_curve.log_average_miss_rate()

    def _curve(self, outcomes: Ints) -> Curve:
        ranked = outcomes[self._best_first]
        return Curve(ranked[ranked != IGNORED] >= 0, len(self.objects), len(self.scenes))

    def _coco_precision(self, outcomes: Ints) -> float:
        return self._curve(np.where(self._past_cap, IGNORED, outcomes)).average_precision()

    @cached_property
    def _past_cap(self) -> Flags:
        """COCO counts 100 detections an image. Where that could not cover the objects, all do."""
        rank = np.concatenate([np.arange(len(scene.boxes)) for scene in self.scenes])
        crowded = any((~s.ignore).sum() > COCO_DETECTIONS_PER_IMAGE for s in self.scenes)
        return rank >= (np.inf if crowded else COCO_DETECTIONS_PER_IMAGE)


def _as_pedestrians(boxes: Boxes) -> Boxes:
    heights = geometry.sizes(boxes)[:, 1:]
    return geometry.around(geometry.centres(boxes), heights * (PEDESTRIAN_ASPECT, 1))
