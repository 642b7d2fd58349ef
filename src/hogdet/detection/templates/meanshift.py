"""Mean-shift fusion, after Dalal's thesis: an object is a peak in the density of hits.

A hit is the point (centre x, centre y, log scale), spread into a Gaussian whose width in x and y
grows with its scale. From a hit, we move to the weighted mean of the hits around, and repeat
until nothing moves.
"""

import math
from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.detection.candidates import Candidates
from hogdet.detection.nms import Suppression
from hogdet.kernels.meanshift import find_modes
from hogdet.kernels.search.sizes import EVERY_SIZE, Scope

BANDWIDTH = 0.2  # Of a box's sides: near the usual 8 by 16 pixels for a person in a 64x128 window.
SCALE_BANDWIDTH = math.log(1.3)


@dataclass(frozen=True)
class MeanShift(Suppression):
    """Finds the peaks first, and then suppresses among them."""

    bandwidth: float = BANDWIDTH
    scale_bandwidth: float = SCALE_BANDWIDTH
    power: float = 4.0
    """A hit weighs its height above the margin to this power, so weak ones drown no peak."""

    def apply(
        self, found: Candidates, image_size: tuple[int, int], scope: Scope = EVERY_SIZE
    ) -> Candidates:
        peaks = []
        for each in np.unique(found.class_id):
            boxes, scores, *_ = found.select(found.class_id == each)
            weights = np.maximum(scores + 1, 0) ** self.power
            boxes, masses = mean_shift(boxes, weights, self.bandwidth, self.scale_bandwidth)
            # A mass is positive and long-tailed; its log is what a sigmoid can calibrate.
            peaks.append(Candidates.of(boxes, np.log(masses + 1e-9), each))
        return super().apply(Candidates.join(peaks), image_size, scope)


def mean_shift(
    boxes: Boxes, weights: Floats, across: float = BANDWIDTH, in_scale: float = SCALE_BANDWIDTH
) -> tuple[Boxes, Floats]:
    """One box for each peak, and the weight gathered there, heaviest first.

    weights: how far each hit's score is above the threshold. Those of 0 or less are left out.
    """
    boxes, weights = boxes[weights > 0], weights[weights > 0]
    if len(boxes) == 0:
        return np.zeros((0, 4)), np.zeros(0)
    sizes = geometry.sizes(boxes)
    aspects = sizes[:, 0] / sizes[:, 1]
    unit = float(np.median(aspects)) * across, across, in_scale
    hits = np.column_stack([geometry.centres(boxes), np.log(sizes[:, 1]), aspects])
    hits, weights = _merge_close(hits, weights, unit)
    modes, scores, starts = find_modes(hits[:, :3], weights, unit)
    heights = np.exp(modes[:, 2:])
    fused = geometry.around(modes[:, :2], np.hstack([hits[starts, 3:] * heights, heights]))
    best_first = np.argsort(-scores, kind="stable")
    return fused[best_first], scores[best_first]


def _merge_close(
    hits: Floats, weights: Floats, unit: tuple[float, float, float]
) -> tuple[Floats, Floats]:
    """One hit, heaviest first, for each cube a bandwidth wide. A step then costs the same
    however finely the image was scanned.
    """
    bands = np.floor(hits[:, 2:3] / unit[2])
    cubes = np.hstack([bands, np.floor(hits[:, :2] / unit[:2] / np.exp(bands * unit[2]))])
    order = np.lexsort(cubes.T)
    firsts = np.flatnonzero(np.diff(cubes[order], axis=0, prepend=np.nan).any(axis=1))
    totals = np.add.reduceat(weights[order], firsts)
    means = np.add.reduceat((hits * weights[:, None])[order], firsts) / totals[:, None]
    heaviest = np.argsort(-totals, kind="stable")
    return means[heaviest], totals[heaviest]
