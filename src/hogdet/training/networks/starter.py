"""The layers that training starts from."""

import os
from functools import cache
from typing import NamedTuple

import numpy as np

from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.detection.networks.model import NetworkModel
from hogdet.kernels.network.inputs import DEPTH
from hogdet.learn.layers import Convolution, random_layers
from hogdet.storage.model_file import BUNDLED, read_model

# Size, stride, padding and outputs. The verifier goes from 12x12 cells to 6x6, 3x3 and 1x1.
PROPOSER = (1, 1, 0, 16), (4, 2, 1, 32), (3, 1, 1, 32), (3, 1, 1, 32)
VERIFIER = (1, 1, 0, 32), (4, 2, 1, 64), (3, 1, 1, 64), (4, 2, 1, 96), (3, 1, 0, 128)


class Start(NamedTuple):
    """Each stack ends in a layer of logits, and then four offsets."""

    proposer: tuple[Convolution, ...]
    verifier: tuple[Convolution, ...]

    def with_classes(self, classes: int) -> "Start":
        """The verifier's logits start afresh. What it knows of boxes is kept."""
        *hidden, last = self.verifier
        fresh = _last_layer(last.weights.shape[2], classes, -0.5 - np.log(classes))
        fresh.weights[..., -4:], fresh.biases[-4:] = last.weights[..., -4:], last.biases[-4:]
        return self._replace(verifier=(*hidden, fresh))

    def with_angles(self, oriented: bool = True) -> "Start":
        """Each stack gains a fifth offset, which starts at 0."""
        return Start(*(_with_outputs(each, len(each[-1].biases) + oriented) for each in self))


def starting_layers(starter: bool | StrPath, random: np.random.Generator) -> Start:
    """Those of the bundled starter, of a model of the user's, or with False, random ones."""
    if isinstance(starter, str | os.PathLike):
        return _layers_of(starter)
    if starter:
        return _bundled()
    return Start(
        (*random_layers(DEPTH, PROPOSER, random), _last_layer(PROPOSER[-1][3], 1, -3.5)),
        (*random_layers(DEPTH, VERIFIER, random), _last_layer(VERIFIER[-1][3], 1, 0.0)),
    )


@cache
def _bundled() -> Start:
    """As `scripts/train_starter.py` trained them, on many kinds of object."""
    return _layers_of(BUNDLED / "starter.hogdet")


def _layers_of(path: StrPath) -> Start:
    model = read_model(path)
    if not isinstance(model, NetworkModel):
        raise HogdetError(f"{path}: a starter must be a model of the default recipe")
    stacks = model.proposer.layers, model.verifier.layers
    return Start(*(_with_outputs(each, len(each[-1].biases) - model.oriented) for each in stacks))


def _with_outputs(layers: tuple[Convolution, ...], count: int) -> tuple[Convolution, ...]:
    *hidden, last = layers
    weights = np.pad(last.weights, [(0, 0)] * 3 + [(0, 1)])[..., :count]
    return *hidden, Convolution(weights.copy(), np.pad(last.biases, (0, 1))[:count])


def _last_layer(inputs: int, logits: int, bias: float) -> Convolution:
    biases = np.array([bias] * logits + [0] * 4, np.float32)
    return Convolution(np.zeros((1, 1, inputs, logits + 4), np.float32), biases)
