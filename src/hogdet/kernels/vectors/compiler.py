"""Turns a traced function into a cached Numba function."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from hogdet.kernels.cache import source_digest
from hogdet.kernels.jit import jit
from hogdet.kernels.vectors.control import loop
from hogdet.kernels.vectors.machine import FAMILY, LANES, TABLE
from hogdet.kernels.vectors.memory import Array, dense_strides
from hogdet.kernels.vectors.system import allocated
from hogdet.kernels.vectors.trees import leaves, map_leaves
from hogdet.kernels.vectors.values import Value, constant, trace

Traced = Callable[..., Any]


def kernel(function: Traced, *, keep_gil: bool = False, table: bool = False) -> Callable[..., Any]:
    """Compile a function once for each set of keyword arguments.

    Positional arguments are arrays, Python numbers (int64 or float64) and tuples of these. Their
    types are fixed by the first call, so a kernel that takes several needs a keyword to tell them
    apart. It may return an integer or, with `table`, what `returned` gives.
    """
    compiled: dict[tuple[Any, ...], Callable[..., Any]] = {}

    @wraps(function)
    def run(*arguments: Any, **settings: Any) -> Any:
        key = tuple(settings.items())
        if key not in compiled:
            compiled[key] = _compile(function, settings, arguments, keep_gil, table)
        return compiled[key](*arguments)

    return run


def returned(rows: Array) -> Any:
    """A copy of a float64 table, for Python to keep: only the kernel knows how long it is."""
    copy, memory = allocated(np.float64, *rows.shape)
    for row in loop(rows.shape[0]):
        for column in loop(rows.shape[1]):
            copy[row, column] = rows[row, column]
    array = trace.context.make_array(_TABLE)(trace.context, trace.builder)
    trace.context.populate_array(
        array,
        data=trace.builder.bitcast(copy.start, array.data.type),
        shape=[side.llvm for side in copy.shape],
        strides=[step.llvm for step in dense_strides(np.float64, copy.shape)[1:]],
        itemsize=8,
        meminfo=memory,
    )
    return array._getvalue()


def brief_kernel(function: Traced) -> Callable[..., int]:
    """A kernel that keeps the GIL, because it takes less time than getting it back would."""
    return kernel(function, keep_gil=True)


class Bound(NamedTuple):
    """A traced function with its settings, for a kernel to take as one of its own settings."""

    function: Traced
    settings: tuple[tuple[str, Any], ...]

    def __call__(self, *arguments: Any) -> Value | None:
        return self.function(*arguments, **dict(self.settings))

    def __repr__(self) -> str:
        """Names that kernel's cached code, so it changes with the source, and not with the run."""
        return f"Bound({self.function.__name__}, {self.settings}, {source_digest(self.function)})"


def bind(function: Traced, **settings: Any) -> Bound:
    return Bound(function, tuple(settings.items()))


_TABLE = numba.float64[:, ::1]
_being_compiled: list[Any] = []


@global_compiler_lock  # type: ignore[untyped-decorator]
def _compile(
    function: Traced, settings: dict[str, Any], arguments: Any, keep_gil: bool, table: bool
) -> Callable[..., Any]:
    types = numba.types.StarArgTuple.from_types([_general_type(each) for each in leaves(arguments)])

    write = _write_table_ir if table else _write_ir

    def entry(*arguments: Any) -> Any:
        return write(arguments)

    # Every kernel is this one function, so its name must tell them apart in the cache.
    identity = source_digest(function), function.__qualname__, settings, LANES, TABLE, FAMILY
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()
    entry.__qualname__ = f"{function.__name__}_{digest[:16]}"
    dispatcher: Any = jit(entry, keep_gil=keep_gil)
    _being_compiled[:] = function, settings, map_leaves(type, arguments)
    dispatcher.compile((types,))
    dispatcher.disable_compile()
    if any(isinstance(each, tuple) for each in arguments):
        return lambda *nested: dispatcher(*leaves(nested))
    return dispatcher


def _general_type(argument: Any) -> Any:
    """A type that slices and read-only arrays also convert to, so that they compile nothing."""
    if isinstance(argument, np.ndarray):
        return numba.typeof(argument).copy(layout="A", readonly=True)
    return numba.float64 if isinstance(argument, float | np.floating) else numba.int64


def _writer(result_type: Any) -> Any:
    """Stands for the body of whichever kernel is being compiled."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        trace.begin(context, builder)
        (types,) = signature.args
        builder.function.attributes.add("noinline")  # Or Numba's wrapper compiles a second copy.
        arguments = (
            Array.from_numba(kind, each) if isinstance(kind, numba.types.Array)
            else Value(each, str(kind))
            for kind, each in zip(types, cgutils.unpack_tuple(builder, packed[0]), strict=True)
        )  # fmt: skip
        function, settings, nesting = _being_compiled
        result = function(*map_leaves(lambda _: next(arguments), nesting), **settings)
        if result_type is _TABLE:
            return result
        return (constant(0, np.int64) if result is None else result.astype(np.int64)).llvm

    return intrinsic(lambda _context, types: (result_type(types), generate))


_write_ir, _write_table_ir = _writer(numba.int64), _writer(_TABLE)
