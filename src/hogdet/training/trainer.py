"""The whole of training, in order."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from hogdet.core.threads import kernels_on, serial_blas
from hogdet.datasets import Dataset
from hogdet.detection.model import Model, Scores
from hogdet.training.calibration import calibrate
from hogdet.training.data.cache import Cache
from hogdet.training.data.images import Images
from hogdet.training.examples import judging
from hogdet.training.examples.completion import completed
from hogdet.training.examples.learner import learn_from_examples
from hogdet.training.held_out import Trained
from hogdet.training.networks import trainer as networks
from hogdet.training.networks.starter import Start, starting_layers
from hogdet.training.plan import Plan, make_plan
from hogdet.training.recipe import NetworkRecipe, Recipe, TemplateRecipe
from hogdet.training.summary import summary
from hogdet.training.templates import trainer as templates
from hogdet.training.workers import Workers


class Trainer(Protocol):
    """The part of training that depends on the method. Each is a module."""

    def prepare(self, dataset: Dataset, recipe: Any, cache: Cache, workers: Workers) -> Images: ...

    def fit(
        self, images: Images, recipe: Any, plan: Plan, random: np.random.Generator, workers: Workers
    ) -> Trained: ...


TRAINERS: dict[type[Recipe], Trainer] = {NetworkRecipe: networks, TemplateRecipe: templates}


def train_model(
    dataset: Dataset, recipe: Recipe, seed: int, workers: Workers, cache: Cache | None = None
) -> Model:
    trainer, (looking, fitting) = TRAINERS[type(recipe)], np.random.default_rng(seed).spawn(2)

    def fit(complete: bool) -> tuple[Images, Plan, Trained]:
        images = completed(given, complete, start, looking, workers)
        planning, learning = fitting.spawn(2)
        plan = make_plan(images, recipe, planning, workers)
        return images, plan, trainer.fit(images, recipe, plan, learning, workers)

    with serial_blas(), kernels_on(workers.threads):
        given = trainer.prepare(dataset, recipe, cache or Cache(), workers)
        start = starting_layers(recipe.starter, looking)
        complete = not judging.few_among_many(given, start, looking, workers)
        images, plan, trained = fit(complete)
        if complete and _labels_are_missing(given, trained, start):
            images, plan, trained = fit(False)

        model, evaluation = calibrate(images, plan, trained.model, trained.held_out)
        is_scored = plan.folds.count > 1 and trained.held_out.objects
        return replace(
            model,
            held_out=Scores(evaluation.ap50, evaluation.f1) if is_scored else None,
            summary=summary(given, images, plan, trained._replace(model=model), evaluation),
        )


def train_from_examples(
    dataset: Dataset, recipe: NetworkRecipe, seed: int, workers: Workers
) -> Model:
    with serial_blas(), kernels_on(workers.threads):
        images = networks.prepare(dataset, recipe, Cache(), workers)
        random = np.random.default_rng(seed)
        return learn_from_examples(
            images, starting_layers(recipe.starter, random), random, workers, recipe.rotation
        )


def _labels_are_missing(images: Images, trained: Trained, start: Start) -> bool:
    return bool(judging.undecided(images).any()) and (
        judging.lost_among_others(trained.held_out, trained.model.suppression.temperature)
        or judging.has_twins(images, trained.model, start)
    )
