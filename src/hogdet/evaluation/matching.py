"""Which true box, if any, each detection has found."""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Corners, Flags, Floats, Ints

FALSE_ALARM = -1
IGNORED = -2


def match(
    boxes: Boxes | Corners, truth_boxes: Boxes | Corners, ignore: Flags, threshold: float = 0.5
) -> Ints:
    """For each box, best first: the index of its true box, or FALSE_ALARM, or IGNORED.

    A box takes the free true box that it overlaps most, if their IoU reaches the threshold.
    Failing that, it is excused if that share of it lies inside an ignore region.
    """
    return match_at(boxes, truth_boxes, ignore, [threshold])[:, 0]


def match_at(
    boxes: Boxes | Corners, truth_boxes: Boxes | Corners, ignore: Flags, thresholds: list[float]
) -> Ints:
    """`match` at several thresholds, a column each, for one measurement of the overlaps."""
    pairs, inside_ignored = _overlaps(boxes, truth_boxes, ignore, min(thresholds))
    matches = np.where(inside_ignored[:, None] >= thresholds, IGNORED, FALSE_ALARM)
    for column, threshold in enumerate(thresholds):
        taken: set[int] = set()
        last_served = -1
        for box, overlap, truth in pairs:
            if box != last_served and overlap >= threshold and truth not in taken:
                matches[box, column] = truth
                taken.add(truth)
                last_served = box
    return matches


def _overlaps(
    boxes: Boxes | Corners, truth_boxes: Boxes | Corners, ignore: Flags, least: float
) -> tuple[list[tuple[int, float, int]], Floats]:
    """(box, IoU, true box) in order of preference, and each box's share in an ignore region."""
    pairs: list[tuple[int, float, int]] = []
    inside_ignored = np.zeros(len(boxes))
    for rows, near in geometry.strips(boxes, truth_boxes):
        strip, objects, regions = boxes[rows], near[~ignore[near]], near[ignore[near]]
        overlap = geometry.iou(strip, truth_boxes[objects])
        row, column = np.nonzero(overlap >= least)
        pairs += zip(
            rows[row].tolist(), overlap[row, column].tolist(), objects[column].tolist(), strict=True
        )
        if len(regions):
            inside_ignored[rows] = geometry.covered(strip, truth_boxes[regions]).max(axis=1)
    # Of two equal overlaps the later true box wins, as in pycocotools.
    pairs.sort(key=lambda pair: (pair[0], -pair[1], -pair[2]))
    return pairs, inside_ignored
