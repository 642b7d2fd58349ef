"""Following objects through a video, and counting them at lines and in zones.

A frame goes through `observer` (the detector), `tracks` (which track a box belongs to, by `kalman`,
`association` and `appearance`), `smoothing` (filling gaps) and `counting`. Every frame is searched
whole: one that is skipped, or searched only near its tracks, can change a count.

Beside a rule stands what is lost without it in `benchmarks/tracking_ablation.py`: points of IDF1 on
the walkers or the crowds, or how many more of its 98 belts are miscounted.
"""

from hogdet.tracking.counting import Counter, Event
from hogdet.tracking.tracker import Tracker
from hogdet.tracking.video import TrackResult, track_video

__all__ = ["Counter", "Event", "TrackResult", "Tracker", "track_video"]
