"""Settle the size prior, calibration and the threshold on held-out detections."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Flags, Floats, Ints
from hogdet.datasets import LabelledImage
from hogdet.detection.candidates import Candidates, outlines
from hogdet.detection.model import Model
from hogdet.detection.nms import Suppression
from hogdet.evaluation import Evaluation, evaluate_detections
from hogdet.evaluation.matching import IGNORED, match
from hogdet.learn.calibration import Calibration, chance_right, fit_calibration
from hogdet.training.data.guesses import without_guesses
from hogdet.training.data.images import Images, outlines_in
from hogdet.training.held_out import HeldOut
from hogdet.training.plan import Plan

SIZE_WEIGHTS = 0.6, 1.2  # In logits.
SURE = 4.0  # The logit of what is thought 95% right, before any evidence.
LEAST_EVIDENCE = 5.0  # Log likelihood that a size prior must gain. Less could be chance.
LEAST_THRESHOLD = 0.35  # A lower one gives a weak model no better F1, and a worse count.
CROP_ODDS = 1 / 3  # `classify` expects one crop in four to show the object.


class _Marked(NamedTuple):
    """The detections of each image and, end to end, how they fared."""

    kept: list[Candidates]
    right: Flags
    weights: Floats
    share: Floats
    """The chance that a right one has a label to show it."""


def calibrate(
    images: Images, plan: Plan, model: Model, held_out: HeldOut
) -> tuple[Model, Evaluation]:
    names, suppression = images.dataset.class_names, model.suppression
    marked = _mark(plan, held_out, suppression)
    if plan.size_prior and plan.labelled_share == 1:
        suppression = _with_size_prior(images, suppression, marked)
        marked = _mark(plan, held_out, suppression) if suppression.size_weight else marked
    kept, right, weights, share = marked
    _, scores, classes, _ = Candidates.join(kept)
    sure = SURE * suppression.temperature
    calibration = fit_calibration(
        scores, right, weights, classes, len(names), held_out.prior, sure, share
    )

    # With true probabilities, F1 is highest at a threshold of half that F1 (Lipton et al. 2014).
    truth = replace(images.dataset, images=tuple(held_out.truth))
    confidence = calibration.probability(scores, classes)
    order, hits = (
        np.argsort(-confidence, kind="stable"),
        weights * chance_right(confidence, right, share),
    )
    objects = sum((~image.ignore).sum() / _share(plan, image) for image in held_out.truth)
    f1 = 2 * np.cumsum(hits[order]) / (np.cumsum(weights[order]) + max(objects, hits.sum(), 1))
    threshold = round(max(float(f1.max(initial=0)) / 2, LEAST_THRESHOLD), 2)
    model = replace(model, suppression=suppression, calibration=calibration, threshold=threshold)
    detections = [
        model.calibrated(each, image.size, 0)
        for each, image in zip(kept, truth.images, strict=True)
    ]
    return model, evaluate_detections(detections, truth, threshold)


def crop_calibration(scores: Floats, is_object: Flags, logit: float = 1.0) -> Calibration:
    """`logit` is what one is worth on the scale of these scores."""
    background_weight = is_object.sum() / max((~is_object).sum(), 1) / CROP_ODDS
    return fit_calibration(
        scores, is_object, np.where(is_object, 1, background_weight), sure=SURE * logit
    )


def _mark(plan: Plan, held_out: HeldOut, suppression: Suppression) -> _Marked:
    kept, right, weights, share = [], [], [], []
    for image, found in zip(held_out.truth, held_out.found, strict=True):
        kept.append(suppression.apply(found, image.size))
        outcomes = _outcomes(kept[-1], without_guesses(image), plan.match_overlap)
        right.append(outcomes >= 0)
        weights.append(1.0 * (outcomes != IGNORED))
        share.append(np.full(len(outcomes), _share(plan, image)))
    return _Marked(kept, *map(np.concatenate, (right, weights, share)))


def _share(plan: Plan, image: LabelledImage) -> float:
    return plan.labelled_share if image.complete is False else 1.0


def _outcomes(found: Candidates, image: LabelledImage, overlap: float) -> Ints:
    outcomes = np.empty(len(found.scores), int)
    for each in set(found.class_id.tolist()):
        chosen, labelled = found.class_id == each, image.ignore | (image.class_id == each)
        outcomes[chosen] = match(
            outlines(found.boxes[chosen]),
            outlines_in(image)[labelled],
            image.ignore[labelled],
            overlap,
        )
    return outcomes


def _with_size_prior(images: Images, suppression: Suppression, marked: _Marked) -> Suppression:
    """Mark small boxes down, if the held-out detections clearly call for it."""
    boxes, scores, classes, _ = Candidates.join(marked.kept)
    heights = geometry.sizes(images.objects.boxes)[:, 1]
    least, greatest = np.quantile(heights, [0.02, 0.9]).tolist()

    def cost(option: Suppression) -> float:
        adjusted, class_count = scores + option.size_prior(boxes), len(images.dataset.class_names)
        calibration = fit_calibration(
            adjusted,
            marked.right,
            marked.weights,
            classes,
            class_count,
            sure=SURE * suppression.temperature,
        )
        probability = calibration.probability(adjusted, classes)
        likelihood = np.where(marked.right, probability, 1 - probability)
        surprise = float(-marked.weights @ np.log(likelihood + 1e-12))
        return surprise + LEAST_EVIDENCE * (option.size_weight > 0)

    options = [
        replace(
            suppression, size_weight=each * suppression.temperature, size_limits=(least, greatest)
        )
        for each in SIZE_WEIGHTS
    ]
    return min([suppression, *options], key=cost)
