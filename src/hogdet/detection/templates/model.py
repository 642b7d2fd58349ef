"""A model of templates, from end to end: scan, perhaps verify, suppress, calibrate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats, Planes
from hogdet.core.detections import Detections
from hogdet.detection.candidates import Candidates
from hogdet.detection.crops import is_window, object_in_crop, zoomed
from hogdet.detection.model import LEAST_ROWS, Model
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.nms import Suppression
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.detection.templates.dense import DenseVerifier
from hogdet.detection.templates.meanshift import MeanShift
from hogdet.detection.templates.scan import propose, scan_tile
from hogdet.detection.templates.sliding_window import SlidingWindow, Template
from hogdet.detection.templates.tiles import plan_tiles
from hogdet.detection.window import describe_windows
from hogdet.features.descriptor import Descriptor
from hogdet.kernels.linear.products import products
from hogdet.learn.calibration import MARGIN_SLOPE, Calibration

MARGIN = Calibration((MARGIN_SLOPE,), (0.0,))
"""With nothing to calibrate on, a score of 0 is even, and the SVM's margin 5% and 95%."""
LOGIT = 0.25  # On the scale of an SVM's scores.


@dataclass(frozen=True, eq=False, kw_only=True)
class TemplateModel(Model):
    """Its scores are an SVM's, where 1 is sure."""

    suppression: Suppression | MeanShift
    sliding_window: SlidingWindow
    verifier: DenseVerifier | Verifier | None = None
    """A kernel SVM or, in the files of releases before 0.3, a network."""
    window_crops: bool = False
    """A crop of the window's size is the window, margin and all, and not just the object."""

    @staticmethod
    def uncalibrated(sliding_window: SlidingWindow, **fields: Any) -> "TemplateModel":
        """By default of one class, as for weights that were learned elsewhere."""
        usual = {"class_names": ("object",), "suppression": Suppression(temperature=LOGIT)}
        curves = {"calibration": MARGIN, "crop_calibration": MARGIN}
        return TemplateModel(sliding_window=sliding_window, **{**usual, **curves, **fields})

    @property
    def templates(self) -> tuple[Template, ...]:
        return self.sliding_window.templates

    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        others = self.verifier.descriptors if isinstance(self.verifier, DenseVerifier) else ()
        return self.sliding_window.descriptor, *others

    @property
    def size_range(self) -> tuple[float, float]:
        return self.sliding_window.size_range

    @property
    def sizes(self) -> Floats:
        return self.sliding_window.sizes

    @property
    def rows_needed(self) -> float:
        windows = [template.window for template in self.templates]
        return max(LEAST_ROWS, *(each.object_size[1] / min(each.stretch, 1) for each in windows))

    def propose(self, pyramid: Pyramid, search: Search) -> Candidates:
        peaks = not isinstance(self.suppression, MeanShift)
        return propose(self.sliding_window, pyramid, search, peaks=peaks)

    def verify(self, pyramid: Pyramid, hits: Candidates, search: Search) -> Candidates:
        if self.verifier is None:
            return hits
        unit, shortlist = self.suppression.temperature, self.verifier.shortlist
        looks = shortlist.looks(pyramid.size, search.scope(self.sizes, pyramid.size).least)
        hits = shortlist.best(hits._replace(scores=hits.scores / unit), looks)
        if isinstance(self.verifier, DenseVerifier):
            found = self.verifier.verify(pyramid, hits, self._framed)
        else:
            found = self.verifier.verify(pyramid, hits)
        return found._replace(scores=found.scores * unit)

    def search(self, pyramid: Pyramid, search: Search) -> Detections:
        found = self.verify(pyramid, self.propose(pyramid, search), search)
        found = self.suppression.apply(found, pyramid.size, search.scope(self.sizes, pyramid.size))
        return self.calibrated(found, pyramid.size, search.min_confidence)

    def _framed(self, proposals: Candidates) -> Boxes:
        """Dense layers see a proposal in its template's shape, so that objects are undistorted."""
        frames = proposals.boxes.copy()
        for index, each in enumerate(self.templates):
            chosen = proposals.source == index
            frames[chosen] = each.window.frame(frames[chosen])
        return frames

    def embed(self, pyramid: Pyramid, boxes: Boxes) -> Floats | None:
        return None if self.verifier is None else self.verifier.embed(pyramid, boxes)

    def score_crops(self, crops: Sequence[Pyramid]) -> Floats:
        if self.verifier is None:
            return self._linear_scores(crops)
        boxes = np.concatenate([_framing(self, each.size)[1] for each in crops])
        copies = [each for each in crops for _ in self.crop_zooms]
        logits, _ = self.verifier.look_at_each(copies, boxes)
        best: Floats = logits.reshape(len(crops), -1).max(axis=1)
        return best * self.suppression.temperature

    def would_propose(self, crop: Pyramid) -> bool:
        return not self.verifier or self._linear_scores([crop])[0] >= self.sliding_window.floor

    def cut_crop(self, pyramid: Pyramid) -> tuple[Template, Planes]:
        """The template nearest a crop's shape, and its bordered window at each zoom."""
        template, frames, box = _framing(self, (pyramid.width, pyramid.height))
        crop = template.window.cut(pyramid, frames, self.sliding_window.descriptor.stride)
        if template.window.framing == "letterbox":
            template.window.grey_out(crop, frames, box.repeat(len(frames), 0))
        return template, crop

    def _linear_scores(self, crops: Sequence[Pyramid]) -> Floats:
        alike = defaultdict(list)  # Scored together, crops read the weights only once.
        for index, pyramid in enumerate(crops):
            template, crop = self.cut_crop(pyramid)
            alike[template, pyramid.channels].append((index, crop))
        scores = np.empty(len(crops))
        for (template, _), members in alike.items():
            indices, windows = zip(*members, strict=True)
            features = describe_windows(self.sliding_window.descriptor, np.concatenate(windows))
            found = products(features, template.weights.reshape(1, -1)) + template.bias
            scores[list(indices)] = found.reshape(len(indices), -1).max(axis=1)
        return scores

    def score_windows(self, pyramid: Pyramid, floor: float) -> tuple[Floats, int]:
        """Of those that lie wholly inside the image, at its own scale and every coarser one."""
        sliding = self.sliding_window.as_in_benchmark()
        sliding = sliding if self.verifier else sliding.with_floor(floor)
        scores: list[Floats] = [np.zeros(0)]
        count = 0
        for tile in plan_tiles(sliding, pyramid.width, pyramid.height):
            for hits in scan_tile(sliding, pyramid, tile, peaks=False):
                count += hits.window_count
                if self.verifier is None:
                    scores.append(hits.scores)
                    continue
                window = self.templates[hits.template_index].window
                sizes = geometry.sizes(hits.boxes) * window.object_size / window.size
                frames = geometry.around(geometry.centres(hits.boxes), sizes)
                logits, _ = self.verifier.look(pyramid, frames)
                scores.append(logits.max(axis=1) * self.suppression.temperature)
        return np.concatenate(scores), count


@lru_cache(maxsize=32)  # The crops of a set are often of one size.
def _framing(model: TemplateModel, size: tuple[int, int]) -> tuple[Template, Boxes, Boxes]:
    """The template nearest a crop's shape, a frame for each zoom, and the object's own box."""
    template = min(
        model.templates, key=lambda each: abs(np.log(each.window.aspect * size[1] / size[0]))
    )
    window, margin = template.window, model.crop_margin
    box = object_in_crop(
        size, margin, window.size if model.window_crops else None, window.object_size
    )
    # A crop that is the window is not stretched again.
    is_framed = model.window_crops and margin is None and is_window(size, window.size)
    return template, zoomed(box if is_framed else window.frame(box), model.crop_zooms), box
