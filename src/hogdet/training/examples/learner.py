"""A detector from a few examples, in a fraction of a second.

The proposal network takes a few steps on the examples, and those of its proposals that match them
become labels. Both networks then learn from these as in any training, only briefly.
"""

from dataclasses import replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.words import counted
from hogdet.datasets import LabelledImage
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.detection.second_stage import Shortlist
from hogdet.learn.calibration import Calibration
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import POSSIBLE, with_finds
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

# On eight sets, twice the samples gain a point of F1, and a round on the model's own finds none.
PROPOSER_STEPS, VERIFIER_STEPS, BATCH = 15, 24, 32
PROPOSER_RATE, VERIFIER_RATE, WEIGHT_DECAY = 0.03, 0.02, 0.03
PULL = 0.1  # On the background of a picture that may hold more objects.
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
    # An object that turns takes longer to learn, and its unlabelled fellows must outlast that.
    effort = 1 + TURNING * symmetry.rotation / 180

    def schedule(steps: int, rate: float) -> Schedule:
        steps *= 1 + images.oriented  # The starter knows no angles.
        return Schedule("Learning", round(effort * steps), rate, WEIGHT_DECAY, len(images))

    def taught_to_propose(model: NetworkModel, known: TrainingSet) -> NetworkModel:
        own = schedule(PROPOSER_STEPS, PROPOSER_RATE)
        proposer = train_proposer(model.proposer, known, known.proposed({}), own, random, workers)
        return replace(model, proposer=proposer)

    def taught(model: NetworkModel, labelled: Images) -> NetworkModel:
        known = _training_set(labelled, symmetry, PULL)
        model = taught_to_propose(model, known)
        hits = {
            index: SHORTLIST.best(
                model.propose(images.pyramid(index), Search()),
                SHORTLIST.looks(images[index].size, model.size_range[0]),
            )
            for index in range(len(images))
        }
        verifier = replace(
            model.verifier, second_look="mirrored" if known.symmetry.mirror else "same"
        )
        own = schedule(VERIFIER_STEPS, VERIFIER_RATE)
        verifier = train_verifier(
            verifier, known, known.proposed(hits), own, random, workers, BATCH
        )
        return replace(model, verifier=verifier)

    model = taught_to_propose(model, _training_set(images, symmetry, PULL / effort**2))
    matched = with_matches(images, model, symmetry, random)
    model = taught(model, matched)
    if symmetry.turns:  # Matching misses many such objects.
        model = taught(model, _with_own_finds(images, matched, model))
    return replace(model, linearised=linearised(images, model.verifier, random, workers))


def _with_own_finds(given: Images, matched: Images, model: NetworkModel) -> Images:
    def filled(index: int) -> LabelledImage:
        found = model.search(given.pyramid(index), Search(min_confidence=POSSIBLE))
        return with_finds(matched[index], found)

    return given.changed(given[i] if given[i].complete else filled(i) for i in range(len(given)))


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


def _training_set(images: Images, symmetry: Symmetry, pull: float) -> TrainingSet:
    if any(len(each.rejected) for each in images.dataset.images):
        symmetry = replace(symmetry, mirror=False)  # A lookalike may be a mirror image.
    # A match has its proposal's angle, which says little of a squarish object's.
    folds = Folds.none(len(images))
    return TrainingSet(images, symmetry, folds, pull=pull, rough_guesses=images.oriented)
