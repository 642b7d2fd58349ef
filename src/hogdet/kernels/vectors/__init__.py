"""Kernels with explicit vectors, written as ordinary Python functions.

    @kernel
    def blur(source: Array, target: Array, *, taps: tuple[float, ...]) -> None:
        for x in steps(target.shape[0], LANES):
            target[x] = total(tap * source.load(x + i) for i, tap in enumerate(taps))

    blur(source, target, taps=(0.25, 0.5, 0.25))

The function runs once for each set of keyword arguments, on stand-ins that write LLVM IR in
place of computing. Numba compiles the IR. So there are two times:

- Keyword arguments, Python's `for` and `if`, lists and calls are settled while tracing. A Python
  loop is unrolled, and a list of `Value`s becomes a set of registers.
- Positional arguments, `loop`, `steps`, `when` and `Variable` act when the kernel runs.

A function that takes `Array`s and `Value`s can be called from any kernel, and becomes part of it.
Those that fill an array are named `write_...`. A `parallel_kernel` spreads its items over threads.

One kernel serves AVX-512, AVX2, Arm and WebAssembly; what differs between them is in `products.py`.
Indices are unchecked unless `NUMBA_BOUNDSCHECK=1`, and never wrap around.
"""

from hogdet.kernels.vectors.compiler import Bound, bind, brief_kernel, kernel, returned
from hogdet.kernels.vectors.control import Variable, as_long_as, loop, round_up, steps, when
from hogdet.kernels.vectors.machine import FAMILY, LANES, TABLE
from hogdet.kernels.vectors.memory import Array, either, scratch
from hogdet.kernels.vectors.parallel import Board, leading_kernel, parallel_kernel, spread
from hogdet.kernels.vectors.products import add_pair_products, exact_fma, look_up, pair_products
from hogdet.kernels.vectors.records import (
    Box,
    Pair,
    Real,
    Triple,
    Whole,
    read_record,
    record_length,
    record_of,
    tabulate,
    write_record,
)
from hogdet.kernels.vectors.sorting import argsort
from hogdet.kernels.vectors.system import empty, exp, log, math_call, zeros
from hogdet.kernels.vectors.tasks import Task, address_of, apart
from hogdet.kernels.vectors.values import (
    Value,
    clip,
    constant,
    fma,
    join,
    maximum,
    minimum,
    total,
    where,
)

__all__ = [
    "FAMILY",
    "LANES",
    "TABLE",
    "Array",
    "Board",
    "Bound",
    "Box",
    "Pair",
    "Real",
    "Task",
    "Triple",
    "Value",
    "Variable",
    "Whole",
    "add_pair_products",
    "address_of",
    "apart",
    "argsort",
    "as_long_as",
    "bind",
    "brief_kernel",
    "clip",
    "constant",
    "either",
    "empty",
    "exact_fma",
    "exp",
    "fma",
    "join",
    "kernel",
    "leading_kernel",
    "log",
    "look_up",
    "loop",
    "math_call",
    "maximum",
    "minimum",
    "pair_products",
    "parallel_kernel",
    "read_record",
    "record_length",
    "record_of",
    "returned",
    "round_up",
    "scratch",
    "spread",
    "steps",
    "tabulate",
    "total",
    "when",
    "where",
    "write_record",
    "zeros",
]
