"""Hard-negative mining: scan the training images, and learn from the mistakes."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.threads import parallel_map
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.templates.scan import scan_tile
from hogdet.detection.templates.sliding_window import SlidingWindow
from hogdet.detection.templates.tiles import plan_tiles
from hogdet.training.data.folds import Folds
from hogdet.training.data.images import Images
from hogdet.training.templates.plan import TemplatePlan
from hogdet.training.templates.pool import Pool
from hogdet.training.workers import Workers

LARGEST_BATCH = 256
MISTAKES_A_POSITIVE = 2  # In each batch. The worst few teach nearly all that the rest would.

Mistakes = tuple[Floats, Boxes]
"""The features and the boxes of background windows, worst first."""


def mine(
    pools: list[Pool],
    images: Images,
    plan: TemplatePlan,
    folds: Folds,
    random: np.random.Generator,
    workers: Workers,
) -> None:
    """Scan ever larger batches of images, refitting before each, so that later ones yield only
    what the earlier ones did not teach.
    """
    count = len(images)
    order = np.array([random.permutation(count) for _ in range(plan.mining_rounds)], int).ravel()
    # Other objects in a window crop are unlabelled, so only the backgrounds are mined.
    benchmark = plan.crops_are_windows and not images.has_objects.all()
    order = order[~images.has_objects[order]] if benchmark else order
    # A batch brings a quarter of a pool at the most, which bounds the memory in flight.
    allowance = min(pool.room for pool in pools) // 4
    if plan.peaks:
        allowance = min(allowance, MISTAKES_A_POSITIVE * max(pools[0].positives, 300))

    done = 0
    while done < len(order):
        fits = parallel_map(partial(Pool.fit, rough=True), pools, workers.threads)
        sliding_window = plan.sliding_window(fits, for_mining=True)
        batch = order[done : done + min(max(4, done), count, LARGEST_BATCH)]
        find = partial(
            _find_mistakes,
            images,
            sliding_window=sliding_window.as_in_benchmark() if benchmark else sliding_window,
            most=max(1, allowance // len(batch)),
            peaks=plan.peaks,
            mirror=benchmark and plan.symmetry.mirror,
        )
        mistakes = workers.map("Mining hard negatives", find, batch, done, len(order))
        for index, (pool, found) in enumerate(zip(pools, zip(*mistakes, strict=True), strict=True)):
            pool.make_room(sum(len(boxes) for _, boxes in found), fits[index])
            window = plan.shapes[index].window
            inner = np.divide(window.object_size, window.size) if benchmark else 1
            for image, (features, boxes) in zip(batch, found, strict=True):
                centres = geometry.centres(boxes)
                own = folds.of(np.full(len(boxes), image), centres)
                frames = geometry.around(centres, geometry.sizes(boxes) * inner)
                pool.add_negatives(features, own, image, frames)
        done += len(batch)


def _find_mistakes(
    images: Images,
    index: int,
    sliding_window: SlidingWindow,
    most: int,
    *,
    peaks: bool,
    mirror: bool = False,
) -> list[Mistakes]:
    """For each template, up to `most` background windows of one image that reach its floor.

    Another class's object is background too.
    An image with no boxes can also be scanned in a `mirror`. Those boxes have x1 < x0.
    """
    pyramid = images.pyramid(index)
    pyramids = (
        [pyramid, Pyramid(pyramid.planes[..., ::-1].transpose(1, 2, 0))] if mirror else [pyramid]
    )
    found: list[list[tuple[Floats, Boxes, Floats]]] = [[] for _ in sliding_window.templates]
    bars = np.full(len(found), -np.inf)  # What a window must beat to be among the worst so far.
    for side, tile in product(pyramids, plan_tiles(sliding_window, pyramid.width, pyramid.height)):
        for hits in scan_tile(sliding_window, side, tile, peaks=peaks):
            chosen = np.flatnonzero(hits.scores > bars[hits.template_index])
            if len(chosen) and len(images[index].boxes):
                chosen = chosen[images.is_clear(index, hits.boxes[chosen], hits.template.class_id)]
            if len(chosen):
                chosen = chosen[np.argsort(-hits.scores[chosen], kind="stable")[:most]]
                kept, boxes = found[hits.template_index], hits.boxes[chosen]
                if side is not pyramid:
                    boxes[:, ::2] = pyramid.width - boxes[:, ::2]
                kept.append((hits.features(chosen), boxes, hits.scores[chosen]))
                if sum(len(scores) for *_, scores in kept) > 2 * most:
                    kept[:] = [_worst(kept, most)]
                    bars[hits.template_index] = kept[0][2][-1]
    nothing = np.zeros((0, 1), np.float32), np.zeros((0, 4))
    return [_worst(kept, most)[:2] if kept else nothing for kept in found]


def _worst(
    parts: Sequence[tuple[Floats, Boxes, Floats]], most: int
) -> tuple[Floats, Boxes, Floats]:
    features, boxes, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-scores, kind="stable")[:most]
    return features[order], boxes[order], scores[order]
