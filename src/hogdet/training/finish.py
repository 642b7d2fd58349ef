"""Settle suppression, calibration and the threshold on held-out detections."""

import dataclasses
from typing import NamedTuple

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Flags, Floats, Ints
from hogdet.datasets import LabelledImage
from hogdet.training.pool import probably_objects
from hogdet.detection.model import Fusion
from hogdet.detection.search import Candidates, calibrated, fuse
from hogdet.evaluation import Evaluation, evaluate_detections
from hogdet.evaluation.matching import IGNORED, match
from hogdet.learn.calibration import Calibration, fit_calibration
from hogdet.training.job import Job
from hogdet.tune import T


CROP_OVERLAP = 0.3  # A crop frames its object loosely, so less overlap counts as finding it.
UNLABELLED_SHARE = 0.03  # Of the objects. Fewer confident strays are just the worst mistakes.
MOST_BACKGROUND_WEIGHT = 5.0


class Finish(NamedTuple):
    fusion: Fusion
    calibration: Calibration
    threshold: float
    evaluation: Evaluation
    unlabelled: int
    """How many detections are probably objects that have no label."""


def finish(job: Job, images: Ints, found: list[Candidates]) -> Finish:
    dataset = job.scenes.dataset
    truth = dataclasses.replace(dataset, images=tuple(dataset.images[index] for index in images))
    fusion = choose_fusion(job)
    fused = [fuse(each, fusion, image.size) for each, image in zip(found, truth.images, strict=True)]
    _, scores, classes = Candidates.join(fused)

    overlap = CROP_OVERLAP if dataset.crops else 0.5
    outcomes = np.concatenate([_outcomes(*pair, overlap) for pair in zip(fused, truth.images, strict=True)])
    right, weights, unlabelled = outcomes >= 0, (outcomes != IGNORED).astype(float), 0
    if right.any() and not dataset.crops:
        unlabelled = _allow_for_unlabelled(job, images, fused, right, weights)
    calibration = fit_calibration(scores, right, weights, classes, len(dataset.class_names))

    # With true probabilities, F1 is highest at a threshold of half that F1 (Lipton et al. 2014).
    order = np.argsort(-calibration.probability(scores, classes), kind="stable")
    objects = sum(int((~image.ignore).sum()) for image in truth.images)
    best_f1 = (2 * np.cumsum(right[order]) / (np.cumsum(weights[order]) + objects)).max(initial=0)
    threshold = round(max(float(best_f1) / 2, 0.2), 2)
    detections = [
        calibrated(each, calibration, dataset.class_names, image.size)
        for each, image in zip(fused, truth.images, strict=True)
    ]
    return Finish(fusion, calibration, threshold, evaluate_detections(detections, truth, threshold), unlabelled)


def _outcomes(found: Candidates, image: LabelledImage, overlap: float) -> Ints:
    outcomes = np.empty(len(found.scores), int)
    for kind in set(found.kinds.tolist()):
        chosen, labelled = found.kinds == kind, image.ignore | (image.class_id == kind)
        outcomes[chosen] = match(found.boxes[chosen], image.boxes[labelled], image.ignore[labelled], overlap)
    return outcomes


def _allow_for_unlabelled(job: Job, images: Ints, fused: list[Candidates], right: Flags, weights: Floats) -> int:
    """If labels are missing, change `weights` so that finding those objects is not a mistake."""
    scores = Candidates.join(fused).scores
    labelled = np.repeat(job.scenes.has_objects[images], [len(each.scores) for each in fused])
    stray = np.concatenate([job.scenes.may_be_unlabelled(i, each.boxes) for i, each in zip(images, fused, strict=True)])
    doubted = stray & probably_objects(scores, scores[right])
    if doubted.sum() <= max(2, UNLABELLED_SHARE * right.sum()):
        return 0
    # Backgrounds hold no object, so they tell the true rate of false alarms, if they yield enough.
    stand_in = (stray.sum() + (~labelled).sum()) / max((~labelled).sum(), 1)
    if stand_in <= MOST_BACKGROUND_WEIGHT:
        weights[stray], weights[~labelled] = 0, stand_in
    else:
        weights[doubted] = 0
    return int(doubted.sum())


def choose_fusion(job: Job) -> Fusion:
    """Suppress as hard as the labels allow: nearly all true neighbours must survive."""
    overlaps, covers = [0.0], [0.0]
    for index in np.flatnonzero(job.scenes.has_objects)[:1000]:
        image = job.scenes.images[index]
        boxes, classes = image.boxes[~image.ignore][:500], image.class_id[~image.ignore][:500]
        others = ~np.eye(len(boxes), dtype=bool)
        overlaps += (geometry.iou(boxes, boxes) * others).max(axis=1).tolist()
        covers += (geometry.covered(boxes, boxes) * (others & (classes[:, None] == classes))).max(axis=1).tolist()
    overlap, cover = np.quantile([overlaps, covers], T("fq", 0.98), axis=1)
    return Fusion(job.recipe.fusion, T("ov", float(np.clip(overlap + 0.05, 0.45, 0.7))), T("cov", float(np.clip(cover + 0.05, 0.7, 1.0))))
