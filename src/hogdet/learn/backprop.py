"""A stack of convolutions, forwards and backwards, on batches of one shape."""

from collections.abc import Sequence

import numpy as np

from hogdet.core.arrays import Floats, Ints
from hogdet.kernels.network.product import ROWS, multiply
from hogdet.kernels.network.rectifier import gate, rectify
from hogdet.learn.layers import Convolution


class Backprop:
    """Holds the activations between `forward` and `backward`.

    The first layer is 1x1 with no padding, and every layer has a multiple of 16 outputs.
    """

    def __init__(self, layers: Sequence[Convolution], inputs: Floats, columns: int) -> None:
        """`inputs` is a batch: (samples, rows, channels, at least so many columns)."""
        self.layers = layers
        self._borders = [*(layer.padding for layer in layers[1:]), 0]
        self._patches, self._places, self._outputs, self._gated = [], [], [], []
        below = inputs.swapaxes(2, 3)[:, :, :columns]
        for layer, border in zip(layers, self._borders, strict=True):
            size, channels = len(layer.weights), len(layer.biases)
            sides = (np.array(below.shape[1:3]) - size) // layer.stride + 1
            above = np.zeros((len(inputs), *(sides + 2 * border), channels), np.float32)
            self._patches.append((
                _offsets(below, (len(inputs), *sides, 1), layer.stride),
                _offsets(below, (1, size, size, below.shape[3])),
            ))  # fmt: skip
            corner = border * (above.shape[2] + 1) * channels
            self._places.append(_offsets(above, (len(inputs), *sides, 1)) + corner)
            self._gated.append(np.zeros((len(inputs), *sides, channels), np.float32))
            self._outputs.append(below := above)
        self._upstream = [np.zeros_like(each) for each in self._outputs[:-1]]
        self._inputs = inputs

    def forward(self, inputs: Floats) -> Floats:
        """The last layer's outputs, (samples, rows, columns, channels)."""
        self._inputs = below = inputs
        for index, (layer, above) in enumerate(zip(self.layers, self._outputs, strict=True)):
            weights = layer.weights.reshape(-1, len(layer.biases))
            target = above, self._places[index], np.arange(len(layer.biases))
            multiply((below, *self._patches[index]), weights, target)
            if index < len(self._upstream):
                rectify(above, self._borders[index], layer.biases)
            below = above
        return below + self.layers[-1].biases

    def backward(self, upstream: Floats) -> list[tuple[Floats, Floats]]:
        """From the loss's gradient at the outputs to that of each layer's weights and biases."""
        gradients: list[tuple[Floats, Floats]] = []
        for index in reversed(range(len(self.layers))):
            layer, (starts, taps) = self.layers[index], self._patches[index]
            below = self._outputs[index - 1] if index else self._inputs
            channels, each_sample = len(layer.biases), len(starts) // len(below)
            rows, columns = upstream.reshape(-1, channels), np.arange(channels)

            gradient = np.empty_like(layer.weights)
            target = gradient, np.arange(len(taps)) * channels, columns
            multiply((below, taps, starts), rows, target)
            gradients.append((gradient, np.ones(len(rows), np.float32) @ rows))
            if index:
                # Each position hands its gradient back to the patch that it saw.
                multiply(
                    (rows, np.arange(len(rows)) * channels, columns),
                    np.ascontiguousarray(layer.weights.reshape(-1, channels).T),
                    (self._upstream[index - 1], starts, taps),
                    add=True,
                    together=each_sample * -(-ROWS // each_sample),
                )
                upstream = self._gated[index - 1]
                gate(self._upstream[index - 1], below, self._borders[index - 1], upstream)
        return gradients[::-1]

    def input_gradient(self) -> Floats:
        """After `backward`, the gradient at the inputs: (samples, rows, columns, channels)."""
        upstream: Floats = self._gated[0] @ self.layers[0].weights[0, 0].T
        return upstream


def _offsets(array: Floats, shape: tuple[int, ...], stride: int = 1) -> Ints:
    """Where each element of a corner of the array lies, taking every stride-th row and column."""
    steps = np.array(array.strides) // array.itemsize * (1, stride, stride, 1)
    offsets: Ints = steps @ np.indices(shape).reshape(4, -1)
    return offsets
