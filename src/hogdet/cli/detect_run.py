"""Runs a detector over sources: guards the outputs, then fills them as the results come."""

import logging
import os
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hogdet.batch.cluster import Cluster
from hogdet.batch.group import DetectorGroup, members
from hogdet.batch.inspection import Inspection
from hogdet.batch.journal import Journal, JsonLines
from hogdet.batch.results import Result
from hogdet.batch.run import BatchRun
from hogdet.batch.sources import expand
from hogdet.batch.tables import CountTable, ObjectTable, ResultTable
from hogdet.cli import terminal
from hogdet.cli.detect_options import DetectOptions
from hogdet.cli.options import WrongCall, anonymiser_for, unless_stdout
from hogdet.cli.tally import Tally, describe
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath, without_secrets
from hogdet.core.output_kinds import COUNTS, LABELS, OBJECTS, RESULTS, Kind
from hogdet.core.outputs import Output, check_folder, check_outputs, is_pipe, open_output
from hogdet.detector import Detector
from hogdet.media.video import is_stream
from hogdet.plots.saving import Pictures

Tables = list[tuple[Path, Kind, ResultTable]]


class _NothingSearched(Exception):
    """Every input failed. It abandons the outputs under way, so that earlier ones stay."""


def run(
    detector: Detector | DetectorGroup,
    named: list[str],
    options: DetectOptions,
    *,
    also_named: Iterable[StrPath | None] = (),
) -> int:
    """Returns the exit status. No output may be among the files that the command `also_named`."""
    try:
        inspection = Inspection(detector.class_names, options.zones, options.expected)
    except HogdetError as error:
        raise WrongCall(str(error)) from error
    sources = named if options.video_format else list(expand(named, videos=True))
    batch = BatchRun(
        detector,
        {**options.search, "threads": options.threads},
        options.every,
        options.video_format,
        options.ffmpeg_options,
        bands=options.band_numbers,
    )
    if options.bands and any(map(batch.is_video, sources)):
        raise WrongCall("--bands is for image files; search the videos without it")
    live = any(is_stream(source) or batch.is_device(source) for source in sources)
    if options.resume and live:
        raise WrongCall("--resume: a camera or stream is not stored; write to a new --json file")
    settings = _settings(members(detector), options)

    journal = None
    if options.resume and options.json:
        journal = Journal(options.json, sources, detector.class_names)
        journal.check_same_search(settings, batch.run)
        sources = (
            journal.started + journal.remaining
        )  # New files must not take old pictures' names.
    outputs = _files(options, batch, sources)
    if options.draw or options.blur or options.crops:
        pictures = Pictures(
            detector.class_names,
            sources,
            draw=options.draw,
            blur=options.blur,
            crops=options.crops,
            inspection=inspection,
            numbered=options.table is not None,
            anonymiser=anonymiser_for(
                detector, options.blur, options.min_confidence, options.solid, options.threads
            ),
        )
        outputs += pictures.plan(journal.remaining if journal else sources, batch.is_video)
        batch = replace(batch, pictures=pictures, redo_videos=bool(options.draw or options.blur))
    check_outputs(*outputs, inputs=[*sources, *also_named, options.json if journal else None])
    if not journal:
        _check_none_missing(batch, set(named).intersection(sources), outputs)

    tally = Tally()
    with ExitStack() as stack:
        tables = _tables(options, inspection)
        for *_, table in tables:
            stack.callback(table.close)
        lines = JsonLines(options.json, settings, after=journal) if options.json else None
        results = stack.enter_context(
            closing(_results(batch, sources, journal, lines, options, inspection))
        )
        try:
            _write_labels(options, _counted(results, tally, tables), detector.class_names)
            _write_tables(tables)
        except _NothingSearched:
            pass
        except KeyboardInterrupt:
            results.close()  # First, since speaking fails once the terminal has hung up.
            if live and tally.searched:  # This is how a camera's run ends.
                _write_tables(tables)
            resumable = unless_stdout(options.json) and not live
            terminal.say("Stopped." + " Add --resume to finish." * bool(resumable))
            raise
        finally:
            if tally.searched:
                terminal.say(tally.summary(detector, options.min_size, options.max_size))
    if options.table and tally.upright:
        terminal.say(
            "These are the sizes of upright boxes. For an object's own, train on turned ones."
        )
    return 1 if tally.failures else 3 if tally.verdicts[False] else 0


def _settings(models: tuple[Detector, ...], options: DetectOptions) -> dict[str, Any]:
    """What a resumed run must have in common with the first."""
    settings = {"--model": " ".join(each.fingerprint for each in models), "--every": options.every}
    settings |= {f"--{name.replace('_', '-')}": value for name, value in options.search.items()}
    settings |= {
        "--zone": options.zone,
        "--expect": options.expect,
        "--bands": options.band_numbers,
    }
    if options.min_confidence is None and len(models) == 1:
        settings["--min-confidence"] = models[0].threshold
    return settings


def _check_none_missing(batch: BatchRun, names: set[str], outputs: list[Output]) -> None:
    """The results of a few sources must not take the place of the results of all."""
    for name in sorted(names):
        if os.path.lexists(name) or is_stream(name) or batch.video_format:
            continue
        for path in (Path(path) for path, _ in outputs if path):
            if path.is_file() and path.stat().st_size and not is_pipe(path):
                raise HogdetError(
                    f"{name}: there is no such file or folder, so {path} was left as it is; "
                    "correct the name or leave it out"
                )


def _files(options: DetectOptions, batch: BatchRun, sources: list[str]) -> list[Output]:
    """The outputs that are single files. Resuming replaces nothing, and checks its own file."""
    outputs: list[Output] = [
        (None if options.resume else unless_stdout(options.json), RESULTS),
        (unless_stdout(options.counts), COUNTS),
        (unless_stdout(options.table), OBJECTS),
    ]
    if options.labels and options.labels_format:
        if video := next(filter(batch.is_video, sources), None):
            name = without_secrets(video)
            raise WrongCall(f"--labels describes image files, but {name} is a video; leave it out")
        from hogdet.datasets.export import single_file

        path = single_file(options.labels_format, options.labels)
        if path != options.labels:
            check_folder(options.labels)
        outputs.append((path, LABELS))
    return outputs


def _results(
    batch: BatchRun,
    sources: list[str],
    journal: Journal | None,
    lines: JsonLines | None,
    options: DetectOptions,
    inspection: Inspection,
) -> Generator[Result, None, None]:
    """Those of the run being resumed, then the new ones, each written out as it comes."""

    def judged(result: Result) -> Result:
        if result.detections is None or not (inspection.zones or inspection.rules):
            return result
        return replace(result, verdict=inspection.judge(result.detections))

    if journal:
        terminal.say(f"Resuming; {len(journal.started)} of {len(sources)} inputs were begun")
        yield from map(judged, journal.results())
    with ExitStack() as stack:
        if lines:
            stack.enter_context(lines)
        cluster = stack.enter_context(_connect(options.scheduler)) if options.scheduler else None
        on_screen = str(options.json) == "-" and sys.stdout.isatty()
        progress = stack.enter_context(terminal.working(with_bar=not on_screen))
        batch = replace(batch, cluster=cluster, progress=progress)
        results = batch.resume(journal) if journal else batch.run(sources)
        for result in map(judged, stack.enter_context(closing(results))):
            if lines:
                lines.write(result.to_dict())
            elif not (options.counts or options.table):
                describe(result)
            yield result


def _counted(results: Iterable[Result], tally: Tally, tables: Tables) -> Iterator[Result]:
    for result in results:
        tally.add(result)
        for *_, table in tables:
            table.add(result)
        yield result
    if not tally.searched:
        raise _NothingSearched


def _connect(address: str) -> Cluster:
    cluster = Cluster(address)
    # A lost scheduler gets our one line, in place of the client's tracebacks.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    if not cluster.threads:
        terminal.say(f"Waiting for workers; start one with: dask worker {address}")
    return cluster


def _tables(options: DetectOptions, inspection: Inspection) -> Tables:
    tables: Tables = []
    if options.counts:
        tables.append((options.counts, COUNTS, CountTable(inspection)))
    if options.table:
        tables.append((options.table, OBJECTS, ObjectTable(inspection, options.millimetres)))
    return tables


def _write_tables(tables: Tables) -> None:
    for path, kind, table in tables:
        if unless_stdout(path):
            with open_output(path, kind) as file:
                table.write(file, for_excel=not is_pipe(path))
        else:
            table.write(sys.stdout.buffer, for_excel=False)
            sys.stdout.buffer.flush()


def _write_labels(
    options: DetectOptions, results: Iterable[Result], class_names: tuple[str, ...]
) -> None:
    """Takes the results to their end, whether or not labels are wanted."""
    if not (options.labels and options.labels_format):
        deque(results, maxlen=0)
        return

    from hogdet.datasets import LabelledImage
    from hogdet.datasets.export import write_labels

    notes: list[str] = []

    def images() -> Iterator[LabelledImage]:
        for result in results:
            if result.frame == 0:
                notes.append(f"{result.source} gets no labels, which cannot name one of its pages")
            elif result.frame is None and (found := result.detections) is not None:
                yield LabelledImage(
                    result.source,
                    Path(result.source),
                    found.image_size,
                    found.xyxy,
                    found.class_id,
                    np.zeros(len(found), bool),
                    confidence=found.confidence,
                    corners=found.corners,
                )

    written = write_labels(
        options.labels_format, options.labels, images(), class_names, notes=notes
    )
    terminal.say("\n".join([f"Wrote {options.labels_format} labels to {written}", *notes]))
