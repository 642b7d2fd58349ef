"""Scores a model on crop folders: each crop whole, and every window of the negatives."""

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.core.errors import HogdetError
from hogdet.core.threads import Progress, parallel_map, reporting
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.model import Model
from hogdet.detection.pyramid import Pyramid
from hogdet.evaluation import CropEvaluation, evaluate_crops

MOST_KEPT = 0.02  # Of an image's windows. The benchmark's curve ends at 1 in 100.


def evaluate_on_crops(
    model: Model, crops: Dataset, threads: int | None, progress: Progress | None
) -> CropEvaluation:
    if len(model.class_names) != 1:
        raise HogdetError("crop folders can only score a model of one class; give labelled images")
    positives = [image for image in crops.images if len(image.boxes)]
    negatives = [image for image in crops.images if not len(image.boxes)]

    def score(image: LabelledImage) -> tuple[float, float]:
        return _crop_scores(model, Pyramid(image.pixels()))

    scored = parallel_map(
        reporting(score, progress, "Positives", len(positives)), positives, threads
    )
    scores, as_windows = np.reshape(scored, (-1, 2)).T
    floor = float(scores.min(initial=0))  # Below every positive, the curve is flat.

    def scan(image: LabelledImage) -> tuple[float, Floats, int]:
        pyramid = Pyramid(image.pixels())
        whole, as_window = _crop_scores(model, pyramid)
        windows, count = _background_scores(model, pyramid, floor)
        return (whole, windows, count) if count > 1 else (whole, np.array([as_window]), 1)

    scanned = parallel_map(
        reporting(scan, progress, "Negatives", len(negatives)), negatives, threads
    )
    return evaluate_crops(
        model.crop_calibration.probability(scores),
        model.crop_calibration.probability(np.array([whole for whole, _, _ in scanned])),
        as_windows,
        np.concatenate([np.zeros(0), *(windows for _, windows, _ in scanned)]),
        sum(count for *_, count in scanned),
    )


def _crop_scores(model: Model, pyramid: Pyramid) -> tuple[float, float]:
    """A crop's score for `classify`, and in a scan, where a verifier sees only what is proposed."""
    score = model.score_crops([pyramid])[0]
    return score, score if model.would_propose(pyramid) else -np.inf


def _background_scores(model: Model, pyramid: Pyramid, floor: float) -> tuple[Floats, int]:
    """The highest scores from `floor` up, with no suppression, and the number of windows tried.

    A verifier scores the windows that are proposed; the others count as rejected.
    """
    scores, count = model.score_windows(pyramid, floor)
    # Windows that were dropped stand last, so that a model with no false positives has a curve.
    kept = min(count, max(1000, int(MOST_KEPT * count)))
    return np.sort(np.concatenate([np.full(kept, -np.inf), scores]))[::-1][:kept], count
