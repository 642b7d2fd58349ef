"""hogdet track: its options and their checks. `track_run` does the work."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hogdet.cli.options import (
    Blur,
    MaxSize,
    MinSize,
    Solid,
    Threads,
    TrackedModels,
    VideoFormat,
    VideoOptions,
    WrongCall,
    check_confidence,
    check_sizes,
    check_solid,
    parse_places,
    parse_region,
    parse_video_options,
)
from hogdet.core.errors import HogdetError


def track(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="VIDEO",
            help="A video, a camera or a stream; or the files or the frames of one recording.",
        ),
    ],
    model: TrackedModels = None,
    line: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]X0,Y0,X1,Y1", help="Count its crossings. May be repeated."),
    ] = None,
    zone: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]X,Y,X,Y,X,Y...", help="Count its visits. May be repeated."),
    ] = None,
    anchor: Annotated[
        Literal["bottom", "centre"], typer.Option(help="The point of a box that is counted.")
    ] = "bottom",
    events: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write a row a crossing, entry or exit.")
    ] = None,
    counts: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write a row a frame, with every count.")
    ] = None,
    mot: Annotated[
        Path | None, typer.Option(metavar="OUT.txt", help="Write the tracks as MOTChallenge text.")
    ] = None,
    json: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write a JSON line a frame; - is standard output."),
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the video with trails and counts.")
    ] = None,
    blur: Blur = None,
    solid: Solid = False,
    delay: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="SECONDS", help="How long results wait, to fill gaps.  [default: 5]"
        ),
    ] = None,
    full_search: Annotated[
        bool, typer.Option("--full-search", help="Has no effect: all of every frame is searched.")
    ] = False,
    min_confidence: Annotated[
        float | None,
        typer.Option(metavar="P", help="What starts a track.  [default: the model's]"),
    ] = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    region: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Search only this box.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Take every Nth frame.")] = 1,
    fps: Annotated[
        float | None,
        typer.Option(
            min=0.001, metavar="N", help="Frames a second.  [default: a video's own; images' 25]"
        ),
    ] = None,
    video_format: VideoFormat = None,
    video_option: VideoOptions = None,
    threads: Threads = None,
) -> None:
    """Follow objects through a video, and count them at lines and in zones."""
    check_sizes(min_size, max_size)
    check_confidence(min_confidence)
    check_solid(solid, blur)
    if [*map(str, (events, counts, mot, json))].count("-") > 1:
        raise WrongCall("only one output can go to standard output; name files for the others")
    options: dict[str, Any] = {
        "lines": parse_places("line", line or []),
        "zones": parse_places("zone", zone or []),
        "anchor": anchor,
        "delay": delay,
        "min_confidence": min_confidence,
        "min_size": min_size,
        "max_size": max_size,
        "region": None if region is None else parse_region(region),
        "threads": threads,
    }

    from hogdet.cli.track_run import Outputs, open_footage, run
    from hogdet.tracking import Counter

    try:
        places = Counter(options["lines"], options["zones"], anchor)
    except HogdetError as error:
        raise WrongCall(str(error)) from error
    footage = open_footage(sources, video_format, parse_video_options(video_option), fps, every)
    run(model, footage, places, Outputs(events, counts, mot, json, draw, blur, solid), options)
