"""The share of the objects that have a label, from a model's results on held-out pictures.

A held-out object looks the same with or without a label. So however sure a detection is, its chance
of lying on a label is at most that share (Elkan and Noto 2008). A weak model's false alarms thin
out towards the top of its ranking, and unlabelled objects do not.
"""

from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Flags, Floats
from hogdet.datasets import LabelledImage
from hogdet.detection.candidates import Candidates, outlines
from hogdet.detection.nms import Suppression, nms
from hogdet.learn.calibration import sigmoid
from hogdet.training.data.images import outlines_in
from hogdet.training.held_out import HeldOut

# Before any evidence: these odds, and one more over the number of pictures, since whoever labels
# only one or two is often just pointing at examples.
PARTIAL_ODDS = 0.5
NEARLY_ALL = 0.9  # Careful people also miss a few, which does no harm.
MOST_IMAGES, MOST_DETECTIONS, LEAST_LOGIT = 60, 400, -5.0

# The chance is share * sigmoid(slope * (logit + shift)), which is tried on a grid of the three.
_SHARES, _SHIFTS = np.linspace(0.025, 0.975, 20), np.arange(-4.0, 7.0)
_SLOPES = np.array([0.4, 0.6, 0.9, 1.3, 2.0])
_PRIOR = np.exp(-0.5 * ((np.log(_SLOPES / 0.9)[:, None] / 0.5) ** 2 + (_SHIFTS / 2.5) ** 2))
# Each picture's shift strays from the common one, so one odd picture cannot decide.
_STRAYING = np.exp(-0.5 * (_SHIFTS[:, None] - _SHIFTS) ** 2)
_STRAYING /= _STRAYING.sum(axis=0)


class Estimate(NamedTuple):
    partial: float
    """The probability that many objects have no label."""
    share: float
    """The share that have one, if so."""


def estimate_share(held_out: HeldOut, suppression: Suppression) -> Estimate:
    """Of the pictures that are not known to be complete. The others only show the model's skill."""
    pairs = [
        each for each in zip(held_out.truth, held_out.found, strict=True) if len(each[0].boxes)
    ]
    total = np.zeros((len(_SHARES), *_PRIOR.shape))
    for image, found in pairs[:: len(pairs) // MOST_IMAGES + 1]:
        logits, on_label = _marked(image, found, suppression)
        chance = sigmoid(_SLOPES[:, None, None] * (logits + _SHIFTS[:, None]))
        chance = chance * (_SHARES[-1:] if image.complete else _SHARES)[:, None, None, None]
        fits = np.log(np.where(on_label, chance, 1 - chance)).sum(axis=3)
        best = fits.max(axis=2, keepdims=True)
        total += np.log(np.exp(fits - best) @ _STRAYING) + best
    likelihood = (np.exp(total - total.max()) * _PRIOR).sum(axis=(1, 2)) + 1e-300
    few, odds = _SHARES < NEARLY_ALL, PARTIAL_ODDS + 1 / max(len(pairs), 1)
    partial, complete = odds * likelihood[few].mean(), likelihood[~few].mean()
    # Too low a share multiplies the count, so the higher ones weigh more.
    share = np.average(_SHARES, weights=likelihood * _SHARES)
    return Estimate(float(partial / (partial + complete)), float(share))


def _marked(
    image: LabelledImage, found: Candidates, suppression: Suppression
) -> tuple[Floats, Flags]:
    """The logits of the detections, whatever their class, and which lie on a label.

    A part of a labelled object, or a group of them, says nothing either way.
    """
    found = nms(suppression.apply(found, image.size), Suppression.overlap, Suppression.cover)
    found = found.select(slice(MOST_DETECTIONS))
    logits, boxes = found.scores / suppression.temperature, outlines(found.boxes)
    labels = outlines_in(image)
    on_label = geometry.nearest(boxes, labels[~image.ignore])[1] >= 0.4
    shared = np.maximum(geometry.covered(boxes, labels), geometry.covered(labels, boxes).T)
    telling = (on_label | (shared.max(axis=1) < 0.6)) & (logits > LEAST_LOGIT)
    return logits[telling], on_label[telling]
