"""Both networks learn in rounds, and each round's mistakes are the next one's hard negatives."""

import math
from dataclasses import replace

import numpy as np

from hogdet.core.arrays import Ints
from hogdet.detection.candidates import Candidates
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.learn.calibration import Calibration, Prior
from hogdet.training.data.images import Images
from hogdet.training.held_out import HeldOut, in_fold, verified
from hogdet.training.networks.descent import Schedule
from hogdet.training.networks.plan import plan_networks
from hogdet.training.networks.proposer import train_proposer
from hogdet.training.networks.starter import starting_layers
from hogdet.training.networks.training_set import TrainingSet, Weighted
from hogdet.training.networks.verifier import POOR_FIT, assign, train_verifier
from hogdet.training.plan import Plan, overlap_limits
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

PROPOSER_STEPS = 0.7  # For each of the verifier's, which take three times as long.
RATE = 0.015
# Training sees more proposals than detection will.
TRAINING_FLOOR, TRAINING_BUDGET, SPARE_LOOKS = -5.6, 4.0, 72
IMAGES_TO_SCAN, STEPS_AN_IMAGE = 2500, 3  # So many are scanned, or more in a long training.
# Logits mean much the same on any set, and a few held-out images mislead more than they tell.
LOGIT_PRIOR = Prior(intercept=-0.5, pull=25.0, class_pull=50.0)


class NetworkLearner:
    """A model in training. Its `images` may be given other labels between rounds."""

    def __init__(
        self,
        images: Images,
        recipe: NetworkRecipe,
        plan: Plan,
        random: np.random.Generator,
        workers: Workers,
    ) -> None:
        self.images, self.recipe, self.plan = images, recipe, plan
        self.random, self.workers = random, workers
        own = plan_networks(images, plan.posed, recipe, plan.symmetry)
        self.steps = own.steps
        self.model = NetworkModel(
            class_names=images.dataset.class_names,
            proposer=own.proposer,
            verifier=own.verifier,
            suppression=Suppression(*overlap_limits(images, by_class=True)),
            calibration=Calibration(),
            crop_calibration=Calibration(),
        )
        self.start_again()
        self.scanned = images.some(max(IMAGES_TO_SCAN, own.steps // STEPS_AN_IMAGE), random)
        self._hits: dict[int, Candidates] = {}

    def start_again(self) -> None:
        """From the starter's layers."""
        model, start = self.model, starting_layers(self.recipe.starter, self.random)
        start = start.with_classes(len(model.class_names)).with_angles(self.images.oriented)
        self.model = replace(
            model,
            proposer=replace(model.proposer, layers=start.proposer),
            verifier=replace(model.verifier, layers=start.verifier),
        )

    def learn(self, share: float, without: int = -1) -> None:
        """For that share of the steps, from everything but one fold."""
        examples = self.training_set(without)
        proposed = self.learn_to_propose(examples, share)
        schedule = self.schedule("Training the verifier", share)
        verifier = train_verifier(
            self.model.verifier, examples, proposed, schedule, self.random, self.workers
        )
        self.model = replace(self.model, verifier=verifier)

    def training_set(self, without: int = -1) -> TrainingSet:
        pull = math.sqrt(self.plan.labelled_share)  # With less, a weak model's guesses run away.
        return TrainingSet(self.images, self.plan.symmetry, self.plan.folds, without, pull)

    def learn_to_propose(self, examples: TrainingSet, share: float) -> Weighted:
        """Returns the new proposals."""
        image, boxes, weights = examples.proposed(self._hits)
        assigned = assign(self.images, image, boxes)
        wrong = Weighted(
            image, boxes, weights**2 * (assigned.known & (assigned.overlap < POOR_FIT))
        )
        schedule = self.schedule("Training the proposal network", PROPOSER_STEPS * share)
        proposer = train_proposer(
            self.model.proposer, examples, wrong, schedule, self.random, self.workers
        )
        self.model = replace(self.model, proposer=proposer)
        self._hits = self._scan()
        return examples.proposed(self._hits)

    def in_fold(self, fold: int) -> Ints:
        return in_fold(self.plan.folds, fold, self.scanned)

    def held_out(self, fold: int) -> HeldOut:
        def hits(index: int) -> Candidates:
            return self._hits[index].select(self._hits[index].scores >= self.model.proposer.floor)

        return self.judged(
            verified(
                self.images, self.plan.folds, fold, self.model, hits, self.scanned, self.workers
            )
        )

    def proposals(self) -> HeldOut:
        """Of every image that was scanned, also those that were learned from."""
        return HeldOut([self.images[index] for index in self._hits], list(self._hits.values()))

    @staticmethod
    def judged(held_out: HeldOut) -> HeldOut:
        """As the result of a network, for calibration."""
        return held_out._replace(prior=LOGIT_PRIOR)

    def schedule(self, stage: str, share: float) -> Schedule:
        steps = max(round(share * self.steps), 1)
        images = len(self.images) if self.images.cache.holds_all else math.inf
        return Schedule(stage, steps, RATE, self.recipe.weight_decay, images)

    def _scan(self) -> dict[int, Candidates]:
        """The best of each image's hits."""
        eager = replace(self.model.proposer, floor=TRAINING_FLOOR)
        shortlist = replace(
            self.model.verifier.shortlist, budget=TRAINING_BUDGET, looks_an_object=3.0
        )

        def best(index: int) -> Candidates:
            looks = shortlist.looks(self.images[index].size, eager.size_range[0]) + SPARE_LOOKS
            return shortlist.best(eager.scan(self.images.pyramid(index), Search()), looks)

        hits = self.workers.map("Scanning", best, self.scanned)
        return dict(zip(self.scanned.tolist(), hits, strict=True))
