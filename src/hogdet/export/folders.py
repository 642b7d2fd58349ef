"""What an export's folder holds: the library, its interface and an example."""

import re
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.core.output_kinds import EXPORTED
from hogdet.core.outputs import check_outputs, write_output
from hogdet.detection.networks.model import NetworkModel
from hogdet.export.library import SOURCES, build_library
from hogdet.export.targets import WASM, target_named

if TYPE_CHECKING:
    from hogdet.detector import Detector


def export_c(
    detector: "Detector", folder: StrPath, *, target: str | None = None, name: str = "hogdet"
) -> list[Path]:
    """Write a shared library, its header, `example.c` and a Makefile. Returns their paths.

    target: one of `TARGETS`. By default it is this computer.
    name: starts each public name, so that one program can link several models.
    """
    model, system = _networks_of(detector), target_named(target)
    if not re.fullmatch("[a-z][a-z0-9_]{0,40}", name):
        raise HogdetError(f"name must be a lower-case C name, such as face, not {name!r}")

    def renamed(file: str) -> bytes:
        text = (SOURCES / "c" / file).read_text("utf-8")
        text = text.replace("@LIBRARY@", system.library.format(name))
        text = re.sub(r"hogdet(?=_|\.h)", name, text)
        return text.replace("HOGDET_", f"{name.upper()}_").encode()

    texts = {
        each.replace("hogdet", name): renamed(each)
        for each in ("hogdet.h", "example.c", "Makefile")
    }
    _check(folder, [*texts, system.library.format(name)])
    return _write(folder, texts | build_library(model, system, name))


def export_wasm(detector: "Detector", folder: StrPath) -> list[Path]:
    """Write a WebAssembly module, its ES module and types, a page and an example for Node."""
    model = _networks_of(detector)
    names = "hogdet.mjs", "hogdet.d.mts", "example.mjs", "index.html"
    _check(folder, [*names, "hogdet.wasm"])
    files = {each: (SOURCES / "wasm" / each).read_bytes() for each in names}
    files |= build_library(model, WASM, "hogdet")
    # A page that is opened from the disk may not load modules or fetch files, so it holds them.
    script = (SOURCES / "wasm" / "page.mjs").read_bytes()
    script = script.replace(b'import { load } from "./hogdet.mjs";', files["hogdet.mjs"])
    files["index.html"] = (
        files["index.html"]
        .replace(b"@SCRIPT@", script)
        .replace(b"@MODULE@", b64encode(files["hogdet.wasm"]))
    )
    return _write(folder, files)


def _networks_of(detector: "Detector") -> NetworkModel:
    if not isinstance(detector.model, NetworkModel):
        raise HogdetError(
            "this model searches with templates, and only networks export to C and WebAssembly; "
            "train it again with no recipe, or export it with --to opencv"
        )
    return detector.model


def _check(folder: StrPath, names: Iterable[str]) -> None:
    check_outputs(*((Path(folder, name), EXPORTED) for name in names))


def _write(folder: StrPath, files: dict[str, bytes]) -> list[Path]:
    _check(folder, files)
    for name, data in files.items():
        write_output(Path(folder, name), EXPORTED, data)
    return [Path(folder, name) for name in files]
