"""OpenCV's two ways to merge hits. A rectangle is x, y, width, height."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hogdet.arrays import Flags, Floats, Ints
from hogdet.detection.meanshift import SCALE_BANDWIDTH, find_modes
from hogdet.opencv.arguments import Pair, number_of, rows_of
from hogdet.opencv.installed import raises_cv2_error
from hogdet.runtime.jit import jit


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
    means, _, counts = cluster(rectangles, ones, int(threshold), number_of("eps", eps), np.float32)
    return or_nothing(means, counts.astype(np.int32))


def cluster(
    rectangles: Ints,
    weights: Floats,
    threshold: int,
    eps: float = 0.2,
    mean_type: DTypeLike = float,
) -> tuple[Ints, Floats, Ints]:
    """Each surviving cluster's mean, best weight and count, in the order of their first members."""
    if threshold <= 0 or not len(rectangles):
        return rectangles, weights, np.ones(len(rectangles), int)
    firsts = _first_members(rectangles, np.argsort(rectangles[:, 0]), eps)
    _, labels, counts = np.unique(firsts, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(labels, column) for column in rectangles.T])
    best = np.full(len(counts), -np.inf)
    np.maximum.at(best, labels, weights)
    means = np.rint(sums.astype(mean_type) * (1 / counts.astype(mean_type))[:, None])
    large = counts > threshold
    means, best, counts = means[large].astype(np.int64), best[large], counts[large]
    kept = np.ones(len(means), np.bool_)
    _drop_enclosed(means, counts, eps, kept)
    return means[kept], best[kept], counts[kept]


@jit
def _root(parents: Ints, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@jit
def _first_members(rectangles: Ints, left_to_right: Ints, eps: float) -> Ints:
    """Link rectangles whose edges all nearly agree, and give each the first that it is linked to."""
    parents = left_to_right.copy()
    for index in range(len(parents)):
        parents[index] = index
    for place, one in enumerate(left_to_right):
        x, y, width, height = rectangles[one]
        for other in left_to_right[place + 1 :]:
            dx, dy = rectangles[other, 0] - x, rectangles[other, 1] - y
            if dx > eps * (width + height) * 0.5:
                break
            wide, tall = rectangles[other, 2], rectangles[other, 3]
            gap = max(dx, abs(dy), abs(dx + wide - width), abs(dy + tall - height))
            if gap <= eps * (min(width, wide) + min(height, tall)) * 0.5:
                first, second = _root(parents, one), _root(parents, other)
                parents[max(first, second)] = min(first, second)
    for index in range(len(parents)):
        parents[index] = parents[parents[index]]
    return parents


@jit
def _drop_enclosed(means: Ints, counts: Ints, eps: float, kept: Flags) -> None:
    for outer, (x, y, width, height) in enumerate(means):
        dx, dy = np.rint(width * eps), np.rint(height * eps)
        for inner, (left, top, wide, tall) in enumerate(means):
            if inner != outer and (counts[outer] > max(3, counts[inner]) or counts[inner] < 3):
                across = left >= x - dx and left + wide <= x + width + dx
                if across and top >= y - dy and top + tall <= y + height + dy:
                    kept[inner] = False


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
