"""Where objects are and how they move: Kalman filters in continuous time, a row for each object.

An object may keep its velocity, stop, take any velocity, or resume its fastest. A detection weighs
these models, whose estimates are then merged (the first-order generalised pseudo-Bayesian filter).
Each axis has its own 2x2 covariance. Noise is in object sizes (the root of the box's area) and
seconds, so that no setting depends on the resolution or the frame rate.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.core.boxes import around

JITTER = 0.05  # The standard deviation of a detected centre, in sizes.
SIDE_JITTER = 0.2, 0.07  # The same for the logs of a box's shorter and longer sides.
CUT_JITTER = 1.0  # And for a side that the edge cuts short, as on a belt that stops there.
DRIFT = 0.5  # The variance that a side gains in a second, as a multiple of its jitter's.
AGILITY = 0.25  # The variance that a steady velocity gains in a second.
# Stopping scores nothing, but only it knows a still object again after a long break in the frames.
STOPPING = 0.1  # The odds that an object stops within a second.
BRAKING_SECONDS = 0.3  # It first goes on for about this long. Walkers 1.
WANDER = 0.05  # The variance that a stopped object's place gains in a second.
ABRUPT = 0.02  # The odds that it takes any velocity (2 belts),
ANY_SPEED, ANY_STEP = 2.0, 0.5  # of about its own speed, or so many sizes a second or a frame.
# Resuming scores nothing, but a part in a queue is lost without it if it starts at a size a frame.
RESUMING, RESUMING_SPREAD = 0.02, 0.3  # The odds that it goes as fast as ever, give or take this.
TAILS = 6.0  # Student's degrees of freedom: objects turn more than a Gaussian allows. 3 belts.

STEADY, STOPPED, CHANGED, RESUMED = MODELS = range(4)

MOTION = np.dtype(
    [
        ("centre", float, 2),
        ("velocity", float, 2),
        ("fastest", float, 2),  # The velocity at which it was fastest.
        ("variance", float, 2),
        ("covariance", float, 2),
        ("velocity_variance", float, 2),  # NaN until the second detection.
        ("log_sides", float, 2),
        ("cut", bool, 2),
        ("side_variance", float),  # As a multiple of one detection's.
        ("unseen", float),  # Seconds since the last detection, which the rest describes.
    ]
)
Motions = NDArray[Any]


def first_motions(shapes: Floats, cut: Flags) -> Motions:
    """For objects that were seen once. A shape starts with a centre and two sides."""
    motions = np.zeros(len(shapes), MOTION)
    motions["centre"], motions["log_sides"] = shapes[:, :2], np.log(shapes[:, 2:4])
    motions["variance"], motions["velocity_variance"] = JITTER**2, np.nan
    motions["side_variance"], motions["cut"] = 1, cut
    return motions


class Prediction:
    """Where each model expects each object now. The arrays are (models, objects, axes).

    step: the seconds since the frame before.
    pace: how fast the scene's clock runs, for the settings that are in seconds.
    """

    def __init__(self, motions: Motions, step: float, pace: float) -> None:
        self._motions, self._pace = motions, pace
        self.sides = np.exp(motions["log_sides"])
        self.size = np.sqrt(self.sides.prod(axis=1, keepdims=True))
        seconds, velocity = motions["unseen"][:, None], motions["velocity"]
        new = np.isnan(motions["velocity_variance"])
        any_speed = max(ANY_SPEED * pace, ANY_STEP / step)

        self.velocity, covariance, spread, gained = np.zeros((4, len(MODELS), *velocity.shape))
        self.velocity[STEADY], covariance[STEADY] = velocity, motions["covariance"]
        spread[STEADY] = np.where(new, any_speed**2, motions["velocity_variance"])
        spread[CHANGED] = np.maximum(any_speed, np.abs(velocity) / self.size) ** 2
        self.velocity[RESUMED] = motions["fastest"]
        spread[RESUMED] = (RESUMING_SPREAD * motions["fastest"] / self.size) ** 2
        gained[STEADY] = AGILITY * pace**3 * seconds
        self.centre = motions["centre"] + seconds * self.velocity
        self.variance = motions["variance"] + 2 * seconds * covariance
        self.variance += seconds**2 * (spread + gained / 3)
        self.covariance = covariance + seconds * (spread + gained / 2)
        self.velocity_variance = spread + gained

        braking = np.minimum(seconds / 2, BRAKING_SECONDS / pace) * velocity
        self.centre[STOPPED] += braking
        self.variance[STOPPED] += (braking / self.size) ** 2 + WANDER * (pace * seconds).clip(0, 5)

        self._odds = np.ones((len(MODELS), len(motions)))
        self._odds[STOPPED] = STOPPING * np.minimum(pace * motions["unseen"], 1)
        self._odds[CHANGED] = np.where(new[:, 0], 1, ABRUPT)
        self._odds[RESUMED] = RESUMING * (motions["unseen"] <= step)

    @property
    def boxes(self) -> Boxes:
        """Where each object is due if it has kept its velocity."""
        return around(self.centre[STEADY], self.sides)

    def log_likelihoods(self, rows: Ints, shapes: Floats, cut: Flags) -> Floats:
        """How well each shape fits the object of its row, in place, size and aspect."""
        sides = self.sides[rows]
        jitter = np.where(sides <= sides[:, ::-1], *SIDE_JITTER)
        jitter[cut | self._motions["cut"][rows]] = CUT_JITTER
        reshaped = np.square(np.log(shapes[:, 2:4] / sides) / jitter).sum(axis=1)
        reshaped /= 1 + self._side_variance(rows)
        fits: Floats = np.log(self._fits(rows, shapes).sum(axis=0) * _student(reshaped))
        return fits

    def corrected(self, rows: Ints, shapes: Floats, cut: Flags) -> Motions:
        """These objects, once they have been detected with these shapes."""
        fits = self._fits(rows, shapes)[..., None]
        weight, size = fits / fits.sum(axis=0), self.size[rows]
        variance, covariance = self.variance[:, rows], self.covariance[:, rows]
        error, expected = shapes[:, :2] - self.centre[:, rows], variance + JITTER**2
        gain, velocity_gain = variance / expected, covariance / expected
        centre = self.centre[:, rows] + gain * error
        velocity = self.velocity[:, rows] + velocity_gain * error
        velocity_variance = self.velocity_variance[:, rows] - velocity_gain * covariance

        motions = self._motions[rows]
        motions["centre"] = (weight * centre).sum(axis=0)
        motions["velocity"] = (weight * velocity).sum(axis=0)
        faster = np.hypot(*motions["velocity"].T) > np.hypot(*motions["fastest"].T)
        motions["fastest"][faster] = motions["velocity"][faster]
        # How far the models disagree adds to the doubt.
        place, speed = (centre - motions["centre"]) / size, (velocity - motions["velocity"]) / size
        motions["variance"] = (weight * (variance * (1 - gain) + place**2)).sum(axis=0)
        motions["covariance"] = (weight * (covariance * (1 - gain) + place * speed)).sum(axis=0)
        motions["velocity_variance"] = (weight * (velocity_variance + speed**2)).sum(axis=0)

        side_variance = self._side_variance(rows)
        motions["side_variance"] = side_gain = side_variance / (side_variance + 1)
        side_gain = np.where(cut | motions["cut"], 1, side_gain[:, None])
        motions["log_sides"] += side_gain * np.log(shapes[:, 2:4] / self.sides[rows])
        motions["unseen"], motions["cut"] = 0, cut
        return motions

    def _fits(self, rows: Ints, shapes: Floats) -> Floats:
        """Each model's odds times its density at each centre."""
        spread = self.variance[:, rows] + JITTER**2
        away = np.square((shapes[:, :2] - self.centre[:, rows]) / self.size[rows]) / spread
        fits: Floats = self._odds[:, rows] * _student(away.sum(axis=2)) / spread.prod(axis=2) ** 0.5
        return fits

    def _side_variance(self, rows: Ints) -> Floats:
        gained = DRIFT * self._pace * self._motions["unseen"][rows]
        variance: Floats = self._motions["side_variance"][rows] + gained
        return variance


def _student(squared_distance: Floats) -> Floats:
    """Student's density in two dimensions, up to a constant."""
    density: Floats = (1 + squared_distance / TAILS) ** -(TAILS / 2 + 1)
    return density
