"""Both networks learn in rounds.

The rounds that hold a fold out say how long the next need be, and their mistakes are its hard
negatives.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Ints
from hogdet.datasets import Dataset
from hogdet.detection.candidates import Candidates
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.networks.proposer import ProposalNetwork
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.learn.calibration import Calibration
from hogdet.training.calibration import calibrate, crop_calibration
from hogdet.training.data.alignment import aligned
from hogdet.training.data.cache import Cache
from hogdet.training.data.cleaning import cleaned
from hogdet.training.data.collage import as_scenes
from hogdet.training.data.images import Images
from hogdet.training.held_out import Trained, crop_scores, verified
from hogdet.training.networks.descent import Schedule
from hogdet.training.networks.plan import NetworkPlan, plan_networks
from hogdet.training.networks.proposer import train_proposer
from hogdet.training.networks.starter import starting_layers
from hogdet.training.networks.training_set import TrainingSet, Weighted
from hogdet.training.networks.verifier import POOR_FIT, assign, train_verifier
from hogdet.training.plan import Plan, overlap_limits
from hogdet.training.portraits import average_gradient, examples, linearised
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

TRIAL_SHARE, HELD_OUT_SHARE = 0.12, 0.4  # Of the steps. The second includes the first.
STEPS_FOR_A_TRIAL = 500
PROPOSER_STEPS = 1.2  # For each of the verifier's, which take five times as long.
PROPOSER_RATE, VERIFIER_RATE = 0.02, 0.02
# Training sees more proposals than detection will.
TRAINING_FLOOR, TRAINING_BUDGET, SPARE_LOOKS = -5.6, 4.0, 60
IMAGES_TO_LEARN_FROM = 2500  # The most that are scanned.
LOGIT_PULL = 1.0  # Logits are nearly calibrated, so a few images move them little.
UNSEEN_IMAGES = 1.5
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
    """Learn without one fold, which then scores the result, and go on with everything."""
    names, own = (
        images.dataset.class_names,
        plan_networks(images, plan.posed, recipe, plan.symmetry),
    )
    start = (
        starting_layers(recipe.starter, random)
        .with_classes(len(names))
        .with_angles(images.oriented)
    )
    model = NetworkModel(
        class_names=names,
        proposer=replace(own.proposer, layers=start.proposer),
        verifier=replace(own.verifier, layers=start.verifier),
        suppression=Suppression(*overlap_limits(images, by_class=True)),
        calibration=Calibration(),
        crop_calibration=Calibration(),
        crop_margin=recipe.crop_margin,
        crop_zooms=CROP_ZOOMS if recipe.zoom_crops else (1.0,),
    )
    scanned = images.some(IMAGES_TO_LEARN_FROM, random)
    hits: dict[int, Candidates] = {}

    def learn(without: int, share: float) -> NetworkModel:
        training_set = TrainingSet(images, plan.symmetry, plan.folds, without)
        this_round = Round(training_set, own, share, random, workers)
        proposer = this_round.train_proposer(model.proposer, hits)
        hits.update(_scan_all(images, replace(model, proposer=proposer), scanned, workers))
        verifier = this_round.train_verifier(model.verifier, hits)
        return replace(model, proposer=proposer, verifier=verifier)

    def proposals(index: int) -> Candidates:
        return hits[index].select(hits[index].scores >= model.proposer.floor)

    fold, done = plan.folds.to_hold_out(images), 0.0
    for share in _held_out_shares(own):
        model, done = learn(fold, share), done + share
        held_out = verified(images, plan.folds, fold, model, proposals, scanned, workers)
        held_out = held_out._replace(pull=LOGIT_PULL, unseen_images=UNSEEN_IMAGES)
        error = _error(calibrate(images, plan, model, held_out)[1].ap50, held_out.objects)
        if error < EASY_ERROR:
            break
    scores = crop_scores(images, held_out, model, random, workers)
    model = learn(-1, _last_share(done, error))

    posed, verifier = examples(images, plan.symmetry, random), model.verifier
    posed = replace(posed, frame=verifier.frames(posed.frame))
    model = replace(
        model,
        crop_calibration=crop_calibration(*scores),
        average_gradient=average_gradient(images, posed, verifier.window, workers),
        linearised=linearised(images, verifier, random, workers),
    )
    method = "a proposal network on FHOG, and a verifier" + ", for turned boxes" * images.oriented
    return Trained(model, held_out, method)


class Round(NamedTuple):
    training_set: TrainingSet
    plan: NetworkPlan
    share: float
    """Of the plan's steps."""
    random: np.random.Generator
    workers: Workers

    def train_proposer(
        self, network: ProposalNetwork, earlier: dict[int, Candidates]
    ) -> ProposalNetwork:
        """The `earlier` proposals that were wrong are seen more often."""
        image, boxes, weights = self.training_set.proposed(earlier)
        assigned = assign(self.training_set.images, image, boxes)
        wrong = Weighted(
            image, boxes, weights**2 * (assigned.known & (assigned.overlap < POOR_FIT))
        )
        schedule = self._schedule("Training the proposal network", PROPOSER_STEPS, PROPOSER_RATE)
        return train_proposer(
            network, self.training_set, wrong, schedule, self.random, self.workers
        )

    def train_verifier(self, verifier: Verifier, proposals: dict[int, Candidates]) -> Verifier:
        schedule = self._schedule("Training the verifier", 1, VERIFIER_RATE)
        proposed = self.training_set.proposed(proposals)
        return train_verifier(
            verifier, self.training_set, proposed, schedule, self.random, self.workers
        )

    def _schedule(self, stage: str, steps: float, rate: float) -> Schedule:
        count = max(round(steps * self.share * self.plan.steps), 1)
        return Schedule(stage, count, rate, self.plan.weight_decay, self.plan.all_decoded)


def _held_out_shares(plan: NetworkPlan) -> list[float]:
    """A long training starts with a short trial, which is enough for an easy set."""
    if plan.steps < STEPS_FOR_A_TRIAL:
        return [HELD_OUT_SHARE]
    return [TRIAL_SHARE, HELD_OUT_SHARE - TRIAL_SHARE]


def _error(ap: float, objects: int) -> float:
    """A perfect score on a few objects says little, so a part of one more is taken to be missed."""
    return 1 - ap * objects / (objects + 0.25)


def _last_share(done: float, error: float) -> float:
    return done * (1 / HELD_OUT_SHARE - 1) * float(np.clip(error / HARD_ERROR, 0.5, 1))


def _scan_all(
    images: Images, model: NetworkModel, indices: Ints, workers: Workers
) -> dict[int, Candidates]:
    """The best of each image's hits."""
    eager = replace(model, proposer=replace(model.proposer, floor=TRAINING_FLOOR))
    shortlist = replace(model.verifier.shortlist, budget=TRAINING_BUDGET)

    def best(index: int) -> Candidates:
        looks = shortlist.looks(images[index].size, model.size_range[0]) + SPARE_LOOKS
        return shortlist.best(eager.propose(images.pyramid(index), Search()), looks)

    return dict(zip(indices.tolist(), workers.map("Scanning", best, indices), strict=True))
