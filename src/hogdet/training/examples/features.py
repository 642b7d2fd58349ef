"""Proposals and examples, as the starter sees them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.offsets import moved, offsets_to
from hogdet.detection.search import Search
from hogdet.learn.layers import Convolution
from hogdet.learn.ridge import fit_ridge
from hogdet.training.data.images import Images
from hogdet.training.data.views import rows_by_image

SPARE_LOOKS, RANDOM_BOXES = 250, 100  # For all the images together.
BOXES_TO_REGRESS, JITTER, PENALTY = 192, 0.11, 0.75


class Described(NamedTuple):
    image: Ints
    boxes: Boxes
    scores: Floats
    """The first stage's."""
    is_random: Flags
    features: Floats


def describe(
    verifier: Verifier, images: Images, image: Ints, boxes: Boxes, stop: int = -2
) -> Floats:
    """What `layers[:stop]` make of boxes in many images. The last grid still has their detail."""
    groups = rows_by_image(image)
    parts = [verifier.activations(images.pyramid(image[g[0]]), boxes[g], stop) for g in groups]
    features: Floats = np.concatenate(parts)[np.argsort(np.concatenate(groups))].clip(0)
    return features


def describe_proposals(
    model: NetworkModel, images: Images, random: np.random.Generator
) -> Described:
    """Many proposals, where the verifier moves them to, and some boxes that lie anywhere.

    Those show what background is like, also where nearly all proposals are objects.
    """
    verifier, parts = _with_box_regression(model.verifier, images, random), []
    for index, area in enumerate(areas := images.sizes.prod(axis=1)):
        pyramid, share = images.pyramid(index), area / areas.sum()
        looks = verifier.shortlist.looks(images[index].size, model.size_range[0])
        hits = verifier.shortlist.best(
            model.propose(pyramid, Search()), looks + SPARE_LOOKS * share
        )
        count = int(np.ceil(RANDOM_BOXES * share))
        places = images.sizes[index] * random.random((count, 2))
        anywhere = geometry.around(
            places, geometry.sizes(random.choice(images.objects.boxes, count))
        )
        boxes = np.concatenate([verifier.look(pyramid, hits.boxes)[1], anywhere])
        scores = np.append(hits.scores, np.full(count, model.proposer.floor))
        is_random = np.arange(len(boxes)) >= len(hits.boxes)
        parts.append((np.full(len(boxes), index), boxes, scores, is_random))
    image, boxes, scores, is_random = map(np.concatenate, zip(*parts, strict=True))
    return Described(image, boxes, scores, is_random, describe(verifier, images, image, boxes))


def _with_box_regression(
    verifier: Verifier, images: Images, random: np.random.Generator
) -> Verifier:
    """Correct the starter's offsets, so that they frame objects as the examples do."""
    rows = np.resize(random.permutation(len(images.objects.boxes)), BOXES_TO_REGRESS)
    image, truth = images.objects.image[rows], images.objects.boxes[rows]
    noise = random.standard_normal((len(rows), 5))
    noise[:, 2:4] = 0.7 * noise[:, 2:4] + 1.2 * noise[:, 4:]
    boxes, (*below, last) = moved(truth, JITTER * noise[:, :4]), verifier.layers
    hidden = describe(verifier, images, image, boxes, -1)
    errors = offsets_to(boxes, truth) - (hidden @ last.weights[0, 0] + last.biases)[:, -4:]
    (change,) = fit_ridge(hidden, errors, PENALTY, np.zeros(len(rows), int), 0, 1)
    weights, biases = last.weights.copy(), last.biases.copy()
    weights[0, 0, :, -4:] += change[:, :-1].T
    biases[-4:] += change[:, -1]
    return replace(verifier, layers=(*below, Convolution(weights, biases)))
