"""The verifier's training examples."""

import dataclasses

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats
from hogdet.detection.model import Scanner
from hogdet.detection.search import Candidates, framed
from hogdet.training.job import Job
from hogdet.training.proposals import Proposals
from hogdet.training.sampling import background_views, object_views, part_views, whole_negative_crops
from hogdet.training.views import BACKGROUND, Views
from hogdet.tune import T

UNDECIDED = -2  # Neither on an object nor clear of them.


def proposal_views(job: Job, scanner: Scanner, proposals: Proposals) -> tuple[Views, Floats, Floats]:
    """Every proposal, with the class of the object that it overlaps most, its template's score,
    and that overlap.
    """
    parts, overlaps = [], []
    for index, found in zip(proposals.images, proposals.found, strict=True):
        image, frames = job.scenes.images[index], framed(scanner, found)
        classes = np.where(job.scenes.is_clear(index, found.boxes, overlap=T("negiou", 0.35)), BACKGROUND, UNDECIDED)
        truth, overlap = frames.copy(), np.zeros(len(frames))
        if len(objects := np.flatnonzero(~image.ignore)):
            table = geometry.iou(found.boxes, image.boxes[objects])
            nearest, overlap = objects[table.argmax(axis=1)], table.max(axis=1)
            near = overlap >= T("regiou", 0.4)
            truth[near] = image.boxes[nearest[near]]
            classes = np.where(overlap >= T("posiou", 0.55), image.class_id[nearest], classes)
        parts.append(Views.upright(np.full(len(frames), index), truth, classes, frames))
        overlaps.append(overlap)
    return Views.join(*parts), Candidates.join(proposals.found).scores, np.concatenate(overlaps)


def labelled_views(job: Job, most: int) -> tuple[Views, Views]:
    """Posed copies of the objects, framed about as loosely as proposals are, and parts of them."""
    wanted = np.clip(T("vpos_k", 4) * len(job.scenes.objects.boxes), T("vpos_min", 400), most)
    posed = object_views(job.scenes, job.symmetry, wanted, most, job.random)
    shape_of = job.plan.shape_of(posed)
    objects = Views.join(*(posed[shape_of == i].framed(shape.window) for i, shape in enumerate(job.plan.shapes)))
    parts = part_views(objects[job.random.permutation(len(objects))[: int(len(objects) * T("parts", 0.15))]], job.random)
    if job.recipe.jitter:
        # As a share of the long side, so that a thin object may be missed by more of its width.
        sizes = geometry.sizes(objects.frame)
        shift = T("vjit", 0.06) * np.sqrt(sizes.prod(axis=1, keepdims=True)) / sizes
        objects = objects.jitter(shift, T("vjits", 0.1), job.random)
    return objects, parts


def random_views(job: Job, count: int) -> Views:
    """Background that no template chose, as `classify` will meet it."""
    parts = []
    for shape in job.plan.shapes:
        share = count // len(job.plan.shapes) + 1
        patches = background_views(job.scenes, shape.window, job.scan_range(shape), share, job.random)
        whole = whole_negative_crops(job.scenes, shape.window, share, are_windows=job.crops_are_windows)
        parts += [whole, patches]
    return Views.join(*parts)


def partly_grey(job: Job, views: Views) -> Views:
    """Grey copies teach shape as well as colour, so that the model also works without it."""
    return dataclasses.replace(views, grey=job.random.random(len(views)) < T("grey", 0.15))
