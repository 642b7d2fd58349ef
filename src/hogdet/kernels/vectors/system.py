"""What a kernel asks of the C library: memory too large for the stack, mathematics, and a rest."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numpy.typing import DTypeLike

from hogdet.kernels.vectors.control import fail_if, free
from hogdet.kernels.vectors.memory import Array, Index, dense_strides
from hogdet.kernels.vectors.values import Value, alike, call, trace

if sys.platform == "win32":
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD = ctypes.CDLL(None).sched_yield
binding.add_symbol("hogdet_yield", ctypes.cast(_YIELD, ctypes.c_void_p).value)

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise each frame's
# working space goes back to the system, and page faults take a third of the time.
np.empty(30 << 20, np.uint8)


@contextmanager
def empty(dtype: DTypeLike, *shape: Index) -> Iterator[Array]:
    """An array on the heap that starts on a cache line, and is freed after the block."""
    array, memory = allocated(dtype, *shape)
    trace.held.append(memory)
    yield array
    free(trace.held.pop())


def allocated(dtype: DTypeLike, *shape: Index) -> tuple[Array, Any]:
    """An array on the heap, and what to free."""
    size, *strides = dense_strides(dtype, shape)
    allocator, builder = trace.context.nrt, trace.builder
    if trace.arena is None:
        memory = allocator.meminfo_alloc_aligned_unchecked(builder, size.llvm, 64)
    else:
        memory = call("hogdet_take", cgutils.voidptr_t, trace.arena.llvm, size.llvm)
    fail_if(Value(cgutils.is_null(builder, memory), bool), MemoryError, "out of working space")
    start = allocator.meminfo_data(builder, memory) if trace.arena is None else memory
    return Array(start, dtype, alike(*shape), strides), memory


@contextmanager
def zeros(dtype: DTypeLike, *shape: Index) -> Iterator[Array]:
    with empty(dtype, *shape) as array:
        cgutils.memset(trace.builder, array.start, dense_strides(dtype, shape)[0].llvm, 0)
        yield array


def call_arena(name: str, *arguments: Value) -> None:
    """A function of an exported library's own, which is given the arena's address first."""
    assert trace.arena is not None
    call(name, ir.VoidType(), *(each.llvm for each in (trace.arena, *arguments)))


def math_call(name: str, *arguments: Value) -> Value:
    """A function such as `atan2`, of float64 scalars."""
    return Value(call(name, ir.DoubleType(), *(each.llvm for each in arguments)), np.float64)


def exp(value: Value) -> Value:
    return math_call("exp", value)


def log(value: Value) -> Value:
    return math_call("log", value)


def offer_core() -> None:
    """Let another thread run, if one is waiting for this core."""
    call("hogdet_yield", ir.IntType(32))
