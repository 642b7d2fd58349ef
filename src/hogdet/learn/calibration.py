"""From scores to probabilities, by a sigmoid fitted to held-out scores (Platt 1999)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Flags, Floats, Ints

MARGIN_SLOPE = 3.0  # With nothing to calibrate on, an SVM's margins count as 5% and 95% sure.
EM_ROUNDS = 30  # Of guessing which unmarked ones are right, and fitting to that.


@dataclass(frozen=True)
class Calibration:
    """probability = sigmoid(slope * score + intercept), with a slope and intercept a class."""

    slopes: tuple[float, ...] = (1.0,)
    intercepts: tuple[float, ...] = (0.0,)

    def probability(self, scores: Floats, class_id: Ints | int = 0) -> Floats:
        return sigmoid(
            np.array(self.slopes)[class_id] * scores + np.array(self.intercepts)[class_id]
        )


class Prior(NamedTuple):
    """What is believed of the sigmoid beforehand."""

    intercept: float
    pull: float
    """How strongly the sigmoid for all classes is drawn to that intercept and to MARGIN_SLOPE."""
    class_pull: float
    """How strongly each class's is drawn to the one for all."""


MARGIN_PRIOR = Prior(intercept=0.0, pull=0.02, class_pull=1.0)


def fit_calibration(
    scores: Floats,
    right: Flags,
    weights: Floats,
    class_id: Ints | None = None,
    class_count: int = 1,
    prior: Prior = MARGIN_PRIOR,
    sure: float = 1.0,
    share: Floats | float = 1.0,
) -> Calibration:
    """Fit to scores, whether each was right, and how much each counts.

    sure: the score that is thought 95% right beforehand, as an SVM's margin is.
    share: the chance that one which is right is marked so.
    """
    scores = scores / sure
    hits, misses = (np.count_nonzero(weights[each]) for each in (right, ~right))
    # Platt's soft targets keep the slope finite when the scores separate perfectly.
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
    shared = expected = np.array([MARGIN_SLOPE, prior.intercept])
    marked = targets
    for _ in range(1 if np.all(share == 1) else EM_ROUNDS):
        targets = np.maximum(
            marked, ~right * chance_right(sigmoid(shared[0] * scores + shared[1]), right, share)
        )
        shared = _newton(scores, targets, weights, expected, prior.pull)
    fits = [shared]
    if class_count > 1:
        members = (class_id == each for each in range(class_count))
        pull = prior.class_pull
        fits = [_newton(scores[m], targets[m], weights[m], shared, pull) for m in members]
    slopes, intercepts = np.array(fits).T
    return Calibration(
        tuple((np.maximum(slopes, 0.05) / sure).tolist()), tuple(intercepts.tolist())
    )


def chance_right(probability: Floats, marked: Flags, share: Floats | float) -> Floats:
    """Once it is known which are marked as right, if only that share of the right ones are."""
    unmarked = (1 - share) * probability / np.maximum(1 - share * probability, 1e-12)
    return np.where(marked, 1.0, unmarked)


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = np.exp(-np.logaddexp(0, -logits))
    return probabilities


def logit(probabilities: Floats | float) -> Floats:
    logits: Floats = np.log(np.divide(probabilities, 1 - probabilities))
    return logits


def _newton(scores: Floats, targets: Floats, weights: Floats, prior: Floats, pull: float) -> Floats:
    """Minimise the cross-entropy plus pull / 2 * |line - prior|², halving steps that overshoot."""
    inputs = np.column_stack([scores, np.ones(len(scores))])

    def cost(line: Floats) -> float:
        logits = inputs @ line
        entropy = weights @ (np.logaddexp(0, logits) - targets * logits)
        return float(entropy + pull / 2 * ((line - prior) ** 2).sum())

    line = prior
    for _ in range(50):
        probability = sigmoid(inputs @ line)
        gradient = inputs.T @ (weights * (probability - targets)) + pull * (line - prior)
        curvature = inputs.T * (weights * probability * (1 - probability)) @ inputs
        step = np.linalg.solve(curvature + pull * np.eye(2), gradient)
        while cost(line - step) > cost(line):
            step /= 2
        line = line - step
        if np.abs(step).max() < 1e-5:
            break
    return line
