"""What either method must know of the data: its symmetries, folds and crowding."""

from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes
from hogdet.training.data.folds import Folds, make_folds
from hogdet.training.data.images import Images, outlines_in
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.sampling import object_views
from hogdet.training.data.symmetry import find_symmetry
from hogdet.training.data.views import Views
from hogdet.training.recipe import Recipe
from hogdet.training.workers import Workers


@dataclass(frozen=True, eq=False)
class Plan:
    symmetry: Symmetry
    folds: Folds
    posed: Views
    """The objects, in the poses that training will show them in."""
    size_prior: bool
    """Whether to try marking small boxes down."""
    match_overlap: float
    """How well a held-out detection must fit a label to count as right."""
    labelled_share: float = 1.0
    """Of the objects in the partial pictures."""


def make_plan(
    images: Images, recipe: Recipe, random: np.random.Generator, workers: Workers
) -> Plan:
    crops = images.dataset.crops
    symmetry = find_symmetry(images, recipe, random, workers)
    posed = _uncut(object_views(images, symmetry, 2000 * symmetry.turns, 20000, random), images)
    return Plan(
        symmetry,
        make_folds(images, recipe.folds),
        posed,
        size_prior=recipe.size_prior and not crops,
        match_overlap=0.3 if crops else 0.5,  # A crop frames its object loosely.
    )


def _uncut(posed: Views, images: Images) -> Views:
    """Leave out the objects that the image's edge cuts, in classes where they are the minority."""
    reach = geometry.sizes(posed.truth) / 2 + 1.5
    cut = ((posed.pivot < reach) | (posed.pivot + reach > images.sizes[posed.image])).any(axis=1)
    share = np.bincount(posed.class_id, cut) / np.maximum(np.bincount(posed.class_id), 1)
    return posed[~cut | (share[posed.class_id] > 0.5)]


def overlap_limits(images: Images, *, by_class: bool) -> tuple[float, float, float]:
    """Suppress as hard as the labels allow: nearly all true neighbours must survive.

    These are the `overlap`, `cover` and `class_overlap` of a `Suppression`.
    """
    closest: list[Boxes] = [np.zeros((1, 3))]
    for index in np.flatnonzero(images.has_objects)[:1000]:
        image = images[index]
        boxes, classes = (
            outlines_in(image)[~image.ignore][:500],
            image.class_id[~image.ignore][:500],
        )
        others = ~np.eye(len(boxes), dtype=bool)
        siblings, overlaps = others & (classes[:, None] == classes), geometry.iou(boxes, boxes)
        tables = (
            overlaps * (siblings if by_class else others),
            geometry.covered(boxes, boxes) * siblings,
            overlaps * (others & ~siblings),
        )
        closest.append(np.max(tables, axis=2).T)
    limits = np.quantile(np.concatenate(closest), 0.98, axis=0) + 0.05
    # Turned boxes fit closely, so true neighbours share less, and so do two boxes on a thin part.
    least = (0.35, 0.55, 0.55) if images.oriented else (0.45, 0.7, 0.55)
    overlap, cover, across = np.clip(limits, least, (0.7, 1.05, 1)).tolist()
    return overlap, cover, across
