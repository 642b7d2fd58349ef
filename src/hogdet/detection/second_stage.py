"""The second stage of a cascade: a shortlist of the proposals gets a closer look. All in logits."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.detection.candidates import Candidates
from hogdet.detection.nms import nms
from hogdet.detection.offsets import LARGEST_REFINEMENT, moved
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.window import Window
from hogdet.learn.calibration import sigmoid


@dataclass(frozen=True)
class Shortlist:
    """A weak first stage must cost a bounded time, and a crowd of thousands still be found."""

    budget: float = 0.6
    """Unsure proposals to look at, for each hundred of the smallest objects that the image has
    room for."""
    least_height: float = 8.0
    """Smaller objects count as this tall there."""
    looks_an_image: float = 24.0
    looks_an_object: float = 3.0
    """These come on top of the budget."""
    overlap: float = 0.6
    """Proposals closer than this are one proposal."""
    hits_a_look: float = 8.0
    likely: float = -1.0
    """So many hits go into suppression for each look, and for each hit above this score."""

    def looks(self, image_size: tuple[int, int], least_height: float) -> float:
        """How many unsure proposals an image may have."""
        area = max(least_height, self.least_height) ** 2
        return self.looks_an_image + self.budget * math.prod(image_size) / area / 100

    def best(self, hits: Candidates, looks: float) -> Candidates:
        """Merge the hits on each object, and keep a few for each likely object, and so many."""
        if looks == math.inf:
            return nms(hits, self.overlap)
        most = int(self.hits_a_look * (looks + np.count_nonzero(hits.scores > self.likely)))
        if len(hits.scores) > most:
            hits = hits.select(np.argpartition(-hits.scores, most)[:most])
        merged = nms(hits, self.overlap)
        return merged.select(
            slice(int(looks + self.looks_an_object * sigmoid(merged.scores).sum()))
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondStage(ABC):
    """Its layers give a logit for each class, against 0 for the background, and four `offsets`."""

    window: Window
    shortlist: Shortlist = field(default_factory=Shortlist)
    proposer_weight: float = 0.25
    """How much of the proposal's score is added to each class's."""
    promising: float = -2.0
    second_look: Literal["none", "same", "mirrored"] = "same"
    """How a box that scores more than that is judged again, where the first look has moved it."""
    second_weight: float = 0.55
    runner_up: float = -8.0
    """A box also carries any other class that scores this much."""
    largest_offset: float = LARGEST_REFINEMENT

    @abstractmethod
    def activations(
        self, pyramid: Pyramid, boxes: Boxes, stop: int | None = None, *, mirror: bool = False
    ) -> Floats:
        """What `layers[:stop]` make of each box, in a row."""

    def embed(self, pyramid: Pyramid, boxes: Boxes) -> Floats:
        """The last hidden layer for each box: what the object looks like, as a vector."""
        return np.maximum(self.activations(pyramid, boxes, -1), 0)

    def look(self, pyramid: Pyramid, boxes: Boxes, *, mirror: bool = False) -> tuple[Floats, Boxes]:
        """Each box's score for each class, and a better box."""
        return self._read(self.activations(pyramid, boxes, mirror=mirror), boxes, mirror)

    def look_at_each(self, pyramids: Sequence[Pyramid], boxes: Boxes) -> tuple[Floats, Boxes]:
        """`look` at one box in each of many small images."""
        looks = [self.look(each, box[None]) for each, box in zip(pyramids, boxes, strict=True)]
        scores, better = map(np.concatenate, zip(*looks, strict=True))
        return scores, better

    def verify(
        self,
        pyramid: Pyramid,
        proposals: Candidates,
        framed: Callable[[Candidates], Boxes] = lambda found: found.boxes,
    ) -> Candidates:
        """Judge every proposal, and the promising ones again where their boxes have moved to."""
        scores, boxes = self.look(pyramid, framed(proposals))
        again = np.flatnonzero(scores.max(axis=1) > self.promising)
        if self.second_look != "none" and len(again):
            frames = framed(proposals._replace(boxes=boxes).select(again))
            new, better = self.look(pyramid, frames, mirror=self.second_look == "mirrored")
            scores[again] += self.second_weight * (new - scores[again])
            boxes[again] += self.second_weight * (better - boxes[again])
        chosen = scores > self.runner_up
        chosen[np.arange(len(scores)), scores.argmax(axis=1)] = True
        rows, class_id = np.nonzero(chosen)
        scores = scores[chosen] + self.proposer_weight * proposals.scores[rows]
        return Candidates.of(boxes[rows], scores, class_id)

    def _read(self, outputs: Floats, boxes: Boxes, mirror: bool) -> tuple[Floats, Boxes]:
        outputs = outputs.astype(np.float64)
        outputs[:, -4] *= -1 if mirror else 1
        return class_scores(outputs[:, :-4]), moved(boxes, outputs[:, -4:], self.largest_offset)


def class_scores(logits: Floats) -> Floats:
    """The log odds of each class against all the others and the background."""
    if logits.shape[1] == 1:
        return logits
    odds = np.exp(np.clip(logits, -30, 30))
    scores: Floats = logits - np.log1p(np.maximum(odds.sum(axis=1, keepdims=True) - odds, 0))
    return scores
