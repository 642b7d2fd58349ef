"""A matrix product whose left matrix is given by two tables of offsets into a flat array.

Entry (i, k) is `left[starts[i] + offsets[k]]`. With a start for each position and an offset for
each tap, that is a convolution, and no patch is ever copied. With the tables swapped, it is the
gradient of the weights. Plain twin: `reference.network.convolve`.
"""

from collections.abc import Iterator

import numpy as np

from hogdet.core.arrays import Floats, Ints
from hogdet.core.threads import kernel_threads
from hogdet.kernels.vectors import (
    FAMILY,
    LANES,
    Array,
    Value,
    Variable,
    add_pair_products,
    apart,
    constant,
    fma,
    loop,
    minimum,
    parallel_kernel,
    scratch,
    when,
    where,
)

BLOCK = 16  # Columns in a vector, or in several where registers are narrow.
# A tile's sums fill most of the registers: 8 to 12 of 16, or 24 of Arm's 32. Each loaded value
# serves two or more, or loads would be the limit.
ROWS, BLOCKS = 6 if LANES > 4 or FAMILY == "arm" else 2, 2 if LANES == 16 else 1
ROWS_AN_ITEM = 300  # At the most, so that their inputs stay in the second cache.
TERMS = 256  # At a time, so that a block of the right matrix stays in the first cache.
LARGEST = 2047  # Of the integers in a product, so that no sum of TERMS pairs overflows.


def tile_columns(first: Value, count: Value) -> list[Value]:
    """Where each block of a tile starts. Beyond `count` columns, the last block repeats."""
    return [minimum(first + index * BLOCK, count - BLOCK) for index in range(BLOCKS)]


def tile(
    left: Array, starts: list[Value], offsets: Array, blocks: list[Array], terms: Iterator[Value]
) -> list[list[Value]]:
    """For each block of columns, its product with each row, over a loop of terms.

    They are float32, or pairs of int16 that `left` holds as int32.
    """
    rows = [left.part(start, left.shape[0] - start) for start in starts]
    sums = [[Variable(constant(0, left.dtype, BLOCK)) for _ in rows] for _ in blocks]
    for term in terms:
        loaded = [each.load(term, 0, lanes=BLOCK * 4 // each.dtype.itemsize) for each in blocks]
        offset = offsets[term]
        for index, row in enumerate(rows):
            value = row[offset]
            for weights, running in zip(loaded, (each[index] for each in sums), strict=True):
                if weights.is_float:
                    running.value = fma(value, weights, running.value)
                else:
                    running.value = add_pair_products(running.value, value, weights.view(np.int16))
    return [[running.value for running in each] for each in sums]


def multiply(
    left: tuple[Floats | Ints, Ints, Ints],
    right: Floats | Ints,
    target: tuple[Floats, Ints, Ints],
    *,
    scale: float = 1.0,
    add: bool = False,
    together: int = ROWS,
) -> None:
    """target = left @ right, where two are an array, its rows' starts and its columns' offsets.

    The factors are float32, or pairs of int16 in int32s, whose product is multiplied by `scale`.
    The target's columns come in contiguous blocks. If its rows overlap, `add` to it, and keep
    runs of `together` rows on one thread.
    """
    (source, starts, offsets), (result, places, columns) = left, target
    items = kernel_threads() * -(-len(starts) // (kernel_threads() * ROWS_AN_ITEM))
    each = together * -(-len(starts) // (items * together))
    _multiply(
        -(-len(starts) // each),
        each,
        source.reshape(-1),
        starts,
        offsets,
        right,
        result.reshape(-1),
        places,
        columns,
        int(add),
        scale,
        dtype=right.dtype.char,
    )


@parallel_kernel
def _multiply(
    item: Value,
    each: Value,
    left: Array,
    starts: Array,
    offsets: Array,
    right: Array,
    target: Array,
    places: Array,
    columns: Array,
    add: Value,
    scale: Value,
    *,
    dtype: str,
) -> None:
    count = minimum(each, starts.shape[0] - item * each)
    starts, places = starts.part(item * each, count), places.part(item * each, count)
    blocks = scratch(dtype, BLOCKS, TERMS, BLOCK)
    for first in loop(0, offsets.shape[0], TERMS):
        some = offsets.part(first, minimum(TERMS, offsets.shape[0] - first))
        for column in loop(0, right.shape[1], BLOCKS * BLOCK):
            for term in loop(some.shape[0]):
                for index, start in enumerate(tile_columns(column, right.shape[1])):
                    blocks[index, term, 0] = right.load(first + term, start, lanes=BLOCK)
            rest = columns.part(column, right.shape[1] - column)
            _write_blocks(left, starts, some, blocks, target, places, rest, first + add, scale)


@apart
def _write_blocks(
    left: Array,
    starts: Array,
    offsets: Array,
    blocks: Array,
    target: Array,
    places: Array,
    columns: Array,
    add: Value,
    scale: Value,
) -> None:
    count = starts.shape[0]
    for row in loop(0, count, ROWS):
        rows = [starts[minimum(row + index, count - 1)] for index in range(ROWS)]
        right = [blocks.at(index) for index in range(BLOCKS)]
        products = tile(left, rows, offsets, right, loop(offsets.shape[0]))
        for block, block_sums in enumerate(products):
            for index, sums in enumerate(block_sums):
                with when((row + index < count) & (block * BLOCK < columns.shape[0])):
                    place = places[row + index] + columns[block * BLOCK]
                    if not sums.is_float:
                        sums = sums.astype(np.float32) * scale.astype(np.float32)
                    target[place] = sums + where(add > 0, target.load(place, lanes=BLOCK), 0)
