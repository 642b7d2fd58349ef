"""Matrix products for detection.

BLAS would start threads of its own, repack the weights on every call, and round differently
from one batch size to another. This kernel does none of that.
"""

import numpy as np

from hogdet.arrays import Floats
from hogdet.runtime.vectors import LANES, Array, Variable, constant, fma, kernel, loop, minimum

SAMPLES_AT_ONCE, OUTPUTS_AT_ONCE = 3, 4  # Twelve sums and four inputs fill 16 registers.


def products(samples: Floats, weights: Floats) -> Floats:
    """samples @ weights.T for float32 matrices."""
    result = np.empty((len(samples), len(weights)), np.float32)
    _products(samples, weights, result)
    return result


def affine(samples: Floats, weights: Floats) -> Floats:
    """`products` with weights whose last column holds the biases."""
    return products(samples, weights[:, :-1]) + weights[:, -1]


@kernel
def _products(samples: Array, weights: Array, result: Array) -> None:
    (count, length), outputs = samples.shape, weights.shape[0]
    whole = length // LANES * LANES
    for first_output in loop(0, outputs, OUTPUTS_AT_ONCE):
        columns = [minimum(first_output + i, outputs - 1) for i in range(OUTPUTS_AT_ONCE)]
        for first_sample in loop(0, count, SAMPLES_AT_ONCE):
            rows = [minimum(first_sample + i, count - 1) for i in range(SAMPLES_AT_ONCE)]
            sums = [[Variable(constant(0, np.float32, LANES)) for _ in rows] for _ in columns]
            for x in loop(0, whole, LANES):
                inputs = [samples.load(row, x) for row in rows]
                for column, column_sums in zip(columns, sums, strict=True):
                    weight = weights.load(column, x)
                    for values, running in zip(inputs, column_sums, strict=True):
                        running.value = fma(weight, values, running.value)
            for column, column_sums in zip(columns, sums, strict=True):
                for row, running in zip(rows, column_sums, strict=True):
                    result[row, column] = running.value.sum()
    for row in loop(count):
        for column in loop(outputs):
            for x in loop(whole, length):
                result[row, column] += samples[row, x] * weights[column, x]
