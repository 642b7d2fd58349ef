"""The processor that kernels are written for: this one, unless a test or export names another."""

import os
import platform

import numba
from llvmlite import binding


def _widths() -> tuple[int, int]:
    if forced := os.environ.get("HOGDET_VECTOR_BITS"):
        return int(forced) // 32, 64 if forced == "512" else 16
    features = numba.config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    if "+avx512bw" in features:
        return 16, 64 if "+avx512vbmi" in features else 16
    return 8 if "+avx2" in features or numba.config.CPU_NAME == "haswell" else 4, 16


LANES, TABLE = _widths()
"""How many float32 values fit in a register, and how many bytes one instruction can look among."""

FAMILY = os.environ.get("HOGDET_PROCESSOR") or (
    "x86" if platform.machine().lower() in ("x86_64", "amd64") else "arm"
)
"""x86, arm or wasm. Any other processor is served well enough by Arm's kernels."""
