"""The default detector, from end to end: propose, shortlist, verify, suppress, calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.core.detections import Detections
from hogdet.detection.candidates import Candidates
from hogdet.detection.crops import object_in_crop, zoomed
from hogdet.detection.model import Model
from hogdet.detection.networks.proposer import ProposalNetwork
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.features.descriptor import Descriptor

LEAST_ROWS = 48


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkModel(Model):
    """Its scores are logits."""

    proposer: ProposalNetwork
    verifier: Verifier
    hopeless_crop: float = -4.0
    """A crop that scores less gets no second look."""
    score_scale: float = 1.0
    """`Detections.score` is the logit times this."""
    linearised: Floats | None = None
    """For pictures: the mean gradient of the verifier's score on its objects, as a template."""

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return self.proposer.descriptor, self.verifier.descriptor

    @property
    def size_range(self) -> tuple[float, float]:
        return self.proposer.size_range

    def least_height(self, width: int, height: int) -> float:
        return self.proposer.least_height(width, height)

    @property
    def rows_needed(self) -> float:
        return max(LEAST_ROWS, self.verifier.window.object_size[1])

    def propose(self, pyramid: Pyramid, search: Search) -> Candidates:
        return self.proposer.scan(pyramid, search)

    def verify(self, pyramid: Pyramid, hits: Candidates, search: Search) -> Candidates:
        size, shortlist = (pyramid.width, pyramid.height), self.verifier.shortlist
        looks = shortlist.looks(size, search.min_size or self.least_height(*size))
        return self.verifier.verify(pyramid, shortlist.best(hits, looks))

    def search(self, pyramid: Pyramid, search: Search) -> Detections:
        found = super().search(pyramid, search)
        return (
            found if self.score_scale == 1 else replace(found, score=found.score * self.score_scale)
        )

    def embed(self, pyramid: Pyramid, boxes: Boxes) -> Floats:
        return self.verifier.embed(pyramid, boxes)

    def score_crops(self, crops: Sequence[Pyramid]) -> Floats:
        """The verifier finds the object in a loose crop by regression, and looks again there."""
        sizes, zooms = [(each.width, each.height) for each in crops], self.crop_zooms
        frames = {
            size: zoomed(object_in_crop(size, self.crop_margin), zooms) for size in set(sizes)
        }
        copies = [each for each in crops for _ in zooms]
        scores, boxes = self.verifier.look_at_each(
            copies, np.concatenate([frames[s] for s in sizes])
        )
        again = np.flatnonzero(scores[:, 0] > self.hopeless_crop)
        second, _ = self.verifier.look_at_each([copies[row] for row in again], boxes[again])
        scores[again] = np.maximum(scores[again], second)
        best: Floats = scores.reshape(len(crops), -1).max(axis=1)
        return best

    def score_windows(self, pyramid: Pyramid, floor: float) -> tuple[Floats, int]:
        scores, _ = self.verifier.look(pyramid, self.propose(pyramid, Search()).boxes)
        return scores[:, 0], self.proposer.positions(pyramid.width, pyramid.height)
