"""Candidates and examples, as the starter sees them."""

import dataclasses
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Boxes, Floats, Ints
from hogdet.detection.candidates import Candidates
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.offsets import moved, offsets_to
from hogdet.detection.pyramid import Pyramid
from hogdet.learn.layers import Convolution
from hogdet.learn.ridge import fit_ridge
from hogdet.training.data.images import Images
from hogdet.training.data.views import rows_by_image

BOXES_TO_REGRESS, JITTER, PENALTY = 192, 0.11, 0.75


class Described(NamedTuple):
    image: Ints
    boxes: Boxes
    scores: Floats
    """The first stage's."""
    features: Floats


def deep_features(verifier: Verifier, pyramid: Pyramid, boxes: Boxes, mirror: bool) -> Floats:
    """The last grid of activations, which keeps detail, and then the layer that sums it up."""
    grid = np.maximum(verifier.activations(pyramid, boxes, -2, mirror=mirror), 0)
    layer = verifier.layers[-2]
    hidden = np.maximum(grid @ layer.weights.reshape(grid.shape[1], -1) + layer.biases, 0)
    return np.hstack([grid, hidden])


def describe(
    verifier: Verifier, images: Images, image: Ints, boxes: Boxes, mirror: bool = False
) -> Floats:
    """`deep_features` of boxes in many images."""
    groups = rows_by_image(image)
    parts = [deep_features(verifier, images.pyramid(image[g[0]]), boxes[g], mirror) for g in groups]
    if not parts:
        return deep_features(verifier, images.pyramid(0), boxes, mirror)
    return np.concatenate(parts)[np.argsort(np.concatenate(groups))]


def describe_proposals(
    verifier: Verifier, images: Images, hits: dict[int, Candidates]
) -> Described:
    """After the verifier has moved each box. The rejected boxes come last."""
    moved_hits = [
        (index, verifier.look(images.pyramid(index), found.boxes)[1])
        for index, found in hits.items()
    ]
    parts = [*moved_hits, *((index, images[index].rejected) for index in hits)]
    image = np.repeat([index for index, _ in parts], [len(boxes) for _, boxes in parts])
    boxes = np.concatenate([boxes for _, boxes in parts])
    scores = np.concatenate([found.scores for found in hits.values()])
    return Described(image, boxes, scores, describe(verifier, images, image, boxes))


def with_box_regression(
    verifier: Verifier, images: Images, random: np.random.Generator
) -> Verifier:
    """Correct the starter's offsets, so that they frame objects as the examples do."""
    rows = np.resize(random.permutation(len(images.objects.boxes)), BOXES_TO_REGRESS)
    image, truth = images.objects.image[rows], images.objects.boxes[rows]
    noise = random.standard_normal((len(rows), 5))
    noise[:, 2:4] = 0.7 * noise[:, 2:4] + 1.2 * noise[:, 4:]
    boxes, (*below, last) = moved(truth, JITTER * noise[:, :4]), verifier.layers
    hidden = describe(verifier, images, image, boxes)[:, -last.weights.shape[2] :]
    errors = offsets_to(boxes, truth) - (hidden @ last.weights[0, 0] + last.biases)[:, -4:]
    (change,) = fit_ridge(hidden, errors, PENALTY, np.zeros(len(rows), int), 0, 1)
    weights, biases = last.weights.copy(), last.biases.copy()
    weights[0, 0, :, -4:] += change[:, :-1].T
    biases[-4:] += change[:, -1]
    return dataclasses.replace(verifier, layers=(*below, Convolution(weights, biases)))
