"""Models of other kinds, made from a trained one by changing its last layers."""

from dataclasses import replace

import numpy as np

from hogdet.learn.calibration import Calibration
from hogdet.learn.layers import Convolution


def with_outputs(network, weights, biases):
    last = Convolution(weights.astype("f4"), np.array(biases, "f4"))
    return replace(network, layers=(*network.layers[:-1], last))


def of_three_classes(model, names=("a", "b", "c")):
    last, picks = model.verifier.layers[-1], [0, 0, 0, 1, 2, 3, 4]
    weights = last.weights[..., picks] * [1, 0.5, 0.1, 1, 1, 1, 1]
    biases = np.add(last.biases[picks], [0, 1, -2, 0, 0, 0, 0])
    return replace(
        model,
        class_names=names,
        verifier=with_outputs(model.verifier, weights, biases),
        calibration=Calibration((1.0, 0.8, 1.2), (0.0, 0.3, -0.2)),
    )


def oriented(model):
    """Each network's first offset also serves as its fifth, which turns its boxes a little."""

    def widened(network):
        last = network.layers[-1]
        picks = [*range(len(last.biases)), -4]
        return with_outputs(network, last.weights[..., picks], last.biases[picks])

    verifier = replace(widened(model.verifier), oriented=True)
    return replace(model, proposer=widened(model.proposer), verifier=verifier)
