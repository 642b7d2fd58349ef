"""Train the linear templates: sample, fit, mine, and fit once more for each fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.core.threads import parallel_map
from hogdet.detection.offsets import offsets_to
from hogdet.detection.templates.sliding_window import SlidingWindow
from hogdet.learn.ridge import fit_ridge
from hogdet.learn.svm import LinearFit
from hogdet.training.data.folds import Folds
from hogdet.training.data.images import Images
from hogdet.training.data.views import Views
from hogdet.training.templates.mining import mine
from hogdet.training.templates.plan import TemplatePlan
from hogdet.training.templates.pool import Pool
from hogdet.training.templates.samples import first_samples
from hogdet.training.workers import Workers

REFINER_PENALTY = 2.0
MOST_ROWS_TO_REFINE = 5000


class Templates(NamedTuple):
    sliding_window: SlidingWindow
    held_out: list[SlidingWindow]
    """For each fold, the templates as trained without it, over the sizes that are mined."""
    samples: Views
    sample_scores: Floats
    """Held out."""
    hardest: Views
    """The negatives, random and mined, from the highest held-out score down."""


def train_templates(
    images: Images, plan: TemplatePlan, folds: Folds, random: np.random.Generator, workers: Workers
) -> Templates:
    samples, pools = first_samples(images, plan, folds, random, workers)
    mine(pools, images, plan, folds, random, workers)
    fits = _fit_folds(pools, folds.count, workers)
    scores = list(map(_held_out_scores, pools, fits))

    refiners = [
        _refiners(pool, views, folds.count, workers)
        if plan.recipe.refine
        else [None] * len(fits[0])
        for pool, views in zip(pools, samples, strict=True)
    ]
    *held_out, sliding_window = (
        plan.sliding_window(
            [each[i] for each in fits], [each[i] for each in refiners], for_mining=i < folds.count
        )
        for i in range(folds.count + 1)
    )
    sampled = [each[: pool.sampled] for each, pool in zip(scores, pools, strict=True)]
    every = Views.join(*map(Views.join, samples, [pool.mined for pool in pools]))
    ranked = every[np.argsort(-np.concatenate(scores), kind="stable")]
    return Templates(
        sliding_window,
        held_out,
        Views.join(*samples),
        np.concatenate(sampled),
        ranked[ranked.class_id < 0],
    )


def _fit_folds(pools: list[Pool], count: int, workers: Workers) -> list[list[LinearFit]]:
    """For each pool, a fit without each fold and then one on everything."""
    whole = parallel_map(Pool.fit, pools, workers.threads)

    def fit(task: int) -> LinearFit:
        return pools[task // count].fit(without_fold=task % count, rough=True)

    parts = workers.map("Fitting", fit, range(len(pools) * count))
    return [[*parts[i * count : (i + 1) * count], last] for i, last in enumerate(whole)]


def _held_out_scores(pool: Pool, fits: Sequence[LinearFit]) -> Floats:
    weights, biases = np.array([fit.weights for fit in fits]), np.array([fit.bias for fit in fits])
    scores: Floats = pool.features @ weights.T + biases
    return scores[np.arange(len(scores)), pool.folds]


def _refiners(pool: Pool, views: Views, folds: int, workers: Workers) -> list[Floats | None]:
    """Box regression: learn to undo the jitter, and to tell an object's shape from the window's."""
    # An odd step takes mirrored and plain copies alike.
    rows = slice(0, pool.positives, pool.positives // MOST_ROWS_TO_REFINE * 2 + 1)
    features, offsets = pool.features[rows], offsets_to(views.frame[rows], views.truth[rows])
    return list(
        fit_ridge(features, offsets, REFINER_PENALTY, pool.folds[rows], folds, workers.threads)
    )
