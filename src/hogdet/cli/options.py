"""Options that several commands share, and the checks that come before any work."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hogdet.core.errors import HogdetError

if TYPE_CHECKING:
    from hogdet.batch.group import DetectorGroup
    from hogdet.detector import Detector
    from hogdet.plots.anonymising import Anonymiser

_MODEL = "A model file, or person, pedestrian, face, plate or vehicle."
Model = Annotated[str, typer.Option("--model", "-m", metavar="MODEL", help=_MODEL)]
_MODELS = f"{_MODEL} May be repeated."
Models = Annotated[
    list[str] | None,
    typer.Option("--model", "-m", metavar="MODEL", help=f"{_MODELS}  [default: person]"),
]
TrackedModels = Annotated[
    list[str] | None,
    typer.Option("--model", "-m", metavar="MODEL", help=f"{_MODELS}  [default: pedestrian]"),
]
Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A label file, folder or zip, or a folder of positive and negative crops.",
    ),
]
Unlabelled = Annotated[
    Literal["skip", "background"], typer.Option(help="What an image with no label file is.")
]
Frame = Annotated[
    Literal["auto", "upright", "stored"],
    typer.Option(help="Which pixels of an EXIF-rotated photo were labelled."),
]
Bands = Annotated[
    str | None,
    typer.Option(metavar="R,G,B", help="One to three of the images' bands or channels, from 1."),
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use.  [default: every core]")
]
MinConfidence = Annotated[
    float | None,
    typer.Option(metavar="P", help="From 0, for every box, to 1.  [default: the model's]"),
]
Blur = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save copies with the objects blurred.")
]
Solid = Annotated[bool, typer.Option("--solid", help="Let --blur paint them black.")]
VideoFormat = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Open the sources with this FFmpeg format or device."),
]
VideoOptions = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="For FFmpeg, such as framerate=30. May be repeated."),
]
MinSize = Annotated[
    float | None,
    typer.Option(
        metavar="PX",
        help="The least height, or length if objects lie any way.  [default: the model's]",
    ),
]
MaxSize = Annotated[
    float | None,
    typer.Option(metavar="PX", help="The greatest such size.  [default: the model's]"),
]


class WrongCall(HogdetError):
    """The command line is at fault, and not an input that it names."""


def load_models(names: list[str] | None) -> "Detector | DetectorGroup":
    import hogdet
    from hogdet.batch.group import DetectorGroup

    detectors = [hogdet.load(name) for name in dict.fromkeys(names or ["person"])]
    return detectors[0] if len(detectors) == 1 else DetectorGroup(detectors)


def anonymiser_for(
    detector: "Detector | DetectorGroup",
    blur: Path | None,
    min_confidence: float | None,
    solid: bool,
    threads: int | None,
) -> "Anonymiser | None":
    """Whoever hides people means their faces too, which a close-up shows without a body."""
    if blur is None:
        return None
    import hogdet
    from hogdet.batch.group import members
    from hogdet.plots.anonymising import Anonymiser
    from hogdet.plots.faces import FaceSearch

    anonymiser = Anonymiser.of(detector, min_confidence, solid)
    own = [each for each in members(detector) if each.class_names == ("face",)]
    if not (own or "person" in detector.class_names):
        return anonymiser
    finder = own[0] if own else hogdet.load("face")
    [least] = Anonymiser.of(finder, min_confidence, solid).hidden
    return replace(anonymiser, faces=FaceSearch(finder, least, not own, threads))


def check_solid(solid: bool, blur: Path | None) -> None:
    if solid and blur is None:
        raise WrongCall("--solid is a way to hide objects; add --blur DIR")


def check_sizes(min_size: float | None, max_size: float | None) -> None:
    for option, size in (("--min-size", min_size), ("--max-size", max_size)):
        if size is not None and not size > 0:
            raise WrongCall(f"{option} must be a size above 0, not {size:g}")
    if min_size and max_size and min_size > max_size:
        raise WrongCall(f"--min-size {min_size:g} is above --max-size {max_size:g}; swap them")


def check_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise WrongCall(f"--min-confidence must be from 0 to 1, not {min_confidence:g}")


def parse_bands(text: str | None) -> list[int] | None:
    if text is not None and not re.fullmatch(r"[1-9]\d*(, ?[1-9]\d*){,2}", text):
        raise WrongCall(f"--bands must be one to three numbers from 1, such as 4,3,2, not {text!r}")
    return None if text is None else [int(number) for number in text.split(",")]


def parse_region(text: str) -> tuple[float, float, float, float]:
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
        if x0 < x1 and y0 < y1:
            return x0, y0, x1, y1
    except ValueError:
        pass
    raise WrongCall(f"--region must be X0,Y0,X1,Y1 with X0 < X1 and Y0 < Y1, not {text!r}")


def parse_places(kind: str, given: list[str]) -> dict[str, list[float]]:
    places = {}
    for number, text in enumerate(given, 1):
        name, _, numbers = text.rpartition("=")
        name = name or f"{kind}{number}"
        if name in places:
            raise WrongCall(f"two {kind}s are named {name!r}; rename one")
        try:
            places[name] = [float(word) for word in numbers.split(",")]
        except ValueError as error:
            raise WrongCall(
                f"--{kind} must be numbers with commas between, after any NAME=, not {text!r}"
            ) from error
    return places


def parse_video_options(given: list[str] | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in given or ()]
    for key, equals, _ in pairs:
        if not (key and equals):
            raise WrongCall(f"--video-option must be KEY=VALUE, as in framerate=30, not {key!r}")
    return {key: value for key, _, value in pairs}


def unless_stdout(path: Path | None) -> Path | None:
    return None if str(path) == "-" else path
