"""Self-training: the model labels the pictures that nobody has, and learns from them too.

It gains because it then meets those objects moved, turned, recoloured and partly covered, and must
agree with what it said of them as they are.
"""

import math
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from hogdet.core.arrays import Ints, Pixels
from hogdet.core.detections import Detections
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.search import Search
from hogdet.learn.calibration import logit
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import POSSIBLE, with_finds
from hogdet.training.data.images import Images
from hogdet.training.networks.rounds import NetworkLearner

STEPS_A_PICTURE, MOST_STEPS = 15, 400  # Beyond those for the labelled pictures.
TAUGHT_SHARE = 0.8  # The other pictures calibrate the new model.
FEW_OBJECTS = 5  # So many are half trusted to.
# The first of these to be reached ends the choice, so that a large folder takes no longer.
MOST_PICTURES, MOST_PIXELS, MOST_POSITIONS = 100, 300e6, 1.5e6


def guess_again(learner: NetworkLearner) -> None:
    """Fill the gaps in the partial pictures with what the model now finds."""
    images = list(learner.images.dataset.images)
    chosen = learner.scanned[[images[index].complete is False for index in learner.scanned]]
    finds = _search(learner, learner.model, learner.images, chosen, POSSIBLE)
    for index, found in zip(chosen, finds, strict=True):
        images[index] = with_finds(images[index], found)
    learner.images = learner.images.changed(images)


def self_train(learner: NetworkLearner) -> int:
    """Go on, from a calibrated model. Returns how many unlabelled pictures it used."""
    pictures, labelled, teacher = _choose(learner), learner.images.dataset.images, learner.model
    everything = learner.images.changed([*labelled, *pictures])
    indices = np.arange(len(labelled), len(everything))
    found = _search(learner, teacher, everything, indices, POSSIBLE)
    counts = [int((each.confidence >= teacher.threshold).sum()) for each in found]
    taught = math.ceil(TAUGHT_SHARE * len(pictures))
    if not sum(counts[:taught]):  # It could only learn that the pictures are empty.
        return 0

    learner.images = everything.changed([*labelled, *map(with_finds, pictures[:taught], found)])
    learner.scanned = np.append(learner.scanned, indices[:taught])
    learner.plan = replace(learner.plan, folds=Folds.none(len(learner.images)))
    share = learner.recipe.effort * min(STEPS_A_PICTURE * taught, MOST_STEPS) / learner.steps
    # Going on from the teacher keeps what it had learned by heart, and gains half as much.
    if afresh := taught > len(labelled):
        learner.start_again()
    learner.learn(share + afresh)

    # A model says of the pictures that it has learned from only what it was told.
    unseen = _search(learner, learner.model, everything, indices[taught:], 0)
    learner.model = _anchored(learner.model, unseen, sum(counts[taught:]))
    return len(pictures)


def _search(
    learner: NetworkLearner, model: NetworkModel, images: Images, indices: Ints, least: float
) -> list[Detections]:
    def find(index: int) -> Detections:
        return model.search(images.pyramid(index), Search(min_confidence=least))

    return learner.workers.map("Looking for unlabelled objects", find, indices)


def _anchored(model: NetworkModel, found: list[Detections], count: int) -> NetworkModel:
    """Shift the confidence, so that so many of the detections reach the threshold.

    A model that learns from itself grows surer of its mistakes too, and would label ever more. The
    count comes from the calibration on people's labels, so only the ranking is left to improve.
    """
    ranked = np.sort([each for one in found for each in one.confidence])[::-1].clip(1e-6, 1 - 1e-6)
    if not 0 < count < len(ranked):
        return model
    shift = logit(model.threshold) - logit(ranked[count - 1 : count + 1]).mean()
    shift *= count / (count + FEW_OBJECTS)
    intercepts = tuple(float(each + shift) for each in model.calibration.intercepts)
    return replace(model, calibration=replace(model.calibration, intercepts=intercepts))


def _choose(learner: NetworkLearner) -> list[LabelledImage]:
    """A random sample of the unlabelled pictures, as large as time and memory allow."""
    dataset, cache = learner.images.dataset, learner.images.cache
    if dataset.crops or not dataset.unlabelled:
        return []
    chosen, pixels, positions = [], 0, 0
    for index in learner.random.permutation(len(dataset.unlabelled))[:MOST_PICTURES]:
        for picture in _without_boxes(dataset.unlabelled[index], dataset.images[0]):
            chosen.append(picture)
            pixels += math.prod(picture.size)
            positions += learner.model.proposer.positions(*picture.size)
        if pixels > MOST_PIXELS or positions > MOST_POSITIONS:
            break

    def fits(pictures: list[LabelledImage]) -> bool:
        together = replace(dataset, images=(*dataset.images, *pictures))
        cache.open(together, learner.recipe.memory_mb * 2**20, may_shrink=True)
        return cache.holds_all

    if cache.holds_all:  # If not, every round decodes images anyway.
        while not fits(chosen):
            del chosen[len(chosen) * 3 // 4 :]
    whole = learner.workers.map(
        "Reading the unlabelled images", lambda i: cache.decodes(chosen[i]), range(len(chosen))
    )
    return list(compress(chosen, whole))


def _without_boxes(source: Path | Pixels, like: LabelledImage) -> list[LabelledImage]:
    """The picture with no boxes, or nothing if it cannot be read."""
    corners = None if like.corners is None else like.corners[:0]
    images = Dataset.from_arrays([source], [()]).images
    return [replace(image, corners=corners) for image in images]
