"""Where to hide objects in a video, so that none shows in a frame in which it was missed.

A wrong mask costs little and a bare face a great deal. So masks start from weak detections, bridge
gaps, run on past both ends of a track, and grow with the time to the nearest detection.
"""

import bisect
import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.detections import Detections
from hogdet.tracking.tracks import FEWEST_FRAMES, LONGEST_HIDDEN, Observation, Tracks

RECALL = 0.25  # A detection is hidden from this share of the model's threshold.
RUN_ON, RUN_ON_UNCONFIRMED = 2.0, 0.3  # Seconds past the ends of a track, and at least a frame.
GROWTH, MOST_GROWTH = 0.5, 0.5  # Sizes on each side: in a second, and in all.
STILL, LINGER = 0.5, 15.0  # One that vanished at under so many sizes a second stays so long.
HEADING_SECONDS = 0.5  # The velocity at an end is measured over this long.

Tag = TypeVar("Tag")


class _Path:
    def __init__(self) -> None:
        self.times: list[float] = []
        self.boxes: list[Floats] = []
        self.run_on = RUN_ON_UNCONFIRMED

    def mask_at(self, time: float, step: float) -> Floats | None:
        times, boxes = self.times, self.boxes
        after = bisect.bisect_left(times, time)
        away = min(abs(time - each) for each in times[max(after - 1, 0) : after + 1])
        if 0 < after < len(times):
            share = (time - times[after - 1]) / (times[after] - times[after - 1])
            box: Floats = boxes[after - 1] + share * (boxes[after] - boxes[after - 1])
        else:
            end, inwards = (0, HEADING_SECONDS) if after == 0 else (-1, -HEADING_SECONDS)
            other = bisect.bisect_left(times, times[end] + inwards)
            other = min(other, len(times) - 1) if after == 0 else max(other - 1, 0)
            span = times[end] - times[other] or math.inf
            velocity, box = geometry.centres(boxes[end] - boxes[other]) / span, boxes[end]
            still = math.hypot(*velocity) < STILL * math.sqrt(geometry.areas(box))
            if away > max(self.run_on, 1.5 * step):
                if not (after and still and self.run_on == RUN_ON and away <= LINGER):
                    return None
            else:
                box = box + np.tile(velocity * (time - times[end]), 2)
        growth = min(GROWTH * away, MOST_GROWTH) * math.sqrt(geometry.areas(box))
        mask: Floats = box + growth * np.array([-1, -1, 1, 1])
        return mask


class Masks(Generic[Tag]):
    """Takes each frame's detections, and gives back its tag and masks some seconds later.

    thresholds: for each class, the confidence from which a detection is hidden. Weaker ones
        still show where a known object has gone.
    """

    def __init__(self, thresholds: Sequence[float]) -> None:
        self._thresholds, self._tracks = np.array(thresholds), Tracks(thresholds)
        self._waiting: deque[tuple[Tag, float, Boxes]] = deque()
        self._paths: dict[int, _Path] = {}
        self._given = -math.inf

    def add(self, tag: Tag, time: float, found: Detections) -> None:
        seen, keys, _ = self._tracks.update(Observation(found), time)
        assert seen.track_id is not None
        for key, track_id, box in zip(keys.tolist(), seen.track_id, seen.xyxy, strict=True):
            path = self._paths.setdefault(key, _Path())
            path.times.append(time)
            path.boxes.append(box)
            path.run_on = RUN_ON if track_id else RUN_ON_UNCONFIRMED
        own = found.xyxy[found.confidence >= self._thresholds[found.class_id]]
        self._waiting.append((tag, time, own))

    def due(self, now: float) -> Iterator[tuple[Tag, Boxes]]:
        """The frames that have waited long enough. With a `now` of infinity, that is all."""
        waiting, fewest = self._waiting, 0 if now == math.inf else FEWEST_FRAMES
        while len(waiting) > fewest and waiting[0][1] + LONGEST_HIDDEN <= now:
            tag, time, own = waiting.popleft()
            steps = time - self._given, waiting[0][1] - time if waiting else math.inf
            step, self._given = min(*steps, 1e9), time
            masks = []
            for key, path in list(self._paths.items()):
                if (mask := path.mask_at(time, step)) is not None:
                    masks.append(mask)
                elif path.times[-1] < time:
                    del self._paths[key]
                old = max(bisect.bisect_left(path.times, min(time, path.times[-1]) - 1) - 1, 0)
                del path.times[:old], path.boxes[:old]
            yield tag, np.vstack([own, *masks])
