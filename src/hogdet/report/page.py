"""Gathers what the page shows, and fills in its template."""

import math
from base64 import b64encode
from pathlib import PureWindowsPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hogdet.core.files import StrPath
from hogdet.core.output_kinds import REPORT
from hogdet.core.outputs import write_output
from hogdet.evaluation import CropEvaluation, Evaluation
from hogdet.evaluation.mistakes import Cause, Mistake, SizeRange, find_mistakes
from hogdet.report import charts
from hogdet.report.advice import advise
from hogdet.report.gallery import close_up

GALLERY_SIZE = 24


def write_report(
    path: StrPath,
    evaluation: Evaluation | CropEvaluation,
    *,
    title: str = "Evaluation",
    size_range: SizeRange = (0, math.inf),
    either_way: bool = False,
) -> None:
    """`size_range` is the detector's `sizes_searched`; it explains misses outside them.

    With `either_way`, as for `detector.model`, those sizes are longer sides and not heights.
    """
    page = render_report(evaluation, title=title, size_range=size_range, either_way=either_way)
    write_output(path, REPORT, page.encode(errors="backslashreplace"))


def render_report(
    evaluation: Evaluation | CropEvaluation, *, title: str, size_range: SizeRange, either_way: bool
) -> str:
    templates = Environment(
        loader=PackageLoader("hogdet.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda data: b64encode(data).decode()
    if isinstance(evaluation, CropEvaluation):
        page = templates.get_template("crops.html")
        return page.render(
            title=title, figures=evaluation.to_dict(), det_curve=charts.det_curve(evaluation)
        )
    mistakes = find_mistakes(evaluation, size_range, either_way)
    alarms = mistakes.false_alarms
    return templates.get_template("scenes.html").render(
        title=title,
        evaluation=evaluation,
        mistakes=mistakes,
        advice=advise(evaluation, mistakes),
        charts=charts,
        unlabelled=_gallery(evaluation, [m for m in alarms if m.cause is Cause.NO_LABEL]),
        false_alarms=_gallery(evaluation, [m for m in alarms if m.cause is not Cause.NO_LABEL]),
        misses=_gallery(evaluation, mistakes.misses),
    )


def _gallery(evaluation: Evaluation, mistakes: list[Mistake]) -> tuple[list[dict[str, Any]], int]:
    """The first few as cards, and how many there are."""
    cards = []
    for mistake in mistakes[:GALLERY_SIZE]:
        image, found = evaluation.truth.images[mistake.image], evaluation.found[mistake.image]
        detections = evaluation.boxes_of(found)[found.confidence >= evaluation.threshold]
        labels = evaluation.boxes_of(image)[~image.ignore]
        picture = close_up(image, mistake.box, labels, detections)
        cards.append({"mistake": mistake, "file": _shareable(image.name), "picture": picture})
    return cards, len(mistakes)


def _shareable(name: str) -> str:
    """The name within its set. Of a path that leads outside, the folders are private."""
    path = PureWindowsPath(name)  # It knows both systems' separators.
    return path.name if path.anchor or ".." in path.parts else name
