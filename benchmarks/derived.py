"""Harder cases made from the training sets: small, thin and turned objects, and few images.

Each is a pair of sets, to train on and to score on. No test file is used, so defaults may be
chosen on them.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from hogdet import Dataset
from hogdet.datasets import read_dataset


def _halves(images, boxes, labels, count):
    """`count` images to train on, in runs spread over the set, and the rest to score on."""
    runs = np.arange(len(images)) // 5
    chosen = np.isin(runs, np.linspace(0, runs[-1], count // 5).round())
    return tuple(
        Dataset.from_arrays(*([column[i] for i in rows] for column in (images, boxes, labels)))
        for rows in (np.flatnonzero(chosen), np.flatnonzero(~chosen)[::2][:100])
    )


def _backgrounds(data: Path, size, random):
    files = sorted((data / "people/train/background").glob("*.jpg"))
    while True:
        yield Image.open(files[random.integers(len(files))]).convert("RGB").resize(size)


def small(data: Path):
    """Chess pieces 16 to 40 pixels tall, on boards set into cluttered 1280x720 frames."""
    random = np.random.default_rng(0)
    tiles = _backgrounds(data, (640, 360), random)
    images, boxes = [], []
    for image in read_dataset(data / "chess/train").images:
        frame = Image.new("RGB", (1280, 720))
        for corner in [(0, 0), (640, 0), (0, 360), (640, 360)]:
            frame.paste(next(tiles), corner)
        scale, place = random.uniform(0.3, 0.38), random.integers(0, (950, 500))
        size = np.round(np.array(image.size) * scale).astype(int)
        frame.paste(Image.fromarray(image.pixels()).resize(tuple(size)), tuple(place.tolist()))
        images.append(np.asarray(frame))
        boxes.append(image.boxes * np.tile(size / image.size, 2) + np.tile(place, 2))
    return _halves(images, boxes, ["piece"] * len(images), 40)


def thin(data: Path):
    """Chess pieces squashed until they are five times as wide as tall."""
    images, boxes = [], []
    for image in read_dataset(data / "chess/train").images:
        images.append(np.asarray(Image.fromarray(image.pixels()).resize((1638, 150))))
        boxes.append(image.boxes * np.tile(np.array([1638, 150]) / image.size, 2))
    return _halves(images, boxes, ["piece"] * len(images), 30)


def _card(rank: int, random):
    card = Image.new("RGBA", (200, 280))
    draw = ImageDraw.Draw(card)
    draw.rounded_rectangle((0, 0, 199, 279), 14, fill=(235, 232, 225))
    ink = [(25, 25, 25), (190, 30, 30)][random.integers(2)]
    for _ in range(2):
        draw.text((10, 6), str(rank), ink, ImageFont.load_default(36))
        card = card.rotate(180)
        draw = ImageDraw.Draw(card)
    pips = [(100, 140)] * (rank % 2)
    pips += [(x, y) for x in (65, 135) for y in np.linspace(65, 215, rank // 2)]
    for x, y in pips:
        draw.regular_polygon((x, y, 20), int(3 + ink[0] // 100), fill=ink)
    return card


def turned(data: Path):
    """Drawn playing cards of three ranks, at any angle and partly overlapping, on photographs."""
    random = np.random.default_rng(0)
    scenes = _backgrounds(data, (640, 480), random)
    images, boxes, labels = [], [], []
    for _ in range(280):
        scene, scale, placed, names = next(scenes), random.uniform(0.35, 0.7), [], []
        for place in random.permutation([(x, y) for x in (150, 320, 490) for y in (140, 340)])[:3]:
            rank = int(random.choice([3, 6, 9]))
            card = _card(rank, random).rotate(random.uniform(0, 360), Image.BICUBIC, expand=True)
            card = card.crop(card.getbbox())
            size = np.array(card.size) * scale * random.uniform(0.85, 1.15, 2)
            card = card.resize(tuple(size.astype(int)))
            corner = (place - size / 2 + random.uniform(-30, 30, 2)).astype(int)
            scene.paste(card, tuple(corner.tolist()), card)
            placed.append([*corner, *(corner + card.size)])
            names.append(str(rank))
        lit = (
            np.asarray(scene.filter(ImageFilter.GaussianBlur(0.7)))
            * random.uniform(0.5, 1.05, 3) ** 0.3
            * random.uniform(0.6, 1.1)
        )
        images.append(np.clip(lit + random.normal(0, 3, lit.shape), 0, 255).astype(np.uint8))
        boxes.append(placed)
        labels.append(names)
    return _halves(images, boxes, labels, 80)


def few_people(data: Path):
    """About sixty street scenes, and no separate backgrounds."""
    scenes = [
        image for image in read_dataset(data / "people/train.json").images if len(image.boxes)
    ]
    sources, boxes = [image.source for image in scenes], [image.boxes for image in scenes]
    return _halves(sources, boxes, ["person"] * len(scenes), 60)


def few_chess(data: Path):
    """Twelve classes from about thirty photographs."""
    chess = read_dataset(data / "chess/train")
    labels = [np.array(chess.class_names)[image.class_id] for image in chess.images]
    sources, boxes = (
        [image.source for image in chess.images],
        [image.boxes for image in chess.images],
    )
    return _halves(sources, boxes, labels, 30)


DERIVED = {make.__name__: make for make in (small, thin, turned, few_people, few_chess)}
