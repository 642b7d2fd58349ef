"""Train the networks: without one fold, which scores them, and then on everything."""

from dataclasses import replace

import numpy as np

from hogdet.datasets import Dataset
from hogdet.detection.networks.model import NetworkModel
from hogdet.training.calibration import calibrate, crop_calibration
from hogdet.training.data.alignment import aligned
from hogdet.training.data.cache import Cache
from hogdet.training.data.cleaning import cleaned
from hogdet.training.data.collage import as_scenes
from hogdet.training.data.images import Images
from hogdet.training.held_out import Trained, crop_scores
from hogdet.training.networks.rounds import NetworkLearner
from hogdet.training.networks.self_training import guess_again, self_train
from hogdet.training.plan import Plan
from hogdet.training.portraits import average_gradient, examples, linearised
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

TRIAL_SHARE, HELD_OUT_SHARE = 0.12, 0.4  # Of the steps. The second includes the first.
STEPS_FOR_A_TRIAL = 600
CROP_ZOOMS = (0.82,)
# Less error than these ends training after the trial, or shortens the last round.
EASY_ERROR, HARD_ERROR = 0.03, 0.1


def prepare(dataset: Dataset, recipe: NetworkRecipe, cache: Cache, workers: Workers) -> Images:
    """The pictures and their boxes. Crops become such pictures."""
    budget = recipe.memory_mb * 2**20
    dataset = dataset.with_orientation(any(each.corners is not None for each in dataset.images))
    own = Cache() if dataset.crops else cache
    own.open(dataset, budget // (1 + dataset.crops), may_shrink=True)
    images = Images(cleaned(dataset, recipe, own, workers), own)
    if not dataset.crops:
        return images
    scenes = as_scenes(aligned(images, workers) if recipe.align_crops else images)
    cache.open(scenes, budget // 2, may_shrink=True)
    return Images(scenes, cache)


def fit(
    images: Images, recipe: NetworkRecipe, plan: Plan, random: np.random.Generator, workers: Workers
) -> Trained:
    """The rounds that hold a fold out say how long the last need be."""
    learner = NetworkLearner(images, recipe, plan, random, workers)
    zooms = CROP_ZOOMS if recipe.zoom_crops else (1.0,)
    learner.model = replace(learner.model, crop_margin=recipe.crop_margin, crop_zooms=zooms)
    fold, done = plan.folds.to_hold_out(images), 0.0
    for share in _held_out_shares(learner.steps):
        learner.learn(share, without=fold)
        held_out, done = learner.held_out(fold), done + share
        error = _error(calibrate(images, plan, learner.model, held_out)[1].ap50, held_out.objects)
        if error < EASY_ERROR:
            break

    def finish(calibrated: NetworkModel) -> tuple[NetworkModel, int]:
        scores = crop_scores(images, held_out, calibrated, random, workers)
        learner.model = replace(calibrated, crop_calibration=crop_calibration(*scores))
        guess_again(learner)
        learner.learn(_last_share(done, error))
        unlabelled = self_train(learner)
        return _with_portraits(learner.model, images, plan, random, workers), unlabelled

    method = "a proposal network on FHOG, and a verifier" + ", for turned boxes" * images.oriented
    return Trained(learner.model, held_out, method, finish=finish, unlearned=learner.proposals())


def _with_portraits(
    model: NetworkModel, images: Images, plan: Plan, random: np.random.Generator, workers: Workers
) -> NetworkModel:
    posed, verifier = examples(images, plan.symmetry, random), model.verifier
    posed = replace(posed, frame=verifier.frames(posed.frame))
    return replace(
        model,
        average_gradient=average_gradient(images, posed, verifier.window, workers),
        linearised=linearised(images, verifier, random, workers),
    )


def _held_out_shares(steps: int) -> list[float]:
    """A long training starts with a short trial, which is enough for an easy set."""
    if steps < STEPS_FOR_A_TRIAL:
        return [HELD_OUT_SHARE]
    return [TRIAL_SHARE, HELD_OUT_SHARE - TRIAL_SHARE]


def _error(ap: float, objects: int) -> float:
    """A perfect score on a few objects says little, so a part of one more is taken to be missed."""
    return 1 - ap * objects / (objects + 0.25)


def _last_share(done: float, error: float) -> float:
    return done * (1 / HELD_OUT_SHARE - 1) * float(np.clip(error / HARD_ERROR, 0.5, 1))
