"""Non-maximum suppression: how the many hits on an object become one box."""

from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.detection.candidates import Candidates
from hogdet.kernels.nms import VOTING_TEMPERATURE, greedy_nms


@dataclass(frozen=True)
class Suppression:
    overlap: float = 0.4
    """A box goes if a better one overlaps it by this intersection over union,"""
    cover: float = 0.7
    """or is of its class and shares this much of the smaller one's area."""
    class_overlap: float | None = None
    """If set, `overlap` holds within a class only, so that one object may lie on another. A box
    that another class overlaps by this much, or that fails by `cover`, stays as a second guess."""
    second_guess: float = -1.6
    """The most that one of those scores, which is below the usual threshold."""
    size_weight: float = 0.0
    """Small windows far outnumber large ones, and so do their false alarms. A box loses this
    much score for each factor of e by which it is shorter than the upper of `size_limits`."""
    size_limits: tuple[float, float] = (1.0, 1.0)
    temperature: float = 1.0
    """A box that scores this much less has 1/e of the vote. For logits it is 1."""

    def size_prior(self, boxes: Boxes) -> Floats:
        least, greatest = self.size_limits
        heights = np.minimum(np.maximum(boxes[:, 3] - boxes[:, 1], least), greatest)
        prior: Floats = self.size_weight * np.log(heights / greatest)
        return prior

    def apply(self, found: Candidates, image_size: tuple[int, int]) -> Candidates:
        """One box for each object, inside the image."""
        scores = found.scores + self.size_prior(found.boxes) if self.size_weight else found.scores
        found = found._replace(boxes=geometry.clip(found.boxes, *image_size), scores=scores)
        found, unit = found.select(geometry.areas(found.boxes) >= 1), self.temperature
        if self.class_overlap is None:
            found = nms(found, self.overlap, self.cover, temperature=unit)
        else:
            found = nms(found, self.overlap, by_class=True, temperature=unit)
            first, _ = greedy_nms(*found[:3], self.class_overlap, self.cover, False)
            # A smooth minimum, which keeps the second guesses in order.
            scores = -unit * np.logaddexp(-found.scores / unit, -self.second_guess / unit)
            scores[first] = found.scores[first]
            found = found._replace(scores=scores).select(np.argsort(-scores, kind="stable"))
        return found._replace(boxes=geometry.clip(found.boxes, *image_size))


def nms(
    found: Candidates,
    overlap: float,
    cover: float = np.inf,
    *,
    by_class: bool = False,
    temperature: float = 1.0,
) -> Candidates:
    """Greedy suppression, best first. The boxes that agree closely with a winner move it."""
    scores = found.scores * (VOTING_TEMPERATURE / temperature)
    kept, boxes = greedy_nms(found.boxes, scores, found.class_id, overlap, cover, by_class)
    return found.select(kept)._replace(boxes=boxes)
