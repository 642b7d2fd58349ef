"""Self-training: the model labels the pictures that nobody has, and learns from them too.

It gains because it then meets those objects moved, turned, recoloured and partly covered, and must
agree with what it said of them as they are.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from hogdet.core.arrays import Floats, Ints, Pixels
from hogdet.core.detections import Detections
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.search import Search
from hogdet.learn.calibration import Calibration
from hogdet.learn.layers import Convolution
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import POSSIBLE, with_finds
from hogdet.training.networks.rounds import NetworkLearner

ROUNDS, MOST_STEPS, STEPS_A_PICTURE = 3, 810, 25
DOUBTFUL = 0.2  # Less is background. Without such hard negatives, false alarms grow.
# The first of these to be reached ends the choice, so that a large folder takes no longer.
MOST_PICTURES, MOST_PIXELS, MOST_POSITIONS = 100, 300e6, 1.5e6


def guess_again(learner: NetworkLearner) -> None:
    """Fill the gaps in the partial pictures with what the model now finds."""
    images = list(learner.images.dataset.images)
    chosen = [index for index in learner.scanned if images[index].complete is False]
    for index, found in zip(chosen, _search(learner, learner.model, chosen, POSSIBLE), strict=True):
        images[index] = with_finds(images[index], found)
    learner.images = learner.images.changed(images)


def self_train(learner: NetworkLearner) -> int:
    """Go on, from a calibrated model. Returns how many unlabelled pictures it learned from."""
    pictures, labelled = _choose(learner), len(learner.images)
    if not pictures:
        return 0
    learner.images = learner.images.changed([*learner.images.dataset.images, *pictures])
    learner.scanned = np.append(learner.scanned, range(labelled, len(learner.images)))
    learner.plan = replace(learner.plan, folds=Folds.none(len(learner.images)))
    steps = learner.recipe.effort * min(STEPS_A_PICTURE * len(pictures), MOST_STEPS)

    added, models = range(labelled, len(learner.images)), [learner.model]
    teacher, found = learner.model, _search(learner, learner.model, added, 0)
    sure = np.concatenate([each.class_id[each.confidence >= teacher.threshold] for each in found])
    if not len(sure):  # It could only learn that the pictures are empty.
        return 0
    counts = np.bincount(sure, minlength=len(teacher.class_names))
    for _ in range(ROUNDS):
        guessed = map(partial(with_finds, possible=DOUBTFUL), pictures, found)
        learner.images = learner.images.changed(
            [*learner.images.dataset.images[:labelled], *guessed]
        )
        learner.learn(steps / ROUNDS / learner.steps)
        models.append(learner.model)
        teacher = _averaged(models)
        teacher = _anchored(teacher, _search(learner, teacher, added, 0), counts)
        found = _search(learner, teacher, added, DOUBTFUL)
    learner.model = teacher
    return len(pictures)


def _averaged(models: list[NetworkModel]) -> NetworkModel:
    """The mean of the rounds' weights is steadier than the last (Izmailov et al. 2018)."""

    def mean(arrays: list[Floats]) -> Floats:
        halves: Floats = np.mean(arrays, axis=0).astype(np.float16)  # As the model's file has them.
        return halves.astype(np.float32)

    def layers(stacks: list[tuple[Convolution, ...]]) -> tuple[Convolution, ...]:
        return tuple(
            replace(
                alike[0],
                weights=mean([each.weights for each in alike]),
                biases=mean([each.biases for each in alike]),
            )
            for alike in zip(*stacks, strict=True)
        )

    first = models[0]
    return replace(
        first,
        proposer=replace(first.proposer, layers=layers([each.proposer.layers for each in models])),
        verifier=replace(first.verifier, layers=layers([each.verifier.layers for each in models])),
    )


def _search(
    learner: NetworkLearner, model: NetworkModel, indices: Sequence[int], least: float
) -> list[Detections]:
    def find(index: int) -> Detections:
        return model.search(learner.images.pyramid(index), Search(min_confidence=least))

    return learner.workers.map("Looking for unlabelled objects", find, indices)


def _anchored(model: NetworkModel, found: list[Detections], counts: Ints) -> NetworkModel:
    """Shift each class's confidence, so that so many of its detections reach the threshold.

    A model that learns from itself grows surer of its mistakes too, and would label ever more. The
    count comes from the calibration on people's labels, so only the ranking is left to improve.
    """
    class_id = np.concatenate([each.class_id for each in found])
    scores = np.concatenate([each.score for each in found]) / model.score_scale
    slopes, intercepts = model.calibration.slopes, list(model.calibration.intercepts)
    for each, count in enumerate(counts):
        ranked = np.sort(scores[class_id == each])[::-1]
        if 0 < count < len(ranked):
            border = ranked[count - 1 : count + 1].mean()
            intercepts[each] = (
                math.log(model.threshold / (1 - model.threshold)) - slopes[each] * border
            )
    return replace(model, calibration=Calibration(slopes, tuple(map(float, intercepts))))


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
