"""A traced function and its arguments as two addresses, which any thread can call."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from hogdet.kernels.vectors.compiler import Traced
from hogdet.kernels.vectors.control import leaving_if
from hogdet.kernels.vectors.memory import Array, scratch
from hogdet.kernels.vectors.trees import leaves, map_leaves
from hogdet.kernels.vectors.values import Value, constant, join, trace

_PARAMETERS = numba.int64, numba.int64  # The item's index, and the address of the arguments.


class Task(NamedTuple):
    code: Value
    arguments: Value
    """They lie on the stack of the kernel that made the task, which must outlast every call."""

    @staticmethod
    def at(code: Value, *arguments: Any) -> "Task":
        """`code` is what `address_of` gave, in any kernel, for arguments of the same types."""
        words = [word for leaf in leaves((trace.arena, *arguments)) for word in _words(leaf)]
        packed = scratch(np.int64, len(words))
        for place, word in enumerate(words):
            packed[place] = word
        return Task(code, packed.words()[0])

    def run(self, index: Value | None = None) -> Value:
        status, result = self._call(constant(0, np.int64) if index is None else index)
        with leaving_if(Value(status.is_error, bool)):
            trace.context.call_conv.return_status_propagate(trace.builder, status)
        return Value(result, np.int64)

    def fails(self, index: Value) -> Value:
        """Runs an item, and tells whether it raised an error, which is then dropped."""
        return Value(self._call(index)[0].is_error, bool)

    def _call(self, index: Value) -> Any:
        code = trace.builder.inttoptr(self.code.llvm, _signature().as_pointer())
        given = index.llvm, self.arguments.llvm
        convention = trace.context.call_conv
        return convention.call_function(trace.builder, code, numba.int64, _PARAMETERS, given)


def address_of(function: Traced, *arguments: Any, **settings: Any) -> Value:
    """Traces `function(index, *arguments, **settings)` into a function of its own, once a kernel.

    Only the arguments' types matter.
    """
    key = function, repr((map_leaves(_type, arguments), settings))
    if key not in trace.functions:
        trace.functions[key] = _traced(function, (trace.arena, *arguments), settings)
    return Value(trace.builder.ptrtoint(trace.functions[key], ir.IntType(64)), np.int64)


def apart(function: Traced) -> Callable[..., Value]:
    """Compile a function apart from the kernel that calls it. It may return an int64.

    It then has all the registers, and is compiled once however often it is called.
    """

    @wraps(function)
    def item(_: Value, *arguments: Any) -> Value | None:
        return function(*arguments)

    @wraps(function)
    def call(*arguments: Any) -> Value:
        return Task.at(address_of(item, *arguments), *arguments).run()

    return call


def _traced(function: Traced, arguments: tuple[Any, ...], settings: dict[str, Any]) -> Any:
    outer, convention = (trace.builder, trace.held, trace.arena), trace.context.call_conv
    module = trace.builder.module
    code = ir.Function(module, _signature(), module.get_unique_name(function.__name__))
    code.linkage = "internal"
    code.attributes.add("noinline")
    trace.builder, trace.held = ir.IRBuilder(code.append_basic_block("entry")), []
    index, address = (Value(each, np.int64) for each in convention.get_arguments(code))
    stored = Array.from_words(np.int64, [address, constant(1 << 20, np.int64)])
    words = (stored[place] for place in range(1 << 20))
    trace.arena, *copies = map_leaves(lambda leaf: _rebuilt(leaf, words), arguments)
    result = function(index, *copies, **settings)
    convention.return_value(
        trace.builder, (constant(0, np.int64) if result is None else result).llvm
    )
    trace.builder, trace.held, trace.arena = outer
    return code


def _signature() -> Any:
    return trace.context.call_conv.get_function_type(numba.int64, _PARAMETERS)


# A leaf is an `Array`, a `Value` of 64-bit lanes, or a setting that is settled while tracing.


def _type(leaf: Any) -> Any:
    if isinstance(leaf, Array):
        return leaf.dtype, len(leaf.shape) * "axis"
    return (leaf.dtype, leaf.lanes) if isinstance(leaf, Value) else leaf


def _words(leaf: Any) -> list[Value]:
    if isinstance(leaf, Value):
        return [leaf[[lane]].view(np.int64) for lane in range(leaf.lanes)]
    return leaf.words() if isinstance(leaf, Array) else []


def _rebuilt(leaf: Any, words: Iterator[Value]) -> Any:
    if isinstance(leaf, Array):
        return Array.from_words(leaf.dtype, [next(words) for _ in range(2 * len(leaf.shape))])
    if isinstance(leaf, Value):
        return join(*[next(words) for _ in range(leaf.lanes)]).view(leaf.dtype)
    return leaf
