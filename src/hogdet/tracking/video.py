"""Tracking and counting from end to end."""

import math
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from hogdet.batch.ordered import on_threads
from hogdet.batch.results import Result
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.places import Places
from hogdet.core.settings import check, one_of, within
from hogdet.tracking.counting import Anchor, Counter, Event
from hogdet.tracking.footage import Footage, Shot
from hogdet.tracking.observer import Trackable
from hogdet.tracking.smoothing import FixedLagSmoother, Smoothed
from hogdet.tracking.tracker import Tracker
from hogdet.tracking.tracks import Observation


@dataclass(frozen=True, eq=False, kw_only=True)
class TrackResult(Result):
    """One frame. Its detections have a `track_id`."""

    detections: Detections = field()
    frame: int = field()
    time: float = field()
    events: list[Event]
    counts: dict[tuple[str, str, str], int]
    """By name, direction and class: a line's crossings so far, or those "inside" a zone now."""
    candidates: Detections = field(repr=False)
    """All that the detector found in the frame, however unsure."""

    def total(self, name: str, direction: str | None = None) -> int:
        """A line's or a zone's count, over all classes."""
        return sum(
            count
            for (place, way, _), count in self.counts.items()
            if place == name and direction in (None, way)
        )

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"events": [event._asdict() for event in self.events]}


def track_video(
    detector: Trackable,
    source: Any,
    *,
    lines: Places | None = None,
    zones: Places | None = None,
    anchor: Anchor = "bottom",
    delay: float | None = None,
    every: int = 1,
    fps: float | None = None,
    bgr: bool = False,
    keep_pixels: bool = False,
    **options: Any,
) -> Generator[TrackResult, None, None]:
    """A result for every `every`-th frame. `options` go to `Tracker`.

    source: a video, a camera or a stream; or a folder, a pattern or an iterable that holds the
        files of one recording, or its frames.
    lines, zones, anchor: where to count. See `Counter`.
    delay: a result waits for this many seconds of later frames, which show where hidden objects
        were: by default five, and at least six frames. With 0, it comes at once, and holds only
        the objects that were seen.
    fps: the rate at which the frames were taken, if the source does not give it rightly.
    bgr: the channels of arrays are in OpenCV's order.

    If the source fails, or Ctrl-C stops a camera, the waiting results come before the exception.
    """
    check("delay", delay, within(0.0, math.inf) | one_of(None))
    counter, tracker = Counter(lines, zones, anchor), Tracker(detector, **options)
    footage = source if isinstance(source, Footage) else Footage(source, fps, every, bgr)
    smoother: FixedLagSmoother[tuple[Shot, Detections]] = FixedLagSmoother(delay)
    ready: deque[Smoothed[tuple[Shot, Detections]]] = deque()
    # Seconds of large frames would take gigabytes, so a file is decoded a second time instead.
    hold = keep_pixels and not (footage.repeatable and delay != 0)
    # A file is done soonest with a frame a thread; a camera lags least with all on one frame.
    ahead = footage.repeatable and tracker.observer.threads > 1

    def observe(shot: Shot) -> tuple[Shot, Observation]:
        assert shot.pixels is not None
        observation = tracker.observer.observe(shot.pixels, 1 if ahead else None)
        return shot if hold else shot._replace(pixels=None), observation

    def results(now: float) -> Iterator[TrackResult]:
        ready.extend(smoother.due(now))
        # A file's latest result waits even with no delay, since the last one settles the counts.
        while len(ready) > (footage.repeatable and now < math.inf and not smoother):
            (shot, candidates), found, counted = ready.popleft()
            events = counter.update(counted, shot.time, shot.number)
            yield TrackResult(
                shot.source,
                detections=found,
                frame=shot.number,
                time=shot.time,
                pixels=next(again).pixels if keep_pixels and not hold else shot.pixels,
                events=events + (counter.finish() if now == math.inf and not ready else []),
                counts=counter.counts,
                candidates=candidates,
            )

    with closing(footage.frames()) as shots, closing(footage.frames()) as again:
        threads = tracker.observer.threads
        try:
            for shot, seen in on_threads(observe, shots, threads) if ahead else map(observe, shots):
                smoother.add((shot, seen.found), shot.time, tracker.tracks.update(seen, shot.time))
                yield from results(shot.time)
        except (HogdetError, KeyboardInterrupt) as stop:
            if isinstance(stop, HogdetError) or not footage.repeatable:
                yield from results(math.inf)
            raise
        yield from results(math.inf)
