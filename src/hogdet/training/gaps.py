"""People leave objects unlabelled. Find out whether they have, and fill the gaps.

A network soon learns by heart which of its own pictures' objects have no label. So two are trained
briefly, each on half of the pictures, and each searches the other half.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Flags
from hogdet.datasets import LabelledImage
from hogdet.detection.candidates import Candidates
from hogdet.detection.model import Model
from hogdet.detection.search import Search
from hogdet.training.calibration import calibrate
from hogdet.training.data.folds import make_folds
from hogdet.training.data.guesses import LIKELY, with_finds
from hogdet.training.data.images import Images
from hogdet.training.examples.learner import learn_from_examples
from hogdet.training.held_out import HeldOut, Trained
from hogdet.training.labelled_share import Estimate, estimate_share
from hogdet.training.networks.rounds import NetworkLearner
from hogdet.training.networks.starter import starting_layers
from hogdet.training.plan import Plan
from hogdet.training.recipe import NetworkRecipe, Recipe
from hogdet.training.workers import Workers

# The probabilities of partial labels from which to look closer, and to act. The first estimate runs
# low, as its model has seen the labels. On ten sets, acting only from 0.75 cost partial labels
# two points of F1 at four pictures, and spared whole ones a third of a point.
WORTH_A_SURVEY, CONVINCING = 0.04, 0.5
FIRST_GUESS = 0.01  # Of the share of the objects that have a label.
SURVEY_SHARE, FEWEST_STEPS = 0.25, 40  # Of training's steps, for each half.
FEWEST_TO_HALVE = 4  # Pictures. With ten, searching by example loses up to 32 points of F1.


class GapSurvey(NamedTuple):
    estimate: Estimate
    filled: Images
    """The pictures as partial ones, with what was found in them."""


def undecided(images: Images) -> Flags:
    """The pictures of which nobody has said whether every object is labelled."""
    unsaid = np.array([image.complete is None for image in images.dataset.images])
    flags: Flags = images.has_objects & unsaid & (not images.dataset.crops)
    return flags


def may_have_gaps(images: Images, plan: Plan, trained: Trained) -> bool:
    """Whether a model that took the labels for complete leaves any doubt of it."""
    if not undecided(images).any():
        return False
    estimate = estimate_share(trained.unlearned or trained.held_out, trained.model.suppression)
    return plan.folds.count == 1 or estimate.partial > WORTH_A_SURVEY


def survey(
    images: Images, recipe: Recipe, plan: Plan, random: np.random.Generator, workers: Workers
) -> GapSurvey:
    """Of the pictures that are not known to be complete."""
    images = images.changed(
        replace(image, complete=False) if unsaid else image
        for image, unsaid in zip(images.dataset.images, undecided(images), strict=True)
    )
    # Half of the pictures may lack some classes, so the survey looks for objects of any.
    merged = tuple(replace(image, class_id=0 * image.class_id) for image in images.dataset.images)
    objects = Images(replace(images.dataset, images=merged, class_names=("object",)), images.cache)
    plan = replace(plan, folds=make_folds(objects, 2), size_prior=False, labelled_share=FIRST_GUESS)
    own = recipe if isinstance(recipe, NetworkRecipe) else NetworkRecipe(starter=recipe.starter)

    can_halve = plan.folds.count == 2 and objects.has_objects.sum() >= FEWEST_TO_HALVE
    search = _search_by_halves if can_halve else _search_by_example
    model, hits = search(objects, own, plan, random, workers)
    held_out = NetworkLearner.judged(
        HeldOut([objects[index] for index in hits], list(hits.values()))
    )
    estimate = estimate_share(held_out, model.suppression)
    model, _ = calibrate(objects, replace(plan, labelled_share=estimate.share), model, held_out)
    likely = LIKELY if len(images.dataset.class_names) == 1 else np.inf

    def filled(index: int, image: LabelledImage) -> LabelledImage:
        if image.complete is not False or index not in hits:
            return image
        found = model.calibrated(model.suppression.apply(hits[index], image.size), image.size, 0)
        return with_finds(image, found, likely)

    return GapSurvey(
        estimate, images.changed(filled(*each) for each in enumerate(images.dataset.images))
    )


def _search_by_halves(
    images: Images, recipe: NetworkRecipe, plan: Plan, random: np.random.Generator, workers: Workers
) -> tuple[Model, dict[int, Candidates]]:
    parts: dict[int, list[Candidates]] = {}
    for half in (0, 1):
        learner = NetworkLearner(images, recipe, plan, random, workers)
        learner.learn(max(SURVEY_SHARE, min(FEWEST_STEPS / learner.steps, 1)), without=half)
        for index, found in zip(learner.in_fold(half), learner.held_out(half).found, strict=True):
            parts.setdefault(index, []).append(found)
    return learner.model, {index: Candidates.join(each) for index, each in parts.items()}


def _search_by_example(
    images: Images, recipe: NetworkRecipe, plan: Plan, random: np.random.Generator, workers: Workers
) -> tuple[Model, dict[int, Candidates]]:
    """A few pictures leave a half too little, and are what `find` is made for."""
    labelled, start = np.flatnonzero(images.has_objects), starting_layers(recipe.starter, random)
    model = learn_from_examples(images.only(labelled), start, random, workers, recipe.rotation)
    pyramids = {index: images.pyramid(index) for index in labelled.tolist()}
    return model, {
        index: model.verify(each, model.propose(each, Search()), Search())
        for index, each in pyramids.items()
    }
