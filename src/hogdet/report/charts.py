"""The report's curves. Class names stay in the page, where any script can be shown as text."""

from io import BytesIO
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from hogdet.core import turned
from hogdet.core.arrays import Floats
from hogdet.evaluation import CropEvaluation, Evaluation

_SIZE_BINS = 30
_MISS_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


def line_colour(index: int) -> str:
    """Ten dark colours, then their ten light partners."""
    return to_hex(colormaps["tab20"]((2 * index + index // 10 % 2) % 20))


def precision_recall(evaluation: Evaluation) -> bytes:
    axes = _axes("Recall", "Precision")
    for index, result in enumerate(evaluation.per_class.values()):
        if len(result.objects) and len(result.curve.right):
            recall, precision = result.curve.recall, result.curve.precision
            colour = line_colour(index)
            axes.plot(np.append(0, recall), np.append(precision[0], precision), color=colour)
            if result.counts.hits:
                axes.plot(result.recall, result.precision, "o", color=colour)
    return _svg(_in_percent(axes))


def miss_rate(evaluation: Evaluation) -> bytes:
    axes = _axes("False alarms an image", "Miss rate")
    for index, result in enumerate(evaluation.per_class.values()):
        if len(result.objects):
            curve = result.miss_curve
            rates, missed = (
                np.append(0, curve.false_alarms_per_image),
                np.append(1, 1 - curve.recall),
            )
            _plot_misses(axes, rates, missed, (0.01, 10), line_colour(index))
    return _svg(axes)


def calibration(evaluation: Evaluation) -> bytes:
    axes = _axes("Confidence", "Share of detections that are right")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    bands = evaluation.confidence_bands
    largest = max((band.count for band in bands), default=1)
    axes.scatter(
        [band.confidence for band in bands],
        [band.right for band in bands],
        [12 + 200 * band.count / largest for band in bands],
        color="#444",
        clip_on=False,
    )
    return _svg(_in_percent(axes))


def sizes(evaluation: Evaluation, side: Literal["Length", "Width"]) -> bytes:
    """A histogram of the labelled objects, and one of the detections."""
    column = 2 if side == "Length" else 3
    results = evaluation.per_class.values()
    sure = (s.boxes[s.confidence >= evaluation.threshold] for each in results for s in each.scenes)
    true, found = (
        turned.measures(np.concatenate(boxes))[:, column]
        for boxes in ([result.objects for result in results], list(sure))
    )
    both = np.append(true, found) if len(true) + len(found) else np.ones(1)
    edges = np.linspace(both.min() - 0.5, both.max() + 0.5, _SIZE_BINS + 1)
    axes = _axes(f"{side} in pixels", "Objects")
    axes.stairs(np.histogram(true, edges)[0], edges, fill=True, color="#b5e3bd", label="labelled")
    axes.stairs(np.histogram(found, edges)[0], edges, color="#d62728", linewidth=1.5, label="found")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return _svg(axes)


def det_curve(evaluation: CropEvaluation) -> bytes:
    axes = _axes("False positives a window", "Miss rate")
    rates, missed = evaluation.det_curve()
    if len(rates) > 2:
        _plot_misses(axes, rates, missed, (rates[1], rates[-1]), line_colour(0))
    return _svg(axes)


def _plot_misses(
    axes: Axes, rates: Floats, missed: Floats, limits: tuple[float, float], colour: str
) -> None:
    """Log-log. Zeros are drawn at the edges, and the last value holds to the right."""
    rates = np.append(np.maximum(rates, limits[0] / 2), max(limits[1], rates[-1]))
    missed = np.maximum(np.append(missed, missed[-1]), _MISS_TICKS[0])
    axes.step(rates, missed, where="post", color=colour)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=(0.009, 1.1))
    labels = [f"{tick:.0%}" for tick in _MISS_TICKS]
    axes.set_yticks(_MISS_TICKS, [f"≤{labels[0]}", *labels[1:]])
    axes.yaxis.set_minor_formatter(NullFormatter())


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(4, 3.4), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(color="#e5e5e5")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _in_percent(axes: Axes) -> Axes:
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return axes


def _svg(axes: Axes) -> bytes:
    assert isinstance(axes.figure, Figure)
    file = BytesIO()
    axes.figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
