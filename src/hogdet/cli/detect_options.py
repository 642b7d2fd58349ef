"""The options of the commands that search, and their checks."""

import functools
import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from hogdet.cli.options import (
    Bands,
    Blur,
    MaxSize,
    MinConfidence,
    MinSize,
    Solid,
    Threads,
    VideoFormat,
    VideoOptions,
    WrongCall,
    check_confidence,
    check_sizes,
    check_solid,
    parse_bands,
    parse_places,
    parse_region,
    parse_video_options,
)


class LabelFormat(StrEnum):
    COCO = "coco"
    YOLO = "yolo"
    VOC = "voc"
    CSV = "csv"
    DOTA = "dota"
    CVAT = "cvat"
    LABEL_STUDIO = "label-studio"


FORMAT_OF_SUFFIX = {".json": LabelFormat.COCO, ".csv": LabelFormat.CSV}
MILLIMETRES = {"nm": 1e-6, "um": 1e-3, "μm": 1e-3, "mm": 1.0, "cm": 10.0, "m": 1e3, "in": 25.4}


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
    table: Annotated[
        Path | None,
        typer.Option(metavar="OUT.csv", help="Write a row an object: centre, size and angle."),
    ] = None
    scale: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="One pixel's size, such as 0.12mm, for a table in mm."),
    ] = None
    zone: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]X,Y,X,Y,X,Y...", help="Count in it. May be repeated."),
    ] = None
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]N",
            help="Fail a picture unless a class, a zone or ZONE:CLASS has this count, "
            "such as 6, 4-6 or 1+. May be repeated.",
        ),
    ] = None
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save images and videos with boxes drawn.")
    ] = None
    blur: Blur = None
    solid: Solid = False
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
    bands: Bands = None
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
        check_solid(self.solid, self.blur)
        if self.resume and (self.json is None or str(self.json) == "-"):
            raise WrongCall("--resume continues a file; add --json OUT, as in the first run")
        if [*map(str, (self.json, self.counts, self.table))].count("-") > 1:
            raise WrongCall("only one output can go to standard output; name files for the others")
        if self.scale is not None and self.table is None:
            raise WrongCall("--scale sets the table's unit; add --table OUT.csv")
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
        self.band_numbers = parse_bands(self.bands)
        self.ffmpeg_options = parse_video_options(self.video_option)
        self.millimetres = None if self.scale is None else _parse_scale(self.scale)
        self.zones = parse_places("zone", self.zone or [])
        self.expected = _parse_expected(self.expect or [])


def _parse_scale(text: str) -> float:
    parts = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?) ?(\D+)", text.strip().casefold())
    if not (parts and parts[2] in MILLIMETRES and 0 < float(parts[1]) < math.inf):
        raise WrongCall(
            f"--scale must be one pixel's size and its unit (nm, um, mm, cm, m or in), "
            f"such as 0.12mm, not {text!r}"
        )
    return float(parts[1]) * MILLIMETRES[parts[2]]


def _parse_expected(given: list[str]) -> dict[str, tuple[float, float]]:
    expected = {}
    for text in given:
        name, _, count = text.rpartition("=")
        parts = re.fullmatch(r"(\d+)(?:-(\d+)|(\+))?", count.strip())
        if not parts or float(parts[1]) > float(parts[2] or "inf"):
            raise WrongCall(f"--expect must be like bolt=6, bolt=4-6 or bolt=1+, not {text!r}")
        if name in expected:
            raise WrongCall(f"--expect {text}: that count is given twice; for a range, write 4-6")
        expected[name] = float(parts[1]), math.inf if parts[3] else float(parts[2] or parts[1])
    return expected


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
