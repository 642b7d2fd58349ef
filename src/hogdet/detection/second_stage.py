"""The second stage of a cascade: a shortlist of the proposals gets a closer look. All in logits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.detection.candidates import Candidates
from hogdet.detection.offsets import LARGEST_REFINEMENT
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.window import Window
from hogdet.kernels.candidates import table_of
from hogdet.kernels.nms import VOTING_OVERLAP
from hogdet.kernels.search import record_of, stages
from hogdet.kernels.search.shortlist import Shortlisting


@dataclass(frozen=True)
class Shortlist:
    """A weak first stage must cost a bounded time, and a crowd of thousands still be found."""

    budget: float = 0.6
    """Unsure proposals to look at, for each hundred of the smallest objects that the image has
    room for."""
    least_height: float = 8.0
    """Smaller objects count as this tall there."""
    looks_an_image: float = 12.0
    looks_an_object: float = 2.0
    """These come on top of the budget. Over ten sets, more gain nothing; 1 an object costs the
    worst set 4 points of AP50."""
    overlap: float = 0.6
    """Proposals closer than this are one proposal."""
    voting_overlap: float = VOTING_OVERLAP
    hits_a_look: float = 8.0
    likely: float = -1.0
    """So many hits go into suppression for each look, and for each hit above this score."""

    @property
    def settings(self) -> Floats:
        return record_of(Shortlisting, self)

    def looks(self, image_size: tuple[int, int], least_height: float) -> float:
        """How many unsure proposals an image may have."""
        return stages.looks(self.settings, image_size, least_height)

    def best(self, hits: Candidates, looks: float) -> Candidates:
        """Merge the hits on each object, and keep a few for each likely object, and so many."""
        table = stages.shortlist(hits.table, self.settings, float(looks), turned=hits.oriented)
        return Candidates.from_table(table, hits.oriented)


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
    largest_offset: float = LARGEST_REFINEMENT
    oriented: bool = False
    """Whether a fifth offset turns the box."""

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

    def _read(self, outputs: Floats, boxes: Boxes, mirror: bool) -> tuple[Floats, Boxes]:
        table = table_of(boxes)
        scores = np.empty((len(boxes), outputs.shape[1] - 4 - self.oriented))
        outputs, limit = np.ascontiguousarray(outputs, np.float32), float(self.largest_offset)
        stages.write_verdicts(outputs, limit, int(mirror), table, scores, turned=self.oriented)
        return scores, table[:, : max(boxes.shape[1], 4 + self.oriented)]
