"""Turns traced functions into an object file for any processor, which needs no Python to run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core.registry import cpu_target

from hogdet.kernels.vectors.compiler import Traced
from hogdet.kernels.vectors.memory import Array
from hogdet.kernels.vectors.trees import leaves, map_leaves
from hogdet.kernels.vectors.values import Value, constant, trace

ALIGNMENT = 64


class Processor(NamedTuple):
    """In LLVM's terms."""

    triple: str
    name: str
    features: str


class EntryPoint(NamedTuple):
    """In C it is `int symbol(int64_t *result, void **error, ...)`, and gives 0 if all went well."""

    symbol: str
    function: Traced
    types: Sequence[type]
    """Of its arguments: int64 or float64. The first is the address of its arena."""


def compile_object(entries: Sequence[EntryPoint], processor: Processor) -> bytes:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(processor.triple).create_target_machine(
        processor.name,
        processor.features,
        opt=3,
        reloc="static" if processor.triple.startswith("wasm") else "pic",
        codemodel="small",
    )
    module = ir.Module()
    module.triple, module.data_layout = processor.triple, str(machine.target_data)
    for entry in entries:
        _write(entry, module)
    compiled = binding.parse_assembly(str(module))
    for entry in entries:
        compiled.get_function(entry.symbol).visibility = "hidden"
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(compiled, passes)
    return machine.emit_object(compiled)


def _write(entry: EntryPoint, module: Any) -> None:
    context = cpu_target.target_context
    kinds = [numba.from_dtype(np.dtype(each)) for each in entry.types]
    function = ir.Function(
        module, context.call_conv.get_function_type(numba.int64, kinds), entry.symbol
    )
    given = zip(context.call_conv.get_arguments(function), entry.types, strict=True)
    arena, *arguments = (Value(*each) for each in given)
    trace.begin(context, ir.IRBuilder(function.append_basic_block("entry")), arena)
    result = entry.function(*arguments)
    context.call_conv.return_value(trace.builder, result.llvm)


def packed(tree: tuple[Any, ...]) -> bytes:
    """The arrays among the leaves, end to end."""
    arrays = (each.tobytes() for each in leaves(tree) if isinstance(each, np.ndarray))
    return b"".join(each + bytes(-len(each) % ALIGNMENT) for each in arrays)


def unpacked(tree: tuple[Any, ...], symbol: str) -> Any:
    """Inside a kernel: the same tree, with its arrays read from `packed` bytes at that symbol."""
    module = trace.builder.module
    data = module.globals.get(symbol) or ir.GlobalVariable(
        module, ir.ArrayType(ir.IntType(8), 0), symbol
    )
    address = Value(trace.builder.ptrtoint(data, ir.IntType(64)), np.int64)

    def read(leaf: Any) -> Any:
        nonlocal address
        if not isinstance(leaf, np.ndarray):
            return leaf if isinstance(leaf, Value) else constant(leaf, type(leaf))
        sizes = (constant(each, np.int64) for each in (*leaf.shape, *leaf.copy().strides[:-1]))
        array = Array.from_words(leaf.dtype, [address, *sizes])
        address += leaf.nbytes + -leaf.nbytes % ALIGNMENT
        return array

    return map_leaves(read, tree)
