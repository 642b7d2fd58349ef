"""Non-maximum suppression: how the many hits on an object become one box."""

from dataclasses import dataclass

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.detection.candidates import Candidates
from hogdet.kernels.candidates import table_of
from hogdet.kernels.nms import VOTING_OVERLAP, greedy_nms
from hogdet.kernels.search import record_of, stages
from hogdet.kernels.search.sizes import EVERY_SIZE, Scope
from hogdet.kernels.search.suppression import Suppressing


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
    voting_overlap: float = VOTING_OVERLAP
    """The boxes that a winner removes move it, if they overlap it by this much."""
    temperature: float = 1.0
    """A box that scores this much less has 1/e of the vote. For logits it is 1."""

    @property
    def settings(self) -> Floats:
        guesses, overlap = self.class_overlap is not None, self.class_overlap or 0
        return record_of(Suppressing, self, second_guesses=guesses, class_overlap=overlap)

    def size_prior(self, boxes: Boxes) -> Floats:
        """What `apply` adds to the boxes' scores."""
        return stages.size_priors(table_of(boxes), self.settings, boxes.shape[1] == 5)

    def apply(
        self, found: Candidates, image_size: tuple[int, int], scope: Scope = EVERY_SIZE
    ) -> Candidates:
        """One box for each object, best first. Upright ones are cut to the image."""
        table = stages.suppress(
            found.table, self.settings, scope, *image_size, turned=found.oriented
        )
        return Candidates.from_table(table[np.argsort(-table[:, 5], kind="stable")], found.oriented)


def nms(found: Candidates, overlap: float, cover: float = np.inf) -> Candidates:
    """Greedy suppression alone, best first. The boxes that agree closely with a winner move it."""
    kept, boxes = greedy_nms(found.boxes, found.scores, found.class_id, overlap, cover, False)
    return found.select(kept)._replace(boxes=boxes)
