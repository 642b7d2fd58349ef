"""Choose the networks' geometry, and how long they learn."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.detection.networks.proposer import ProposalNetwork
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.window import Window
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views
from hogdet.training.recipe import NetworkRecipe

CELLS = 12  # Across the verifier's window.
CONTEXT = 1.5  # That window, in boxes.
LARGE = 80  # Objects of this size have the detail for cells of 6 pixels, and not just 4.
OBJECT_SIZES = 18.0, 28.0  # In a level's pixels. Small objects get fewer, and so little enlarging.
FEWEST_STEPS, STEPS_FOR_TEN, STEPS_FOR_A_HUNDRED = 50, 500, 1900
STEPS_FOR_ANGLES = 300  # The starter knows none, and a square's takes this long to learn.


@dataclass(frozen=True, eq=False)
class NetworkPlan:
    proposer: ProposalNetwork
    verifier: Verifier
    """Both as they will be, but for their layers."""
    steps: int
    """Of the verifier, at the most."""


def plan_networks(
    images: Images, posed: Views, recipe: NetworkRecipe, symmetry: Symmetry
) -> NetworkPlan:
    crops, (width, height) = images.dataset.crops, geometry.sizes(posed.truth).T
    sizes = np.sqrt(width * height)
    narrow, typical, wide = np.quantile(width / height, [0.1, 0.5, 0.9]).tolist()
    if images.oriented:
        narrow, typical = 1 / wide, 1.0
    smallest, small, median, largest = np.quantile(sizes, [0.02, 0.05, 0.5, 0.98]).tolist()

    # From half the typical size. The image is only enlarged for objects that the labels show.
    object_size = float(np.clip(1.4 * small, *OBJECT_SIZES))
    # Where sizes vary widely, smaller objects than any of the few labelled ones are likely.
    likely = median * math.exp(-3 * np.log(sizes).std())
    likely = max(likely, math.sqrt(np.median(images.sizes.prod(axis=1))) / 30)
    least = min(median / 2, smallest, likely)
    least = max(least, min(object_size / ProposalNetwork.reach, small), object_size / 4)
    proposer = ProposalNetwork(
        (), object_size, (narrow, typical, wide), (least / math.sqrt(narrow), math.inf)
    )
    cell = recipe.verifier_cell or (6 if np.quantile(sizes, 0.25) > LARGE else 4)
    # A crop's surroundings are made up, and its size says nothing.
    inner = CELLS * cell / (recipe.context or (0.95 if crops else CONTEXT))
    # Objects that all have one oblong shape can be stretched to fill the window.
    shapes = np.log(width / height)
    variety = min(2 * (shapes.std() + 0.02) / (abs(shapes.mean()) + 0.02), 1)
    verifier = Verifier(
        window=Window((CELLS * cell,) * 2, (inner, inner)),
        cell=cell,
        layers=(),
        squaring=0.0 if crops else float(variety) / 2,
        size_limits=(1.0, 1.0) if crops else (smallest, largest),
        proposer_weight=0.45,
        second_look="mirrored" if symmetry.mirror else "same",
    )
    if images.oriented:
        # Hits on one thin part overlap little. Merging them sooner halves the time in a heap.
        shortlist = replace(verifier.shortlist, overlap=0.45)
        # The second look is cut at a better angle, and so measures better.
        verifier = replace(verifier, oriented=True, shortlist=shortlist, second_weight=0.8)

    return NetworkPlan(proposer, verifier, max(round(recipe.effort * _steps(images)), 10))


def _steps(images: Images) -> float:
    """More images, or more objects in each, give more to learn. The time grows ever more slowly."""
    count = int(images.has_objects.sum())
    fewest = STEPS_FOR_ANGLES if images.oriented else FEWEST_STEPS
    wanted = max(6.5 * count**1.8, 8 * math.sqrt(count * len(images.objects.boxes)), fewest)
    limits = STEPS_FOR_TEN, STEPS_FOR_A_HUNDRED, 2 * STEPS_FOR_A_HUNDRED
    return min(wanted, math.exp(np.interp(math.log10(count), (1, 2, 4), np.log(limits))))
