"""A model of networks as a C library or a WebAssembly module, compiled from Python's own search."""

from hogdet.export.folders import export_c, export_wasm
from hogdet.export.targets import TARGETS

__all__ = ["TARGETS", "export_c", "export_wasm"]
