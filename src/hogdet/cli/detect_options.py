"""The options of the commands that search, and their checks."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from hogdet.cli.options import (
    MaxSize,
    MinConfidence,
    MinSize,
    Threads,
    VideoFormat,
    VideoOptions,
    WrongCall,
    check_confidence,
    check_sizes,
    parse_region,
    parse_video_options,
)


class LabelFormat(StrEnum):
    COCO = "coco"
    YOLO = "yolo"
    VOC = "voc"
    CSV = "csv"


FORMAT_OF_SUFFIX = {".json": LabelFormat.COCO, ".csv": LabelFormat.CSV}


@dataclass
class DetectOptions:
    """How to search, and where the results go. Each field is an option of the command."""

    json: Annotated[
        Path | None,
        typer.Option(
            metavar="OUT", help="Write a JSON line an image or frame; - is standard output."
        ),
    ] = None
    counts: Annotated[
        Path | None,
        typer.Option(metavar="OUT.csv", help="Write a row an image, with a count for each class."),
    ] = None
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save images and videos with boxes drawn.")
    ] = None
    blur: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save images and videos with the objects blurred."),
    ] = None
    crops: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each object, in a folder a class.")
    ] = None
    labels: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the boxes as labels, to correct.")
    ] = None
    labels_format: Annotated[
        LabelFormat | None, typer.Option(help="Needed unless OUT ends in .json or .csv.")
    ] = None
    min_confidence: MinConfidence = None
    min_size: MinSize = None
    max_size: MaxSize = None
    region: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Search only this box.")
    ] = None
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Take every Nth frame.")] = 1
    video_format: VideoFormat = None
    video_option: VideoOptions = None
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the run that wrote the --json file.")
    ] = False
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the images on this Dask cluster.")
    ] = None
    threads: Threads = None

    def __post_init__(self) -> None:
        check_sizes(self.min_size, self.max_size)
        check_confidence(self.min_confidence)
        if self.resume and (self.json is None or str(self.json) == "-"):
            raise WrongCall("--resume continues a file; add --json OUT, as in the first run")
        if str(self.json) == str(self.counts) == "-":
            raise WrongCall("--json and --counts cannot share standard output; name a file")
        if self.labels is None and self.labels_format is not None:
            raise WrongCall("--labels-format needs a destination; add --labels OUT")
        if self.labels is not None and self.labels_format is None:
            self.labels_format = FORMAT_OF_SUFFIX.get(self.labels.suffix.lower())
            if self.labels_format is None:
                formats = "|".join(LabelFormat)
                raise WrongCall(f"--labels {self.labels}: add --labels-format {formats}")
        self.search: dict[str, Any] = {
            "min_confidence": self.min_confidence,
            "min_size": self.min_size,
            "max_size": self.max_size,
            "region": None if self.region is None else parse_region(self.region),
        }
        """The arguments of `Detector.detect` that change its results."""
        self.ffmpeg_options = parse_video_options(self.video_option)


def with_detect_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command all these options, which it receives as its keyword `options`."""
    shared = inspect.signature(DetectOptions).parameters
    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "options"
    ]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]

    @functools.wraps(command)
    def gathered(**given: Any) -> None:
        options = DetectOptions(**{name: given.pop(name) for name in shared})
        command(**given, options=options)

    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered
