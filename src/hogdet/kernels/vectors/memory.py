"""Arrays as a kernel sees them."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import DTypeLike

from hogdet.kernels.vectors.control import fail_if
from hogdet.kernels.vectors.machine import LANES
from hogdet.kernels.vectors.values import (
    Value,
    alike,
    call,
    constant,
    llvm_type,
    total,
    trace,
    where,
)

Index = Value | int


class Array:
    """A NumPy array whose last axis is contiguous.

    `array[y, x]` reads a scalar, `array.load(y, x)` the vector that starts there, and
    `array[y, x] = value` writes either. `array.at(y)` is the sub-array, like NumPy's `array[y]`.
    """

    def __init__(
        self, start: Any, dtype: DTypeLike, shape: Sequence[Value], strides: Sequence[Value]
    ) -> None:
        self.start = start
        self._strides = tuple(strides)  # In bytes.
        self.dtype = np.dtype(dtype)
        self.shape = tuple(shape)

    @classmethod
    def from_numba(cls, numba_type: Any, argument: Any) -> "Array":
        builder = trace.builder
        fields = trace.context.make_array(numba_type)(trace.context, builder, argument)
        dtype = np.dtype(str(numba_type.dtype))
        shape = [Value(size, np.int64) for size in cgutils.unpack_tuple(builder, fields.shape)]
        strides = [Value(step, np.int64) for step in cgutils.unpack_tuple(builder, fields.strides)]
        gaps = ~strides[-1].equals(dtype.itemsize) & (shape[-1] > 1)
        gaps &= Value(fields.nitems, np.int64) > 0
        fail_if(gaps, ValueError, "a kernel needs arrays whose last axis is contiguous")
        strides[-1] = constant(dtype.itemsize, np.int64)
        return cls(fields.data, dtype, shape, strides)

    @classmethod
    def from_words(cls, dtype: DTypeLike, words: Sequence[Value]) -> "Array":
        axes = len(words) // 2
        strides = *words[1 + axes :], constant(np.dtype(dtype).itemsize, np.int64)
        start = trace.builder.inttoptr(words[0].llvm, cgutils.voidptr_t)
        return cls(start, dtype, words[1 : 1 + axes], strides)

    def words(self) -> list[Value]:
        """Its address, its shape and all but the last of its strides, as int64."""
        address = Value(trace.builder.ptrtoint(self.start, llvm_type(np.int64)), np.int64)
        return [address, *self.shape, *self._strides[:-1]]

    def _address(self, indices: Sequence[Index], lanes: int) -> Any:
        address = trace.builder.bitcast(self.start, cgutils.voidptr_t)
        for axis, index in enumerate(indices):
            position = alike(index)[0].astype(np.int64)
            if numba.config.BOUNDSCHECK:
                extent = lanes if axis == len(self.shape) - 1 else 1
                outside = (position < 0) | (position + extent > self.shape[axis])
                fail_if(outside, IndexError, f"a kernel's index on axis {axis} is out of bounds")
            address = trace.builder.gep(address, [(position * self._strides[axis]).llvm])
        return trace.builder.bitcast(address, llvm_type(self.dtype, max(lanes, 1)).as_pointer())

    def _element(self, indices: Index | tuple[Index, ...], lanes: int) -> Any:
        indices = indices if isinstance(indices, tuple) else (indices,)
        if len(indices) != len(self.shape):
            raise TypeError(f"{len(indices)} indices for {len(self.shape)} axes")
        return self._address(indices, lanes)

    def at(self, *indices: Index) -> "Array":
        used = len(indices)
        return Array(self._address(indices, 1), self.dtype, self.shape[used:], self._strides[used:])

    def part(self, start: Index, *shape: Index) -> "Array":
        """Of a flat array, like NumPy's `array[start:][:size].reshape(shape)`."""
        size, *strides = dense_strides(self.dtype, shape)
        if numba.config.BOUNDSCHECK:
            outside = size // self.dtype.itemsize + start > self.shape[0]
            fail_if(outside, IndexError, "a part of a kernel's array is out of bounds")
        return Array(self._address([start], 0), self.dtype, alike(*shape), strides)

    def flat(self) -> "Array":
        """Like NumPy's `ravel`, for an array with no gaps."""
        return self.from_words(self.dtype, [self.words()[0], reduce(operator.mul, self.shape)])

    def rows_from(self, start: Value, count: Value) -> "Array":
        """Like NumPy's `array[start:][:count]`."""
        first = self._address([start], 0)
        return Array(first, self.dtype, (count, *self.shape[1:]), self._strides)

    def corner(self, *shape: Index) -> "Array":
        """Like NumPy's `array[:rows, :columns]`, with a size for every axis."""
        if numba.config.BOUNDSCHECK:
            for size, whole in zip(shape, self.shape, strict=True):
                fail_if(whole < size, IndexError, "a corner of a kernel's array is out of bounds")
        return Array(self.start, self.dtype, alike(*shape), self._strides)

    def load(self, *indices: Index, lanes: int = LANES) -> Value:
        return Value(trace.builder.load(self._element(indices, lanes), align=1), self.dtype)

    def prefetch(self, *indices: Index) -> None:
        """Start fetching an element into the cache. It does no harm if there is no such element."""
        offset = total(stride * index for stride, index in zip(self._strides, indices, strict=True))
        start = trace.builder.bitcast(self.start, cgutils.voidptr_t)
        to_read = (constant(each, np.int32).llvm for each in (0, 3, 1))  # Data, to every cache.
        call("llvm.prefetch.p0", ir.VoidType(), trace.builder.gep(start, [offset.llvm]), *to_read)

    def __getitem__(self, indices: Index | tuple[Index, ...]) -> Value:
        return Value(trace.builder.load(self._element(indices, 1), align=1), self.dtype)

    def __setitem__(self, indices: Index | tuple[Index, ...], value: Value) -> None:
        if value.dtype != self.dtype:
            raise TypeError(f"cannot store {value.dtype.name} in an array of {self.dtype.name}")
        trace.builder.store(value.llvm, self._element(indices, value.lanes), align=1)

    # Between threads: one that observes what another published, or added, also sees all that the
    # other wrote before it.

    def observe(self, index: int) -> Value:
        return Value(trace.builder.load_atomic(self._element(index, 1), "seq_cst", 8), self.dtype)

    def publish(self, index: int, value: Value) -> None:
        trace.builder.store_atomic(value.llvm, self._element(index, 1), "seq_cst", 8)

    def exchange_add(self, index: int, amount: int) -> Value:
        """Adds in one indivisible step, and returns what was there."""
        place, step = self._element(index, 1), constant(amount, self.dtype).llvm
        return Value(trace.builder.atomic_rmw("add", place, step, "seq_cst"), self.dtype)


def either(condition: Value, chosen: Array, otherwise: Array) -> Array:
    """`where`, for two arrays of one type and with as many axes."""
    pairs = zip(chosen.words(), otherwise.words(), strict=True)
    return Array.from_words(chosen.dtype, [where(condition, *pair) for pair in pairs])


def dense_strides(dtype: DTypeLike, shape: Sequence[Index]) -> list[Value]:
    """The size in bytes of an array with no gaps, followed by its strides."""
    strides = [constant(np.dtype(dtype).itemsize, np.int64)]
    for size in reversed(shape):
        strides.insert(0, strides[0] * size)
    return strides


def scratch(dtype: DTypeLike, *shape: int) -> Array:
    """A small array on the stack. It starts with no defined contents."""
    layout = np.empty(shape, dtype)
    with trace.builder.goto_entry_block():
        start = trace.builder.alloca(llvm_type(dtype), size=layout.size)
    start.align = 64
    return Array(start, dtype, alike(*shape), alike(*layout.strides))
