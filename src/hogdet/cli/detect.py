"""hogdet detect: its options and their checks. `detect_run` does the work."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hogdet.cli.options import MaxSize, MinSize, Model, Threads, WrongCall, check_sizes


class LabelFormat(StrEnum):
    COCO = "coco"
    YOLO = "yolo"
    VOC = "voc"
    CSV = "csv"


_FORMAT_OF_SUFFIX = {".json": LabelFormat.COCO, ".csv": LabelFormat.CSV}


def detect(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE", help="Images, videos, folders, patterns, cameras or streams."
        ),
    ],
    model: Model = "person",
    json_path: Annotated[
        Path | None,
        typer.Option(
            "--json",
            metavar="OUT",
            help="Write a JSON line an image or frame; - is standard output.",
        ),
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save images and videos with boxes drawn.")
    ] = None,
    crops: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each object, in a folder a class.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the boxes as labels, to correct.")
    ] = None,
    labels_format: Annotated[
        LabelFormat | None, typer.Option(help="Needed unless OUT ends in .json or .csv.")
    ] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option(metavar="P", help="From 0, for every box, to 1.  [default: the model's]"),
    ] = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    region: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Search only this box.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Take every Nth frame.")] = 1,
    video_format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Open the sources with this FFmpeg format or device."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the run that wrote the --json file.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the images on this Dask cluster.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Find objects in images and videos."""
    check_sizes(min_size, max_size)
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise WrongCall(f"--min-confidence must be from 0 to 1, not {min_confidence:g}")
    if resume and (json_path is None or str(json_path) == "-"):
        raise WrongCall("--resume continues a file; add --json OUT, as in the first run")
    if labels is None and labels_format is not None:
        raise WrongCall("--labels-format needs a destination; add --labels OUT")
    if labels is not None and labels_format is None:
        labels_format = _FORMAT_OF_SUFFIX.get(labels.suffix.lower())
        if labels_format is None:
            raise WrongCall(f"--labels {labels}: add --labels-format {'|'.join(LabelFormat)}")
    options = {
        "min_confidence": min_confidence,
        "min_size": min_size,
        "max_size": max_size,
        "region": None if region is None else _parse_region(region),
        "threads": threads,
    }

    from hogdet.cli.detect_run import Request, run

    request = Request(
        model=model,
        named=sources,
        options=options,
        json=json_path,
        resume=resume,
        draw=draw,
        crops=crops,
        labels=labels,
        labels_format=labels_format,
        every=every,
        video_format=video_format,
        scheduler=scheduler,
    )
    raise typer.Exit(1 if run(request) else 0)


def _parse_region(text: str) -> tuple[float, float, float, float]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
        if x0 < x1 and y0 < y1:
            return x0, y0, x1, y1
    except ValueError:
        pass
    raise WrongCall(f"--region must be X0,Y0,X1,Y1 with X0 < X1 and Y0 < Y1, not {text!r}")
