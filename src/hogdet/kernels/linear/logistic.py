"""The sums over samples in logistic regression. Plain twin: `reference.logistic.fit_logistic`."""

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.kernels.jit import jit_sums
from hogdet.kernels.vectors import (
    LANES,
    Array,
    Value,
    Variable,
    constant,
    exp,
    fma,
    kernel,
    log,
    loop,
    maximum,
    minimum,
    total,
    where,
)

AT_ONCE = 4  # Samples. Memory is the limit, and several streams of it come faster than one.


@jit_sums
def variance_about(features: Floats, mean: Floats) -> Floats:
    squares = np.zeros(len(mean))
    for i in range(len(features)):
        for j in range(len(mean)):
            squares[j] += (features[i, j] - mean[j]) ** 2
    return squares / len(features)


def cost_and_gradient(
    features: Floats, targets: Floats, mean: Floats, weights: Floats, bias: float
) -> tuple[float, Floats, float]:
    gradient, sums = np.zeros_like(weights), np.zeros(2)
    _add_samples(features, targets, mean, weights, float(bias), gradient, sums)
    return sums[0] / len(features), gradient / len(features), sums[1] / len(features)


@kernel
def _add_samples(
    features: Array,
    targets: Array,
    mean: Array,
    weights: Array,
    bias: Value,
    gradient: Array,
    sums: Array,
) -> None:
    """One pass serves both sums, as a sample is still in the cache when its error is known."""
    count, length = features.shape
    filled = length // LANES * LANES
    spans = (0, filled, LANES), (filled, length, 1)
    for first in loop(0, count, AT_ONCE):
        rows = [minimum(first + index, count - 1) for index in range(AT_ONCE)]

        def centred(x: Value, lanes: int, rows: list[Value] = rows) -> list[Value]:
            return [features.load(row, x, lanes=lanes) - mean.load(x, lanes=lanes) for row in rows]

        scores = [bias] * AT_ONCE
        for start, stop, lanes in spans:
            products = [Variable(constant(0, np.float32, lanes)) for _ in rows]
            for x in loop(start, stop, lanes):
                for product, values in zip(products, centred(x, lanes), strict=True):
                    product.value = fma(weights.load(x, lanes=lanes), values, product.value)
            scores = [
                score + each.value.sum().astype(np.float64)
                for score, each in zip(scores, products, strict=True)
            ]

        errors = []
        for index, (row, score) in enumerate(zip(rows, scores, strict=True)):
            cost = maximum(score, 0) + log(1 + exp(-abs(score))) - targets[row] * score
            error, counts = 1 / (1 + exp(-score)) - targets[row], first + index < count
            # A tiny error would be lost in rounding, and is slow to multiply.
            errors.append(where(counts & (abs(error) > 1e-16), error, 0))
            sums[0] += where(counts, cost, 0)
            sums[1] += errors[-1]

        for start, stop, lanes in spans:
            for x in loop(start, stop, lanes):
                for row in rows:
                    features.prefetch(row + AT_ONCE, x)
                terms = zip(errors, centred(x, lanes), strict=True)
                change = total(error.astype(np.float32) * values for error, values in terms)
                gradient[x] = gradient.load(x, lanes=lanes) + change
