"""hogdet detect. `detect_run` does the work."""

from typing import Annotated

import typer

from hogdet.cli.detect_options import DetectOptions, with_detect_options
from hogdet.cli.options import Models, load_models


@with_detect_options
def detect(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE", help="Images, videos, folders, patterns, cameras or streams."
        ),
    ],
    models: Models = None,
    *,
    options: DetectOptions,
) -> None:
    """Find objects in images and videos."""
    from hogdet.cli.detect_run import run

    raise typer.Exit(run(load_models(models), sources, options, also_named=models or ()))
