"""Drawn parts on a plain tray."""

import numpy as np
from PIL import Image, ImageDraw

from hogdet import Dataset
from hogdet.core import turned
from hogdet.core.boxes import iou

CLEAR = 0, 0, 0, 0
SCREW = [
    (0, 0), (0.12, 0), (0.12, 0.25), (0.9, 0.25), (1, 0.5), (0.9, 0.75), (0.12, 0.75), (0.12, 1),
    (0, 1),
]  # fmt: skip


def part(shape, colour, side):
    """On a transparent ground."""
    picture = Image.new("RGBA", (192, 192))
    pen = ImageDraw.Draw(picture)
    if shape == "nut":
        pen.regular_polygon((96, 96, 96), 6, fill=colour)
        pen.ellipse((56, 56, 136, 136), fill=CLEAR)
    elif shape == "badge":
        pen.ellipse((0, 0, 191, 191), fill=colour)
        pen.line((48, 100, 84, 136, 146, 60), fill="white", width=22)
    elif shape == "key":
        pen.ellipse((0, 61, 70, 131), fill=colour)
        for piece in ((60, 86, 191, 106), (150, 100, 162, 126), (175, 100, 191, 131)):
            pen.rectangle(piece, fill=colour)
        pen.ellipse((18, 81, 48, 111), fill=CLEAR)
    return picture.resize((side, side), Image.Resampling.LANCZOS)


def laid_out(parts, pitch, colour=(70, 75, 80), noise=3):
    """The parts on a loose grid, and the box of each."""
    random, columns, boxes = np.random.default_rng(0), int(np.ceil(len(parts) ** 0.5)), []
    tray = Image.new("RGB", (pitch * columns + 40,) * 2, colour)
    for index, each in enumerate(parts):
        corner = 20 + pitch * np.array(divmod(index, columns)[::-1]) + random.integers(10, size=2)
        tray.paste(each, tuple(corner.tolist()), each)
        boxes.append(np.tile(corner, 2) + each.getchannel("A").point(lambda a: a > 64).getbbox())
    pixels = np.asarray(tray) + random.normal(0, noise, (*tray.size, 3))
    return pixels.clip(0, 255).astype(np.uint8), np.array(boxes, float)


def screws(count, seed=0, spread=90):
    """Pictures of eight screws, within so many degrees of level, and turned boxes."""
    random, pictures, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        blotches = random.integers(60, 150, (6, 8, 3), np.uint8)
        picture = Image.fromarray(blotches).resize((720, 560), Image.Resampling.BICUBIC)
        boxes = np.zeros((0, 4, 2))
        while len(boxes) < 8:
            row = random.uniform((45, 45, 55, 15, -spread), (315, 235, 90, 21, spread))
            row[4] += 180 * random.integers(2)
            box = turned.from_measures(row[None])
            if iou(box, boxes).max(initial=0) < 0.05:
                boxes = np.concatenate([boxes, box])
                corner, along, _, across = 2 * (box[0] - [[0], [1], [1], [1]] * box[0, 0])
                outline = corner + np.array(SCREW) @ [along, across]
                ImageDraw.Draw(picture).polygon(outline.ravel().tolist(), "silver", "black", 2)
        pictures.append(np.asarray(picture.reduce(2)))
        labels.append(boxes)
    return Dataset.from_arrays(pictures, labels, "screw")


def squares():
    """A picture of nine squares, 44 pixels wide and ten degrees apart, and their corners."""
    rows = [(70 + 110 * (i % 3), 70 + 110 * (i // 3), 44, 44, 40 - 10 * i) for i in range(9)]
    corners, picture = turned.from_measures(np.array(rows, float)), Image.new("L", (720, 720), 60)
    for each in corners:
        ImageDraw.Draw(picture).polygon((2 * each).ravel().tolist(), 190)
    return np.asarray(picture.reduce(2)), corners
