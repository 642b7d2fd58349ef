"""Telling objects apart by their looks, which is worth 3 points on walkers and 18 on crowds."""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats, Ints, Pixels

BANDS, SAMPLES = 8, (4, 8)  # Each band is sampled on a grid of so many rows and columns.
MIDDLE = 0.6, 0.9  # The share of a box's width and height that is seldom background.
HUE_WEIGHT = 4  # Shade changes an object's brightness far more than its hue.
MEMORY = 500  # How many recent pairs an `Appearance` learns from.
DOUBT = 20  # With this many pairs, it has half its say.
MOST_AGAINST, MOST_FOR = 10.0, 4.0  # Many objects look alike, but one seldom changes its looks.


def colours(pixels: Pixels, boxes: Boxes) -> Floats:
    """The brightness and hue of each box in bands from top to bottom, as a row."""
    centres, sides = geometry.centres(boxes), geometry.sizes(boxes) * MIDDLE
    x, y = (
        (centres[:, axis, None] + sides[:, axis, None] * ((np.arange(count) + 0.5) / count - 0.5))
        .astype(int)
        .clip(0, pixels.shape[1 - axis] - 1)
        for axis, count in enumerate((SAMPLES[1], BANDS * SAMPLES[0]))
    )
    samples = pixels[y[:, :, None], x[:, None]]
    bands = samples.reshape(len(boxes), BANDS, np.prod(SAMPLES), pixels.shape[2]).mean(axis=2)
    levels = np.log(np.broadcast_to(bands, (len(boxes), BANDS, 3)) + 16)
    brightness = levels.mean(axis=2, keepdims=True)
    described = np.concatenate([brightness, HUE_WEIGHT * (levels - brightness)], axis=2)
    return described.reshape(len(boxes), 4 * BANDS)


class Appearance:
    """One kind of description of every track, and what a distance between two of them means.

    It fits one Gaussian to the log distances from tracks to their own detections, and one to those
    to their neighbours'. So a description's scale does not matter, and one that cannot tell these
    objects apart gets no say.
    """

    def __init__(self, length: int) -> None:
        self.tracks = np.zeros((0, length), np.float32)
        self._sums = np.zeros((2, 3))  # For own and other pairs: the count, sum and sum of squares.

    def distances(self, rows: Ints, described: Floats) -> Floats:
        """The log of the squared distance from each description to the track of its row."""
        known = self.tracks[rows]
        # The floor keeps identical rows, as in a frozen picture, from counting without limit.
        floor = 2e-4 * np.einsum("ij,ij->i", known, known) + 1e-30
        known -= described
        distances: Floats = np.log(np.maximum(np.einsum("ij,ij->i", known, known), floor))
        return distances

    def evidence(self, distances: Floats) -> Floats:
        """The log of the odds by which each distance favours one object over two."""
        count, total, squares = self._sums.T
        if count.min() < 1:
            return np.zeros_like(distances)
        own, other = means = total / count
        variance = (squares / count - means**2).mean() + 0.1
        slope = max(other - own, 0) / variance * count.min() / (count.min() + DOUBT)
        odds: Floats = slope * ((own + other) / 2 - distances)
        return np.clip(odds, -MOST_AGAINST, MOST_FOR)

    def learn(self, own: Floats, other: Floats) -> None:
        """Take in distances from tracks to their own detections, and to other tracks'."""
        for sums, values in zip(self._sums, (own, other), strict=True):
            sums *= MEMORY / (MEMORY + len(values))
            sums += np.array([len(values), values.sum(), values @ values])
