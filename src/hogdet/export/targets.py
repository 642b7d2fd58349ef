"""The systems that a model can be exported to."""

import platform
import sys
from typing import NamedTuple

from hogdet.core.errors import HogdetError


class InstructionSet(NamedTuple):
    name: str
    family: str
    bits: int
    """These two shape the kernels."""
    processor: str
    features: str = ""
    """These two are LLVM's."""


class Target(NamedTuple):
    triple: str
    """LLVM's name for it,"""
    linker_triple: str
    """and Zig's, with the oldest system that the library runs on."""
    library: str
    instruction_sets: tuple[InstructionSet, ...]


AVX512 = InstructionSet("avx512", "x86", 512, "x86-64-v4", "+avx512vnni,+avx512vbmi")
AVX2 = InstructionSet("avx2", "x86", 256, "x86-64-v3")
SSE4 = InstructionSet("sse4", "x86", 128, "x86-64-v2")
_X86 = AVX512, AVX2, SSE4
_ARM = (InstructionSet("portable", "arm", 128, "generic", "+neon"),)
_SIMD = "+simd128,+bulk-memory,+nontrapping-fptoint,+sign-ext"

TARGETS = {
    "x86_64-linux": Target("x86_64-linux-gnu", "x86_64-linux-gnu.2.17", "lib{}.so", _X86),
    "aarch64-linux": Target("aarch64-linux-gnu", "aarch64-linux-gnu.2.17", "lib{}.so", _ARM),
    "x86_64-windows": Target("x86_64-w64-windows-gnu", "x86_64-windows-gnu", "{}.dll", _X86),
    "aarch64-windows": Target("aarch64-w64-windows-gnu", "aarch64-windows-gnu", "{}.dll", _ARM),
    "x86_64-macos": Target("x86_64-apple-macos11", "x86_64-macos.11.0", "lib{}.dylib", _X86),
    "aarch64-macos": Target("arm64-apple-macos11", "aarch64-macos.11.0", "lib{}.dylib", _ARM),
}
WASM = Target(
    "wasm32-unknown-wasip1",
    "wasm32-wasi",
    "{}.wasm",
    (InstructionSet("portable", "wasm", 128, "mvp", _SIMD),),
)


def target_named(name: str | None) -> Target:
    """By default, this computer."""
    if name is None:
        machine = platform.machine().lower()
        machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine)
        name = (
            f"{machine}-{ {'win32': 'windows', 'darwin': 'macos'}.get(sys.platform, sys.platform) }"
        )
    if name not in TARGETS:
        raise HogdetError(f"target must be one of {', '.join(TARGETS)}, not {name!r}")
    return TARGETS[name]
