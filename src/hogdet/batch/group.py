"""Several detectors that run as one."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.media.images import ImageSource

if TYPE_CHECKING:
    from hogdet.detector import Detector

SAME_OBJECT = 0.5
"""The IoU at which evaluation, too, takes two boxes for one object."""


class DetectorGroup:
    """Each detector keeps its own threshold and sizes. Classes of one name become one class."""

    def __init__(self, detectors: Iterable["Detector"]) -> None:
        self.detectors = tuple(detectors)
        if not self.detectors:
            raise HogdetError("a group needs at least one detector")
        names = (name for each in self.detectors for name in each.class_names)
        self.class_names = tuple(dict.fromkeys(names))

    def detect(self, image: ImageSource, **options: Any) -> Detections:
        """All that the detectors find, best first. Each gets the `options` of `Detector.detect`."""
        if hasattr(image, "read") and not getattr(image, "seekable", bool)():
            image = image.read()
        return self.merge([each.detect(image, **options) for each in self.detectors])

    def merge(self, parts: Sequence[Detections]) -> Detections:
        """Joins each detector's result. Of two detectors' boxes on one object, the surer stays."""

        def column(name: str) -> Any:
            return np.concatenate([getattr(part, name) for part in parts])

        class_ids = [
            np.array([*map(self.class_names.index, part.names)])[part.class_id] for part in parts
        ]
        upright = all(part.corners is None for part in parts)
        joined = Detections(
            column("xyxy"),
            column("confidence"),
            column("score"),
            np.concatenate(class_ids),
            self.class_names,
            parts[0].image_size,
            None if parts[0].track_id is None else column("track_id"),
            None if upright else np.concatenate([turned.corners(part.boxes) for part in parts]),
        )
        order = np.argsort(-joined.confidence, kind="stable")
        finder = np.repeat(np.arange(len(parts)), [*map(len, parts)])[order]
        joined = joined[order]
        repeated = np.zeros(len(joined), bool)
        for rows, near in geometry.strips(joined.xyxy, joined.xyxy):
            rival = (near < rows[:, None]) & (finder[near] != finder[rows, None])
            rival &= joined.class_id[near] == joined.class_id[rows, None]
            if rival.any():
                overlap = geometry.iou(joined.boxes[rows], joined.boxes[near])
                repeated[rows] = (rival & (overlap >= SAME_OBJECT)).any(axis=1)
        return joined[~repeated]

    def sizes_searched(self, width: int, height: int) -> tuple[float, float]:
        """The least and greatest sizes that any of the detectors looks for."""
        least, greatest = zip(
            *(each.sizes_searched(width, height) for each in self.detectors), strict=True
        )
        return min(least), max(greatest)


def members(detector: "Detector | DetectorGroup") -> tuple["Detector", ...]:
    return detector.detectors if isinstance(detector, DetectorGroup) else (detector,)
