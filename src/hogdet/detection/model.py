"""What the two kinds of model have in common, which is all that their users need to know."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.core.detections import Detections
from hogdet.detection.candidates import Candidates, outlines
from hogdet.detection.nms import Suppression
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.features.descriptor import Descriptor
from hogdet.learn.calibration import Calibration

LEAST_ROWS = 48
"""The least `rows_needed` of any model."""


@dataclass(frozen=True)
class Scores:
    """How a model did on images that it had not learned from."""

    ap50: float
    f1: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """A `NetworkModel` or a `TemplateModel`. Its fields are its file."""

    class_names: tuple[str, ...]
    suppression: Suppression
    calibration: Calibration
    """From a detection's score to the probability that it is right."""
    crop_calibration: Calibration
    """From a crop's score to the probability that it shows the object."""
    threshold: float = 0.5
    """The least confidence that is reported by default."""
    crop_margin: tuple[float, float] | None = None
    """The share of a crop's width and height, on each side, that is not the object."""
    crop_zooms: tuple[float, ...] = (1.0,)
    """A crop scores as the best of its middles of these sizes, since it may be loosely framed."""
    average_gradient: Floats | None = None
    """The mean gradient magnitude of the examples, for pictures."""
    held_out: Scores | None = None
    summary: str = ""
    """What training did and how well the model scored."""

    @property
    @abstractmethod
    def descriptors(self) -> tuple[Descriptor, ...]:
        """The features that it uses, the first stage's first."""

    @property
    @abstractmethod
    def size_range(self) -> tuple[float, float]:
        """The least and greatest object heights that it looks for, in pixels."""

    @property
    @abstractmethod
    def sizes(self) -> Floats:
        """That and the rest of what a `Search` needs to know, as a record of `Sizes`."""

    @property
    def either_way(self) -> bool:
        """Whether its objects may stand or lie, so that a size is a box's longer side."""
        return bool(Search().scope(self.sizes, (1, 1)).either_way)

    @property
    def oriented(self) -> bool:
        """Whether it gives turned boxes."""
        return False

    def least_height(self, width: int, height: int) -> float:
        """The least that it looks for in an image of this size."""
        least: float = Search().scope(self.sizes, (width, height)).least
        return least

    @property
    @abstractmethod
    def rows_needed(self) -> float:
        """How many pixels tall an object must be for no stage to enlarge it."""

    @abstractmethod
    def propose(self, pyramid: Pyramid, search: Search) -> Candidates:
        """The first stage's boxes, before suppression."""

    @abstractmethod
    def verify(self, pyramid: Pyramid, hits: Candidates, search: Search) -> Candidates:
        """The best of those boxes as the verifier sees them, or all of them if there is none."""

    @abstractmethod
    def search(self, pyramid: Pyramid, search: Search) -> Detections:
        """The objects in an image, best first. Cutting out a `region` is left to the caller."""

    @abstractmethod
    def embed(self, pyramid: Pyramid, boxes: Boxes) -> Floats | None:
        """What each box looks like to the verifier, as a vector, if there is a verifier."""

    @abstractmethod
    def score_crops(self, crops: Sequence[Pyramid]) -> Floats:
        """The score of each whole crop, with no search."""

    def would_propose(self, crop: Pyramid) -> bool:
        """Whether a scan would pass this crop's object on to the verifier."""
        return True

    @abstractmethod
    def score_windows(self, pyramid: Pyramid, floor: float) -> tuple[Floats, int]:
        """The scores, with no suppression, of at least the windows that reach `floor`, and how
        many windows were tried. Those that the first stage rejects have none."""

    def calibrated(
        self, found: Candidates, size: tuple[int, int], least: float | None
    ) -> Detections:
        """The boxes of an image that reach that confidence, or else the threshold."""
        confidence = self.calibration.probability(found.scores, found.class_id)
        order = np.argsort(-confidence, kind="stable")
        order = order[confidence[order] >= (self.threshold if least is None else least)]
        boxes, scores, class_id, _ = found.select(order)
        result = Detections(boxes, confidence[order], scores, class_id, self.class_names, size)
        return result.with_boxes(outlines(boxes))
