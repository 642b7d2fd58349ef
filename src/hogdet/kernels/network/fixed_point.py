"""A matrix in 16-bit integers, for products that take half the time of float32's.

A product adds up neighbouring pairs in one instruction. Whether its sums run along the rows or
down the columns, it finds each pair in one int32, since the matrix is kept both ways.
"""

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.kernels.network.product import BLOCK, LARGEST
from hogdet.kernels.vectors import (
    Array,
    Board,
    Value,
    Variable,
    constant,
    empty,
    leading_kernel,
    loop,
    maximum,
    minimum,
    spread,
    where,
)

VALUES_AN_ITEM = 1 << 14


class FixedPoint:
    def __init__(self, rows: int, columns: int) -> None:
        """The columns come in whole blocks. An odd last row is paired with zeros."""
        self.along = np.empty((rows, columns // 2), np.int32)
        self.down = np.empty(((rows + 1) // 2, columns), np.int32)
        self._unit = np.empty(1)

    @property
    def unit(self) -> float:
        """What the integer 1 stands for."""
        return self._unit.item()

    def take(self, values: Floats) -> "FixedPoint":
        """Round new values, so that the largest becomes `LARGEST`."""
        _convert(values.reshape(len(self.along), -1), self.along, self.down, self._unit)
        return self


@leading_kernel
def _convert(board: Board, values: Array, along: Array, down: Array, unit: Array) -> None:
    each = constant(VALUES_AN_ITEM, np.int64) // values.shape[1] + 1
    items, largest = (down.shape[0] + each - 1) // each, Variable(constant(1e-20, np.float32))
    with empty(np.float32, items, BLOCK) as maxima:
        spread(board, items, _write_maxima, 2 * each, values, maxima)
        for item in loop(items):
            for lane in loop(BLOCK):
                largest.value = maximum(largest.value, maxima[item, lane])
    unit[0] = largest.value.astype(np.float64) / LARGEST
    spread(board, items, _write_pairs, each, values, 1 / unit[0], along, down)


def _write_maxima(item: Value, each: Value, values: Array, maxima: Array) -> None:
    largest = Variable(constant(0, np.float32, BLOCK))
    for row in loop(item * each, minimum((item + 1) * each, values.shape[0])):
        for column in loop(0, values.shape[1], BLOCK):
            largest.value = maximum(largest.value, abs(values.load(row, column, lanes=BLOCK)))
    maxima[item, 0] = largest.value


def _write_pairs(
    item: Value, each: Value, values: Array, scale: Value, along: Array, down: Array
) -> None:
    for pair in loop(item * each, minimum((item + 1) * each, down.shape[0])):
        rows = 2 * pair, minimum(2 * pair + 1, values.shape[0] - 1)
        for column in loop(0, values.shape[1], BLOCK):
            upper, lower = (
                (values.load(row, column, lanes=BLOCK) * scale.astype(np.float32))
                .rint()
                .astype(np.int32)
                for row in rows
            )
            for row, whole in zip(rows, (upper, lower), strict=True):
                along[row, column // 2] = whole.astype(np.int16).view(np.int32)
            down[pair, column] = (upper & 0xFFFF) | where(rows[1] > rows[0], lower << 16, 0)
