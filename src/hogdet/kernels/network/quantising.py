"""A network's weights as 16-bit integers, in the order in which the forward pass reads them.

Integers give twice the arithmetic a cycle, from half the memory.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hogdet.core.arrays import Floats, Ints
from hogdet.kernels.network.product import BLOCK
from hogdet.kernels.network.rectifier import CEILING
from hogdet.kernels.vectors import (
    Whole,
    tabulate,
)

ONE = 128  # An activation of 1, as an integer.


class Layer(Protocol):
    @property
    def weights(self) -> Floats: ...
    @property
    def biases(self) -> Floats: ...
    @property
    def stride(self) -> int: ...
    @property
    def padding(self) -> int: ...


class Step(NamedTuple):
    size: Whole
    stride: Whole
    padding: Whole
    pairs: Whole
    """Of input channels."""
    outputs: Whole
    border: Whole
    """Of zeros around the outputs, for the next layer."""
    first_weight: Whole
    first_output: Whole


class Quantised(NamedTuple):
    steps: Floats
    weights: Ints
    lines: Floats
    """The scale and the bias that turn each output's sum into an activation."""
    outputs: int


def quantise(layers: Sequence[Layer]) -> Quantised:
    """The first layer is 1x1 with no padding, and all but the last have whole blocks of outputs."""
    steps = []
    blocks: list[Ints] = []
    lines: list[Floats] = []
    for index, layer in enumerate(layers):
        size, _, inputs, outputs = layer.weights.shape
        spare = [(0, 0), (0, -outputs % BLOCK)]
        weights = np.pad(layer.weights.reshape(-1, outputs).astype(np.float64), spare)
        # As large as fits an int16, and lets no sum overflow whatever the inputs are.
        scales = 1e-12 + np.maximum(
            np.abs(weights).max(axis=0) / 32000, np.abs(weights).sum(axis=0) * CEILING * ONE / 2e9
        )
        border = layers[index + 1].padding if index + 1 < len(layers) else 0
        starts = sum(map(len, blocks)), sum(line.shape[1] for line in lines)
        steps.append(
            Step(size, layer.stride, layer.padding, inputs // 2, len(scales), border, *starts)
        )
        whole = np.rint(weights / scales).astype(np.int16).reshape(len(weights) // 2, 2, -1, BLOCK)
        blocks.append(whole.transpose(2, 0, 3, 1).ravel())
        lines.append(np.array([scales, ONE * np.pad(layer.biases, spare[1])], np.float32))
    return Quantised(tabulate(Step, steps), np.concatenate(blocks), np.hstack(lines), outputs)
