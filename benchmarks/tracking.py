"""Tracking beside ByteTrack on the same boxes: MOTA, IDF1, crossings and time on one core.

    pip install ".[bench-tracking]"
    python benchmarks/tracking.py DATA [--model MODEL] [--min-size PX]

DATA holds walkers/video.mp4 and walkers/gt.txt. ByteTrack is from the `trackers` package, with
its defaults and the video's frame rate. As in its paper, it gets the boxes from confidence 0.1 up.
Its time is that of detecting alone. Exits with 1 if a target is missed.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from trackers import ByteTrackTracker

import hogdet
from hogdet.evaluation.tracks import TrackTable, evaluate_tracks, read_tracks
from hogdet.media.video import Video
from hogdet.tracking import Counter

LEAST_MOTA, LEAST_IDF1, MOST_MISCOUNT, MOST_COST = 0.92, 0.94, 0.04, 1.5
LINES_EACH_WAY = 15


def table_of(frames: Iterable[tuple[np.ndarray, np.ndarray]]) -> TrackTable:
    ids, boxes = zip(*frames, strict=True)
    numbers = np.repeat(np.arange(len(ids)) + 1, [len(each) for each in ids])
    return TrackTable(numbers, np.concatenate(ids), np.concatenate(boxes))


def bytetrack(found: list[hogdet.Detections], rate: float) -> TrackTable:
    tracker = ByteTrackTracker(frame_rate=rate)
    tracked = [tracker.update(each[each.confidence >= 0.1].to_supervision()) for each in found]
    return table_of((t.tracker_id[t.tracker_id >= 0], t.xyxy[t.tracker_id >= 0]) for t in tracked)


def crossings(table: TrackTable, size: tuple[int, int], rate: float) -> np.ndarray:
    """For each direction of each line of a grid over the picture."""
    (width, height), shares = size, np.arange(1, LINES_EACH_WAY + 1) / (LINES_EACH_WAY + 1)
    counter = Counter(
        [(x, 0, x, height) for x in shares * width] + [(0, y, width, y) for y in shares * height]
    )
    for frame in np.unique(table.frame):
        _, ids, boxes = table.select(table.frame == frame)
        ones = np.ones(len(ids))
        counter.update(
            hogdet.Detections(boxes, ones, ones, 0 * ids, ("",), size, ids), frame / rate
        )
    return np.array([*counter.counts.values()])


def timed(call: Callable[[], Iterable]) -> tuple[list, float]:
    """In processor time, which includes the decoder's threads."""
    start = time.process_time()
    return [result.detections for result in call()], time.process_time() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="pedestrian")
    parser.add_argument("--min-size", type=float)
    given = parser.parse_args()
    clip, truth = given.data / "walkers/video.mp4", read_tracks(given.data / "walkers/gt.txt")[0]
    detector, options = hogdet.load(given.model), {"min_size": given.min_size, "threads": 1}
    video = Video(clip)
    rate, half = float(video.rate), truth.frame.max() // 2
    list(detector.track([next(video.frames()).pixels] * 2, **options))  # Loads the kernels.
    video.close()

    found, detecting = timed(lambda: detector.detect_video(clip, min_confidence=0, **options))
    runs = {"ByteTrack": (bytetrack(found, rate), detecting)}
    for name, more in {
        "hogdet, delay=0": {"delay": 0},
        "hogdet": {},
    }.items():
        tracked, seconds = timed(lambda more=more: detector.track(clip, **options, **more))
        runs[name] = table_of((each.track_id, each.xyxy) for each in tracked), seconds

    true_counts, figures = crossings(truth, found[0].image_size, rate), {}
    print(f"Detecting: {1000 * detecting / len(found):.1f} ms a frame, with decoding")
    print(f"The truth crosses the lines {true_counts.sum()} times\n")
    print("| Tracker | MOTA | IDF1 | Second half | Crossings | Line by line | Time |")
    print("| --- " * 7 + "|")
    for name, (table, seconds) in runs.items():
        whole = evaluate_tracks(table, truth)
        late = evaluate_tracks(table.select(table.frame > half), truth.select(truth.frame > half))
        errors = (crossings(table, found[0].image_size, rate) - true_counts) / true_counts.sum()
        figures[name] = whole.mota, whole.idf1, abs(errors.sum()), seconds / detecting
        print(
            f"| {name} | {100 * whole.mota:.1f} | {100 * whole.idf1:.1f} "
            f"| {100 * late.mota:.1f}, {100 * late.idf1:.1f} "
            f"| {errors.sum():+.1%} | {abs(errors).sum():.1%} | {seconds / detecting:.2f} |"
        )

    mota, idf1, miscount, cost = figures["hogdet"]
    targets = {
        "MOTA": mota >= LEAST_MOTA,
        "IDF1": idf1 >= LEAST_IDF1,
        "crossings": miscount <= MOST_MISCOUNT,
        "time": cost <= MOST_COST,
    }
    missed = [name for name, met in targets.items() if not met]
    print(f"\nTargets missed: {', '.join(missed) or 'none'}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
