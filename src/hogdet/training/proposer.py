"""Train the linear templates: sample, fit, mine, and fit once more for each fold."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Flags, Floats, Ints, Planes
from hogdet.detection.model import Scanner, Template
from hogdet.detection.window import describe_windows
from hogdet.errors import HogdetError
from hogdet.learn.ridge import fit_ridge
from hogdet.learn.svm import LinearFit
from hogdet.runtime.threads import parallel_map
from hogdet.training.job import Job
from hogdet.training.mining import find_mistakes
from hogdet.training.plan import Shape
from hogdet.training.pool import Pool
from hogdet.training.sampling import background_views, object_views, whole_negative_crops
from hogdet.training.views import Views, each_batch
from hogdet.tune import T


class Proposer(NamedTuple):
    scanner: Scanner
    held_out: list[Scanner]
    """For each fold, the scanner as trained without it."""
    sample_scores: Floats
    """Held-out scores of the sampled windows, and whether each is an object."""
    sample_is_object: Flags


def train_proposer(job: Job) -> Proposer:
    threads, folds = job.scenes.threads, range(job.folds.count)
    positives, pools = _sample(job)
    _mine(job, pools, parallel_map(partial(Pool.fit, rough=True), pools, threads))

    def fit_all() -> list[list[LinearFit]]:
        """For each pool, a fit without each fold and then one on everything."""
        whole = parallel_map(Pool.fit, pools, threads)
        tasks = [(pool, fold) for pool in pools for fold in folds]
        parts = job.scenes.map("Fitting", lambda i: tasks[i][0].fit(tasks[i][1], rough=True), range(len(tasks)))
        return [[*parts[i * len(folds) : (i + 1) * len(folds)], fit] for i, fit in enumerate(whole)]

    def held_out_scores(pool: Pool, fits: Sequence[LinearFit]) -> Floats:
        scores = pool.features @ np.array([fit.weights for fit in fits]).T + [fit.bias for fit in fits]
        return np.take_along_axis(scores, pool.folds[:, None], axis=1)[:, 0]

    fitted = fit_all()
    scores = list(map(held_out_scores, pools, fitted))
    if job.recipe.cost is None and sum(map(Pool.doubt, pools, scores)) > 0.02 * len(job.scenes.objects.boxes):
        fitted = fit_all()
        scores = list(map(held_out_scores, pools, fitted))

    refiners = [_refiners(job, *pair) for pair in zip(pools, positives, strict=True)]
    *held_out, scanner = (
        _scanner(job, [each[fold] for each in fitted], [each[fold] for each in refiners])
        for fold in range(job.folds.count + 1)
    )
    return Proposer(
        scanner,
        held_out,
        np.concatenate([each[: pool.sampled] for each, pool in zip(scores, pools, strict=True)]),
        np.concatenate([np.arange(pool.sampled) < pool.positives for pool in pools]),
    )


def _sample(job: Job) -> tuple[list[Views], list[Pool]]:
    """Each template's positives, and its pool with those and random negatives."""
    scenes, recipe, plan = job.scenes, job.recipe, job.plan
    lengths = [np.prod(plan.descriptor.grid_shape(*shape.window.size[::-1])) * plan.descriptor.depth for shape in plan.shapes]
    capacity = int(job.memory / (4 * sum(lengths)))
    varied = recipe.jitter or job.symmetry.rotation or job.symmetry.quarter_turns
    wanted = np.clip(T("pos_k", 4) * len(scenes.objects.boxes), T("pos_min", 300) * len(plan.shapes), 4000) if varied else 0
    posed = object_views(scenes, job.symmetry, wanted, capacity // 3 * len(plan.shapes), job.random)
    posed = Views.join(posed, job.exemplars)
    shape_of = plan.shape_of(posed)

    positives, pools = [], []
    for index, (shape, length) in enumerate(zip(plan.shapes, lengths, strict=True)):
        window, own = shape.window, shape_of == index
        own[-len(plan.shapes) :] = False
        # A shape that drew no example still gets the one that it was planned from.
        objects = (posed[own][: capacity // 2] if own.any() else job.exemplars[index : index + 1]).framed(window)
        if recipe.jitter:  # By as much as an object can lie between the scanned windows.
            shift = T("jit", 0.5) * np.array(plan.descriptor.stride[::-1]) / job.steps_per_stride / window.object_size
            objects = objects.jitter(shift, T("jits", 0.5) * np.log(2) / job.scales_per_octave, job.random)
        views = Views.join(objects, _negatives(job, shape, len(objects), capacity // 3))
        if len(views) == len(objects):
            raise HogdetError("the objects leave no background to learn from; add some with --negatives")
        pool = Pool(int(length), capacity, len(objects), job.folds.of(views.image, views.pivot), recipe)

        def store(rows: Ints, crops: Planes, pool: Pool = pool) -> None:
            pool.features[rows] = describe_windows(plan.descriptor, crops)

        each_batch(scenes, "Sampling windows", views, window, plan.descriptor.stride, store)
        positives.append(objects)
        pools.append(pool)
    return positives, pools


def _negatives(job: Job, shape: Shape, positives: int, most: int) -> Views:
    whole = whole_negative_crops(job.scenes, shape.window, most, are_windows=job.crops_are_windows)
    count = min(job.recipe.random_negatives or max(positives, 400), most) - len(whole)
    # Parts of a crop that is barely larger than the window would only repeat it.
    if count <= 0 or (len(whole) and (job.scenes.sizes[whole.image] <= shape.window.size).all() and job.recipe.window):
        return whole
    patches = background_views(job.scenes, shape.window, job.scan_range(shape), count, job.random)
    return Views.join(whole, patches.framed(shape.window))


def _mine(job: Job, pools: list[Pool], fits: list[LinearFit]) -> None:
    """Scan ever larger batches of images, refitting after each, so that later ones yield only
    what the earlier ones did not teach.
    """
    scenes, count = job.scenes, len(job.scenes.images)
    rounds = job.recipe.mining_rounds
    if rounds is None:
        rounds = 2 if count < T("two", 30) else 1
    order = np.concatenate([np.zeros(0, int), *(job.random.permutation(count) for _ in range(rounds))])
    # Other objects in a window crop are unlabelled, so only the backgrounds are mined.
    benchmark = job.crops_are_windows and not scenes.has_objects.all()
    order = order[~scenes.has_objects[order]] if benchmark else order
    peaks = job.recipe.fusion == "greedy"
    space = min(pool.room for pool in pools)
    done = 0
    while done < len(order):
        size = min(max(4, done), count, 256)
        batch = order[done : done + size]
        # A batch may bring a quarter of the pool at the most, which bounds the memory in flight.
        most = max(1, min(space // 4, (T("mine", 2.0) * max(pools[0].positives, 300)) if peaks else space) // len(batch))
        scanner = _scanner(job, fits, [None] * len(fits), scanning=True)
        scanner = scanner.as_in_benchmark() if benchmark else scanner
        mine = partial(find_mistakes, scenes, scanner=scanner, most=int(most), peaks=peaks, shared=job.recipe.verify, mirror=benchmark and job.symmetry.mirror)
        mistakes = scenes.map("Mining hard negatives", mine, batch, done, len(order))
        for pool, fit, found in zip(pools, fits, zip(*mistakes, strict=True), strict=True):
            pool.make_room(sum(len(boxes) for _, boxes in found), fit)
            for image, (features, boxes) in zip(batch, found, strict=True):
                folds = job.folds.of(np.full(len(boxes), image), geometry.centres(boxes))
                doubtful = scenes.may_be_unlabelled(image, boxes)
                pool.add_negatives(features[: pool.room], folds[: pool.room], doubtful[: pool.room])
        done += size
        if done < len(order):
            fits = parallel_map(partial(Pool.fit, rough=True), pools, scenes.threads)


def _refiners(job: Job, pool: Pool, positives: Views) -> list[Floats | None]:
    """Learn to undo the jitter, and to tell each object's own shape from the window's."""
    if not job.recipe.refine:
        return [None] * (job.folds.count + 1)
    # An odd step takes mirrored and plain copies alike.
    rows = slice(0, len(positives), len(positives) // 5000 * 2 + 1)
    offsets = geometry.offsets(positives.frame[rows], positives.truth[rows])
    folds = pool.folds[rows], job.folds.count
    return list(fit_ridge(pool.features[rows], offsets, T("ridge", 2.0), *folds, job.scenes.threads))


def _scanner(
    job: Job, fits: Sequence[LinearFit], refiners: Sequence[Floats | None], *, scanning: bool = False
) -> Scanner:
    descriptor = job.plan.descriptor
    templates = tuple(
        Template(
            shape.window,
            fit.weights.astype(np.float32).reshape(*descriptor.grid_shape(*shape.window.size[::-1]), -1),
            fit.bias,
            job.scan_range(shape) if scanning else shape.size_range,
            class_id=shape.classes[0],
            refiner=refiner,
        )
        for shape, fit, refiner in zip(job.plan.shapes, fits, refiners, strict=True)
    )
    return Scanner(descriptor, templates, job.scales_per_octave, job.steps_per_stride)
