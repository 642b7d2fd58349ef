"""Self-training: the model labels the pictures that nobody has, and learns from them too.

It gains because it then meets those objects moved, turned, recoloured and partly covered, and must
agree with what it said of them as they are.
"""

import math
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from hogdet.core.arrays import Pixels
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.search import Search
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import POSSIBLE, with_finds
from hogdet.training.networks.rounds import Learner

ROUNDS, MOST_STEPS, STEPS_A_PICTURE = 3, 900, 25
# The first of these to be reached ends the choice, so that a large folder takes no longer.
MOST_PICTURES, MOST_PIXELS, MOST_POSITIONS = 100, 300e6, 1.5e6


def guess_again(learner: Learner) -> None:
    """Fill the gaps in the partial pictures with what the model now finds."""
    images, search = learner.images, Search(min_confidence=POSSIBLE)

    def guessed(index: int) -> LabelledImage:
        return with_finds(images[index], learner.model.search(images.pyramid(index), search))

    partial = [index for index in learner.scanned if images[index].complete is False]
    stage = "Looking for unlabelled objects"
    new = dict(zip(partial, learner.workers.map(stage, guessed, partial), strict=True))
    learner.images = images.changed(new.get(index, images[index]) for index in range(len(images)))


def self_train(learner: Learner) -> int:
    """Go on, from a calibrated model. Returns how many unlabelled pictures it learned from."""
    pictures, labelled = _choose(learner), len(learner.images)
    if not pictures:
        return 0
    learner.images = learner.images.changed([*learner.images.dataset.images, *pictures])
    learner.scanned = np.append(learner.scanned, range(labelled, len(learner.images)))
    learner.plan = replace(learner.plan, folds=Folds.none(len(learner.images)))
    steps = learner.recipe.effort * min(STEPS_A_PICTURE * len(pictures), MOST_STEPS)
    for _ in range(ROUNDS):
        guess_again(learner)
        learner.learn(steps / ROUNDS / learner.steps)
    return len(pictures)


def _choose(learner: Learner) -> list[LabelledImage]:
    """A random sample of the unlabelled pictures, as large as time and memory allow."""
    dataset, cache = learner.images.dataset, learner.images.cache
    if dataset.crops or not dataset.unlabelled:
        return []
    chosen, pixels, positions = [], 0, 0
    for index in learner.random.permutation(len(dataset.unlabelled))[:MOST_PICTURES]:
        for picture in _as_partial(dataset.unlabelled[index], dataset.images[0]):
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


def _as_partial(source: Path | Pixels, like: LabelledImage) -> list[LabelledImage]:
    """The picture with no boxes, or nothing if it cannot be read."""
    corners = None if like.corners is None else like.corners[:0]
    images = Dataset.from_arrays([source], [()], complete=False).images
    return [replace(image, corners=corners) for image in images]
