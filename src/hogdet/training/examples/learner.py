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
from hogdet.training.data.views import Views
from hogdet.training.examples.matching import COVER, OVERLAP, with_matches
from hogdet.training.networks.descent import Schedule
from hogdet.training.networks.plan import plan_networks
from hogdet.training.networks.proposer import train_proposer
from hogdet.training.networks.starter import Start
from hogdet.training.networks.training_set import TrainingSet
from hogdet.training.networks.verifier import train_verifier
from hogdet.training.portraits import linearised
from hogdet.training.recipe import NetworkRecipe
from hogdet.training.workers import Workers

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
    names, boxes, symmetry = (
        images.dataset.class_names,
        images.objects.boxes,
        Symmetry(False, rotation=rotation or 0),
    )
    plan = plan_networks(images, Views.upright(*images.objects), NetworkRecipe(), symmetry)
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
            layers=start.with_classes(len(names)).verifier,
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
    schedule = Schedule("Learning", STEPS, PROPOSER_RATE, plan.weight_decay, all_decoded=True)

    def with_proposer(known: TrainingSet) -> NetworkModel:
        proposer = train_proposer(
            model.proposer, known, known.proposed({}), schedule, random, workers
        )
        return replace(model, proposer=proposer)

    model = with_proposer(_training_set(images, symmetry))
    known = _training_set(with_matches(images, model, random), symmetry)
    model = with_proposer(known)
    shortlist = model.verifier.shortlist
    hits = {
        index: shortlist.best(
            model.propose(images.pyramid(index), Search()),
            shortlist.looks(images[index].size, model.size_range[0]),
        )
        for index in range(len(images))
    }
    schedule = schedule._replace(rate=VERIFIER_RATE)
    verifier = train_verifier(
        model.verifier, known, known.proposed(hits), schedule, random, workers
    )
    return replace(
        model, verifier=verifier, linearised=linearised(images, verifier, random, workers)
    )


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
