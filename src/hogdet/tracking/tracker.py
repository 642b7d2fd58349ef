"""A detector and its tracks, a frame at a time."""

import math
from collections.abc import Sequence

import numpy as np

from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.settings import check, within
from hogdet.media.images import ImageSource, read_image
from hogdet.tracking.observer import Observer, Trackable
from hogdet.tracking.tracks import Tracks

USUAL_RATE = 25.0


class Tracker:
    """Follows objects through the frames that it is given. Use one for each camera.

    min_confidence: what a detection needs to start a track. Weaker ones may continue it.
    min_size, max_size, region, threads: as for `Detector.detect`.
    full_search: has no effect, since all of every frame is searched.
    """

    def __init__(
        self,
        detector: Trackable,
        *,
        min_confidence: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        region: Sequence[float] | None = None,
        full_search: bool = False,
        threads: int | None = None,
    ) -> None:
        search = {"min_size": min_size, "max_size": max_size, "region": region}
        self.observer = Observer(detector, min_confidence, search, threads)
        self.tracks = Tracks(self.observer.thresholds)

    def update(
        self, frame: ImageSource, time: float | None = None, *, bgr: bool = False
    ) -> Detections:
        """The objects that are seen in the next frame, with their `track_id`.

        time: the frame's, in seconds. Without it, frames are taken to be 1/25 s apart.
        bgr: the array's channels are in OpenCV's order.
        """
        before = self.tracks.time
        if time is None:
            time = 0.0 if math.isinf(before) else before + 1 / USUAL_RATE
        check("time", time, within(-1e300, 1e300))
        if time < before:
            raise HogdetError(
                f"time went back from {before:g} to {time:g} s; make a new Tracker for each video"
            )
        seen = self.tracks.update(self.observer.observe(read_image(frame, bgr=bgr)), time).found
        assert seen.track_id is not None
        seen = seen[seen.track_id > 0]
        return seen[np.argsort(-seen.confidence, kind="stable")]
