"""A Gaussian-kernel SVM that rescores what the templates propose, on the same descriptor."""

import dataclasses
import math

import numpy as np

from hogdet.core.arrays import Floats, Ints, Planes
from hogdet.detection.second_stage import Shortlist
from hogdet.detection.templates.dense import DenseVerifier
from hogdet.detection.templates.model import LOGIT
from hogdet.learn.blocks import multiply
from hogdet.learn.kernel import GaussianKernel, fit_kernel_svm
from hogdet.learn.layers import Dense
from hogdet.training.data.images import Images
from hogdet.training.data.views import Views, each_batch, rows_by_image
from hogdet.training.templates.fitting import Templates
from hogdet.training.templates.plan import TemplatePlan
from hogdet.training.workers import Workers

MOST_SAMPLES = 9000  # Their kernel matrix takes 324 MB.
COST = 4.0


def kernel_samples(images: Images, templates: Templates, plan: TemplatePlan) -> Views:
    """The templates' objects, their hardest negatives, and a little random background.

    A hard negative's neighbours are kept too: the kernel rejects only what is near a sample.
    """
    most = min(MOST_SAMPLES, int((plan.memory / 6) ** 0.5))
    sampled, hardest = templates.samples, templates.hardest
    objects, background = sampled[sampled.class_id >= 0], sampled[sampled.class_id < 0]
    # Odd steps take mirrored and plain copies alike.
    objects = objects[:: 2 * len(objects) // most * 2 + 1]
    background = background[:: 10 * len(background) // most + 1]
    # One class's template is also taught to reject the other classes' objects.
    clear, boxes = np.ones(len(hardest), bool), hardest.frames_in_image()
    for rows in rows_by_image(hardest.image):
        if images.has_objects[index := hardest.image[rows[0]]]:
            clear[rows] = images.is_clear(index, boxes[rows])
    return Views.join(objects, background, hardest[clear][: most - len(objects) - len(background)])


def train_kernel_verifiers(
    images: Images, views: Views, held_out: Ints, plan: TemplatePlan, workers: Workers
) -> tuple[DenseVerifier, DenseVerifier]:
    """One SVM for each class against the rest: without the rows that are held out, and on all."""
    blank = DenseVerifier(
        window=plan.shapes[0].window,
        descriptors=(plan.descriptor,),
        layers=(),
        shortlist=Shortlist(budget=math.inf),
        proposer_weight=0.0,
        second_look="none",
    )
    features = np.empty((len(views), np.prod(plan.weight_shape(plan.shapes[0])) + 1), np.float32)

    def describe(rows: Ints, crops: Planes) -> None:
        features[rows] = blank.describe(crops, views.frame[rows])

    each_batch(images, views, blank.window, describe, workers, "Describing the examples")
    gamma = GaussianKernel.around(features, plan.recipe.gamma).gamma
    gram = multiply(features, features.T, workers.threads)
    squares = gram.diagonal() / 2
    gram -= squares
    gram -= squares[:, None]
    gram *= 2 * gamma
    np.exp(gram, out=gram)
    classes = len(images.dataset.class_names)

    def fit(task: int) -> Floats:
        signs, costs = (
            np.where(views.class_id == task % classes, 1.0, -1.0),
            np.full(len(views), COST),
        )
        costs[held_out] *= task >= classes
        if not costs[signs > 0].any() or not costs[signs < 0].any():
            return np.append(np.zeros(len(views)), -10.0)
        return fit_kernel_svm(gram, signs, costs)

    def verifier(fits: list[Floats]) -> DenseVerifier:
        weights = np.pad(fits, [(0, 4), (0, 0)]).astype(np.float32) / LOGIT
        support = weights[:, :-1].any(axis=0) | (np.arange(len(views)) == 0)
        landmarks = features[support].astype(np.float16).astype(np.float32)  # Halves the file.
        last = Dense(np.ascontiguousarray(weights[:, np.append(support, True)]))
        return dataclasses.replace(blank, layers=(GaussianKernel(landmarks, gamma), last))

    fits = workers.map("Training the kernel SVM", fit, range(2 * classes))
    return verifier(fits[:classes]), verifier(fits[classes:])
