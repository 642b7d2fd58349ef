"""Train the verifier on the templates' held-out proposals."""

from typing import NamedTuple

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Flags, Floats, Ints, Planes
from hogdet.detection.model import Scanner
from hogdet.detection.search import Candidates, framed, verified
from hogdet.detection.verifier import Appearance, Verifier
from hogdet.learn.blocks import multiply
from hogdet.learn.kernel import KernelMap, fit_kernel_map
from hogdet.learn.ridge import fit_ridge
from hogdet.learn.svm import fit_svm
from hogdet.runtime.threads import parallel_map
from hogdet.training.appearance import choose_appearance
from hogdet.training.examples import UNDECIDED, labelled_views, partly_grey, proposal_views, random_views
from hogdet.training.job import Job
from hogdet.training.pool import probably_objects
from hogdet.training.proposals import Proposals
from hogdet.training.views import BACKGROUND, Views, each_batch
from hogdet.tune import T


class Verification(NamedTuple):
    verifier: Verifier
    found: list[Candidates]
    """The proposals, as judged by a verifier that was trained without them."""
    sample_scores: Floats
    sample_is_object: Flags


def train_verifier(job: Job, scanner: Scanner, proposals: Proposals) -> Verification:
    scenes, random, threads = job.scenes, job.random, job.scenes.threads
    proposed, proposer_scores, overlaps = proposal_views(job, scanner, proposals)
    objects, parts = labelled_views(job, T("vpos_max", 8000))
    backgrounds = random_views(job, max(T("vrand", 200), len(objects) // 8))
    wrong = np.flatnonzero(proposed.class_id == BACKGROUND)
    wrong = wrong[np.argsort(-proposer_scores[wrong], kind="stable")]
    hard = proposed[wrong[: int(T("vhard", 1.0) * len(objects))]]
    hard = hard.mirror(np.full(len(hard), job.symmetry.mirror)).jitter(np.array(0.04), 0.05, random)
    extras = partly_grey(job, Views.join(objects, backgrounds, parts, hard))
    views = Views.join(proposed, extras)

    appearance = choose_appearance(job, Views.join(objects, hard))
    # Landmarks go where the border between object and background is.
    count = int(np.clip(len(views) * T("lm_k", 0.4), 64, T("lm", 1500)))
    hardest = wrong[: 2 * count]
    others = len(proposed) + len(objects) + np.arange(len(backgrounds) + len(parts))
    negatives = np.concatenate([random.permutation(hardest), random.permutation(others)])
    positives = len(proposed) + random.permutation(len(objects))
    share = T("lm_pos", 0.5)
    def pick(n): return np.concatenate([positives[: int(n * share)], negatives[: n - int(n * share)]])
    typical, landmarks = pick(2 * count), pick(count)
    samples = np.empty((len(typical), appearance.length), np.float32)
    _describe(job, "Choosing landmarks", appearance, views[typical], samples.__setitem__)
    kernel = fit_kernel_map(samples, np.arange(len(samples)), np.flatnonzero(np.isin(typical, landmarks)), min(T("dims", 192), count), job.recipe.gamma, threads)
    del samples

    whitening = kernel.whitening()
    features = np.empty((len(views), len(whitening)), np.float32)
    def store(rows, described): features[rows] = kernel(described)
    _describe(job, "Describing proposals", appearance, views, store)
    def whiten(start): features[start : start + 512] = features[start : start + 512] @ whitening
    parallel_map(whiten, range(0, len(features), 512), threads)

    folds = job.folds.of(views.image, views.pivot)
    classes = views.class_id.copy()
    weights, held_out = _fit_classes(job, features, classes, folds)
    for _ in range(T("doubts", 1)):
        best = held_out.max(axis=1)
        doubted = probably_objects(best, best[classes >= 0]) & (classes == BACKGROUND) & scenes.has_objects[views.image]
        doubted[others] = False
        if T("v", 0): print("doubted", doubted.sum(), "of", (classes == BACKGROUND).sum(), "pos", (classes >= 0).sum(), "D", appearance.length, "m", len(whitening))
        if doubted.sum() > 0.02 * len(scenes.objects.boxes) and not scenes.dataset.crops:
            classes[doubted] = UNDECIDED
            weights, held_out = _fit_classes(job, features, classes, folds)

    near = np.concatenate([np.flatnonzero(overlaps >= T("regiou", 0.4)), positives])
    regressor, offsets = _fit_offsets(job, features, views, near, folds, len(proposed))
    outputs = np.vstack([weights, regressor])
    verifier = Verifier(appearance, kernel, np.column_stack([outputs[:, :-1] @ whitening.T, outputs[:, -1]]).astype(np.float32), T("pw", 0.25))

    frames = proposed.frame + np.tile(proposed.pivot, 2)
    judged = verified(frames, proposer_scores, held_out[: len(proposed)], offsets, verifier.proposer_weight)
    ends = np.cumsum([len(each.scores) for each in proposals.found])
    sampled = len(proposed) + np.arange(len(objects) + len(backgrounds))
    return Verification(
        verifier,
        [judged.select(rows) for rows in np.split(np.arange(len(proposed)), ends[:-1])],
        held_out[sampled].max(axis=1),
        views.class_id[sampled] >= 0,
    )


def _describe(job, stage, appearance, views, use):
    def describe(rows: Ints, crops: Planes) -> None:
        use(rows, appearance.describe(crops, views.frame[rows]))

    each_batch(job.scenes, stage, views, appearance.window, (0, 0), describe)


def _fit_classes(job: Job, features: Floats, classes: Ints, folds: Ints) -> tuple[Floats, Floats]:
    """One SVM for each class against the rest, and each sample's held-out scores."""
    class_count, fold_count = len(job.scenes.dataset.class_names), job.folds.count
    cost = T("vC", 4.0) * (classes != UNDECIDED)
    weights = np.zeros((fold_count + 1, class_count, features.shape[1] + 1), np.float32)
    weights[..., -1] = -10
    alphas = {}

    def fit(task):
        fold, each = task
        signs = np.where(classes == each, 1, -1)
        costs = cost * (folds != fold) * np.where(signs > 0, T("vCpos", 1.0), 1)
        if costs[signs > 0].any() and costs[signs < 0].any():
            result = fit_svm(features, signs, costs, alpha=alphas.get(each), tolerance=T("vtol", 0.3))
            weights[fold, each] = np.append(result.weights, result.bias)
            if fold == fold_count:
                alphas[each] = result.alpha
        elif fold < fold_count:
            weights[fold, each] = weights[fold_count, each] if fold_count == 1 or costs[signs > 0].any() else weights[fold, each]

    for stage, chosen in (("Fitting the verifier", [fold_count]), ("Checking the verifier", range(fold_count))):
        tasks = [(fold, each) for fold in chosen for each in range(class_count)]
        job.scenes.map(stage, lambda i: fit(tasks[i]), range(len(tasks)))
    return weights[-1], _held_out(job, features, weights[:-1], folds)


def _held_out(job, features, weights, folds):
    flat = weights.reshape(-1, weights.shape[2])
    outputs = multiply(features, flat[:, :-1].T, job.scenes.threads) + flat[:, -1]
    return outputs.reshape(len(features), *weights.shape[:2])[np.arange(len(features)), folds]


def _fit_offsets(job, features, views, near, folds, count):
    near = near[:: len(near) // 6000 + 1]
    targets = geometry.offsets(views.frame[near], views.truth[near])

    def fit(fold):
        used = folds[near] != fold
        used |= not used.any()
        return fit_ridge(features[near[used]], targets[used], T("vridge", 0.3)) * job.recipe.refine

    weights = np.array(parallel_map(fit, range(job.folds.count + 1), job.scenes.threads))
    return weights[-1], _held_out(job, features[:count], weights[:-1], folds[:count])
