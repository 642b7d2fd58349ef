"""Whether every object is labelled, where nobody has said."""

from dataclasses import replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Flags
from hogdet.detection.candidates import outlines
from hogdet.detection.model import Model
from hogdet.detection.nms import nms
from hogdet.detection.search import Search
from hogdet.training.data.images import Images, outlines_in
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views
from hogdet.training.examples.learner import learn_from_examples
from hogdet.training.held_out import HeldOut
from hogdet.training.networks.plan import plan_networks
from hogdet.training.networks.starter import Start
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

FEW_BOXES, FEW_IMAGES = 8, 3  # Too few to hold any out and judge by.
IMAGES_COMPARED, PROPOSALS_COMPARED = 12, 150
ALIKE = 0.8  # The cosine between the starter's features of two things that look the same.


def undecided(images: Images) -> Flags:
    """The images of which nobody has said whether every object is labelled."""
    unsaid = [
        image.complete is None and not images.dataset.crops for image in images.dataset.images
    ]
    return images.has_objects & np.array(unsaid, np.bool_)


def few_among_many(
    images: Images, start: Start, random: np.random.Generator, workers: Workers
) -> bool:
    """Whether there are only a few boxes, and clearly more things like them."""
    boxes, chosen = len(images.objects.boxes), np.flatnonzero(undecided(images))
    if boxes > FEW_BOXES or not 0 < len(chosen) <= FEW_IMAGES:
        return False
    model = learn_from_examples(images.only(chosen), start, random, workers)
    found = [
        model.search(images.pyramid(index), Search(min_confidence=0.75))
        for index in chosen.tolist()
    ]
    return sum(map(len, found)) - boxes >= max(3, 1.5 * boxes)


def lost_among_others(held_out: HeldOut, logit: float) -> bool:
    """Whether the held-out objects are spread evenly through a crowd of unlabelled detections.

    A weak model also ranks false alarms above objects, but then some objects fall far behind the
    rest. Things that are the same as the objects are as often just above one as another.
    """
    objects, others = [], []
    for image, found in zip(held_out.truth, held_out.found, strict=True):
        found, boxes = nms(found, 0.4, 0.7, temperature=logit), outlines_in(image)[~image.ignore]
        others.append(
            found.scores[geometry.nearest(outlines(found.boxes), outlines_in(image))[1] < 0.2]
        )
        nearest, overlap = geometry.nearest(boxes, outlines(found.boxes))
        objects.append(np.where(overlap > 0.4, np.append(found.scores, 0)[nearest], -np.inf))
    scores, ranked = np.concatenate(objects), np.sort(np.concatenate(others))
    if len(scores) < 2 or np.quantile(scores, 0.15, method="lower") < -2 * logit:
        return False
    middle, late = np.quantile(len(ranked) - ranked.searchsorted(scores), [0.5, 0.85])
    return bool(middle >= 1.5 + 0.2 * len(scores) and late <= 2.5 * middle)


def has_twins(images: Images, model: Model, start: Start) -> bool:
    """Whether the objects are all alike, and many unlabelled proposals are just as like them.

    A network can learn by heart which of them have labels, so the starter's features are the judge.
    """
    plan = plan_networks(images, Views.upright(*images.objects), NetworkRecipe(), Symmetry(False))
    starter = replace(plan.verifier, layers=start.verifier, oriented=False)
    chosen, parts = np.flatnonzero(undecided(images)), []
    for index in chosen[:: -(-len(chosen) // IMAGES_COMPARED)]:
        pyramid, labelled = images.pyramid(index), outlines_in(images[index])
        hits = starter.shortlist.best(model.propose(pyramid, Search()), PROPOSALS_COMPARED)
        boxes = nms(hits, 0.3, 0.7).boxes[: min(3 * len(labelled) + 5, PROPOSALS_COMPARED)]
        overlap, cover = (
            geometry.nearest(outlines(boxes), labelled)[1],
            geometry.covered(outlines(boxes), labelled),
        )
        parts.append((
            np.maximum(starter.activations(pyramid, boxes, -2), 0),
            np.full(len(boxes), index),
            overlap > 0.5,
            (overlap < 0.2) & (cover.max(axis=1) < 0.5),
        ))  # fmt: skip
    features, image, is_object, is_other = map(np.concatenate, zip(*parts, strict=True))
    if not is_object.any():
        return False
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-9
    # Things in one photograph are alike for other reasons.
    likeness = (features @ features[is_object].T * (image[:, None] != image[is_object])).max(axis=1)
    usual = np.median(likeness[is_object])
    twins = np.count_nonzero(likeness[is_other] > usual)
    return bool(usual > ALIKE and twins >= max(4, 0.2 * is_object.sum()))
