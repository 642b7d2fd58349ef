"""Proposals and examples, as the starter sees them."""

from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.search import Search
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views, rows_by_image

SPARE_LOOKS, RANDOM_BOXES = 250, 100  # For all the images together.
POSES = 12


class Described(NamedTuple):
    image: Ints
    boxes: Boxes
    scores: Floats
    """The first stage's."""
    is_random: Flags
    features: Floats


def describe(
    verifier: Verifier,
    images: Images,
    image: Ints,
    boxes: Boxes,
    stop: int = -2,
    *,
    mirror: bool = False,
) -> Floats:
    """What `layers[:stop]` make of boxes in many images. The last grid still has their detail."""
    groups = rows_by_image(image)
    parts = [
        verifier.activations(images.pyramid(image[g[0]]), boxes[g], stop, mirror=mirror)
        for g in groups
    ]
    features: Floats = np.concatenate(parts)[np.argsort(np.concatenate(groups))].clip(0)
    return features


def describe_proposals(
    model: NetworkModel, images: Images, random: np.random.Generator
) -> Described:
    """Many proposals, where the verifier moves them to, and some boxes that lie anywhere.

    Those show what background is like, also where nearly all proposals are objects.
    """
    verifier, parts = model.verifier, []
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
        boxes = np.concatenate([verifier.look(pyramid, hits.boxes)[1], images.level(anywhere)])
        scores = np.append(hits.scores, np.full(count, model.proposer.floor))
        is_random = np.arange(len(boxes)) >= len(hits.boxes)
        parts.append((np.full(len(boxes), index), boxes, scores, is_random))
    image, boxes, scores, is_random = map(np.concatenate, zip(*parts, strict=True))
    return Described(image, boxes, scores, is_random, describe(verifier, images, image, boxes))


def describe_examples(
    verifier: Verifier, images: Images, symmetry: Symmetry, random: np.random.Generator
) -> Floats:
    """Each object's features, as a mean over the angles that it may have."""
    count, poses = len(images.objects.boxes), POSES if symmetry.turns else 1
    slants = [images.slants(i)[~images[i].ignore] for i in range(len(images))]
    views = Views.upright(*images.objects)[np.arange(count).repeat(poses)]
    views = views.turn(symmetry.draw(len(views), random)[0], np.concatenate(slants).repeat(poses))
    features = describe(verifier, images, views.image, np.c_[views.frames_in_image(), views.angle])
    means: Floats = features.reshape(count, poses, -1).mean(axis=1)
    return means
