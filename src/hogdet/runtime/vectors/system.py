"""What a kernel asks of the C library: memory too large for the stack, and scalar mathematics."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import DTypeLike

from hogdet.runtime.vectors.memory import Array
from hogdet.runtime.vectors.values import Value, alike, constant, trace


@contextmanager
def zeros(dtype: DTypeLike, *shape: int) -> Iterator[Array]:
    """An array on the heap that starts on a cache line, and is freed after the block."""
    layout, memory = np.empty(shape, dtype), trace.context.nrt
    size = constant(layout.nbytes, np.int64).llvm
    owner = memory.meminfo_alloc_aligned(trace.builder, size, 64)
    start = memory.meminfo_data(trace.builder, owner)
    cgutils.memset(trace.builder, start, size, 0)
    yield Array(start, dtype, alike(*shape), alike(*layout.strides))
    release = ir.FunctionType(ir.VoidType(), [owner.type])
    trace.builder.call(
        cgutils.get_or_insert_function(trace.builder.module, release, "NRT_decref"), [owner]
    )


def math_call(name: str, *arguments: Value) -> Value:
    """A function such as `atan2`, of float64 scalars."""
    double = ir.DoubleType()
    signature = ir.FunctionType(double, [double] * len(arguments))
    function = cgutils.get_or_insert_function(trace.builder.module, signature, name)
    return Value(trace.builder.call(function, [each.llvm for each in arguments]), np.float64)
