"""Compiles a model's search for each of a target's instruction sets, and links the library."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hogdet.core.errors import HogdetError
from hogdet.core.extras import needs_extra
from hogdet.core.threads import parallel_map
from hogdet.detection.networks.model import NetworkModel
from hogdet.export.targets import WASM, InstructionSet, Target
from hogdet.kernels.search import exported
from hogdet.kernels.search.exported import Processor

SOURCES = Path(__file__).parent
HEADER = (SOURCES / "c" / "hogdet.h").read_text("utf-8")
PUBLIC = re.findall(r"HOGDET_API .*\bhogdet_(\w+)\(", HEADER)
OPTIONS = "-std=c23", "-O2", "-s", "-fvisibility=hidden", "-I.", "--embed-dir=."


def build_library(model: NetworkModel, target: Target, name: str) -> dict[str, bytes]:
    """The library's files. Its public names start with `name`."""
    with needs_extra("export"):
        import ziglang  # noqa: F401

    def job_for(each: InstructionSet) -> exported.Job:
        processor = Processor(target.triple, each.processor, each.features)
        return exported.Job(
            model.compiled(0, 0), model.verifier.cell, model.oriented, processor, each.name
        )

    with TemporaryDirectory() as temporary:
        work, library = Path(temporary), target.library.format(name)

        def compile_search(each: InstructionSet) -> str:
            shape = {"HOGDET_PROCESSOR": each.family, "HOGDET_VECTOR_BITS": str(each.bits)}
            code = _run([exported.__name__], pickle.dumps(job_for(each)), shape)
            (work / f"{each.name}.o").write_bytes(code)
            return f"{each.name}.o"

        objects = parallel_map(compile_search, target.instruction_sets, None)
        (work / "model.bin").write_bytes(job_for(target.instruction_sets[0]).data)
        (work / "model.h").write_text(_facts(model, target, name))
        sources = [str(SOURCES / "c" / "library.c"), *objects]
        options = "-target", target.linker_triple, *OPTIONS, *_link_options(target, library)
        _run(["ziglang", "cc", *options, *sources, "-o", library], folder=work)
        # A DLL comes with the library that programs link to.
        return {each.name: each.read_bytes() for each in (work / library, *work.glob("*.lib"))}


def _facts(model: NetworkModel, target: Target, name: str) -> str:
    """What library.c needs to know of this export. Class names are written byte by byte."""
    names = (
        "".join(f"\\{byte:03o}" for byte in each.encode(errors="replace"))
        for each in model.class_names
    )
    facts = {
        "CLASS_NAMES": ", ".join(f'"{each}"' for each in names),
        "THRESHOLD": repr(float(model.threshold)),
        "ORIENTED": int(model.oriented),
        **{f"HAS_{each.name.upper()}": 1 for each in target.instruction_sets},
        **{f"hogdet_{each}": f"{name}_{each}" for each in PUBLIC},
    }
    return "".join(f"#define {key} {value}\n" for key, value in facts.items())


def _link_options(target: Target, library: str) -> list[str]:
    if target is WASM:
        exports = [*(f"hogdet_{each}" for each in PUBLIC), "malloc", "free"]
        return [
            "-mcpu=mvp+simd128+bulk_memory",
            "-mexec-model=reactor",
            *(f"-Wl,--export={each}" for each in exports),
        ]
    if library.endswith(".dll"):
        return ["-shared", f"-Wl,--out-implib,{library.removesuffix('.dll')}.lib"]
    named = (
        f"-install_name,@rpath/{library}" if library.endswith(".dylib") else f"-soname,{library}"
    )
    return ["-shared", "-fPIC", f"-Wl,{named}"]


def _run(
    module: list[str],
    given: bytes = b"",
    settings: dict[str, str] | None = None,
    folder: Path | None = None,
) -> bytes:
    command, environment = [sys.executable, "-P", "-m", *module], os.environ | (settings or {})
    run = subprocess.run(command, input=given, env=environment, cwd=folder, capture_output=True)
    if run.returncode:
        said = run.stderr.decode(errors="replace").strip()[-2000:]
        raise HogdetError(f"the export could not be built; {module[0]} said:\n{said}")
    return run.stdout
