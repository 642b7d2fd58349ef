"""Settle suppression, calibration and the threshold on held-out detections."""

import dataclasses
from typing import NamedTuple

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Ints
from hogdet.detection.model import Fusion
from hogdet.detection.search import Candidates, calibrated, fuse
from hogdet.evaluation import Evaluation, evaluate_detections
from hogdet.evaluation.matching import IGNORED, match
from hogdet.learn.calibration import Calibration, fit_calibration
from hogdet.training.job import Job
from hogdet.tune import T


class Finish(NamedTuple):
    fusion: Fusion
    calibration: Calibration
    threshold: float
    evaluation: Evaluation


def finish(job: Job, images: Ints, found: list[Candidates]) -> Finish:
    dataset = job.scenes.dataset
    truth = dataclasses.replace(dataset, images=tuple(dataset.images[index] for index in images))
    fusion = choose_fusion(job)
    fused = [fuse(each, fusion, image.size) for each, image in zip(found, truth.images, strict=True)]

    outcomes = []
    for each, image in zip(fused, truth.images, strict=True):
        outcome = np.empty(len(each.scores), int)
        for kind in set(each.kinds.tolist()):
            labelled = image.ignore | (image.class_id == kind)
            outcome[each.kinds == kind] = match(each.boxes[each.kinds == kind], image.boxes[labelled], image.ignore[labelled])
        outcomes.append(outcome)
    judged = np.concatenate(outcomes) != IGNORED
    _, scores, classes = Candidates.join(fused).select(judged)
    right = np.concatenate(outcomes)[judged] >= 0
    calibration = fit_calibration(scores, right, classes, len(dataset.class_names))

    # With true probabilities, F1 is highest at a threshold of half that F1 (Lipton et al. 2014).
    hits = np.cumsum(right[np.argsort(-calibration.probability(scores, classes), kind="stable")])
    objects = sum(int((~image.ignore).sum()) for image in truth.images)
    best_f1 = (2 * hits / (np.arange(1, len(hits) + 1) + objects)).max(initial=0)
    threshold = round(max(float(best_f1) / 2, 0.2), 2)
    detections = [
        calibrated(each, calibration, dataset.class_names, image.size)
        for each, image in zip(fused, truth.images, strict=True)
    ]
    return Finish(fusion, calibration, threshold, evaluate_detections(detections, truth, threshold))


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
    return Fusion(job.recipe.fusion, T("ov", float(np.clip(overlap + 0.05, 0.35, 0.7))), T("cov", float(np.clip(cover + 0.05, 0.6, 1.0))))
