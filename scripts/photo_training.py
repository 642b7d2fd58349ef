"""What the bundled models' scripts share: completing labels, spoiling photos, and training."""

import argparse
import json
import math
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from photo_sources import Photo, photos
from PIL import Image, ImageFilter

import hogdet
from hogdet.core import boxes as geometry

NO_BOXES = np.zeros((0, 4))
VEHICLES = "bicycle", "car", "motorcycle", "bus", "truck"
SURE, DOUBTFUL = 0.9, 0.4  # DETR's confidence in an object, and in an ignore region.
SAME_OBJECT = 0.4  # IoU.
MOST_PIXELS = 280_000  # Of a training photo, so that thousands fit in memory.
SPOILED_SHARE = 0.4

Retouch = Callable[[Image.Image, np.ndarray, np.random.Generator], tuple[Image.Image, np.ndarray]]


class Example(NamedTuple):
    """Boxes are shares of the photo's width and height, so that they outlast any resizing."""

    photo: Photo
    boxes: np.ndarray = NO_BOXES
    ignored: np.ndarray = NO_BOXES

    def completed(
        self, found: np.ndarray, confidence: np.ndarray, sure: float = SURE, least: float = DOUBTFUL
    ) -> "Example":
        """With a model's sure finds as further objects, and its doubtful ones as ignore regions."""
        boxes, ignored = self.boxes, self.ignored
        for index in np.argsort(-confidence)[: np.count_nonzero(confidence >= least)]:
            box = found[index : index + 1]
            if geometry.iou(box, boxes).max(initial=0) > SAME_OBJECT:
                continue
            if confidence[index] >= sure:
                boxes = np.vstack([boxes, box])
            else:
                ignored = np.vstack([ignored, box])
        return self._replace(boxes=boxes, ignored=ignored)

    def ignoring(self, regions: np.ndarray) -> "Example":
        return self.completed(regions, np.ones(len(regions)), sure=math.inf)


class Library:
    """The checkouts, and what DETR found in them."""

    def __init__(self, checkouts: Path, labels: Path) -> None:
        self._checkouts = checkouts
        self._found = dict(map(json.loads, labels.read_text().splitlines()))

    def photos(self, source: str, most: int | None = None) -> list[Photo]:
        return photos(self._checkouts, source, most)

    def seen(self, *sources: str) -> list[Photo]:
        """The photos that DETR has labelled."""
        return [each for name in sources for each in self.photos(name) if each.key in self._found]

    def rows(self, photo: Photo) -> list[list]:
        """Each is a class, a confidence and a box."""
        return self._found.get(photo.key, [])

    def found(self, photo: Photo, *classes: str) -> tuple[np.ndarray, np.ndarray]:
        """DETR's boxes of these classes, and its confidence in each."""
        rows = [row[1:] for row in self.rows(photo) if row[0] in classes]
        table = np.reshape(rows, (-1, 5))
        return table[:, 1:], table[:, 0]


def found_by(detector: hogdet.Detector, photo: Photo) -> tuple[np.ndarray, np.ndarray]:
    picture = shrunk(photo.picture(), 2 * MOST_PIXELS)
    found = detector.detect(picture, min_confidence=0.05, threads=1)
    return found.xyxy / (picture.size * 2), found.confidence


def shrunk(picture: Image.Image, most_pixels: float) -> Image.Image:
    scale = min(math.sqrt(most_pixels / math.prod(picture.size)), 1)
    size = [max(round(side * scale), 1) for side in picture.size]
    return picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def spoiled(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    """As a poor camera sees it: out of focus or moving, at night or in haze, and noisy."""
    blur, light = random.random(2)
    if blur < 0.3:
        picture = picture.filter(ImageFilter.GaussianBlur(random.uniform(0.5, 1.3)))
    elif blur < 0.5:
        streak = np.zeros((5, 5))
        streak[2] = 1
        streak = [streak, streak, streak.T, np.eye(5), np.eye(5)[::-1]][random.integers(5)]
        picture = picture.filter(ImageFilter.Kernel((5, 5), streak.ravel().tolist()))
    pixels = np.asarray(picture, np.float32) / 255
    if light < 0.4 and pixels.mean() > 0.3:
        lamp = random.uniform(0.25, 0.7) * random.uniform(0.75, 1.25, 3).astype(np.float32)
        pixels = pixels ** float(random.uniform(1, 1.8)) * lamp
    elif light > 0.9:
        pixels += float(random.uniform(0.3, 0.6)) * (0.8 - pixels)
    if random.random() < 0.5:
        shape = *pixels.shape[:2], random.choice([1, 3])
        pixels += float(random.uniform(0.005, 0.04)) * random.standard_normal(shape, np.float32)
    picture = Image.fromarray((pixels.clip(0, 1) * 255).astype(np.uint8))
    return picture.convert("L").convert("RGB") if random.random() < 0.1 else picture


def stretched(
    picture: Image.Image, boxes: np.ndarray, random: np.random.Generator
) -> tuple[Image.Image, np.ndarray]:
    """Taller or wider, as things look from above or from the side."""
    size = (picture.size * np.exp(random.normal(0, 0.13) * np.array([1, -1]))).round().astype(int)
    return picture.resize(size.tolist()), boxes * np.tile(size / picture.size, 2)


def dataset(
    examples: Iterable[Example],
    name: str,
    least: float,
    folder: Path,
    retouch: Retouch | None,
) -> hogdet.Dataset:
    """The examples as files in `folder`. Objects less than `least` pixels tall are ignored.

    A share is spoiled, and made small enough for its objects to have little detail.
    """
    files, boxes, ignore, copies = [], [], [], {}
    # The trainer holds out runs of images, so sources are mixed and a photo's copies kept together.
    for photo, objects, ignored in sorted(examples, key=lambda each: _seed(each.photo.key)):
        copies[photo] = copies.get(photo, 0) + 1
        seed = _seed(f"{photo.key} {copies[photo]}")
        random, picture = np.random.default_rng(seed), photo.picture()
        pixels, quality = min(MOST_PIXELS, math.prod(picture.size)), 92
        if spoil := random.random() < SPOILED_SHARE or copies[photo] > 1:
            quality = int(random.integers(20, 85))
            height = np.median(geometry.sizes(objects)[:, 1]) if len(objects) else 0.1
            smallest = min(1.5 * least / (height * picture.height), 1) ** 2
            pixels = min(pixels, math.prod(picture.size) * smallest ** random.random())
        picture = shrunk(picture, max(pixels, 96**2))
        boxes.append(np.vstack([objects, ignored]).clip(0, 1) * (picture.size * 2))
        if retouch and len(objects):
            picture, boxes[-1] = retouch(picture, boxes[-1], random)
        files.append(folder / f"{len(files)}.jpg")
        (spoiled(picture, random) if spoil else picture).save(files[-1], quality=quality)
        too_small = geometry.sizes(boxes[-1])[:, 1] < least
        ignore.append(too_small | (np.arange(len(too_small)) >= len(objects)))
    return hogdet.Dataset.from_arrays(files, boxes, name, ignore=ignore, complete=True)


def _seed(text: str) -> int:
    return zlib.crc32(text.encode())


def trained(
    examples: Iterable[Example],
    name: str,
    least: float,
    retouch: Retouch | None = None,
    **settings: object,
) -> hogdet.Detector:
    """A model that looks for objects from `least` pixels tall. The settings are a recipe's."""
    recipe = hogdet.Recipe(mirror=True, folds=12, memory_mb=9000, **settings)
    with tempfile.TemporaryDirectory() as folder:
        data = dataset(examples, name, 0.85 * least, Path(folder), retouch)
        detector = hogdet.train(data, recipe=recipe, complete=True, threads=1)
    print(detector.summary(), flush=True)
    return searching_from(detector, least)


def searching_from(detector: hogdet.Detector, least: float) -> hogdet.Detector:
    model = detector.model
    proposer = replace(model.proposer, size_range=(least, math.inf))
    summary = re.sub(r"from \d+ pixels", f"from {least:.0f} pixels", model.summary)
    return hogdet.Detector(replace(model, proposer=proposer, summary=summary))


def command_line(description: str) -> tuple[Library, Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("labels", type=Path, help="the output of label_photos.py")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    return Library(options.checkouts, options.labels), options.output
