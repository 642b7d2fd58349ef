"""The whole of training, in order."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from hogdet.core.threads import kernels_on, serial_blas
from hogdet.datasets import Dataset
from hogdet.detection.model import Model, Scores
from hogdet.training import gaps
from hogdet.training.calibration import calibrate
from hogdet.training.data.cache import Cache
from hogdet.training.data.images import Images
from hogdet.training.examples.learner import learn_from_examples
from hogdet.training.held_out import Trained
from hogdet.training.networks import trainer as networks
from hogdet.training.networks.starter import starting_layers
from hogdet.training.plan import Plan, make_plan
from hogdet.training.recipe import NetworkRecipe, Recipe, TemplateRecipe
from hogdet.training.summary import summary
from hogdet.training.templates import trainer as templates
from hogdet.training.workers import Workers


class Method(Protocol):
    """The part of training that depends on the method. Each is a module."""

    def prepare(self, dataset: Dataset, recipe: Any, cache: Cache, workers: Workers) -> Images: ...

    def fit(
        self, images: Images, recipe: Any, plan: Plan, random: np.random.Generator, workers: Workers
    ) -> Trained: ...


TRAINERS: dict[type[Recipe], Method] = {NetworkRecipe: networks, TemplateRecipe: templates}


def train_model(
    dataset: Dataset, recipe: Recipe, seed: int, workers: Workers, cache: Cache | None = None
) -> Model:
    trainer, random = TRAINERS[type(recipe)], np.random.default_rng(seed)
    # With streams of their own, being told the truth gives the same model as finding it out.
    planning, fitting, surveying, refitting = random.spawn(4)
    with serial_blas(), kernels_on(workers.threads):
        images = given = trainer.prepare(dataset, recipe, cache or Cache(), workers)
        plan = make_plan(images, recipe, planning, workers)
        told = not dataset.crops and any(each.complete is False for each in images.dataset.images)
        trained = None if told else trainer.fit(images, recipe, plan, fitting, workers)
        if trained is None or gaps.may_have_gaps(images, plan, trained):
            estimate, filled = gaps.survey(images, recipe, plan, surveying, workers)
            if trained is None or estimate.partial > gaps.CONVINCING:
                images, own = filled, make_plan(filled, recipe, planning, workers)
                plan = replace(own, folds=plan.folds, labelled_share=estimate.share)
                trained = trainer.fit(images, recipe, plan, refitting, workers)

        model, evaluation = calibrate(images, plan, trained.model, trained.held_out)
        model, unlabelled = trained.finish(model)
        is_scored = plan.folds.count > 1 and trained.held_out.objects
        trained = trained._replace(model=model)
        return replace(
            model,
            held_out=Scores(evaluation.ap50, evaluation.f1) if is_scored else None,
            summary=summary(given, images, plan, trained, evaluation, unlabelled),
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
