"""All that tracking asks of a detector: what is in a frame, and how each thing looks."""

from collections.abc import Mapping
from typing import Any, Protocol, cast

from hogdet.batch.group import members
from hogdet.core.arrays import Pixels
from hogdet.core.boxes import region_inside
from hogdet.core.detections import Detections
from hogdet.core.settings import check, one_of, within
from hogdet.core.threads import thread_count
from hogdet.tracking.appearance import colours
from hogdet.tracking.tracks import Observation

WEAK = 0.1  # A detection with this share of the threshold's confidence may continue a track.


class Trackable(Protocol):
    """A `DetectorGroup`, or a detector, which also has a `threshold` and may have `embed`."""

    @property
    def class_names(self) -> tuple[str, ...]: ...

    def detect(self, image: Pixels, *, min_confidence: float, threads: int) -> Detections: ...

    def sizes_searched(self, width: int, height: int) -> tuple[float, float]: ...


def thresholds_of(detector: Trackable, min_confidence: float | None) -> list[float]:
    """For each class, the confidence from which it is reported."""
    if min_confidence is not None:
        return [min_confidence] * len(detector.class_names)
    return [
        min(each.threshold for each in members(cast(Any, detector)) if name in each.class_names)
        for name in detector.class_names
    ]


class Observer:
    """It keeps nothing of a frame, so several threads can use it. `search` goes to `detect`."""

    def __init__(
        self,
        detector: Trackable,
        min_confidence: float | None,
        search: Mapping[str, Any],
        threads: int | None,
    ) -> None:
        check("min_confidence", min_confidence, within(0.0, 1.0) | one_of(None))
        self._detector, self._search, self.threads = detector, search, thread_count(threads)
        self._members = members(cast(Any, detector))
        self.thresholds = thresholds_of(detector, min_confidence)
        """For each class, the confidence that starts a track."""

    def observe(self, pixels: Pixels, threads: int | None = None) -> Observation:
        least, threads = WEAK * max(min(self.thresholds), 0.01), threads or self.threads
        found = self._detector.detect(pixels, min_confidence=least, threads=threads, **self._search)
        region = self._search.get("region")
        if not len(found):
            return Observation(found, region=region)
        embedders = (each for each in self._members if hasattr(each, "embed"))
        embedded = [each.embed(pixels, found, threads=threads) for each in embedders]
        size = self._search.get("min_size")
        if size is None:
            left, top, right, bottom = region_inside(region, *found.image_size)
            size = self._detector.sizes_searched(right - left, bottom - top)[0]
        return Observation(found, [colours(pixels, found.xyxy), *embedded], size, region)
