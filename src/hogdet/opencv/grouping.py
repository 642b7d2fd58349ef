"""OpenCV's two ways to merge hits. A rectangle is x, y, width, height."""

from typing import Any

import numpy as np

from hogdet.core.arrays import Floats, Ints
from hogdet.detection.templates.meanshift import SCALE_BANDWIDTH
from hogdet.kernels.meanshift import find_modes
from hogdet.kernels.opencv.grouping import cluster
from hogdet.opencv.arguments import Pair, number_of, rows_of
from hogdet.opencv.installed import raises_cv2_error


def or_nothing(places: Ints, weights: Any) -> tuple[Any, Any]:
    """OpenCV's Python functions give empty tuples in place of empty arrays."""
    return (places.astype(np.int32), weights) if len(places) else ((), ())


@raises_cv2_error
def groupRectangles(rectList: Any, groupThreshold: int, eps: float = 0.2) -> tuple[Any, Any]:
    """The mean of each cluster of more than `groupThreshold` rectangles, and its count."""
    rectangles, threshold = (
        rows_of("rectList", rectList, 4),
        number_of("groupThreshold", groupThreshold),
    )
    ones = np.ones(len(rectangles))
    means, _, counts = cluster(rectangles, ones, int(threshold), number_of("eps", eps), single=True)
    return or_nothing(means, counts.astype(np.int32))


def shift_to_modes(
    rectangles: Ints, weights: Floats, scales: Floats, window: Pair, threshold: float
) -> tuple[Ints, Floats]:
    """Mean shift, with OpenCV's rounding."""
    centres = np.rint(rectangles[:, :2] + rectangles[:, 2:] / 2)
    points = np.column_stack([centres, np.log(scales)])
    modes, masses, _ = find_modes(points, weights, (8, 16, SCALE_BANDWIDTH), opencv=True)
    modes, masses = modes[masses > threshold], masses[masses > threshold]
    sizes = (np.exp(modes[:, 2:]) * window).astype(np.int64)
    return np.hstack([(modes[:, :2] - sizes // 2).astype(np.int64), sizes]), masses
