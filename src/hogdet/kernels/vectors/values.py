"""Scalars and vectors whose arithmetic writes LLVM IR."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.typing import DTypeLike

Operand: TypeAlias = "Value | float"


@dataclass
class Trace:
    """Where IR is being written. Numba compiles under one lock, so there is one at a time."""

    context: Any = None
    builder: Any = None
    held: list[Any] = field(default_factory=list)
    """The heap memory that the function being written holds at this point."""
    functions: dict[Any, Any] = field(default_factory=dict)
    """Those that have been written apart, for this kernel."""
    arena: "Value | None" = None
    """The address of the memory that an exported kernel takes its heap from."""

    def begin(self, context: Any, builder: Any, arena: "Value | None" = None) -> None:
        self.context, self.builder, self.arena = context, builder, arena
        self.held, self.functions = [], {}


trace = Trace()


def llvm_type(dtype: DTypeLike, lanes: int = 1) -> Any:
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        element = ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    else:
        element = ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    return element if lanes == 1 else ir.VectorType(element, lanes)


class Value:
    """One number, or one in each lane.

    Types never change by themselves: operands must agree, and integers wrap around. A Python
    number takes the type of the other operand, and a scalar spreads over its lanes.
    """

    __array_ufunc__ = None  # So that a NumPy scalar on the left defers to us.

    def __init__(self, llvm: Any, dtype: DTypeLike) -> None:
        self.llvm = llvm
        self.dtype = np.dtype(dtype)
        self.lanes: int = getattr(llvm.type, "count", 1)

    def _by_kind(self, floating: str, signed: str, unsigned: str) -> str:
        return {"f": floating, "i": signed}.get(self.dtype.kind, unsigned)

    def _binary(self, instruction: str, other: Operand, swap: bool = False) -> "Value":
        left, right = alike(other, self) if swap else alike(self, other)
        return Value(getattr(trace.builder, instruction)(left.llvm, right.llvm), self.dtype)

    def _compare(self, relation: str, other: Operand) -> "Value":
        left, right = alike(self, other)
        instruction = self._by_kind("fcmp_ordered", "icmp_signed", "icmp_unsigned")
        return Value(getattr(trace.builder, instruction)(relation, left.llvm, right.llvm), bool)

    def __add__(self, other: Operand) -> "Value":
        return self._binary(self._by_kind("fadd", "add", "add"), other)

    def __sub__(self, other: Operand) -> "Value":
        return self._binary(self._by_kind("fsub", "sub", "sub"), other)

    def __rsub__(self, other: Operand) -> "Value":
        return self._binary(self._by_kind("fsub", "sub", "sub"), other, swap=True)

    def __mul__(self, other: Operand) -> "Value":
        return self._binary(self._by_kind("fmul", "mul", "mul"), other)

    def __truediv__(self, other: Operand) -> "Value":
        return self._binary("fdiv", other)

    def __rtruediv__(self, other: Operand) -> "Value":
        return self._binary("fdiv", other, swap=True)

    def __floordiv__(self, other: Operand) -> "Value":
        """For operands that are not negative, as is `%`."""
        return self._binary("udiv", other)

    def __mod__(self, other: Operand) -> "Value":
        return self._binary("urem", other)

    def __and__(self, other: Operand) -> "Value":
        return self._binary("and_", other)

    def __or__(self, other: Operand) -> "Value":
        return self._binary("or_", other)

    def __xor__(self, other: Operand) -> "Value":
        return self._binary("xor", other)

    def __lshift__(self, other: Operand) -> "Value":
        return self._binary("shl", other)

    def __rshift__(self, other: Operand) -> "Value":
        return self._binary(self._by_kind("", "ashr", "lshr"), other)

    __radd__, __rmul__ = __add__, __mul__

    def __invert__(self) -> "Value":
        return self ^ -1

    def __neg__(self) -> "Value":
        return Value(trace.builder.fneg(self.llvm), self.dtype) if self.is_float else 0 - self

    def __abs__(self) -> "Value":
        return _intrinsic("fabs", self) if self.is_float else maximum(self, -self)

    def __lt__(self, other: Operand) -> "Value":
        return self._compare("<", other)

    def __le__(self, other: Operand) -> "Value":
        return self._compare("<=", other)

    def __gt__(self, other: Operand) -> "Value":
        return self._compare(">", other)

    def __ge__(self, other: Operand) -> "Value":
        return self._compare(">=", other)

    def equals(self, other: Operand) -> "Value":
        return self._compare("==", other)

    def __eq__(self, other: object) -> bool:
        raise TypeError("compare kernel values with .equals()")

    def __bool__(self) -> bool:
        raise TypeError("a kernel value is unknown while tracing: use where() or when()")

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    def sqrt(self) -> "Value":
        return _intrinsic("sqrt", self)

    def floor(self) -> "Value":
        return _intrinsic("floor", self)

    def ceil(self) -> "Value":
        return _intrinsic("ceil", self)

    def rint(self) -> "Value":
        """The nearest whole number, halves going to the even one."""
        return _intrinsic("rint", self)

    def saturating_add(self, other: Operand) -> "Value":
        return _intrinsic(self._by_kind("", "sadd.sat", "uadd.sat"), self, other)

    def times_fraction(self, fraction: float) -> "Value":
        """uint16 values times a number in [0, 1), rounded down: one instruction on most CPUs."""
        return (self.astype(np.uint32) * round(fraction * 65536) >> 16).astype(np.uint16)

    def astype(self, dtype: DTypeLike) -> "Value":
        """Convert each lane, as C would."""
        dtype = np.dtype(dtype)
        wider = dtype.itemsize > self.dtype.itemsize or self.dtype.kind == "b"
        if dtype.kind == "f":
            instruction = self._by_kind("fpext" if wider else "fptrunc", "sitofp", "uitofp")
        elif self.is_float:
            instruction = "fptosi" if dtype.kind == "i" else "fptoui"
        else:
            instruction = self._by_kind("", "sext", "zext") if wider else "trunc"
        convert = getattr(trace.builder, instruction)
        return Value(convert(self.llvm, llvm_type(dtype, self.lanes)), dtype)

    def view(self, dtype: DTypeLike) -> "Value":
        """The same bits as another type, in as many lanes as they fill."""
        lanes = self.lanes * self.dtype.itemsize // np.dtype(dtype).itemsize
        return Value(trace.builder.bitcast(self.llvm, llvm_type(dtype, lanes)), dtype)

    def spread(self, lanes: int) -> "Value":
        """A scalar copied into every lane."""
        if self.lanes == lanes:
            return self
        if self.lanes != 1:
            raise TypeError(f"cannot combine {self.lanes} lanes with {lanes}")
        first = trace.builder.insert_element(llvm_type(self.dtype, 2)(None), self.llvm, _int32(0))
        return Value(first, self.dtype)[[0] * lanes]

    def __getitem__(self, lanes: "int | slice | Sequence[int] | Value") -> "Value":
        """Pick lanes as from a NumPy array. A vector of indices must stay within range."""
        builder = trace.builder
        if isinstance(lanes, Value) and lanes.lanes > 1:
            # LLVM knows this chain for a table look-up (pshufb, vpermd, tbl).
            picked = llvm_type(self.dtype, lanes.lanes)(None)
            for lane in range(lanes.lanes):
                picked = builder.insert_element(picked, self[lanes[lane]].llvm, _int32(lane))
            return Value(picked, self.dtype)
        if isinstance(lanes, int | Value):
            index = lanes.llvm if isinstance(lanes, Value) else _int32(lanes)
            return Value(builder.extract_element(self.llvm, index), self.dtype)
        chosen = list(range(self.lanes)[lanes] if isinstance(lanes, slice) else lanes)
        if len(chosen) == 1:
            return self[chosen[0]] if self.lanes > 1 else self
        mask = constant(chosen, np.int32).llvm
        return Value(builder.shuffle_vector(self.llvm, self.llvm, mask), self.dtype)

    def sum(self) -> "Value":
        """Add up the lanes, whose count is a power of two."""
        half = self.lanes // 2
        return (self[:half] + self[half:]).sum() if half else self

    def any(self) -> "Value":
        """Whether a comparison held in any lane."""
        bits = trace.builder.bitcast(self.llvm, ir.IntType(self.lanes))
        return Value(trace.builder.icmp_unsigned("!=", bits, bits.type(0)), bool)


def _int32(number: int) -> Any:
    return ir.IntType(32)(number)


def constant(numbers: Any, dtype: DTypeLike, lanes: int = 1) -> Value:
    """A number in each of `lanes` lanes, or a sequence with a number for each lane."""
    convert = float if np.dtype(dtype).kind == "f" else int
    each = [convert(number) for number in np.atleast_1d(numbers)] * lanes
    return Value(llvm_type(dtype, len(each))(each if len(each) > 1 else each[0]), dtype)


def alike(*operands: Operand) -> list[Value]:
    """Bring operands to one type and width."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    dtype = values[0].dtype if values else np.dtype(np.int64)
    if any(value.dtype != dtype for value in values):
        raise TypeError(f"mixed types {[value.dtype.name for value in values]}: use astype()")
    if dtype.kind != "f" and any(isinstance(operand, float) for operand in operands):
        raise TypeError(f"a Python float cannot become {dtype.name}: use astype() or constant()")
    lanes = max((value.lanes for value in values), default=1)
    return [
        operand.spread(lanes) if isinstance(operand, Value) else constant(operand, dtype, lanes)
        for operand in operands
    ]


def call(name: str, result: Any, *arguments: Any) -> Any:
    """Call a function of LLVM's or of the C library. The types and values are LLVM's."""
    signature = ir.FunctionType(result, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(trace.builder.module, signature, name)
    return trace.builder.call(function, arguments)


def _intrinsic(name: str, *operands: Operand) -> Value:
    values = alike(*operands)
    first = values[0]
    element = f"{'f' if first.is_float else 'i'}{8 * first.dtype.itemsize}"
    suffix = element if first.lanes == 1 else f"v{first.lanes}{element}"
    return Value(
        call(f"llvm.{name}.{suffix}", first.llvm.type, *(v.llvm for v in values)), first.dtype
    )


def fma(left: Operand, right: Operand, addend: Operand) -> Value:
    """left * right + addend, fused where the CPU can. Plain operators are never fused."""
    return _intrinsic("fmuladd", left, right, addend)


def where(condition: Value, chosen: Operand, otherwise: Operand) -> Value:
    first, second = alike(chosen, otherwise)
    lanes = max(condition.lanes, first.lanes)
    both = first.spread(lanes).llvm, second.spread(lanes).llvm
    return Value(trace.builder.select(condition.llvm, *both), first.dtype)


def minimum(left: Operand, right: Operand) -> Value:
    first, second = alike(left, right)
    return where(first < second, first, second)


def maximum(left: Operand, right: Operand) -> Value:
    first, second = alike(left, right)
    return where(first > second, first, second)


def clip(value: Value, least: Operand, greatest: Operand) -> Value:
    return minimum(maximum(value, least), greatest)


def total(values: Iterable[Value]) -> Value:
    """The sum of several values, lane by lane."""
    return reduce(operator.add, values)


def join(*parts: Value) -> Value:
    """Scalars, or vectors of one width, end to end."""
    if len(parts) == 1:
        return parts[0]
    if parts[0].lanes == 1:
        joined = llvm_type(parts[0].dtype, len(parts))(None)
        for lane, part in enumerate(parts):
            joined = trace.builder.insert_element(joined, part.llvm, _int32(lane))
        return Value(joined, parts[0].dtype)
    lanes = sum(part.lanes for part in parts)
    padded = [*parts, parts[-1]]
    half = (len(parts) + 1) // 2
    first, second = join(*padded[:half]), join(*padded[half : 2 * half])
    mask = constant(range(lanes), np.int32).llvm
    return Value(trace.builder.shuffle_vector(first.llvm, second.llvm, mask), first.dtype)
