"""hogdet export"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hogdet.cli import terminal
from hogdet.cli.options import Model, WrongCall
from hogdet.core.output_kinds import OPENCV_EXPORT
from hogdet.core.outputs import check_outputs

SUFFIXES = ".xml", ".yml", ".yaml", ".json"


class Form(StrEnum):
    C = "c"
    WASM = "wasm"
    OPENCV = "opencv"


def export(
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A folder or, for OpenCV, an .xml, .yml or .json file; add .gz to pack that.",
        ),
    ],
    model: Model = "person",
    to: Annotated[
        Form | None,
        typer.Option(help="By default, opencv for such a file, and c for a name with no suffix."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="SYSTEM",
            help="For C: x86_64 or aarch64, then -linux, -windows or -macos. By default, this one.",
        ),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            help="For C: what names start with, so that a program can link several models."
        ),
    ] = None,
) -> None:
    """Write a model as a C library, as WebAssembly, or for OpenCV's HOGDescriptor."""
    import hogdet
    from hogdet.storage.opencv.files import format_suffix
    from hogdet.storage.opencv.models import export_opencv

    to = to or (Form.OPENCV if output.suffix and not output.is_dir() else Form.C)
    if to != Form.C and (target or name):
        raise WrongCall("--target and --name go only with --to c")
    if to == Form.OPENCV:
        if format_suffix(output) not in SUFFIXES:
            raise WrongCall(
                f"{output}: for OpenCV, end the name in {', '.join(SUFFIXES)}; "
                "for a folder, give --to c or --to wasm"
            )
        check_outputs((output, OPENCV_EXPORT), inputs=[model])
        lines = [*export_opencv(hogdet.load(model).model, output), f"Wrote {output}"]
    else:
        from hogdet.export import export_c, export_wasm

        detector = hogdet.load(model)
        terminal.say("Compiling. The first export for a system also builds the linker's own parts.")
        if to == Form.C:
            files = export_c(detector, output, target=target, name=name or "hogdet")
            advice = f"Build the example with: make -C {output}"
        else:
            files, advice = (
                export_wasm(detector, output),
                f"Open {output / 'index.html'} in a browser",
            )
        lines = [f"Wrote {', '.join(each.name for each in files)} in {output}", advice]
    for line in lines:
        terminal.say(line)
