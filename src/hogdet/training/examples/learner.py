"""A detector from a few examples, in about a second.

The proposal network takes a few steps. The verifier stays as the starter left it, and gains a
linear discriminant for each class on its last two layers.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats
from hogdet.core.words import counted
from hogdet.detection.candidates import Candidates
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.networks.proposer import ProposalNetwork
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.nms import Suppression
from hogdet.detection.search import Search
from hogdet.detection.second_stage import Shortlist
from hogdet.kernels.network.product import BLOCK
from hogdet.learn.calibration import Calibration
from hogdet.learn.layers import Convolution
from hogdet.training.data.folds import Folds
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views
from hogdet.training.examples import features, matches
from hogdet.training.networks.descent import Schedule
from hogdet.training.networks.plan import plan_networks
from hogdet.training.networks.proposer import train_proposer
from hogdet.training.networks.starter import Start
from hogdet.training.networks.training_set import TrainingSet
from hogdet.training.portraits import linearised
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

STEPS, RATE = 40, 0.015
FLOOR, BUDGET, LOOKS = -5.6, 6.0, 250  # A proposer that has seen so little gets more tries.
RANDOM_BOXES = 100
LARGEST = 2.5  # Times the tallest example.
ONE_HANDED = 0.8  # Mirrored examples that match the others less well than this are not used.
SLOPE, THRESHOLD = 7.0, 0.35  # Logits to a unit of likeness, and the confidence of a bare match.
UNIT_CENTRE, UNIT_GAIN = 12.0, 6.0  # Keep a discriminant within a rectifier's straight part.


class Survey(NamedTuple):
    proposer: ProposalNetwork
    verifier: Verifier
    matches: dict[int, matches.Matches]
    """By class."""


def survey(images: Images, start: Start, random: np.random.Generator, workers: Workers) -> Survey:
    """Look for more objects like the labelled ones."""
    image, boxes, class_id = images.objects
    plan = plan_networks(images, Views.upright(*images.objects), NetworkRecipe(), Symmetry(False))
    sizes, tallest = np.sqrt(geometry.areas(boxes)), float(geometry.sizes(boxes)[:, 1].max())
    proposer = dataclasses.replace(
        plan.proposer,
        layers=start.proposer,
        floor=FLOOR,
        size_range=(plan.proposer.size_range[0], LARGEST * tallest),
    )
    training_set = TrainingSet(images, Symmetry(True), Folds(1, np.zeros(len(images), int)))
    schedule = Schedule(
        "Looking for more objects", STEPS, RATE, plan.weight_decay, all_decoded=True
    )
    proposer = train_proposer(
        proposer, training_set, training_set.proposed({}), schedule, random, workers
    )
    verifier = dataclasses.replace(
        plan.verifier,
        layers=start.verifier,
        size_limits=(float(sizes.min()) / 2, float(sizes.max()) * 2),
        shortlist=Shortlist(budget=BUDGET),
    )
    verifier = features.with_box_regression(verifier, images, random)

    hits, shares = {}, images.sizes.prod(axis=1) / images.sizes.prod(axis=1).sum()
    for index in range(len(images)):
        looks = verifier.shortlist.looks(images[index].size, proposer.size_range[0])
        hits[index] = verifier.shortlist.best(
            proposer.scan(images.pyramid(index), Search()), looks + LOOKS * shares[index]
        )
        # Random boxes show what plain background is like, where nearly all proposals are objects.
        count = round(RANDOM_BOXES * shares[index])
        places = images.sizes[index] * random.random((count, 2))
        some = geometry.around(places, geometry.sizes(random.choice(boxes, count)))
        hits[index] = Candidates.join([hits[index], Candidates.of(some, np.full(count, FLOOR))])
    candidates = features.describe_proposals(verifier, images, hits)
    plain, mirrored = (features.describe(verifier, images, image, boxes, m) for m in (False, True))
    found = {}
    for each in np.unique(class_id).tolist():
        own = class_id == each
        examples = _examples(plain[own], mirrored[own], candidates.features.mean(axis=0))
        found[each] = matches.find_matches(images, candidates, each, examples, plain[~own])
    return Survey(proposer, verifier, found)


def _examples(plain: Floats, mirrored: Floats, centre: Floats) -> Floats:
    """Each with its mirror image, if there are others to show that this is fair."""
    others = (plain - centre).sum(axis=0) - (plain - centre)
    fair = ((mirrored - centre) * others).sum() > ONE_HANDED * ((plain - centre) * others).sum()
    return (plain + mirrored) / 2 if fair and len(plain) > 1 else plain


def learn_from_examples(
    images: Images, start: Start, random: np.random.Generator, workers: Workers
) -> NetworkModel:
    proposer, verifier, found = survey(images, start, random, workers)
    names, count = images.dataset.class_names, len(images.objects.boxes)
    verifier = dataclasses.replace(
        verifier,
        layers=_with_discriminants(verifier.layers, found, len(names)),
        proposer_weight=matches.PROPOSER_WEIGHT * SLOPE,
        second_look="same",
        second_weight=1.0,
        promising=-4.0,
    )
    return NetworkModel(
        class_names=names,
        proposer=proposer,
        suppression=Suppression(overlap=matches.OVERLAP, cover=matches.COVER, class_overlap=0.55),
        calibration=Calibration((1.0,) * len(names), (0.0,) * len(names)),
        crop_calibration=Calibration(),
        threshold=THRESHOLD,
        verifier=verifier,
        crop_zooms=(0.82,),
        linearised=linearised(images, verifier, random, workers),
        summary=f"Learned from {counted(count, 'example')}. Nothing was held out, so the "
        "confidence is a rough guide, and there is no score.",
    )


def _with_discriminants(
    layers: tuple[Convolution, ...], found: dict[int, matches.Matches], classes: int
) -> tuple[Convolution, ...]:
    """The last hidden layer gains a unit for each class, which passes on what it sees below."""
    *below, hidden, last = layers
    units, added = len(hidden.biases), -(-classes // BLOCK) * BLOCK
    weights = np.pad(hidden.weights, [(0, 0)] * 3 + [(0, added)])
    biases = np.pad(hidden.biases, (0, added), constant_values=UNIT_CENTRE)
    outputs = Convolution(
        np.zeros((1, 1, units + added, classes + 4), np.float32),
        np.append(np.full(classes, -20, np.float32), last.biases[-4:]),
    )
    outputs.weights[0, 0, :units, -4:] = last.weights[0, 0, :, -4:]
    for each, match in found.items():
        weights[..., units + each] = UNIT_GAIN * match.weights[:-units].reshape(weights.shape[:3])
        outputs.weights[0, 0, :units, each] = SLOPE * match.weights[-units:]
        outputs.weights[0, 0, units + each, each] = SLOPE / UNIT_GAIN
        bias = SLOPE * (match.bias - UNIT_CENTRE / UNIT_GAIN)
        outputs.biases[each] = bias + np.log(THRESHOLD / (1 - THRESHOLD))
    return *below, Convolution(weights, biases), outputs
