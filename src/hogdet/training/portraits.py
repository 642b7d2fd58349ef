"""What a model keeps of its training examples, so that it can be drawn."""

import dataclasses

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.window import Window
from hogdet.kernels.network.inputs import FEATURES, GAINS, network_inputs
from hogdet.learn.backprop import Backprop
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.sampling import object_views
from hogdet.training.data.views import Views, cut_all
from hogdet.training.networks.descent import for_training
from hogdet.training.workers import Workers

EXAMPLES = 200


def examples(images: Images, symmetry: Symmetry, random: np.random.Generator) -> Views:
    return object_views(images, symmetry, 0, EXAMPLES, random)


def average_gradient(images: Images, posed: Views, window: Window, workers: Workers) -> Floats:
    """The mean gradient magnitude in the window around these objects."""
    crops = cut_all(images, posed, window, workers)
    down, across = np.gradient(crops[:, 1].astype(np.float32), axis=(1, 2))
    average: Floats = np.sqrt(down**2 + across**2).mean(axis=0)
    return average


def linearised(
    images: Images, verifier: Verifier, random: np.random.Generator, workers: Workers
) -> Floats:
    """The template nearest to a network: the mean gradient of each object's own logit."""
    views = Views.upright(*images.objects)[random.permutation(len(images.objects.boxes))[:64]]
    framed = dataclasses.replace(views, frame=verifier.frames(views.frame))
    cell, layers = verifier.cell, for_training(verifier.layers, 4 + verifier.oriented)
    crops = cut_all(images, framed, verifier.window, workers)
    inputs = network_inputs(cell, crops, verifier.extras(views.frame))
    network = Backprop(layers, inputs, verifier.window.size[0] // cell)
    gradient = np.zeros_like(network.forward(inputs))
    gradient[np.arange(len(views)), 0, 0, views.class_id] = 1
    network.backward(gradient)
    weights: Floats = network.input_gradient().mean(axis=0)[..., :FEATURES] * GAINS
    return weights.astype(np.float32)
