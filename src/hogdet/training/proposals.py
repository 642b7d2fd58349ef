"""What the templates find in images that they were not trained on."""

import dataclasses
from typing import NamedTuple

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Ints
from hogdet.detection.model import Scanner
from hogdet.detection.search import Candidates, propose, thin
from hogdet.training.job import Job
from hogdet.training.proposer import Proposer
from hogdet.tune import T

MOST_IMAGES = 2500
MOST_IMAGES_TO_CALIBRATE = 300  # Enough when no verifier has to learn from them.


class Proposals(NamedTuple):
    images: Ints
    found: list[Candidates]
    """For each of those images."""


def held_out_proposals(job: Job, proposer: Proposer) -> Proposals:
    scenes = job.scenes
    most = MOST_IMAGES if job.has_verifier else MOST_IMAGES_TO_CALIBRATE
    # However rare the images with objects are, some are kept.
    order = job.random.permutation(len(scenes.images))
    images = np.union1d(order[:most], order[scenes.has_objects[order]][: most // 3])
    lowest = T("lowest", -1.25) if job.has_verifier else -1.0
    scanners = [
        _with_templates(scanner, size_range=[job.scan_range(shape) for shape in job.plan.shapes], floor=[lowest] * len(job.plan.shapes))
        for scanner in proposer.held_out
    ]

    def scan(index: int) -> Candidates:
        pyramid, parts = scenes.pyramid(index), []
        for fold in job.folds.in_image(index):
            found = propose(scanners[fold], pyramid, peaks=job.recipe.fusion == "greedy" or job.has_verifier)
            folds = job.folds.of(np.full(len(found.boxes), index), geometry.centres(found.boxes))
            parts.append(found.select(folds == fold))
        return thin(Candidates.join(parts)) if job.has_verifier else Candidates.join(parts)

    return Proposals(images, scenes.map("Scanning held-out images", scan, images))


def raise_floors(job: Job, scanner: Scanner, proposals: Proposals) -> tuple[Scanner, Proposals]:
    """Drop the weak proposals that would cost the verifier time and find next to nothing."""
    scenes = job.scenes
    found = Candidates.join(proposals.found)
    best = []  # Each object's best score.
    for index, each in zip(proposals.images, proposals.found, strict=True):
        image = scenes.images[index]
        hits = geometry.iou(image.boxes[~image.ignore], each.boxes) >= 0.5
        best += np.where(hits, each.scores, -np.inf).max(axis=1, initial=-np.inf).tolist()
    megapixels = scenes.sizes[proposals.images].prod(axis=1).sum() / 1e6
    affordable = int(T("ppm", 80) * megapixels + 3 * len(best))
    floor = T("lowest", -1.25)
    if len(found.scores) > affordable and np.isfinite(best).any():
        needed = np.quantile(np.array(best)[np.isfinite(best)], 0.01)
        floor = max(floor, float(min(needed, np.sort(found.scores)[-affordable])))
    if T("v", 0): print("\nfloor", floor, "recall", np.mean(np.array(best) >= floor), np.isfinite(best).mean(), "per image", (found.scores >= floor).sum() / len(proposals.images), len(found.scores) / len(proposals.images))
    kept = [each.select(each.scores >= floor) for each in proposals.found]
    return _with_templates(scanner, floor=[floor] * len(scanner.templates)), proposals._replace(found=kept)


def _with_templates(scanner: Scanner, **columns: list[object]) -> Scanner:
    """The scanner with fields of its templates replaced, from a list for each field."""
    templates = tuple(
        dataclasses.replace(template, **{name: column[index] for name, column in columns.items()})
        for index, template in enumerate(scanner.templates)
    )
    return dataclasses.replace(scanner, templates=templates)
