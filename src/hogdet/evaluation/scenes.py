"""Scoring detections on whole images."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Flags, Ints
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.evaluation import curves
from hogdet.evaluation.classes import AtThreshold, ClassEvaluation, Counts, Scene
from hogdet.evaluation.matching import IGNORED

if TYPE_CHECKING:
    from hogdet.datasets.dataset import Dataset, LabelledImage

FIGURES = {
    "ap50": "AP50",
    "ap": "AP",
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "miss_rate": "miss rate",
    "count_error": "count error",
    "counted_exactly": "exact",
}
"""The attributes that `Evaluation` and `ClassEvaluation` share, and their headings."""


def evaluate_detections(
    found: Sequence[Detections], truth: "Dataset", threshold: float
) -> "Evaluation":
    """Score one `Detections` for each image of `truth`, in its order.

    Pass every detection, however unsure: AP and the miss rate need the whole curve.
    `threshold` is the confidence at which the other figures are read.
    """
    if len(found) != len(truth.images):
        raise HogdetError(
            f"found: {len(found)} results for {len(truth.images)} images; give one for each image"
        )
    if not found:
        raise HogdetError("the labelled set holds no image; give a set with images to score on")
    return Evaluation(found, truth, threshold)


class Evaluation(AtThreshold):
    """Figures as fractions, each computed when first asked for.

    AP and the miss rate are means over the classes that have objects. The other figures
    pool the detections of all classes. `per_class[name]` has the same figures for one class.
    """

    def __init__(self, found: Sequence[Detections], truth: "Dataset", threshold: float) -> None:
        self.found = found
        self.truth = truth
        self.threshold = threshold
        self.model_names = _names_in_truth(found[0].names, truth)
        """The model's classes, as the labels call them."""
        self._turned_sides = [
            any(each.corners is not None for each in found),
            any(map(_has_an_angle, truth.images)),
        ]
        self.turned = all(self._turned_sides)
        """Whether both sides have turned boxes. If not, the upright boxes are compared."""
        self.per_class: dict[str, ClassEvaluation] = {}
        for name in dict.fromkeys((*truth.class_names, *self.model_names)):
            scenes = [self._scene(name, *pair) for pair in zip(found, truth.images, strict=True)]
            result = ClassEvaluation(name, scenes, threshold)
            if len(result.objects) or name in self.model_names:
                self.per_class[name] = result

    @property
    def ap50(self) -> float:
        return self._class_mean("ap50")

    @property
    def ap(self) -> float:
        return self._class_mean("ap")

    @property
    def miss_rate(self) -> float:
        return self._class_mean("miss_rate")

    @cached_property
    def counts(self) -> Counts:
        each = [result.counts for result in self.per_class.values()]
        return Counts(
            sum(counts.hits for counts in each),
            sum(counts.false_alarms for counts in each),
            sum(counts.objects for counts in each),
        )

    @cached_property
    def miscounts(self) -> Ints:
        total: Ints = np.sum([result.miscounts for result in self.per_class.values()], axis=0)
        return total

    @cached_property
    def confidence_bands(self) -> list[curves.ConfidenceBand]:
        outcomes = np.concatenate([result.outcomes for result in self.per_class.values()])
        confidence = np.concatenate([result.confidence for result in self.per_class.values()])
        judged = outcomes != IGNORED
        return curves.confidence_bands(confidence[judged], outcomes[judged] >= 0)

    @property
    def calibration_error(self) -> float:
        """The expected calibration error of the detections with confidence 0.1 or more."""
        return curves.calibration_error(self.confidence_bands)

    @cached_property
    def measuring(self) -> dict[str, float]:
        """For turned boxes, the hits' median errors: shares of length and width, and degrees."""
        if not (self.turned and self.counts.hits):
            return {}
        errors = np.concatenate([result.measuring_errors for result in self.per_class.values()])
        keys = "length_error", "width_error", "angle_error"
        return dict(zip(keys, np.median(errors, axis=0).tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON."""
        return {
            "images": len(self.found),
            "threshold": float(self.threshold),
            **_figures(self),
            "calibration_error": self.calibration_error,
            "turned": self.turned,
            **self.measuring,
            "classes": {name: _figures(result) for name, result in self.per_class.items()},
        }

    def table(self) -> list[list[str]]:
        """Headings, a row of percentages for each class and, if there are several, one for all."""
        rows: list[tuple[str, Evaluation | ClassEvaluation]] = list(self.per_class.items())
        if len(rows) > 1:
            rows.append(("all", self))
        table = [["class", "objects", *FIGURES.values()]]
        for name, result in rows:
            figures = _figures(result)
            cells = [
                "-" if figures[key] is None else f"{100 * figures[key]:.1f}" for key in FIGURES
            ]
            table.append([name, str(figures["objects"]), *cells])
        return table

    def summary(self) -> str:
        table = self.table()
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table
        ]
        counts = self.counts
        lines.append(
            f"At confidence {self.threshold:.2f}: found {counts.hits} of {counts.objects}, "
            f"false alarms {counts.false_alarms}, images {len(self.found)}. "
            f"Calibration error {self.calibration_error:.3f}."
        )
        return "\n".join([*lines, *self.notes_on_turning()])

    __repr__ = summary

    def notes_on_turning(self) -> list[str]:
        if self.measuring:
            errors = "length {length_error:.1%}, width {width_error:.1%}, angle {angle_error:.1f}"
            return [f"Turned boxes. Median errors: {errors.format(**self.measuring)} degrees."]
        if any(self._turned_sides) and not self.turned:
            return ["Only one side has turned boxes, so their enclosing boxes were compared."]
        return []

    def boxes_of(self, each: "Detections | LabelledImage") -> Boxes | Corners:
        """An image's detections or labels, as the kind of box that is compared."""
        upright = each.xyxy if isinstance(each, Detections) else each.boxes
        if not self.turned:
            return upright
        return turned.corners(upright) if each.corners is None else each.corners

    def _scene(self, name: str, found: Detections, image: "LabelledImage") -> Scene:
        rows = np.flatnonzero(_named(name, self.model_names)[found.class_id])
        rows = rows[np.lexsort((-found.score[rows], -found.confidence[rows]))]
        labelled = _named(name, self.truth.class_names)[image.class_id]
        return Scene(
            self.boxes_of(found)[rows].astype(float),
            found.confidence[rows],
            found.score[rows],
            self.boxes_of(image)[labelled].astype(float),
            image.ignore[labelled],
        )

    def _class_mean(self, figure: str) -> float:
        values = [getattr(each, figure) for each in self.per_class.values() if len(each.objects)]
        return float(np.mean(values)) if values else 0.0


def _has_an_angle(image: "LabelledImage") -> bool:
    """A set may have been read as oriented and still hold only upright boxes."""
    return image.corners is not None and bool((turned.measures(image.corners)[:, 4] % 90).any())


def _named(name: str, names: tuple[str, ...]) -> Flags:
    return np.array([other == name for other in names], dtype=bool)


def _figures(result: Evaluation | ClassEvaluation) -> dict[str, Any]:
    """Without an object to find, only the false alarms mean anything."""
    counts = result.counts
    figures = {key: getattr(result, key) if counts.objects else None for key in FIGURES}
    return {**figures, **vars(counts)}


def _names_in_truth(names: tuple[str, ...], truth: "Dataset") -> tuple[str, ...]:
    """Classes pair by name, except that a lone class pairs with a lone class of any name."""
    used = np.unique(np.concatenate([image.class_id[~image.ignore] for image in truth.images]))
    labelled = tuple(truth.class_names[int(class_id)] for class_id in used)
    if not labelled or set(names) & set(truth.class_names):
        return names
    if len(names) == len(labelled) == 1:
        return labelled
    raise HogdetError(
        f"the model finds {', '.join(map(repr, names))} but the labels name "
        f"{', '.join(map(repr, labelled))}; use the model's class names in the labels"
    )
