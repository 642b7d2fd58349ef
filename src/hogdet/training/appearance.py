"""Choose the verifier's window and descriptors."""

import math

import numpy as np

from hogdet.detection.appearance import Appearance
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.features.fhog import FHOG
from hogdet.features.hsc import HSC
from hogdet.training.job import Job
from hogdet.training.views import Views, cut_all

CELL, HOG_CELL = 8, 6
CELLS = 6.75  # Along each side of a square object.
CONTEXT = 1.3  # Cells of surroundings, on both sides together.
HUE_GAIN = 2.5
CROPS_TO_FIT = 200


def choose_appearance(job: Job, views: Views) -> Appearance:
    """Fit the descriptors, and scale them so that each has a total variance of about 1."""
    if not job.recipe.verify:  # A published kernel SVM sees what its linear stage sees.
        descriptor = job.plan.descriptor
        return Appearance(
            job.plan.shapes[0].window, (descriptor,), (np.ones(descriptor.depth, np.float32),)
        )

    window = _window(job)
    some = views[job.random.permutation(len(views))[:CROPS_TO_FIT]]
    crops = cut_all(job.scenes, "Learning sparse codes", some, window)
    codes = HSC(atoms=32, patch=5, cell=CELL, rectification="signed", epsilon=0.3)
    codes.fit_planes(crops, int(job.random.integers(2**31)))
    descriptors: tuple[Descriptor, ...] = FHOG(HOG_CELL, colour=True), codes
    hog, sparse = (each.grids(crops).var(axis=0).sum(axis=(0, 2)) + 1e-6 for each in descriptors)
    hog_gain = np.full(34, math.sqrt(1 / hog[:31].sum()))
    # Colour is scaled with the gradients, not by its own spread, which in a pale scene is noise.
    hog_gain[32:] *= HUE_GAIN
    gains = hog_gain, np.full(len(sparse), math.sqrt(1 / sparse.sum()))
    return Appearance(window, descriptors, tuple(gain.astype(np.float32) for gain in gains))


def _window(job: Job) -> Window:
    """One window for all templates, of their mean shape."""
    aspect = math.exp(np.mean([math.log(shape.window.aspect) for shape in job.plan.shapes]))
    size = CELLS * np.array([aspect**0.5, aspect**-0.5])
    cells = np.maximum(np.round(size + (0 if job.scenes.dataset.crops else CONTEXT)), 3)
    if job.scenes.dataset.crops:
        size = cells + 0.25
    return Window(tuple((cells * CELL).astype(int).tolist()), tuple((size * CELL).tolist()))
