"""Sorting inside a kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from hogdet.kernels.vectors.control import Variable, as_long_as, loop
from hogdet.kernels.vectors.memory import Array
from hogdet.kernels.vectors.system import empty
from hogdet.kernels.vectors.tasks import apart
from hogdet.kernels.vectors.values import Value, constant, minimum, where


@contextmanager
def argsort(count: Value, key: Callable[[Value], Value]) -> Iterator[Array]:
    """The numbers below `count`, by rising float64 key. Those that tie keep their order."""
    with empty(np.int64, 2, count) as orders, empty(np.float64, count) as keys:
        for index in loop(count):
            orders[0, index], keys[index] = index, key(index)
        yield orders.at(_merge_sort(keys, orders))


@apart
def _merge_sort(keys: Array, orders: Array) -> Value:
    """Merges ever longer runs from one row of `orders` into the other. Returns the last row."""
    count, run, row = keys.shape[0], *(Variable(constant(each, np.int64)) for each in (1, 0))
    for _ in as_long_as(lambda: run.value < count):
        source, target = orders.at(row.value), orders.at(row.value ^ 1)
        for start in loop(0, count, 2 * run.value):
            middle, end = minimum(start + run.value, count), minimum(start + 2 * run.value, count)
            left, right = Variable(start), Variable(middle)
            for place in loop(start, end):
                first, second = (source[minimum(each.value, end - 1)] for each in (left, right))
                overtakes = (right.value < end) & (keys[second] < keys[first])
                from_right = overtakes | (left.value >= middle)
                target[place] = where(from_right, second, first)
                left.value += (~from_right).astype(np.int64)
                right.value += from_right.astype(np.int64)
        run.value, row.value = 2 * run.value, row.value ^ 1
    return row.value
