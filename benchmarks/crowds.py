"""Generated video of a crowded street from a camera at head height, with its true tracks.

The people are cut out of the walkers clip and tinted. They walk on a ground plane, alone or in
pairs, and hide one another. As in MOTChallenge, the truth includes them while they are hidden.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from hogdet.core import boxes as geometry
from hogdet.evaluation.tracks import TrackTable, read_tracks
from hogdet.media.video import Video

SIZE, FOCAL_LENGTH, HORIZON, CAMERA_HEIGHT = (640, 480), 600, 170, 1.9  # Pixels, and metres.
NEAREST, FURTHEST = 4.5, 14.0
CLIP_RATE, POSES = 7, 12


def cut_outs(data: Path) -> list[list[Image.Image]]:
    """Runs of frames in which a walker is near the camera and clear of the others."""
    frames = [frame.pixels for frame in Video(data / "walkers/video.mp4").frames()]
    truth, background = read_tracks(data / "walkers/gt.txt")[0], np.median(frames[::20], axis=0)
    runs, poses = [], defaultdict(list)
    for number, frame in enumerate(frames, 1):
        _, ids, boxes = truth.select(truth.frame == number)
        alone = (geometry.iou(boxes, boxes) > 0).sum(axis=1) == 1
        alone &= (boxes > 0).all(axis=1) & (boxes[:, 2:] < frame.shape[1::-1]).all(axis=1)
        for person, (x0, y0, x1, y1), clear in zip(ids, boxes.astype(int), alone, strict=True):
            part = frame[y0:y1, x0:x1]
            mask = np.abs(part - background[y0:y1, x0:x1]).max(axis=2) > 25
            if not clear or y1 - y0 < 75 or mask.mean() < 0.35:
                poses[person] = []
                continue
            alpha = np.uint8(255) * ndimage.binary_fill_holes(ndimage.binary_closing(mask) | mask)
            poses[person].append(Image.fromarray(np.dstack([part, alpha])))
            if len(poses[person]) == POSES:
                runs.append(poses.pop(person))
    return runs


class Crowd:
    def __init__(self, data: Path, people: list[list[Image.Image]], seed: int) -> None:
        random = np.random.default_rng(seed)
        self.rate = (25, 10, 15)[seed % 3]
        count, walkers = 14 * self.rate, random.integers(28, 48)
        streets = sorted((data / "people/test/background").iterdir())
        self._street = (
            Image.open(streets[random.integers(len(streets))]).convert("RGB").resize(SIZE)
        )
        self._poses = [_tinted(random, people[i]) for i in random.choice(len(people), walkers)]
        paths = [_path(random, count, self.rate) for _ in range(walkers)]
        for second in range(1, walkers, 4):
            paths[second] = paths[second - 1] + random.choice([-1, 1], 2) * (0.4, 0.5)
        x, depth = np.array(paths).T
        scale = FOCAL_LENGTH / depth.clip(1)
        height = scale * random.normal(1.72, 0.08, walkers)
        middle, feet = SIZE[0] / 2 + x * scale, HORIZON + CAMERA_HEIGHT * scale
        half = 0.19 * height
        self._boxes = np.stack([middle - half, feet - height, middle + half, feet], axis=2)
        self._present = (depth > 1) & (middle > -half) & (middle < SIZE[0] + half)
        frame, person = np.nonzero(self._present & (middle > 0) & (middle < SIZE[0]))
        self.truth = TrackTable(frame + 1, person, geometry.clip(self._boxes[frame, person], *SIZE))

    def frames(self) -> Iterator[np.ndarray]:
        for number, boxes in enumerate(self._boxes.round().astype(int)):
            picture = self._street.copy()
            for person in sorted(
                np.flatnonzero(self._present[number]), key=boxes[:, 3].__getitem__
            ):
                x0, y0, x1, y1 = boxes[person].tolist()
                step = (number * CLIP_RATE // self.rate + person) % (2 * POSES - 2)
                pose = self._poses[person][abs(step - POSES + 1)].resize((x1 - x0, y1 - y0))
                picture.paste(pose, (x0, y0), pose)
            yield np.asarray(picture)


def _tinted(random: np.random.Generator, poses: list[Image.Image]) -> list[Image.Image]:
    gains = np.append(random.uniform(0.7, 1.5) * random.uniform(0.88, 1.12, 3), 1)
    return [Image.fromarray((np.asarray(each) * gains).clip(0, 255).astype("u1")) for each in poses]


def _path(random: np.random.Generator, count: int, rate: float) -> np.ndarray:
    """Metres across and away. Most go across the picture; all veer, and some pause."""
    turns = random.normal(0, 0.15 / rate**0.5, count).cumsum()
    heading = random.choice([0, np.pi]) + random.normal(0, 0.3) + turns
    speed = np.full(count, random.normal(1.3, 0.2))
    if random.random() < 0.25:
        speed[random.integers(count) :][: round(random.uniform(1, 5) * rate)] = 0
    speed = ndimage.uniform_filter1d(speed, round(rate))
    path = (speed[:, None] * np.c_[np.cos(heading), np.sin(heading)] / rate).cumsum(axis=0)
    path -= path[random.integers(count)]
    depth = random.uniform(NEAREST, FURTHEST)
    return np.c_[path[:, 0] + random.uniform(-2, 2), (path[:, 1] + depth).clip(3.5, FURTHEST + 2)]
