"""Muon (Jordan et al. 2024) for the hidden layers' weights, and Adam for the rest.

A gradient is dominated by a few directions. Muon sets every singular value of the momentum to about
1, so that the weak directions are learned as fast as the strong ones. Here it treats each
group of outputs apart, which learns as well at a third of the cost.
"""

import math
from collections.abc import Sequence

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.core.threads import kernel_threads, parallel_map
from hogdet.learn.layers import Convolution

MOMENTUM = 0.9
# Adam's rates, as shares of Muon's. A hidden bias that moves fast can turn its unit off for good.
LAST_LAYER_SHARE, HIDDEN_BIAS_SHARE = 0.5, 0.025
ITERATIONS, GROUP = 4, 32


class Optimiser:
    """Changes the layers' arrays in place."""

    def __init__(self, layers: Sequence[Convolution], weight_decay: float = 0.0) -> None:
        self._layers, self._decay, self._steps = layers, weight_decay, 0
        self._momenta = [np.zeros_like(layer.weights) for layer in layers[:-1]]
        self._small = [layers[-1].weights, *(layer.biases for layer in layers)]
        self._moments = np.zeros((2, sum(each.size for each in self._small)), np.float32)
        self._shares = [LAST_LAYER_SHARE, *[HIDDEN_BIAS_SHARE] * len(layers[:-1]), LAST_LAYER_SHARE]
        self._largest_first = np.argsort([-each.size for each in self._momenta]).tolist()

    def step(self, gradients: Sequence[tuple[Floats, Floats]], rate: float) -> None:
        """The gradients are used up."""

        def muon(index: int) -> None:
            weights, gradient = self._layers[index].weights, gradients[index][0]
            momentum = self._momenta[index]
            momentum += gradient
            momentum *= MOMENTUM
            gradient += momentum  # Nesterov's look ahead.
            gradient += 1e-12  # As in Adam.
            change = orthogonalised(gradient.reshape(-1, weights.shape[3]), rate)
            weights *= 1 - rate * self._decay
            weights -= change.reshape(weights.shape)

        parallel_map(muon, self._largest_first, kernel_threads())
        small = [gradients[-1][0].ravel(), *(biases for _, biases in gradients)]
        self._adam(np.concatenate(small), rate)

    def _adam(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        mean, square = self._moments
        # The tiny terms keep an idle unit's averages from decaying into slow, denormal numbers.
        mean += (gradient + 1e-20 - mean) * max(0.1, 1 / self._steps)
        square += (gradient**2 + 1e-14 - square) * max(0.01, 1 / self._steps)
        change, start = rate * mean / np.sqrt(square), 0
        for array, share in zip(self._small, self._shares, strict=True):
            array -= share * change[start : start + array.size].reshape(array.shape)
            start += array.size


def orthogonalised(matrix: Floats, scale: float = 1.0) -> Floats:
    """A tall matrix with the singular values of each group of columns moved towards `scale`.

    Each Newton-Schulz step multiplies by a polynomial of the small Gram matrix, so only that need
    be updated.
    """
    width, result = math.gcd(matrix.shape[1], GROUP), np.empty_like(matrix)
    groups, out = (each.reshape(len(each), -1, width).swapaxes(0, 1) for each in (matrix, result))
    gram = groups.swapaxes(1, 2) @ groups
    length = np.linalg.norm(gram, axis=(1, 2), keepdims=True) + 1e-20
    gram /= length
    identity = np.eye(width, dtype=np.float32)
    total = identity * (scale / np.sqrt(length))
    for left in reversed(range(ITERATIONS)):
        factor = 3.4445 * identity + gram @ (2.0315 * gram - 4.775 * identity)
        total = total @ factor
        if left:
            gram = factor @ gram @ factor
    np.matmul(groups, total, out=out)
    return result
