"""Choose the verifier's window and descriptors."""

import math

import numpy as np

from hogdet.detection.verifier import Appearance
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.features.fhog import FHOG
from hogdet.features.hsc import HSC
from hogdet.training.job import Job
from hogdet.training.views import Views, cut_all
from hogdet.tune import T

CELL = 8
CROPS_TO_FIT = 200


def choose_appearance(job: Job, views: Views) -> Appearance:
    """Fit the descriptors, and scale them so that each varies by about its share of 1."""
    if not job.recipe.verify:  # A published kernel SVM sees what its linear stage sees.
        descriptor = job.plan.descriptor
        return Appearance(job.plan.shapes[0].window, (descriptor,), (np.ones(descriptor.depth, np.float32),))

    window = _window(job)
    some = views[job.random.permutation(len(views))[:CROPS_TO_FIT]]
    crops = cut_all(job.scenes, "Learning sparse codes", some, window)
    codes = HSC(T("atoms", 32), T("patch", 5), T("hcell", CELL), rectification=T("rect", "signed"), step=T("step", 1), power=T("hpow", 0.25), epsilon=T("heps", 1.0))
    descriptors: tuple[Descriptor, ...] = (FHOG(T("fcell", 6), colour=True), codes.fit_planes(crops, int(job.random.integers(2**31))))
    hog, sparse = (each.grids(crops).var(axis=0).sum(axis=(0, 2)) + 1e-6 for each in descriptors)
    hog_gain = np.full(34, math.sqrt(1 / hog[:31].sum()))
    # Colour is scaled with the gradients, not by its own spread, which in a pale scene is noise.
    hog_gain[31] *= T("lum", 1.0)
    hog_gain[32:] *= T("chroma", 2.5)
    gains = hog_gain, np.full(len(sparse), math.sqrt(T("hshare", 1.0) / sparse.sum()))
    return Appearance(window, descriptors, tuple(gain.astype(np.float32) for gain in gains))


def _window(job: Job) -> Window:
    """One window for all templates, of their mean shape."""
    aspect = math.exp(np.mean([math.log(shape.window.aspect) for shape in job.plan.shapes]))
    size = T("vcells", 6.75) * np.array([aspect**0.5, aspect**-0.5])
    cells = np.maximum(np.round(size + (0 if job.scenes.dataset.crops else T("vctx", 1.3))), 3)
    if job.scenes.dataset.crops:
        size = cells + 0.25
    return Window(tuple((cells * CELL).astype(int).tolist()), tuple((size * CELL).tolist()))
