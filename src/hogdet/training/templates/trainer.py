"""Train a model of templates, and find out how it does on images that it has not seen."""

from dataclasses import replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.words import counted
from hogdet.datasets import Dataset
from hogdet.detection.candidates import Candidates
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.detection.templates.meanshift import MeanShift
from hogdet.detection.templates.model import LOGIT, TemplateModel
from hogdet.detection.templates.scan import propose
from hogdet.learn.calibration import Calibration
from hogdet.training.calibration import crop_calibration
from hogdet.training.data.alignment import aligned
from hogdet.training.data.cache import Cache
from hogdet.training.data.cleaning import cleaned
from hogdet.training.data.images import Images
from hogdet.training.held_out import HeldOut, Trained, as_truth, crop_scores, verified
from hogdet.training.plan import Plan, overlap_limits
from hogdet.training.portraits import average_gradient, examples
from hogdet.training.recipe import TemplateRecipe
from hogdet.training.templates.fitting import train_templates
from hogdet.training.templates.kernel import kernel_samples, train_kernel_verifiers
from hogdet.training.templates.plan import crops_are_windows, misfits, plan_templates
from hogdet.training.workers import Workers

IMAGES_TO_CALIBRATE = 300
CROP_ZOOMS = 1.0, 0.85, 0.72


def prepare(dataset: Dataset, recipe: TemplateRecipe, cache: Cache, workers: Workers) -> Images:
    """Templates learn from crops as they are, as the published methods do."""
    dataset = dataset.with_orientation(False)
    cache.open(dataset, recipe.memory_mb * 2**20 // 4, may_shrink=False)
    window = recipe.window if crops_are_windows(dataset, recipe) else None
    images = Images(cleaned(dataset, recipe, cache, workers, window, recipe.margin or 0), cache)
    return aligned(images, workers) if dataset.crops and recipe.align_crops else images


def fit(
    images: Images,
    recipe: TemplateRecipe,
    plan: Plan,
    random: np.random.Generator,
    workers: Workers,
) -> Trained:
    own, folds = (
        plan_templates(images, plan.posed, recipe, plan.symmetry, random, workers),
        plan.folds,
    )
    templates = train_templates(images, own, folds, random, workers)
    posed, window = examples(images, plan.symmetry, random), own.shapes[0].window
    first = own.shape_of(posed) == 0
    posed = (posed[first] if first.any() else posed).framed(window)
    overlap, cover, _ = overlap_limits(images, by_class=False)
    model = TemplateModel.uncalibrated(
        templates.sliding_window,
        class_names=images.dataset.class_names,
        suppression=(Suppression if own.peaks else MeanShift)(overlap, cover, temperature=LOGIT),
        crop_calibration=Calibration()  # A logistic model's output is a probability already.
        if recipe.learner == "logistic"
        else crop_calibration(templates.sample_scores, templates.samples.class_id >= 0, LOGIT),
        crop_margin=recipe.crop_margin,
        crop_zooms=CROP_ZOOMS if recipe.zoom_crops else (1.0,),
        window_crops=own.crops_are_windows
        or bool(recipe.window and recipe.margin and not images.dataset.crops),
        average_gradient=average_gradient(images, posed, window, workers),
    )
    windows = ", ".join(dict.fromkeys("{}x{}".format(*each.window.size) for each in own.shapes))
    method = (
        f"{counted(len(own.shapes), 'template')} ({windows}) on {type(own.descriptor).__name__}"
    )

    def held_out_hits(index: int) -> Candidates:
        """Each fold's part of the image, by the templates that were trained without that fold."""
        pyramid, parts = images.pyramid(index), []
        for fold in folds.in_image(index):
            found = propose(templates.held_out[fold], pyramid, Search(), peaks=own.peaks)
            inside = folds.of(np.full(len(found.boxes), index), geometry.centres(found.boxes))
            parts.append(found.select(inside == fold))
        return Candidates.join(parts)

    if recipe.learner != "kernel":  # Cheap to fit without each fold, so every image gets a result.
        scanned = images.some(IMAGES_TO_CALIBRATE, random)
        found = workers.map("Scanning held-out images", held_out_hits, scanned)
        held_out = HeldOut([as_truth(images[i]) for i in scanned], found, every_fold=True)
        return Trained(model, held_out, method, misfits(images, own))

    views, fold = kernel_samples(images, templates, own), folds.to_hold_out(images)
    rows = np.flatnonzero(folds.of(views.image, views.pivot) == fold)
    trial, verifier = train_kernel_verifiers(images, views, rows, own, workers)
    scanned = images.some(IMAGES_TO_CALIBRATE * folds.count, random)
    tried = replace(model, verifier=trial)
    held_out = verified(images, folds, fold, tried, held_out_hits, scanned, workers)
    scores = crop_scores(images, held_out, tried, random, workers)
    model = replace(model, verifier=verifier, crop_calibration=crop_calibration(*scores, LOGIT))
    return Trained(model, held_out, f"{method}, and a kernel SVM", misfits(images, own))
