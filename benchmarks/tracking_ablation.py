"""What each of the tracker's rules is worth: it is taken out, and three sets are scored again.

    python -m benchmarks.tracking_ablation DATA [--seeds N]

Walkers: the clip forwards, backwards and at half its rate, from either frame; and shaken by up to
15 pixels. Crowds: generated streets, from `crowds.py`. Both are detected once, by `pedestrian`.
Belts: the scenes of `tests/traffic.py` with a faulty detector, of which the miscounted are counted.
"""

import argparse
import math
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

import hogdet
from benchmarks.crowds import Crowd, cut_outs
from hogdet.evaluation.tracks import TrackTable, evaluate_tracks, read_tracks
from hogdet.media.video import Video
from hogdet.tracking.observer import Observer
from hogdet.tracking.smoothing import FixedLagSmoother
from hogdet.tracking.tracks import Observation, Tracks
from tests.traffic import KINDS, traffic

Clip = tuple[list[Observation], TrackTable, float]

WITHOUT = {
    "nothing": {},
    "stopping": {"kalman.STOPPING": 0},
    "braking": {"kalman.BRAKING_SECONDS": 0},
    "abrupt changes": {"kalman.ABRUPT": 0},
    "resuming": {"kalman.RESUMING": 0},
    "heavy tails": {"kalman.TAILS": 30},
    "cut sides": {"kalman.CUT_JITTER": 0.1},
    "the cost of doubt": {"association.DOUBTFUL": 0},
    "the cost of leaving": {"association.LEAVING": 0},
    "occlusion": {"association.OCCLUDED": 0},
    "the common shift": {"association.IN_PLACE": -1},
    "confirmed tracks first": {"tracks.TENTATIVE": 1},
    "the slowest frame": {"tracks.SLOWEST_FRAME": math.inf},
    "appearance": {"appearance.MOST_FOR": 0, "appearance.MOST_AGAINST": 0},
    "averaging boxes": {"smoothing.STEADY_FRAMES": 0},
    "averaging shake": {"smoothing.MOST_SHAKE": 0},
    "continuing past the edge": {"edges.LEG": math.inf},
}


def some_frames(clip: Clip, chosen: slice) -> Clip:
    seen, truth, rate = clip
    kept, numbers = np.arange(len(seen))[chosen], np.zeros(len(seen) + 1, int)
    numbers[kept + 1] = np.arange(len(kept)) + 1
    truth = truth._replace(frame=numbers[truth.frame])
    return seen[chosen], truth.select(truth.frame > 0), rate / abs(chosen.step)


def shaken(clip: Clip) -> Clip:
    seen, truth, rate = clip
    shifts = np.tile(np.random.default_rng(0).uniform(-15, 15, (len(seen), 2)), 2)
    seen = [
        each._replace(found=replace(each.found, xyxy=each.found.xyxy + shift))
        for each, shift in zip(seen, shifts, strict=True)
    ]
    return seen, truth._replace(xyxy=truth.xyxy + shifts[truth.frame - 1]), rate


def scores(clips: list[Clip], threshold: float) -> str:
    figures = []
    for seen, truth, rate in clips:
        tracks, smoother, found = Tracks([threshold]), FixedLagSmoother(), []
        for number, each in enumerate(seen):
            smoother.add(None, number / rate, tracks.update(each, number / rate))
            now = number / rate if number < len(seen) - 1 else math.inf
            found += [due.found for due in smoother.due(now)]
        numbers = np.repeat(np.arange(len(found)) + 1, [*map(len, found)])
        columns = (np.concatenate([getattr(f, key) for f in found]) for key in ("track_id", "xyxy"))
        result = evaluate_tracks(TrackTable(numbers, *columns), truth)
        figures.append((result.mota, result.idf1))
    return "{:.1f}, {:.1f}".format(*100 * np.mean(figures, axis=0))


def report(walkers: Clip, crowds: list[Clip], threshold: float, seeds: int) -> None:
    ways = slice(0, None, 1), slice(None, None, -1), slice(0, None, 2), slice(1, None, 2)
    sets = [some_frames(walkers, way) for way in ways], [shaken(walkers)], crowds
    belts = [traffic(kind, seed, faults=True) for kind in KINDS[:-1] for seed in range(seeds)]
    print(f"| Without | Walkers: MOTA, IDF1 | Shaken | Crowds | Of {len(belts)} belts |")
    for name, changes in WITHOUT.items():
        with ExitStack() as stack:
            for setting, value in changes.items():
                stack.enter_context(mock.patch(f"hogdet.tracking.{setting}", value))
            figures = " | ".join(scores(clips, threshold) for clips in sets)
            wrong = sum(scene.counted() != scene.counts for scene in belts)
        print(f"| {name} | {figures} | {wrong} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=14, help="belts of each kind")
    given = parser.parse_args()
    detector, video = hogdet.load("pedestrian"), Video(given.data / "walkers/video.mp4")
    observe, people = Observer(detector, None, {}, None).observe, cut_outs(given.data)
    truth = read_tracks(given.data / "walkers/gt.txt")[0]
    walkers = [observe(frame.pixels) for frame in video.frames()], truth, float(video.rate)
    streets = (Crowd(given.data, people, seed) for seed in (1, 2, 4, 5, 7, 8))
    crowds = [([*map(observe, each.frames())], each.truth, each.rate) for each in streets]
    report(walkers, crowds, detector.threshold, given.seeds)


if __name__ == "__main__":
    main()
