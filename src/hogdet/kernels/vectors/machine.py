"""The processor that kernels are written for: this one, unless a test or export names another."""

import os
import platform

import numba
from llvmlite import binding


def _vector_bits() -> int:
    if forced := os.environ.get("HOGDET_VECTOR_BITS"):
        return int(forced)
    features = numba.config.CPU_FEATURES
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    if "+avx512bw" in features:
        return 512
    return 256 if "+avx2" in features or numba.config.CPU_NAME == "haswell" else 128


LANES = _vector_bits() // 32
"""How many float32 values fit in a register. Twice as many int16 do."""

FAMILY = os.environ.get("HOGDET_PROCESSOR") or (
    "x86" if platform.machine().lower() in ("x86_64", "amd64") else "arm"
)
"""x86, arm or wasm. Any other processor is served well enough by Arm's kernels."""
