"""A detector from a few examples, in about a second.

The networks learn as in any training, only briefly, and three times: from the examples, from the
proposals that match those, and from what they then find themselves.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.words import counted
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.detection.second_stage import Shortlist
from hogdet.learn.calibration import Calibration
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import with_finds
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.sampling import object_views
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

STEPS, PROPOSER_RATE, VERIFIER_RATE = 30, 0.015, 0.01
FIRST_STEPS = 15  # Of the verifier, which at first need only learn how the examples are framed.
LIKELY, POSSIBLE = 0.7, 0.3  # Confidences: what is an object, and what is no background.
FLOOR = -5.6  # A proposer that has seen so little gets more tries.
SHORTLIST = Shortlist(budget=6.0, looks_an_image=24.0, looks_an_object=3.0)
TURNING = 2.0
LARGEST = 2.5  # Times the longest example.
THRESHOLD = 0.6


def learn_from_examples(
    images: Images,
    start: Start,
    random: np.random.Generator,
    workers: Workers,
    rotation: float | None = None,
) -> NetworkModel:
    start = start.with_classes(len(images.dataset.class_names)).with_angles(images.oriented)
    symmetry = symmetry_of(images, _untrained(images, start, Symmetry(False), random).verifier)
    symmetry = symmetry if rotation is None else replace(symmetry, rotation=min(rotation, 180))
    model = _untrained(images, start, symmetry, random)
    learn, starter = (
        partial(_learn, symmetry=symmetry, random=random, workers=workers),
        model.verifier,
    )

    model = learn(model, images, FIRST_STEPS, mine=False)
    matched = with_matches(images, model, starter, symmetry, random)
    # The first verifier has met no hard negatives, and is a worse start than the starter.
    model = learn(replace(model, verifier=starter), matched, STEPS)
    found = (
        model.search(images.pyramid(i), Search(min_confidence=POSSIBLE)) for i in range(len(images))
    )
    labelled = images.changed(
        each if given.complete else with_finds(each, finds, LIKELY, POSSIBLE)
        for given, each, finds in zip(
            images.dataset.images, matched.dataset.images, found, strict=True
        )
    )
    model = learn(model, labelled, STEPS)
    return replace(model, linearised=linearised(images, model.verifier, random, workers))


def _untrained(
    images: Images, start: Start, symmetry: Symmetry, random: np.random.Generator
) -> NetworkModel:
    names, boxes = images.dataset.class_names, images.objects.boxes
    posed = object_views(images, symmetry, 200 * symmetry.turns, 2000, random)
    plan = plan_networks(images, posed, NetworkRecipe(), symmetry)
    sizes = np.sqrt(geometry.areas(boxes))
    size_range = plan.proposer.size_range[0], LARGEST * float(geometry.sizes(boxes).max())
    return NetworkModel(
        class_names=names,
        proposer=replace(plan.proposer, layers=start.proposer, floor=FLOOR, size_range=size_range),
        verifier=replace(
            plan.verifier,
            layers=start.verifier,
            size_limits=(float(sizes.min()) / 2, float(sizes.max()) * 2),
            shortlist=SHORTLIST,
        ),
        suppression=Suppression(OVERLAP, COVER, class_overlap=0.55),
        calibration=Calibration((1.0,) * len(names), (0.0,) * len(names)),
        crop_calibration=Calibration(),
        threshold=THRESHOLD,
        crop_zooms=(0.82,),
        summary=f"Learned from {counted(len(boxes), 'example')}. Nothing was held out, so the "
        "confidence is a rough guide, and there is no score.",
    )


def _learn(
    model: NetworkModel,
    images: Images,
    verifier_steps: int,
    *,
    mine: bool = True,
    symmetry: Symmetry,
    random: np.random.Generator,
    workers: Workers,
) -> NetworkModel:
    """Both networks take a few steps. With `mine`, the verifier sees the proposer's mistakes."""
    if any(len(each.rejected) for each in images.dataset.images):
        symmetry = replace(symmetry, mirror=False)  # A lookalike may be a mirror image.
    known = TrainingSet(images, symmetry, Folds(1, np.zeros(len(images), int)))
    # An object that turns takes longer to learn, and its unlabelled fellows must outlast that.
    effort = 1 + TURNING * symmetry.rotation / 180
    if not mine:
        known.most_pull[known.most_pull < 1] /= effort**2
    schedule = Schedule(
        "Learning", round(effort * STEPS), PROPOSER_RATE, NetworkRecipe.weight_decay, True
    )
    proposer = train_proposer(model.proposer, known, known.proposed({}), schedule, random, workers)
    hits = {}
    for index in range(len(images) if mine else 0):
        looks = SHORTLIST.looks(images[index].size, model.size_range[0])
        hits[index] = SHORTLIST.best(proposer.scan(images.pyramid(index), Search()), looks)
    schedule = schedule._replace(steps=round(effort * verifier_steps), rate=VERIFIER_RATE)
    verifier = replace(model.verifier, second_look="mirrored" if symmetry.mirror else "same")
    verifier = train_verifier(verifier, known, known.proposed(hits), schedule, random, workers)
    return replace(model, proposer=proposer, verifier=verifier)
