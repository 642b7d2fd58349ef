"""People leave objects unlabelled. Those must not be learned as background."""

import dataclasses

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Ints
from hogdet.datasets import LabelledImage
from hogdet.detection.candidates import outlines
from hogdet.detection.model import Model
from hogdet.detection.search import Search
from hogdet.training.data.images import Images, with_guesses
from hogdet.training.examples.judging import undecided
from hogdet.training.examples.learner import learn_from_examples
from hogdet.training.networks.starter import Start
from hogdet.training.workers import Workers

IMAGES_TO_LEARN_FROM, MOST_IMAGES = 4, 12
POSSIBLE, CERTAIN = 0.15, 0.75  # Confidences: what is no background, and what is an object.
ENOUGH_LABELS = 50  # A class with so many has no need of guesses.


def completed(
    images: Images, complete: bool, start: Start, random: np.random.Generator, workers: Workers
) -> Images:
    """The undecided images are marked so, and those with partial labels have their gaps filled."""
    unsaid = undecided(images)
    verdict = "judged from the images" if unsaid.any() else "as told"
    images = images.changed(
        dataclasses.replace(image, complete=complete) if own else image
        for image, own in zip(images.dataset.images, unsaid, strict=True)
    )
    partial = np.flatnonzero([image.complete is False for image in images.dataset.images])
    if images.dataset.crops:
        return images
    if not len(partial):
        return images.changed(images.dataset.images, f"Labels: complete ({verdict})")

    model = learn_from_examples(images.only(_teaching(images)), start, random, workers)
    result = list(images.dataset.images)
    filled = workers.map(
        "Looking for unlabelled objects", lambda i: _filled(images, i, model), partial
    )
    added = np.concatenate(
        [new.ignore[len(result[i].boxes) :] for i, new in zip(partial, filled, strict=True)]
    )
    for index, image in zip(partial, filled, strict=True):
        result[index] = image
    return images.changed(
        result,
        f"Labels: partial in {len(partial)} of {len(images)} images ({verdict}). Of the likely "
        f"unlabelled objects, training learned {np.sum(~added)} as objects and ignored "
        f"{added.sum()}; if there are none, use --complete",
    )


def _teaching(images: Images) -> Ints:
    """A few images with objects, and among them one of each class if there is room."""
    image, _, class_id = images.objects
    labelled = np.flatnonzero(images.has_objects)
    chosen: Ints = labelled[:: -(-len(labelled) // IMAGES_TO_LEARN_FROM)]
    for each in np.unique(class_id):
        if len(chosen) < MOST_IMAGES and not np.isin(image[class_id == each], chosen).any():
            chosen = np.append(chosen, image[class_id == each][0])
    return chosen


def _filled(images: Images, index: int, model: Model) -> LabelledImage:
    """With what the model finds: as a label if it is certain, and otherwise as an ignore region."""
    image, found = images[index], model.search(images.pyramid(index), Search(min_confidence=0))
    answered = outlines(np.concatenate([images.boxes[index], images.level(image.rejected)]))
    found = found[
        (found.confidence >= POSSIBLE) & (geometry.nearest(found.boxes, answered)[1] < 0.3)
    ]
    labels = np.bincount(images.objects.class_id, minlength=len(model.class_names))
    guessed = (found.confidence >= CERTAIN) & (labels[found.class_id] < ENOUGH_LABELS)
    return with_guesses(image, found.boxes, found.class_id, ~guessed, found.confidence)
