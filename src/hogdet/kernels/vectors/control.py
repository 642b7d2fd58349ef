"""Loops, branches and variables that act when a kernel runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from llvmlite import ir
from numba.core import cgutils

from hogdet.kernels.vectors.values import Value, alike, call, minimum, trace

Size = TypeVar("Size", int, Value)


def loop(
    start: Value | int, stop: Value | int | None = None, step: Value | int = 1
) -> Iterator[Value]:
    """Like `range`, with a positive step. Do not `break` or `return` out of it."""
    first, last, stride = alike(0, start, step) if stop is None else alike(start, stop, step)
    bounds = first.llvm, last.llvm, stride.llvm
    with cgutils.for_range_slice(trace.builder, *bounds) as (index, _):
        yield Value(index, first.dtype)
        closing = trace.builder.block
    # Unrolling a loop whose count is unknown takes longer to compile, and runs no faster.
    closing.terminator.set_metadata("llvm.loop", _hint("llvm.loop.unroll.runtime.disable"))


def _hint(name: str) -> Any:
    """Metadata for a loop, which by LLVM's rule starts with a reference to itself."""
    module = trace.builder.module
    setting = module.add_metadata([name])
    node = ir.MDValue(module, [], name=str(len(module.metadata)))
    node.operands = node, setting
    return node


def steps(count: Value, width: int) -> Iterator[Value]:
    """Starts of spans of `width` that cover `count` >= `width` items and never pass the end.

    The last span overlaps the one before it, so the loop's body must be safe to repeat.
    """
    for start in loop(0, count, width):
        yield minimum(start, count - width)


def as_long_as(condition: Callable[[], Value]) -> Iterator[None]:
    """A `while` loop, written `for _ in as_long_as(lambda: ...)`."""
    builder = trace.builder
    test, body, end = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(condition().llvm, body, end)
    builder.position_at_end(body)
    yield
    builder.branch(test)
    builder.position_at_end(end)


def round_up(size: Size, unit: int) -> Size:
    """To a multiple of the unit, inside a kernel or out."""
    return (size + (unit - 1)) // unit * unit


@contextmanager
def when(condition: Value) -> Iterator[None]:
    with trace.builder.if_then(condition.llvm):
        yield


@contextmanager
def leaving_if(condition: Value) -> Iterator[None]:
    """A `when` whose body returns with an error. Heap memory is freed first."""
    with trace.builder.if_then(condition.llvm, likely=False):
        for memory in reversed(trace.held):
            free(memory)
        yield


def free(memory: Any) -> None:
    if trace.arena is None:
        call("NRT_decref", ir.VoidType(), memory)
    else:
        call("hogdet_give_back", ir.VoidType(), trace.arena.llvm, memory)


def fail_if(condition: Value, error: type[Exception], message: str) -> None:
    with leaving_if(condition):
        trace.context.call_conv.return_user_exc(trace.builder, error, (message,))


class Variable:
    """A value that outlives one turn of a `loop`, or a `when`. LLVM keeps it in a register."""

    def __init__(self, initial: Value) -> None:
        self._dtype = initial.dtype
        self._slot = cgutils.alloca_once(trace.builder, initial.llvm.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(trace.builder.load(self._slot), self._dtype)

    @value.setter
    def value(self, value: Value) -> None:
        trace.builder.store(value.llvm, self._slot)
