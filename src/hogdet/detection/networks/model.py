"""The default detector, from end to end: propose, shortlist, verify, suppress, calibrate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hogdet.core import turned
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.detections import Detections
from hogdet.core.pickling import PicklesWithoutCaches
from hogdet.detection.candidates import Candidates
from hogdet.detection.crops import object_in_crop, zoomed
from hogdet.detection.model import LEAST_ROWS, Model
from hogdet.detection.networks.proposer import ProposalNetwork
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.features.descriptor import Descriptor
from hogdet.kernels.search import whole
from hogdet.learn.calibration import logit


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkModel(Model, PicklesWithoutCaches):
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

    @property
    def sizes(self) -> Floats:
        return self.proposer.sizes

    @property
    def oriented(self) -> bool:
        return self.verifier.oriented

    @property
    def rows_needed(self) -> float:
        return max(LEAST_ROWS, self.verifier.window.object_size[1])

    def propose(self, pyramid: Pyramid, search: Search) -> Candidates:
        return self.proposer.scan(pyramid, search)

    def verify(self, pyramid: Pyramid, hits: Candidates, search: Search) -> Candidates:
        shortlist, usual = self.verifier.shortlist, search.scope(self.sizes, pyramid.size).usual
        return self.verifier.verify(
            pyramid, shortlist.best(hits, shortlist.looks(pyramid.size, usual))
        )

    def search(self, pyramid: Pyramid, search: Search) -> Detections:
        least = self.threshold if search.min_confidence is None else search.min_confidence
        model = self._compiled_for(pyramid.channels)
        options = whole.Options(*search.limits, float(least))
        rows = whole.search(model, pyramid.octaves, options, turned=self.oriented)
        return Detections(
            xyxy=rows[:, :4].copy(),
            confidence=rows[:, 4].copy(),
            score=rows[:, 5] * self.score_scale,
            class_id=rows[:, 6].astype(np.int64),
            names=self.class_names,
            image_size=pyramid.size,
            corners=turned.from_measures(rows[:, 7:]) if self.oriented else None,
        )

    def compiled(self, proposer_code: int, verifier_code: int) -> whole.CompiledModel:
        """The model as the search takes it, given the code of its networks' forward passes."""
        lines = np.array([self.calibration.slopes, self.calibration.intercepts], float).T.copy()
        least = np.clip(self.threshold, 1e-9, 1 - 1e-9)
        return whole.CompiledModel(
            self.sizes,
            self.proposer.compiled(proposer_code),
            self.verifier.shortlist.settings,
            self.verifier.compiled(verifier_code),
            self.suppression.settings,
            lines,
            float(((logit(least) - lines[:, 1]) / lines[:, 0]).min()),
        )

    def _compiled_for(self, channels: int) -> whole.CompiledModel:
        if channels not in self._compiled:
            self._compiled[channels] = self.compiled(
                self.proposer.code(channels), self.verifier.code(channels)
            )
        return self._compiled[channels]

    @cached_property
    def _compiled(self) -> dict[int, whole.CompiledModel]:
        return {}

    def embed(self, pyramid: Pyramid, boxes: Boxes) -> Floats:
        return self.verifier.embed(pyramid, boxes)

    def score_crops(self, crops: Sequence[Pyramid]) -> Floats:
        """The verifier finds the object in a loose crop by regression, and looks again there."""
        sizes, zooms = [each.size for each in crops], self.crop_zooms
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
