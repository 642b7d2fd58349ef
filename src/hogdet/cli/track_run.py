"""The work of `hogdet track`: guards the outputs, then fills them as the results come."""

import itertools
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hogdet.batch.journal import JsonLines
from hogdet.cli import terminal
from hogdet.cli.options import WrongCall, anonymiser_for, load_models, unless_stdout
from hogdet.core.errors import HogdetError
from hogdet.core.files import OutputNames
from hogdet.core.output_kinds import BLURRED, COUNTS, DRAWING, EVENTS, RESULTS, TRACKS
from hogdet.core.outputs import check_outputs, open_growing_output, open_output
from hogdet.media.video import Video, is_stream
from hogdet.media.video_writer import VideoWriter
from hogdet.plots.tracks import TrackPainter
from hogdet.tracking import Counter, TrackResult, tables, track_video
from hogdet.tracking.footage import Footage, in_order_meant
from hogdet.tracking.summary import Summary, describe

Sink = Callable[[TrackResult], object]


class Outputs(NamedTuple):
    events: Path | None
    counts: Path | None
    mot: Path | None
    json: Path | None
    draw: Path | None
    blur: Path | None
    solid: bool


def open_footage(
    sources: list[str], format: str | None, options: dict[str, str], fps: float | None, every: int
) -> Footage:
    if len(sources) > 1:
        if format or options or any(map(is_stream, sources)):
            raise WrongCall(
                "track takes one camera or stream at a time, and FFmpeg options for one"
            )
        return Footage(in_order_meant(sources), fps, every)
    if format or options:
        return Footage(Video(sources[0], format=format, options=options), fps, every)
    return Footage(sources[0], fps, every)


def run(
    models: list[str] | None,
    footage: Footage,
    places: Counter,
    outputs: Outputs,
    options: dict[str, Any],
) -> None:
    name = f"{OutputNames().claim(footage.name)}.mp4"
    drawn, blurred = (folder and folder / name for folder in (outputs.draw, outputs.blur))
    check_outputs(
        *zip(map(unless_stdout, outputs[:4]), (EVENTS, COUNTS, TRACKS, RESULTS), strict=True),
        (drawn, DRAWING),
        (blurred, BLURRED),
        inputs=[*(models or ()), footage.name, *footage.files],
    )
    detector = load_models(models or ["pedestrian"])
    anonymiser = anonymiser_for(
        detector, blurred, options["min_confidence"], outputs.solid, options["threads"]
    )
    keep_pixels = bool(drawn or (blurred and not footage.repeatable))
    results = track_video(detector, footage, keep_pixels=keep_pixels, **options)
    summary, to_stdout = Summary(places), Path("-") in outputs[:4]
    with ExitStack() as stack:
        progress = stack.enter_context(terminal.working(with_bar=not to_stdout))
        stack.enter_context(closing(results))
        first = next(results)  # Before any output is opened, so that a bad source costs none.
        sinks = [
            summary.add,
            lambda result: progress("Tracking", result.frame + 1, footage.expected_frames),
            *_sinks(stack, outputs._replace(draw=drawn), first, footage, places),
        ]
        if anonymiser and blurred:
            again = footage.frames() if footage.repeatable else None
            add = stack.enter_context(
                anonymiser.filming(blurred, footage.rate, again, footage.sound)
            )
            # Results come seconds late, so reading the frames again saves holding them.
            unkept = anonymiser.faces and not keep_pixels
            frames = stack.enter_context(closing(footage.frames())) if unkept else None

            def hide(result: TrackResult) -> None:
                shown = replace(result, pixels=next(frames).pixels) if frames else result
                add(shown, result.candidates)

            sinks.append(hide)
        stop = _deliver(first, results, sinks, footage.live)
    (terminal.say if to_stdout else terminal.output)(summary.text())
    if stop:
        raise stop


def _deliver(
    first: TrackResult, results: Generator[TrackResult, None, None], sinks: list[Sink], live: bool
) -> BaseException | None:
    """Returns what ended the source early, if the results so far are to be kept."""
    coming = itertools.chain([first], results)
    while True:
        try:
            try:
                result = next(coming, None)
            except HogdetError as damage:
                return damage
            if result is None:
                return None
            for sink in sinks:
                sink(result)
        except KeyboardInterrupt as stop:
            if not live:
                raise
            # This is how a camera's run ends. The results that were waiting come first.
            try:
                coming = itertools.chain([results.throw(stop)], results)
            except KeyboardInterrupt:
                return stop


def _sinks(
    stack: ExitStack, outputs: Outputs, first: TrackResult, footage: Footage, places: Counter
) -> list[Sink]:
    sinks: list[Sink] = []
    opened = open_growing_output if footage.live else open_output
    names = [*first.detections.names, *(name for name, _ in (*places.lines, *places.zones))]
    for path, kind, header, rows in (
        (outputs.events, EVENTS, tables.EVENT_HEADER, tables.event_rows),
        (outputs.counts, COUNTS, tables.count_header(first), tables.count_rows),
        (outputs.mot, TRACKS, None, tables.mot_rows),
    ):
        if path:
            file = (
                sys.stdout.buffer if str(path) == "-" else stack.enter_context(opened(path, kind))
            )
            sinks.append(
                tables.Table(
                    file, header, rows, names if header and unless_stdout(path) else ()
                ).add
            )
    if outputs.json:
        lines = stack.enter_context(JsonLines(outputs.json))
        sinks.append(lambda result: lines.write(result.to_dict()))
    if outputs.draw:
        video = stack.enter_context(VideoWriter(outputs.draw, footage.rate))
        painter = TrackPainter(places)
        sinks.append(lambda result: video.write(np.asarray(painter.draw(result)), result.time))
    return sinks or [_print_events]


def _print_events(result: TrackResult) -> None:
    for event in result.events:
        terminal.output(describe(event))
