"""hogdet evaluate"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from hogdet.cli import terminal
from hogdet.cli.options import (
    Bands,
    Data,
    Frame,
    MaxSize,
    MinConfidence,
    MinSize,
    Model,
    Threads,
    Unlabelled,
    WrongCall,
    check_confidence,
    check_sizes,
    parse_bands,
    unless_stdout,
)
from hogdet.core.output_kinds import FIGURES_JSON, FIGURES_TEXT, REPORT
from hogdet.core.outputs import check_outputs, write_output


def evaluate(
    data: Data,
    model: Model = "person",
    tracks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Score these MOTChallenge tracks; DATA is their truth."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="OUT.html", help="Write a page of curves, mistakes and advice."),
    ] = None,
    json_path: Annotated[
        Path | None,
        typer.Option(
            "--json", metavar="OUT", help="Write the figures as JSON; - is standard output."
        ),
    ] = None,
    text: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the figures as they are printed.")
    ] = None,
    unlabelled: Unlabelled = "skip",
    frame: Frame = "auto",
    bands: Bands = None,
    min_confidence: MinConfidence = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    threads: Threads = None,
) -> None:
    """Score a model on labelled images or on crops, or score tracks."""
    check_sizes(min_size, max_size)
    check_confidence(min_confidence)
    json_file, text = unless_stdout(json_path), unless_stdout(text)
    check_outputs(
        (report, REPORT),
        (json_file, FIGURES_JSON),
        (text, FIGURES_TEXT),
        inputs=[data, model, tracks],
    )
    if tracks is not None:
        if report is not None:
            raise WrongCall("--report describes a detector, not --tracks; use --json or --text")
        from hogdet.evaluation.tracks import evaluate_track_files

        _give(evaluate_track_files(tracks, data), json_path, text)
        return

    import hogdet
    from hogdet.datasets import read_dataset

    if report is not None:
        from hogdet.report import write_report  # A missing extra stops us here, before the work.

    detector = hogdet.load(model)
    with terminal.working() as progress:
        dataset = read_dataset(
            data,
            split="test",
            oriented=detector.model.oriented or None,
            unlabelled=unlabelled,
            frame=frame,
            bands=parse_bands(bands),
        )
        terminal.say(f"Model: {model}, which finds {', '.join(detector.class_names)}")
        terminal.say(f"Data: {dataset.summary()}")
        result = detector.evaluate(
            dataset,
            min_confidence=min_confidence,
            min_size=min_size,
            max_size=max_size,
            threads=threads,
            progress=progress,
        )

    _give(result, json_path, text)
    if report is not None:

        def sizes_searched(width: int, height: int) -> tuple[float, float]:
            least, greatest = detector.sizes_searched(width, height)
            return min_size or least, max_size or greatest

        # Reports are passed on, and the folders above a file are private.
        title = f"{Path(model).name} on {data.name if data.name.strip('.') else 'a labelled set'}"
        write_report(
            report,
            result,
            title=title,
            size_range=sizes_searched,
            either_way=detector.model.either_way,
        )
        terminal.say(f"Wrote {report}")


def _give(result: Any, json_path: Path | None, text: Path | None) -> None:
    json_file = unless_stdout(json_path)
    figures = json.dumps(result.to_dict())
    terminal.output(figures if json_path and not json_file else result.summary())
    if json_file is not None:
        write_output(json_file, FIGURES_JSON, f"{figures}\n".encode())
    if text is not None:
        write_output(text, FIGURES_TEXT, f"{result.summary()}\n".encode(errors="backslashreplace"))
