"""Train the verifier, on jittered objects and on the first stage's proposals."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.detection.candidates import outlines
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.offsets import moved, offsets_to
from hogdet.training.data.collage import as_crops
from hogdet.training.data.guesses import is_guessed
from hogdet.training.data.images import Images, outlines_in
from hogdet.training.data.views import BACKGROUND, Views, cut_all, rows_by_image
from hogdet.training.networks.descent import Minibatches, Schedule, offset_gradient, train_layers
from hogdet.training.networks.training_set import TrainingSet, Weighted
from hogdet.training.workers import Workers

BATCH = 64
OBJECT_SHARE, PROPOSAL_SHARE = 0.4, 0.55  # The rest lie anywhere.
OBJECT_JITTERS, PROPOSAL_JITTER = (0.04, 0.08, 0.16), 0.04  # Deviations, in box sizes.
SQUARE_TURNS = 5.0  # Times that jitter. The proposal for a square object lies at any angle.
# A box's target rises from 0 to 1 between these overlaps with an object. So the verifier learns to
# prefer the box that fits, where a hard limit would let a part outscore the whole.
POOR_FIT, GOOD_FIT = 0.3, 0.7
SIZE_NOISE, ANY_SIZE = 0.15, 0.15  # So that size is a hint, and an unusual one rules nothing out.
OCCLUDED_SHARE = 0.4
EASY_WEIGHT = 0.03  # A proposal is drawn as often as its last error, plus this.


class Assignment(NamedTuple):
    truth: Boxes
    class_id: Ints
    overlap: Floats
    known: Flags
    slant: Floats
    guessed: Flags


def train_verifier(
    verifier: Verifier,
    training_set: TrainingSet,
    proposals: Weighted,
    schedule: Schedule,
    random: np.random.Generator,
    workers: Workers,
    batch: int = BATCH,
) -> Verifier:
    draw = sampler(verifier, training_set, proposals, random, workers)
    shape = batch, verifier.window.size[0], verifier.cell
    layers = train_layers(
        verifier.layers, draw, shape, schedule, random, workers, 4 + verifier.oriented
    )
    return dataclasses.replace(verifier, layers=layers)


def sampler(
    verifier: Verifier,
    training_set: TrainingSet,
    proposals: Weighted,
    random: np.random.Generator,
    workers: Workers,
) -> Callable[[int], Minibatches]:
    """Draws so many fresh samples, and most often the proposals that were last got wrong."""
    classes, least = len(training_set.images.dataset.class_names), _least_size(training_set)
    weights = np.append(0.5 * proposals.weights, 0)  # The last is for samples of no proposal.
    proposals = proposals._replace(weights=weights[:-1])

    def draw(count: int) -> Minibatches:
        image, boxes, source = _boxes(training_set, proposals, least, count, random)
        truth, class_id, overlap, known, slant, guessed = assign(
            training_set.images, image, boxes, slanted=training_set.is_slanted
        )
        known &= training_set.teaches(image, geometry.centres(truth))
        angle, mirrored = training_set.symmetry.draw(count, random)
        views = Views.upright(image, truth, class_id, boxes).turn(angle, slant).mirror(mirrored)
        targets = (class_id[:, None] == np.arange(classes)) * fit_of(overlap)[:, None]
        offsets, boxed = offsets_to(views.frame, views.truth), known & (overlap > POOR_FIT)
        boxed &= ~(guessed & training_set.rough_guesses)

        most = np.where(overlap < POOR_FIT, training_set.most_pull[image], 1)

        def gradient(rows: slice, outputs: Floats) -> Floats:
            flat = outputs.reshape(len(outputs), -1)
            odds = np.exp(np.minimum(flat[:, :classes], 60))
            errors = odds / (1 + odds.sum(axis=1, keepdims=True)) - targets[rows]
            errors = np.minimum(errors, most[rows, None]) * known[rows, None]
            weights[source[rows]] = np.abs(errors).max(axis=1) + EASY_WEIGHT * known[rows]
            moves = offset_gradient(flat[:, classes:], offsets[rows], boxed[rows] * 1.0)
            return np.hstack([errors, moves]).reshape(outputs.shape)

        framed = dataclasses.replace(views, frame=verifier.frames(views.frame))
        crops = cut_all(training_set.images, framed, verifier.window, workers)
        as_crops(crops, framed, verifier.window, random)
        return Minibatches(
            views, crops, _noisy_extras(verifier, views.frame, random), gradient, OCCLUDED_SHARE
        )

    return draw


def fit_of(overlap: Floats) -> Floats:
    return np.clip((overlap - POOR_FIT) / (GOOD_FIT - POOR_FIT), 0, 1)


def _least_size(training_set: TrainingSet) -> float:
    return float(np.sqrt(np.quantile(geometry.areas(training_set.images.objects.boxes), 0.05)))


def _boxes(
    training_set: TrainingSet,
    proposals: Weighted,
    least: float,
    count: int,
    random: np.random.Generator,
) -> tuple[Ints, Boxes, Ints]:
    """Fresh boxes in a random order: the image of each, and which proposal it was, or -1."""
    objects = training_set.objects.draw(round(OBJECT_SHARE * count), random)
    proposed = proposals.draw(round(PROPOSAL_SHARE * count), random)
    anywhere = training_set.anywhere(count - len(objects) - len(proposed), least, random)
    image = np.concatenate(
        [proposals.image[proposed], training_set.objects.image[objects], anywhere[0]]
    )
    boxes = np.concatenate(
        [proposals.boxes[proposed], training_set.objects.boxes[objects], anywhere[1]]
    )
    source, jitter = np.full(count, -1), random.choice(OBJECT_JITTERS, count)
    source[: len(proposed)], jitter[: len(proposed)] = proposed, PROPOSAL_JITTER

    noise = random.standard_normal((count, boxes.shape[1] + 1))
    noise[:, 2:4] = 0.9 * noise[:, 2:4] + 1.2 * noise[:, -1:]  # Mostly, both sides grow together.
    sizes = geometry.sizes(boxes)
    squareness = sizes.min(axis=1, keepdims=True) / sizes.max(axis=1, keepdims=True)
    noise[:, 4:-1] *= np.maximum(SQUARE_TURNS * squareness**2, 1)
    order = random.permutation(count)
    return image[order], moved(boxes, noise[:, :-1] * jitter[:, None])[order], source[order]


def assign(images: Images, image: Ints, boxes: Boxes, *, slanted: bool = False) -> Assignment:
    """The object that each box is on. A box that is on none is its own truth."""
    count, shapes = len(boxes), outlines(boxes)
    found = Assignment(
        boxes.copy(),
        np.full(count, BACKGROUND),
        np.zeros(count),
        np.ones(count, bool),
        np.zeros(count),
        np.zeros(count, bool),
    )
    for rows in rows_by_image(image):
        labelled = images[index := image[rows[0]]]
        if not len(labelled.boxes):
            continue
        objects = np.flatnonzero(~labelled.ignore)
        nearest, overlap = geometry.nearest(shapes[rows], outlines_in(labelled)[objects])
        on = overlap > POOR_FIT
        matched, theirs = rows[on], objects[nearest[on]]
        found.truth[matched] = images.boxes[index][theirs]
        found.class_id[matched] = labelled.class_id[theirs]
        found.guessed[matched] = is_guessed(labelled)[theirs]
        if slanted:
            found.slant[matched] = images.slants(index)[theirs]
        found.overlap[rows] = overlap
        found.known[rows] = (overlap > 0.5) | ~images.is_ignored(index, shapes[rows])
    return found


def _noisy_extras(verifier: Verifier, boxes: Boxes, random: np.random.Generator) -> Floats:
    count = len(boxes)
    growth = np.where(random.random(count) < ANY_SIZE, 1.5, SIZE_NOISE) * random.normal(size=count)
    return verifier.extras(boxes * np.exp(growth)[:, None])
