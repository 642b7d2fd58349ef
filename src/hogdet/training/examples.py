"""The verifier's training examples."""

import dataclasses
from typing import NamedTuple

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Flags, Floats, Ints
from hogdet.detection.model import Scanner
from hogdet.detection.search import Candidates, framed
from hogdet.training.job import Job
from hogdet.training.proposals import Proposals
from hogdet.training.sampling import background_views, object_views, part_views, whole_negative_crops
from hogdet.training.views import BACKGROUND, Views
from hogdet.tune import T

UNDECIDED = -2  # Neither on an object nor clear of them.
MOST_OBJECT_COPIES = 16000


class Examples(NamedTuple):
    """The proposals come first, in order."""

    views: Views
    folds: Ints
    boxed: Flags
    """Near enough to an object to learn the way to its box."""
    doubtful: Flags
    """Background by the labels, but perhaps an object that nobody labelled."""
    fit: Floats
    sampled: Flags
    """An object or a random patch, as `classify` will meet them."""
    hardest_first: Ints
    """Rows of objects and of background by turns, with the most misleading background first."""


def make_examples(job: Job, scanner: Scanner, proposals: Proposals) -> Examples:
    random = job.random
    proposed, overlap, stray = _proposal_views(job, scanner, proposals)
    objects, parts = _labelled_views(job)
    patches = _random_views(job, max(T("vrand", 200), len(objects) // 12))
    wrong = np.flatnonzero(proposed.class_id == BACKGROUND)
    wrong = wrong[np.argsort(-Candidates.join(proposals.found).scores[wrong], kind="stable")]
    # The worst mistakes are copied as the objects are, so that no pose or greyness tells them apart.
    copies = np.resize(wrong[: len(objects) // T("hardrep", 2)], int(T("vhard", 1.0) * len(objects)) * (len(wrong) > 0))
    mistakes = _jittered(job, job.symmetry.poses(proposed[copies], 1 + random.integers(2, size=len(copies)), random, keep_shape=True))

    kinds = proposed, objects, patches, parts, mistakes
    views = Views.join(*kinds)
    kind = np.repeat(np.arange(len(kinds)), list(map(len, kinds)))
    # Grey copies teach shape as well as colour, so that the model also works without it.
    views = dataclasses.replace(views, grey=(kind > 0) & (random.random(len(views)) < T("grey", 0.15)))
    boxed = kind == 1
    boxed[: len(proposed)] = overlap >= T("regiou", 0.4)
    doubtful = np.zeros(len(views), bool)
    doubtful[kind == 0], doubtful[kind == 4] = stray, stray[copies]
    fit = np.ones(len(views))
    fit[kind == 0] = np.clip((overlap - T("lo", 0.35)) / (T("hi", 0.65) - T("lo", 0.35)), 0, 1)

    positives = random.permutation(np.flatnonzero(kind == 1))
    negatives = np.concatenate([wrong, random.permutation(np.flatnonzero(kind > 1))])
    turns = np.concatenate([np.arange(len(positives)), np.arange(len(negatives))])
    return Examples(
        views,
        job.folds.of(views.image, views.pivot),
        boxed,
        doubtful,
        fit,
        np.isin(kind, (1, 2)),
        np.concatenate([positives, negatives])[np.argsort(turns, kind="stable")],
    )


def _proposal_views(job: Job, scanner: Scanner, proposals: Proposals) -> tuple[Views, Floats, Flags]:
    """Every proposal, with the class of the object that it is on, and whether it is near one."""
    parts, overlaps, strays = [], [], []
    for index, found in zip(proposals.images, proposals.found, strict=True):
        image, frames = job.scenes.images[index], framed(scanner, found)
        classes = np.where(job.scenes.is_clear(index, found.boxes, overlap=T("negiou", 0.35)), BACKGROUND, UNDECIDED)
        objects = np.flatnonzero(~image.ignore)
        nearest, overlap = geometry.nearest(found.boxes, image.boxes[objects])
        near, on, truth = overlap >= T("regiou", 0.4), overlap >= T("posiou", 0.35), frames.copy()
        truth[near] = image.boxes[objects[nearest[near]]]
        classes[on] = image.class_id[objects[nearest[on]]]
        parts.append(Views.upright(np.full(len(frames), index), truth, classes, frames))
        overlaps.append(overlap)
        strays.append(job.scenes.may_be_unlabelled(index, found.boxes))
    return Views.join(*parts), np.concatenate(overlaps), np.concatenate(strays)


def _labelled_views(job: Job) -> tuple[Views, Views]:
    """Posed copies of the objects, framed about as loosely as proposals are, and parts of them."""
    each = T("vpos_k", 10) * (2 if job.symmetry.quarter_turns or job.symmetry.rotation else 1)
    wanted = np.clip(each * len(job.scenes.objects.boxes), T("vpos_min", 600), T("vpos_max", 12000))
    posed = object_views(job.scenes, job.symmetry, wanted * job.recipe.jitter, MOST_OBJECT_COPIES, job.random)
    shape_of = job.plan.shape_of(posed)
    objects = Views.join(*(posed[shape_of == i].framed(shape.window) for i, shape in enumerate(job.plan.shapes)))
    some = job.random.permutation(len(objects))[: int(len(objects) * T("parts", 0.25))]
    return _jittered(job, objects), part_views(objects[some], 0.5 if job.scenes.dataset.crops else T("zoom", 0.7), job.random)


def _jittered(job: Job, views: Views) -> Views:
    # By a share of the mean side, since a thin object is missed by more of its width.
    sizes = geometry.sizes(views.frame)
    shift: Floats = T("vjit", 0.08) * np.sqrt(sizes.prod(axis=1, keepdims=True)) / sizes
    return views.jitter(shift, T("vjits", 0.12), job.random) if job.recipe.jitter else views


def _random_views(job: Job, count: int) -> Views:
    parts = []
    for shape in job.plan.shapes:
        share = count // len(job.plan.shapes) + 1
        patches = background_views(job.scenes, shape.window, job.scan_range(shape), share, job.random)
        whole = whole_negative_crops(job.scenes, shape.window, share, are_windows=job.crops_are_windows)
        parts += [whole, patches]
    return Views.join(*parts)
