"""Which detection belongs to which track: the evidence of motion, confidence and occlusion.

Evidence is in log odds, and a pair is made only if it is likelier than a new object.
"""

import numpy as np
from scipy.spatial import KDTree

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.core.detections import Detections
from hogdet.tracking.kalman import CHANGED, JITTER, STEADY, Prediction

NEIGHBOURS = 6  # A track is tried with so many detections, which keeps the time linear.
NEW_OBJECT = -4.5  # The log likelihood to beat.
DOUBTFUL = -1.0  # For a detection at the threshold or below (walkers 2, 7 belts), fading to 0 at
SURE_ODDS = 1.5  # these log odds over it.
LEAVING = -4.0  # For an object that is due outside the picture. 3 belts.
OCCLUDED = -2.0  # For one that is due behind others (crowds 4),
NEARER = 0.1  # whose feet are lower in the picture by this share of its height.
IN_PLACE = 0.4  # If a larger share of the objects are where they were due, nothing has shaken.


def shapes_of(found: Detections) -> Floats:
    """Each box's centre, two sides, and the angle of the first side in degrees."""
    if found.corners is not None:
        shapes = turned.measures(found.corners)
    else:
        boxes = found.xyxy
        shapes = np.column_stack([geometry.centres(boxes), geometry.sizes(boxes), 0 * boxes[:, 0]])
    shapes[:, 2:4] = np.maximum(shapes[:, 2:4], 1e-3)
    return shapes


def common_shift(due: Floats, sizes: Floats, centres: Floats) -> Floats:
    """How far most objects are from where they were due, as when a camera shakes or a belt starts.

    Each is compared with its nearest detection only, so a row cannot be taken for the next.
    It is worth 50 points on the shaken walkers, and 2 belts.
    """
    if min(len(due), len(centres)) < 2:
        return np.zeros(2)
    tree = KDTree(centres)
    distances, nearest = tree.query(due)
    rough = np.median(centres[nearest] - due, axis=0)
    errors = centres[tree.query(due + rough)[1]] - due
    shift: Floats = np.median(errors, axis=0)
    if np.mean(distances < np.hypot(*shift) / 3) > IN_PLACE:
        return np.zeros(2)
    # As in the James-Stein estimator, what scatter and jitter could explain is taken off.
    scatter = np.median(np.square(errors - shift).sum(axis=1))
    noise = (2 * scatter + 6 * (JITTER * sizes.mean()) ** 2) / len(due)
    shrunk: Floats = shift * max(0, 1 - noise / (shift @ shift + 1e-9))
    return shrunk


def candidates(expected: Prediction, centres: Floats) -> tuple[Ints, Ints]:
    """Pairs of an object and a detection that is near where it is due, or where it was."""
    ranks = range(1, min(NEIGHBOURS, len(centres)) + 1)
    near = KDTree(centres).query(expected.centre[[STEADY, CHANGED]], ranks)[1]
    pairs = np.unique(np.arange(near.shape[1])[:, None] * len(centres) + near)
    return pairs // len(centres), pairs % len(centres)


def log_odds(
    expected: Prediction,
    found: Detections,
    view: Floats,
    sureness: Floats,
    rows: Ints,
    columns: Ints,
) -> Floats:
    """Of each pair. `sureness` is each detection's log odds over its threshold's."""
    due, in_picture = expected.boxes, share_inside(expected.boxes, view)
    behind = _behind(due[rows], found.xyxy[columns]) * (sureness[columns] >= 0)
    unlikely = LEAVING * (1 - in_picture) + OCCLUDED * np.bincount(rows, behind).clip(0, 1)
    doubt = DOUBTFUL * (1 - sureness / SURE_ODDS).clip(0, 1)
    fit = expected.log_likelihoods(rows, shapes_of(found)[columns], cut_sides(found, view)[columns])
    odds: Floats = fit + unlikely[rows] + doubt[columns] - NEW_OBJECT
    return odds


def share_inside(boxes: Boxes, view: Floats) -> Floats:
    return geometry.covered(boxes, view[None])[:, 0]


def cut_sides(found: Detections, view: Floats) -> Flags:
    """Whether the edge of the view may cut each box's width and height."""
    gaps = np.minimum(found.xyxy[:, :2] - view[:2], view[2:] - found.xyxy[:, 2:])
    cut: Flags = gaps < JITTER * geometry.sizes(found.xyxy)
    return cut


def _behind(boxes: Boxes, others: Boxes) -> Floats:
    """The share of each box that the other in its row hides."""
    shared = np.minimum(boxes[:, 2:], others[:, 2:]) - np.maximum(boxes[:, :2], others[:, :2])
    nearer = others[:, 3] > boxes[:, 3] + NEARER * geometry.sizes(boxes)[:, 1]
    share: Floats = nearer * shared.clip(0).prod(axis=1) / geometry.areas(boxes)
    return share
