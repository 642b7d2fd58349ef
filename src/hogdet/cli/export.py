"""hogdet export"""

from pathlib import Path
from typing import Annotated

import typer

from hogdet.cli import terminal
from hogdet.cli.options import Model, check_output_file


def export(
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="An .xml, .yml or .json file to write."
        ),
    ],
    model: Model = "person",
) -> None:
    """Write a model for OpenCV 4's HOGDescriptor, in Python or C++."""
    import hogdet
    from hogdet.storage.opencv_models import export_opencv

    check_output_file("--output", output, [model])
    for line in (*export_opencv(hogdet.load(model).model, output), f"Wrote {output}"):
        terminal.say(line)
