"""Tracking and counting from end to end."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hogdet.batch.results import Result
from hogdet.core.arrays import Pixels
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.places import Places
from hogdet.core.settings import check, within
from hogdet.tracking.association import LONGEST_HIDDEN
from hogdet.tracking.counting import Anchor, Counter, Event
from hogdet.tracking.footage import Footage
from hogdet.tracking.hindsight import Hindsight
from hogdet.tracking.tracker import Tracker

if TYPE_CHECKING:
    from hogdet.detector import Detector


@dataclass(frozen=True, eq=False, kw_only=True)
class TrackResult(Result):
    """One frame. Its detections have a `track_id`."""

    detections: Detections = field()
    frame: int = field()
    time: float = field()
    events: list[Event]
    counts: dict[tuple[str, str, str], int]
    """By name, direction and class: a line's crossings so far, or those "inside" a zone now."""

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
    detector: "Detector",
    source: Any,
    *,
    lines: Places = (),
    zones: Places = (),
    anchor: Anchor = "bottom",
    delay: float = LONGEST_HIDDEN,
    every: int = 1,
    fps: float | None = None,
    keep_pixels: bool = False,
    **options: Any,
) -> Generator[TrackResult, None, None]:
    """A result for every `every`-th frame. `options` go to `Tracker`.

    source: a video, a camera or a stream; or a folder, a pattern or an iterable of pictures.
    lines, zones, anchor: where to count. See `Counter`.
    delay: a result waits for this many seconds of later frames, which show where hidden objects
        were. With 0, it comes at once, and holds only the objects that were seen.
    fps: the rate at which the frames were taken, if the source does not give it rightly.

    If the source fails, or Ctrl-C stops a camera, the waiting results come before the exception.
    """
    check("delay", delay, within(0.0, math.inf))
    counter, tracker = Counter(lines, zones, anchor), Tracker(detector, **options)
    footage = source if isinstance(source, Footage) else Footage(source, fps, every)
    hindsight: Hindsight[tuple[int, float, Pixels | None]] = Hindsight(delay)
    # Seconds of large frames would take gigabytes, so a file is decoded a second time instead.
    hold = keep_pixels and not (footage.repeatable and delay)

    def results(now: float) -> Iterator[TrackResult]:
        for (number, time, pixels), found in hindsight.due(now):
            events = counter.update(found, time, number)
            yield TrackResult(
                footage.name,
                detections=found,
                frame=number,
                time=time,
                pixels=next(again).pixels if keep_pixels and not hold else pixels,
                events=events + (counter.finish() if now == math.inf and not hindsight else []),
                counts=counter.counts,
            )

    with closing(footage.frames()) as frames, closing(footage.frames()) as again:
        try:
            before = searched = -math.inf
            for frame in frames:
                # A frame is skipped if the search can wait for the next, and its result for that.
                seen, next_time, before = None, 2 * frame.time - before, frame.time
                if next_time - searched > min(tracker.patience(), delay):
                    seen, searched = tracker.observe(frame.pixels, frame.time), frame.time
                tag = frame.number, frame.time, frame.pixels if hold else None
                hindsight.add(tag, frame.time, seen)
                yield from results(frame.time)
        except (HogdetError, KeyboardInterrupt) as stop:
            if isinstance(stop, HogdetError) or not footage.repeatable:
                yield from results(math.inf)
            raise
        yield from results(math.inf)
