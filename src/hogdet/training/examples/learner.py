"""A detector from a few examples, in about a second.

The proposal network takes a few steps on the examples. Those of its proposals that are like them
become labels too, and then both networks learn as in any training, only briefly.
"""

from dataclasses import replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.words import counted
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.detection.second_stage import Shortlist
from hogdet.learn.calibration import Calibration
from hogdet.training.data.folds import Folds
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.sampling import object_views
from hogdet.training.data.views import Views
from hogdet.training.examples.matching import COVER, OVERLAP, with_matches
from hogdet.training.examples.poses import symmetry_of
from hogdet.training.networks.descent import Schedule
from hogdet.training.networks.plan import plan_networks
from hogdet.training.networks.proposer import train_proposer
from hogdet.training.networks.starter import Start
from hogdet.training.networks.training_set import TrainingSet
from hogdet.training.networks.verifier import train_verifier
from hogdet.training.portraits import linearised
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

FIRST = 15
STEPS, PROPOSER_RATE, VERIFIER_RATE = 40, 0.015, 0.01
FLOOR, BUDGET = -5.6, 6.0  # A proposer that has seen so little gets more tries.
LARGEST = 2.5  # Times the longest example.
THRESHOLD = 0.5
EXAMPLES_TO_MATCHES = 0.5  # The least that they are drawn, in proportion.


def learn_from_examples(
    images: Images,
    start: Start,
    random: np.random.Generator,
    workers: Workers,
    rotation: float | None = None,
) -> NetworkModel:
    names, boxes, symmetry = images.dataset.class_names, images.objects.boxes, Symmetry(False)
    start = start.with_classes(len(names)).with_angles(images.oriented)
    plan = plan_networks(images, Views.upright(*images.objects), NetworkRecipe(), symmetry)
    symmetry = symmetry_of(images, replace(plan.verifier, layers=start.verifier))
    symmetry = symmetry if rotation is None else replace(symmetry, rotation=min(rotation, 180))
    posed = object_views(images, symmetry, 200 * symmetry.turns, 2000, random)
    plan = plan_networks(images, posed, NetworkRecipe(), symmetry)
    sizes, longest = np.sqrt(geometry.areas(boxes)), float(geometry.sizes(boxes).max())
    model = NetworkModel(
        class_names=names,
        proposer=replace(
            plan.proposer,
            layers=start.proposer,
            floor=FLOOR,
            size_range=(plan.proposer.size_range[0], LARGEST * longest),
        ),
        verifier=replace(
            plan.verifier,
            layers=start.verifier,
            size_limits=(float(sizes.min()) / 2, float(sizes.max()) * 2),
            shortlist=Shortlist(budget=BUDGET),
        ),
        suppression=Suppression(OVERLAP, COVER, class_overlap=0.55),
        calibration=Calibration((1.0,) * len(names), (0.0,) * len(names)),
        crop_calibration=Calibration(),
        threshold=THRESHOLD,
        crop_zooms=(0.82,),
        summary=f"Learned from {counted(len(boxes), 'example')}. Nothing was held out, so the "
        "confidence is a rough guide, and there is no score.",
    )
    effort = 1 + 2 * symmetry.rotation / 180  # There is more to learn of an object that turns.

    def schedule(steps: int, rate: float) -> Schedule:
        return Schedule("Learning", round(effort * steps), rate, plan.weight_decay, True)

    def learn(labelled: Images, verifier_steps: int, *, mine: bool) -> NetworkModel:
        # What is only like the object may be its mirror image.
        has_lookalikes = any(len(each.rejected) for each in labelled.dataset.images)
        known = _training_set(
            labelled, replace(symmetry, mirror=symmetry.mirror and not has_lookalikes)
        )
        first = schedule(STEPS, PROPOSER_RATE)
        proposer = train_proposer(model.proposer, known, known.proposed({}), first, random, workers)
        shortlist, hits = model.verifier.shortlist, {}
        for index in range(len(images) * mine):
            looks = shortlist.looks(images[index].size, model.size_range[0])
            hits[index] = shortlist.best(proposer.scan(images.pyramid(index), Search()), looks)
        second = schedule(verifier_steps, VERIFIER_RATE)
        verifier = train_verifier(
            model.verifier, known, known.proposed(hits), second, random, workers
        )
        verifier = replace(verifier, second_look="mirrored" if known.symmetry.mirror else "same")
        return replace(model, proposer=proposer, verifier=verifier)

    starter = model.verifier
    model = learn(images, FIRST, mine=False)
    model = learn(with_matches(images, model, starter, symmetry, random), STEPS, mine=True)
    return replace(model, linearised=linearised(images, model.verifier, random, workers))


def _training_set(images: Images, symmetry: Symmetry) -> TrainingSet:
    """However many matches there are, the examples keep a share of the samples."""
    known = TrainingSet(images, symmetry, Folds(1, np.zeros(len(images), int)))
    given = np.concatenate(
        [
            np.ones(len(each.boxes), bool)[~each.ignore]
            if each.confidence is None
            else each.confidence[~each.ignore] == 1
            for each in images.dataset.images
        ]
    )
    known.objects.weights[given] *= max(1, EXAMPLES_TO_MATCHES * np.sum(~given) / given.sum())
    return known
