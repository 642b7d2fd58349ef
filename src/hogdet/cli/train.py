"""hogdet train"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hogdet.cli import terminal
from hogdet.cli.options import Bands, Frame, Threads, parse_bands
from hogdet.core.output_kinds import MODEL
from hogdet.core.outputs import check_outputs


def train(
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA", help="Label files, labelled folders, or folders of crops."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE.toml", help="A method and its settings.")
    ] = None,
    negatives: Annotated[
        Path | None, typer.Option(metavar="DIR", help="More images that hold no object.")
    ] = None,
    unlabelled: Annotated[
        Literal["learn", "skip", "background"],
        typer.Option(help="Learn from images with no labels, skip them, or take them as empty."),
    ] = "learn",
    frame: Frame = "auto",
    bands: Bands = None,
    complete: Annotated[
        bool | None,
        typer.Option(
            "--complete/--partial",
            help="Whether every object in the images is labelled.  [default: from the data]",
            show_default=False,
        ),
    ] = None,
    oriented: Annotated[
        bool | None,
        typer.Option(
            "--oriented/--upright",
            help="Whether to find turned boxes, also from polygons.  [default: as labelled]",
            show_default=False,
        ),
    ] = None,
    effort: Annotated[
        float | None,
        typer.Option(min=0.01, max=1000, metavar="N", help="Learn N times as long as usual."),
    ] = None,
    rotation: Annotated[
        float | None,
        typer.Option(min=0, max=180, metavar="DEGREES", help="How far objects turn, either way."),
    ] = None,
    mirror: Annotated[
        bool | None,
        typer.Option(
            "--mirror/--no-mirror",
            help="Whether mirror images count as the object.  [default: from the data]",
            show_default=False,
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="The same seed gives the same model.")
    ] = 0,
    threads: Threads = None,
) -> None:
    """Train a detector on labelled images or on crops."""
    check_outputs((output, MODEL), inputs=[*data, recipe])
    chosen = parse_bands(bands)

    import hogdet
    from hogdet.datasets import read_dataset
    from hogdet.training.recipe import read_recipe

    given: dict[str, Any] = {"mirror": mirror, "rotation": rotation, "effort": effort}
    settings = replace(read_recipe(recipe), **{k: v for k, v in given.items() if v is not None})

    started = time.perf_counter()
    with terminal.working() as progress:
        progress("Reading labels", 0, 0)
        detector = hogdet.train(
            read_dataset(data, unlabelled=unlabelled, frame=frame, oriented=oriented, bands=chosen),
            recipe=settings,
            complete=complete,
            oriented=oriented,
            negatives=_in_bands(negatives, chosen) if negatives and chosen else negatives,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    detector.save(output)
    terminal.output(detector.summary())
    terminal.say(f"Trained in {time.perf_counter() - started:.1f} s. Wrote {output}")
    if chosen:
        terminal.say(f"Give --bands {bands} wherever you use it")


def _in_bands(folder: Path, bands: list[int]) -> list[Any]:
    from hogdet.datasets import read_backgrounds
    from hogdet.media.images import read_image

    return [read_image(image.source, bands=bands) for image in read_backgrounds(folder)]
