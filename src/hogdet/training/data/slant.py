"""Which way an object lies in its upright box, so that a turned copy can get a box that fits."""

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.detection.pyramid import Pyramid

SIDE = 24
_PLACES = np.linspace(-1, 1, SIDE)


def slants(pyramid: Pyramid, boxes: Boxes) -> Floats:
    """The correlation of x and y in each object: 1 or -1 along a diagonal, and 0 if it is level.

    The object is taken to be where the edges are.
    """
    down, across = np.gradient(pyramid.cut(boxes, SIDE, SIDE).astype(np.float32), axis=(2, 3))
    edges = np.sqrt((down**2 + across**2).sum(axis=1))
    usual = np.median(edges.reshape(-1, SIDE**2), axis=1)
    edges = np.maximum(edges - usual[:, None, None], 0) + 1e-6
    spread = (edges.sum(axis=1) @ _PLACES**2) * (edges.sum(axis=2) @ _PLACES**2)
    correlation: Floats = edges @ _PLACES @ _PLACES / np.sqrt(spread)
    return correlation
