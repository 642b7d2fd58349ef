"""The few operations that each family of processors wants in a shape of its own.

Every shape gives the same bits, so a model finds the same boxes everywhere.
"""

import numpy as np

from hogdet.kernels.vectors.machine import FAMILY, LANES
from hogdet.kernels.vectors.values import Value, call, fma, join, llvm_type, maximum, minimum


def pair_products(unsigned: Value, signed: Value) -> Value:
    """uint8 times int8 values, with neighbours added. The sums must fit in int16."""
    if FAMILY != "x86":
        first, second = unsigned.view(np.int16), signed.view(np.int16)
        return (first & 255) * (second << 8 >> 8) + (first >> 8 & 255) * (second >> 8)
    even, odd = (unsigned[i::2].astype(np.int32) * signed[i::2].astype(np.int32) for i in (0, 1))
    # The limits are never reached. With them, LLVM recognises one instruction.
    return minimum(maximum(even + odd, -32768), 32767).astype(np.int16)


def add_pair_products(sums: Value, pair: Value, weights: Value) -> Value:
    """Adds to each int32 sum the products of its two int16 weights with the two in `pair`."""
    if FAMILY == "arm":  # It multiplies by one lane, widens and adds, in one instruction.
        for side in (0, 1):
            value = pair.view(np.int16)[side].spread(sums.lanes)
            sums += weights[side::2].astype(np.int32) * value.astype(np.int32)
        return sums
    if FAMILY == "wasm":
        pairs = pair.spread(4).view(np.int16)
        parts = (weights[start : start + 8] for start in range(0, weights.lanes, 8))
        return sums + join(*(_wasm("dot", np.int32, pairs, part) for part in parts))
    terms = pair.spread(sums.lanes).view(np.int16).astype(np.int32) * weights.astype(np.int32)
    return sums + (terms[::2] + terms[1::2])


def look_up(table: Value, places: Value) -> Value:
    """`TABLE` bytes, picked from as many."""
    return _wasm("swizzle", np.uint8, table, places) if FAMILY == "wasm" else table[places]


def exact_fma(left: Value, right: Value, addend: Value) -> Value:
    """`fma` of float32, rounded as if fused even on a processor that cannot fuse."""
    if FAMILY == "arm" or LANES > 4:
        return fma(left, right, addend)
    left, right, addend = (each.astype(np.float64) for each in (left, right, addend))
    return (left * right + addend).astype(np.float32)


def _wasm(name: str, dtype: type, *operands: Value) -> Value:
    """LLVM does not find these instructions by itself."""
    result = llvm_type(dtype, 16 // np.dtype(dtype).itemsize)
    return Value(call(f"llvm.wasm.{name}", result, *(each.llvm for each in operands)), dtype)
