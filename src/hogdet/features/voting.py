"""Gradients to votes for orientation bins, inside a kernel.

Angles are atan2(gy, gx) with y downwards. Bin i is centred on (i + 0.5) * span / bins.
"""

import math
from typing import NamedTuple

import numpy as np

from hogdet.features.gradients import Gradient
from hogdet.runtime.vectors import Value, fma, maximum, minimum, where

# Odd powers of the tangent, up to 45°. Good to 0.01°, and the polynomial that OpenCV uses.
ARCTANGENT = 0.9997878412794807, -0.3258083974640975, 0.1555786518463281, -0.04432655554792128

VOTES = "magnitude", "sqrt", "square", "clipped", "binary"


class Voting(NamedTuple):
    bins: int
    signed: bool = False
    weight: str = "magnitude"
    limit: float = 0.0
    """Where "clipped" votes stop growing, and "binary" ones begin."""
    sharing: str = "linear"
    """"linear" between two bins, "nearest", or "exact": the nearest, as scikit-image finds it."""

    @property
    def span(self) -> float:
        return 2 * math.pi if self.signed else math.pi

    def angles(self) -> np.ndarray:
        """The middle of each bin."""
        return (np.arange(self.bins) + 0.5) * self.span / self.bins


class Vote(NamedTuple):
    """For bin 2 * pair, or 2 * pair + 1. Number `bins` stands for bin 0, where the angles wrap."""

    pair: Value
    weight: Value

    def bin(self, parity: int, bins: int) -> Value:
        number = 2 * self.pair + parity
        return where(number < bins, number, number - bins)

    def given_to(self, pair: Value | int) -> Value:
        return where(self.pair.equals(pair), self.weight, 0)


def angle_of(gradient: Gradient, signed: bool, scale: float) -> Value:
    """The angle times `scale`. Unless it is signed, opposite gradients have the same angle."""
    gx, gy = gradient
    across, down = abs(gx), abs(gy)
    tangent = minimum(across, down) / (maximum(across, down) + 1e-30)
    square = tangent * tangent
    first, third, fifth, seventh = (scale * each for each in ARCTANGENT)
    angle = fma(fma(fma(square, seventh, fifth), square, third), square, first) * tangent
    angle = where(down > across, scale * math.pi / 2 - angle, angle)
    if signed:
        angle = where(gx < 0, scale * math.pi - angle, angle)
        return where(gy < 0, scale * 2 * math.pi - angle, angle)
    return where((gx.view(np.int32) ^ gy.view(np.int32)) < 0, scale * math.pi - angle, angle)


def _strength(square: Value, voting: Voting) -> Value:
    match voting.weight:
        case "square":
            return square
        case "sqrt":
            return square.sqrt().sqrt()
        case "clipped":
            return minimum(square.sqrt(), voting.limit)
        case "binary":
            return (square > voting.limit**2).astype(np.float32)
    return square.sqrt()


def cast_votes(gradient: Gradient, square: Value, voting: Voting) -> tuple[Vote, Vote]:
    """Of the two bins around an angle, one is even and one odd: return their votes in that order.

    So a bin finds its votes with a single comparison.
    """
    position = angle_of(gradient, voting.signed, voting.bins / voting.span / 2) - 0.25  # In pairs.
    position = where(position < 0, position + voting.bins / 2, position)
    even, odd = (position + 0.5).astype(np.int32), position.astype(np.int32)
    odd_share = abs(position - even.astype(np.float32))
    odd_share += odd_share
    if voting.sharing == "nearest":
        odd_share = odd_share.rint()
    strength = _strength(square, voting)
    return Vote(even, strength - strength * odd_share), Vote(odd, strength * odd_share)
