"""A stack of convolutions, forwards and backwards, on batches of one shape."""

from collections.abc import Sequence

import numpy as np

from hogdet.core.arrays import Floats, Ints
from hogdet.kernels.network.fixed_point import FixedPoint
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
        self._products: list[_Products] = []
        self._outputs, self._gated = [], []
        below = inputs.swapaxes(2, 3)[:, :, :columns]
        for layer, border in zip(layers, self._borders, strict=True):
            size, channels = len(layer.weights), len(layer.biases)
            sides = (np.array(below.shape[1:3]) - size) // layer.stride + 1
            above = np.zeros((len(inputs), *(sides + 2 * border), channels), np.float32)
            # The wide layers are nearly all of the work. The first and last gain from exactness.
            self._products.append(
                (_WholeProducts if size > 1 else _Products)(layer, below, above, border)
            )
            self._gated.append(np.zeros((len(inputs), *sides, channels), np.float32))
            self._outputs.append(below := above)
        self._upstream = [np.zeros_like(each) for each in self._outputs[:-1]]

    def forward(self, inputs: Floats) -> Floats:
        """The last layer's outputs, (samples, rows, columns, channels)."""
        below = inputs
        for index, (layer, above) in enumerate(zip(self.layers, self._outputs, strict=True)):
            self._products[index].forward(below, above)
            if index < len(self._upstream):
                rectify(above, self._borders[index], layer.biases)
            below = above
        return below + self.layers[-1].biases

    def backward(self, upstream: Floats) -> list[tuple[Floats, Floats]]:
        """From the loss's gradient at the outputs to that of each layer's weights and biases."""
        gradients: list[tuple[Floats, Floats]] = []
        for index in reversed(range(len(self.layers))):
            rows = upstream.reshape(-1, upstream.shape[3])
            below = self._upstream[index - 1] if index else None
            weights = self._products[index].backward(upstream, below)
            gradients.append((weights, np.ones(len(rows), np.float32) @ rows))
            if below is not None:
                upstream = self._gated[index - 1]
                gate(below, self._outputs[index - 1], self._borders[index - 1], upstream)
        return gradients[::-1]

    def input_gradient(self) -> Floats:
        """After `backward`, the gradient at the inputs: (samples, rows, columns, channels)."""
        upstream: Floats = self._gated[0] @ self.layers[0].weights[0, 0].T
        return upstream


class _Products:
    """A layer's three matrix products, with a row for each position and a term for each tap."""

    def __init__(self, layer: Convolution, below: Floats, above: Floats, border: int) -> None:
        count, (size, _, depth, channels) = len(above), layer.weights.shape
        shape = count, above.shape[1] - 2 * border, above.shape[2] - 2 * border, 1
        self.weights = layer.weights
        self.starts, self.taps = (
            _offsets(below, shape, layer.stride),
            _offsets(below, (1, size, size, depth)),
        )
        self.places = _offsets(above, shape) + border * (above.shape[2] + 1) * channels
        self.channels = np.arange(channels)
        self.weight_rows, self.output_rows = (
            np.arange(len(each)) * channels for each in (self.taps, self.starts)
        )
        each_sample = len(self.starts) // count
        self.together = each_sample * -(-ROWS // each_sample)  # A sample's patches overlap.

    def forward(self, below: Floats, above: Floats) -> None:
        self.below = below
        weights = self.weights.reshape(len(self.taps), -1)
        multiply((below, self.starts, self.taps), weights, (above, self.places, self.channels))

    def backward(self, upstream: Floats, downstream: Floats | None) -> Floats:
        """The weights' gradient. Each position also hands its own back to the patch that it saw."""
        gradient, rows = np.empty_like(self.weights), upstream.reshape(len(self.starts), -1)
        multiply(
            (self.below, self.taps, self.starts), rows, (gradient, self.weight_rows, self.channels)
        )
        if downstream is not None:
            multiply(
                (rows, self.output_rows, self.channels),
                self.weights.reshape(len(self.taps), -1).T.copy(),
                (downstream, self.starts, self.taps),
                add=True,
                together=self.together,
            )
        return gradient


class _WholeProducts(_Products):
    """The same in fixed point. Sums over channels pair channels, and sums over samples, samples."""

    def __init__(self, layer: Convolution, below: Floats, above: Floats, border: int) -> None:
        super().__init__(layer, below, above, border)
        count, each_sample = len(below), len(self.starts) // len(below)
        self.inputs = FixedPoint(count, below[0].size)
        self.filters = FixedPoint(len(self.taps), len(self.channels))
        self.gradients = FixedPoint(count, each_sample * len(self.channels))
        self.patches = self.inputs.along, self.starts // 2, self.taps[::2] // 2
        self.by_tap = (
            self.inputs.down,
            self.taps,
            self.starts[: len(self.inputs.down) * each_sample],
        )
        self.by_position = self.gradients.along, self.output_rows // 2, self.channels[::2] // 2

    def forward(self, below: Floats, above: Floats) -> None:
        scale = self.inputs.take(below).unit * self.filters.take(self.weights).unit
        multiply(self.patches, self.filters.down, (above, self.places, self.channels), scale=scale)

    def backward(self, upstream: Floats, downstream: Floats | None) -> Floats:
        gradient, unit = np.empty_like(self.weights), self.gradients.take(upstream).unit
        multiply(
            self.by_tap,
            self.gradients.down.reshape(-1, len(self.channels)),
            (gradient, self.weight_rows, self.channels),
            scale=unit * self.inputs.unit,
        )
        if downstream is not None:
            multiply(
                self.by_position,
                self.filters.along.T.copy(),
                (downstream, self.starts, self.taps),
                scale=unit * self.filters.unit,
                add=True,
                together=self.together,
            )
        return gradient


def _offsets(array: Floats, shape: tuple[int, ...], stride: int = 1) -> Ints:
    """Where each element of a corner of the array lies, taking every stride-th row and column."""
    steps = np.array(array.strides) // array.itemsize * (1, stride, stride, 1)
    offsets: Ints = steps @ np.indices(shape).reshape(4, -1)
    return offsets
