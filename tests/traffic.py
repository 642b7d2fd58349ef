"""Seeded scenes of identical parts whose counts are known, and a detector that needs no pixels."""

from dataclasses import dataclass, field

import numpy as np

from hogdet import Detections
from hogdet.core import boxes as geometry
from hogdet.tracking import track_video

KINDS = "rows", "lanes", "stop and go", "queue", "edge", "shake", "sparse", "hundreds"
RATES = 0.1, 0.5, 2, 7, 15, 25, 60


@dataclass
class Traffic:
    """It is its own detector. A frame is two pixels that hold its number."""

    boxes: np.ndarray
    """(frames, objects, 4) on the screen, also outside the picture."""
    image_size: tuple
    rate: float
    line: tuple
    anchor: str
    counts: dict
    """The true crossings in each direction."""
    found: list = field(default_factory=list)
    class_names = ("part",)
    threshold = 0.5

    def frames(self):
        return [np.array([divmod(n, 256)], np.uint8) for n in range(len(self.boxes))]

    def detect(self, image, **_):
        high, low = image.ravel().tolist()
        return self.found[256 * high + low]

    def sizes_searched(self, width, height):
        return 0, np.inf

    def counted(self, **options):
        places = {"lines": {"gate": self.line}, "anchor": self.anchor}
        *_, last = track_video(self, self.frames(), fps=self.rate, threads=1, **places, **options)
        return {way: last.total("gate", way) for way in self.counts}


def traffic(kind, seed, faults=False):
    """Parts move less than half their spacing in a frame, or nothing could tell them apart.

    With `faults`, the detector misses some boxes, and makes up others that look like parts.
    """
    random = np.random.default_rng([KINDS.index(kind), seed])
    rate = RATES[seed % len(RATES)]
    # In sizes, with the parts going along the first axis.
    pitch, gap = random.uniform(1.2, 2.5, 2)
    lanes, length = random.integers(1, 7), random.uniform(7, 12)
    if kind == "hundreds":
        lanes, length = 25, 20 * pitch
    if kind == "sparse":
        lanes, pitch, length = 1, random.uniform(5, 12), random.uniform(14, 20)
    shake = random.uniform(0.05, 0.15) * min(pitch, gap) * (kind == "shake")
    fastest = min(0.4 * pitch - 2 * shake, 25 / rate, 2.5)
    step = random.uniform(0.25 * fastest, fastest, lanes if kind == "lanes" else 1)
    count = int(np.clip(1.5 * length / step.min(), 30, 50 if kind == "hundreds" else 160))
    rows = int((length + count * step.max()) / pitch) + 1

    front = max(random.choice([0, length]), length * (kind == "hundreds"))
    starts = front - 0.6 - pitch * np.arange(rows)[:, None] + np.zeros(lanes)
    if kind in ("lanes", "queue") or random.random() < 0.3:
        starts -= random.uniform(0, pitch, lanes)
    moving = _on_and_off(random, count) if kind == "stop and go" else np.ones(count)
    along = starts + step * moving.cumsum()[:, None, None]
    if kind == "queue":
        along = _queue(random, starts, step[0], 0.95 * pitch, length / 2, count)
    if kind == "lanes":
        along = np.where(random.random(lanes) < 0.5, along, length - along)
    across = np.broadcast_to(gap * (np.arange(lanes) + 0.5), along.shape)
    centres = np.stack([along, across], axis=-1).reshape(count, -1, 2)
    centres = centres[:, random.random(centres.shape[1]) < random.choice([1, 1, 0.7])]

    extent, place = np.array([length, lanes * gap]), length * random.uniform(0.4, 0.6)
    if kind == "edge":
        place = random.choice([0, length]) + random.uniform(0.02, 0.7) * np.array([1, -1])
        place = place[(place > 0) & (place < length)][0]
    if random.random() < 0.5:
        centres[..., 0], place = length - centres[..., 0], length - place
    axis, size = random.integers(2), random.uniform(16, 64)
    anchor = str(random.choice(["bottom", "centre"]))
    beyond = centres[..., 0] + 0.5 * (anchor == "bottom" and axis == 1) - place
    # No part starts or ends on the line. One that is never in view cannot be counted.
    in_view = ((centres[..., 0] > 0.5) & (centres[..., 0] < length - 0.5)).sum(axis=0)
    clear = (np.abs(beyond[[0, -1]]).min(axis=0) > 0.5) & (in_view >= 8 - 4 * (kind == "sparse"))
    centres, beyond = centres[:, clear], beyond[:, clear] > 0
    totals = (beyond[0] & ~beyond[-1]).sum(), (~beyond[0] & beyond[-1]).sum()
    counts = dict(zip([("left", "right"), ("up", "down")][axis], map(int, totals), strict=True))

    centres += _shaking(random, count, rate, shake)[:, None]
    order = [axis, 1 - axis]
    image_size = tuple(np.ceil(size * extent[order]).astype(int).tolist())
    line = size * np.array([(place, 0), (place, extent[1])])[:, order]
    boxes = geometry.around(size * centres[..., order], np.full(2, size))
    scene = Traffic(boxes, image_size, rate, tuple(line.ravel()), anchor, counts)
    noise = random.uniform(0.01, 0.04), random.uniform(0.35, 0.95), faults
    scene.found = [_detected(random, each, image_size, *noise) for each in boxes]
    return scene


def _on_and_off(random, count):
    spells = random.integers(2, 20, count)
    return np.repeat(np.arange(count) % 2 == 0, spells)[:count]


def _queue(random, starts, step, spacing, till, count):
    """Each waits at the till for a while, and the others close up behind it."""
    places, waits, history = starts.copy(), random.integers(1, 15, starts.shape), []
    for _ in range(count):
        served = np.abs(places - till) < 1e-9
        waits = waits - served
        limit = np.where((places <= till + 1e-9) & (waits > 0), till, np.inf)
        limit[1:] = np.minimum(limit[1:], places[:-1] - spacing)
        places = np.maximum(places, np.minimum(places + step, limit))
        history.append(places)
    return np.array(history)


def _shaking(random, count, rate, amplitude):
    """A rattle, or a sway at a few cycles a second."""
    if random.random() < 0.5:
        return random.uniform(-amplitude, amplitude, (count, 2))
    cycles = random.uniform(1, 4, 2) * np.arange(count)[:, None] / rate
    return amplitude * np.sin(2 * np.pi * cycles)


def _detected(random, boxes, image_size, jitter, least_in_view, faults):
    """Boxes jitter, and are cut by the edge."""
    size = boxes[0, 2] - boxes[0, 0] if len(boxes) else 1
    in_view = geometry.areas(geometry.clip(boxes, *image_size)) / size**2 >= least_in_view
    boxes = boxes[in_view & (random.random(len(boxes)) >= 0.03 * faults)]
    false = geometry.around(
        random.uniform(0, image_size, (random.poisson(0.5 * faults), 2)), np.full(2, size)
    )
    confidence = np.r_[random.uniform(0.7, 1, len(boxes)), random.uniform(0.05, 0.55, len(false))]
    boxes = np.vstack([boxes, false])
    boxes = geometry.clip(boxes + random.normal(0, jitter * size, boxes.shape), *image_size)
    ids = np.zeros(len(boxes), int)
    found = Detections(boxes, confidence, confidence, ids, Traffic.class_names, image_size)
    return found[np.argsort(-confidence)]
