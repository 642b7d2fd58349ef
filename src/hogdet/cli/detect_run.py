"""The work of `hogdet detect`: guards the inputs, runs the batch, and reports as it goes."""

import logging
import sys
import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import hogdet
from hogdet.batch.cluster import Cluster
from hogdet.batch.journal import Journal, write_line
from hogdet.batch.pictures import Pictures
from hogdet.batch.results import Result
from hogdet.batch.run import Batch
from hogdet.batch.sources import expand
from hogdet.cli import terminal
from hogdet.cli.options import WrongCall, check_output_file, check_output_folder, files_in
from hogdet.media.video import is_stream, is_video

_OUTPUT_MARK = ".hogdet-output"
"""Left in an output folder inside a searched one, so that the next run passes it by."""


@dataclass(frozen=True)
class Request:
    """The command line."""

    model: str
    named: list[str]
    options: dict[str, Any]
    json: Path | None
    resume: bool
    draw: Path | None
    crops: Path | None
    labels: Path | None
    labels_format: str | None
    every: int
    video_format: str | None
    scheduler: str | None

    @property
    def json_file(self) -> Path | None:
        return None if str(self.json) == "-" else self.json


def run(request: Request) -> int:
    """Returns how many inputs failed."""
    sources = request.named if request.video_format else list(expand(request.named, videos=True))
    _check_outputs(request, sources)
    detector = hogdet.load(request.model)
    tally = _Tally()
    with closing(_results(request, detector, sources)) as results:
        try:
            if request.labels and request.labels_format:
                _write_labels(request.labels_format, request.labels, tally.count(results), detector)
            else:
                deque(tally.count(results), maxlen=0)
        except KeyboardInterrupt:
            resumable = request.json_file and not any(map(is_stream, sources))
            terminal.say("Stopped." + " Add --resume to finish." * bool(resumable))
            raise
        finally:
            if tally.kinds:
                terminal.say(tally.summary())
    return tally.failures


def _results(
    request: Request, detector: "hogdet.Detector", sources: list[str]
) -> Generator[Result, None, None]:
    """Those of the run being resumed, then the new ones, each written out as it comes."""
    pictures = Pictures(detector.class_names, request.draw, request.crops)
    sources = _apart_from(pictures.folders, sources, request.named)
    journal = None
    if request.resume and request.json_file:
        journal = Journal(request.json_file, sources, detector.class_names)
        terminal.say(f"Resuming; {len(journal.started)} of {len(sources)} inputs were begun")
        yield from journal.results()
    if pictures.folders:
        # Files added since the first run must not take the names of its pictures.
        pictures.name(journal.started + journal.remaining if journal else sources)

    with ExitStack() as stack:
        cluster = stack.enter_context(_connect(request.scheduler)) if request.scheduler else None
        lines = _open_lines(request, journal, stack)
        batch = Batch(
            detector,
            request.options,
            pictures if pictures.folders else None,
            request.every,
            request.video_format,
            cluster,
            stack.enter_context(terminal.working(with_bar=not (lines and lines.isatty()))),
        )
        results = batch.resume(journal) if journal else batch.run(sources)
        for result in stack.enter_context(closing(results)):
            if lines:
                write_line(lines, result)
            else:
                _describe(result)
            yield result


class _Tally:
    def __init__(self) -> None:
        self.kinds: Counter[str] = Counter()
        self.classes: Counter[str] = Counter()
        self.failures = 0
        self.began = time.perf_counter()

    def count(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            if result.detections is None:
                terminal.error(str(result.error))
                self.failures += 1
            else:
                self.kinds["image" if result.frame is None else "frame"] += 1
                self.classes.update(result.detections.class_name.tolist())
            yield result

    def summary(self) -> str:
        seconds = time.perf_counter() - self.began
        inputs = " and ".join(terminal.counted(count, kind) for kind, count in self.kinds.items())
        failed = f" {terminal.counted(self.failures, 'input')} failed." if self.failures else ""
        return f"Found {_listed(self.classes)} in {inputs} ({seconds:.1f} s).{failed}"


def _check_outputs(request: Request, sources: list[str]) -> None:
    if request.json_file:
        check_output_file("--json", request.json_file, [*sources, request.model, request.labels])
    for option, folder in (("--draw", request.draw), ("--crops", request.crops)):
        if folder:
            check_output_folder(option, folder)
    if request.resume and (stream := next(filter(is_stream, sources), None)):
        raise WrongCall(f"--resume: {stream} is not a stored file; write to a new --json file")
    if request.labels:
        check_output_folder("--labels", request.labels.parent)
        if video := sources[0] if request.video_format else next(filter(is_video, sources), None):
            raise WrongCall(f"--labels describes image files, but {video} is a video; leave it out")


def _apart_from(folders: list[Path], sources: list[str], named: list[str]) -> list[str]:
    """The sources without an earlier run's pictures. No other may lie where pictures go."""
    marked = [folder for folder in folders if (folder / _OUTPUT_MARK).exists()]
    own = set(files_in(marked, sources)) - set(named)
    sources = [source for source in sources if source not in own] or sources
    if inside := files_in(folders, sources):
        raise WrongCall(
            f"{inside[0]}: this input is in the folder for the pictures, where one could replace "
            "it; choose another folder for --draw or --crops"
        )
    # What precedes a pattern's first * is the folder that it searches.
    searched = [Path(name.partition("*")[0]).resolve() for name in named] if folders else []
    for folder in folders:
        if any(map(folder.is_relative_to, searched)):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / _OUTPUT_MARK).touch()
    return sources


def _connect(address: str) -> Cluster:
    cluster = Cluster(address)
    # A lost scheduler gets our one line, in place of the client's tracebacks.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    if not cluster.threads:
        terminal.say(f"Waiting for workers; start one with: dask worker {address}")
    return cluster


def _open_lines(request: Request, journal: Journal | None, stack: ExitStack) -> BinaryIO | None:
    if request.json_file is None:
        return sys.stdout.buffer if request.json else None
    request.json_file.parent.mkdir(parents=True, exist_ok=True)
    return stack.enter_context(journal.reopen() if journal else request.json_file.open("wb"))


def _describe(result: Result) -> None:
    found = result.detections
    if found is None or (result.frame is not None and not len(found)):
        return
    when = "" if result.frame is None else f", frame {result.frame} at {result.time:.2f} s"
    lines = [f"{result.source}{when}: {_listed(Counter(found.class_name.tolist()))}"]
    for name, confidence, box in zip(found.class_name, found.confidence, found.xyxy, strict=True):
        lines.append(f"  {confidence:.2f}  {name}  " + ",".join(f"{edge:.0f}" for edge in box))
    terminal.output("\n".join(lines))


def _listed(classes: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in classes.most_common()) or "nothing"


def _write_labels(
    label_format: str, destination: Path, results: Iterable[Result], detector: "hogdet.Detector"
) -> None:
    from hogdet.datasets import LabelledImage
    from hogdet.datasets.export import write_labels

    images = (
        LabelledImage(
            result.source,
            Path(result.source),
            found.image_size,
            found.xyxy,
            found.class_id,
            np.zeros(len(found), bool),
        )
        for result in results
        if (found := result.detections) is not None
    )
    written = write_labels(label_format, destination, images, detector.class_names)
    terminal.say(f"Wrote {label_format} labels to {written}")
