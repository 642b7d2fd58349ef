"""Invented number plates, in the shapes and colours of countries that the photos lack."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from hogdet.core import boxes as geometry

HEIGHT = 64
# Ink and ground.
PAINTS = (
    ("#111", "#eb2"),
    ("#111", "#eb2"),
    ("#eee", "#14a"),
    ("#ddd", "#111"),
    ("#ddd", "#111"),
    ("#eee", "#a22"),
    ("#111", "#7d9"),
    ("#a11", "#eee"),
)
WHITE_SHARE, BANDED_SHARE = 0.6, 0.6


def number(length: int, random: np.random.Generator) -> str:
    """Groups of letters and of digits."""
    cuts = np.sort(random.integers(1, length, 2))
    groups = (
        "".join(random.choice(list(random.choice([string.ascii_uppercase, string.digits])), size))
        for size in np.diff([0, *cuts, length])
        if size
    )
    return random.choice([" ", " ", "-", ""]).join(groups)


def plate(aspect: float, random: np.random.Generator) -> Image.Image:
    is_white = random.random() < WHITE_SHARE
    ink, ground = ("#111", "#eee") if is_white else PAINTS[random.integers(len(PAINTS))]
    picture = Image.new("RGB", (round(aspect * HEIGHT), HEIGHT), ground)
    band = round(HEIGHT * random.uniform(0.35, 0.5)) * (random.random() < BANDED_SHARE)
    picture.paste("#14a", (0, 0, band, HEIGHT))

    letters, font = Image.new("L", (16 * HEIGHT, 2 * HEIGHT)), ImageFont.load_default(HEIGHT)
    text = number(int(np.clip(1.5 * aspect + random.normal(), 5, 9)), random)
    ImageDraw.Draw(letters).text((8, 8), text, 255, font, stroke_width=int(random.integers(1, 4)))
    across, down = (HEIGHT * random.uniform((0.1, 0.1), (0.4, 0.2))).astype(int).tolist()
    size = picture.width - band - 2 * across, HEIGHT - 2 * down
    picture.paste(ink, (band + across, down), letters.crop(letters.getbbox()).resize(size))
    rim = 0, 0, picture.width - 1, HEIGHT - 1
    ImageDraw.Draw(picture).rectangle(rim, None, "#222", int(random.integers(5)))
    return picture


def with_drawn_plate(
    picture: Image.Image, box: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Cover a level plate with one that is as bright, and may be wider. Returns its box."""
    width, height = geometry.sizes(box)
    width = np.clip(height * random.uniform(2.5, 5.5), width, 1.8 * width)
    new = geometry.around(geometry.centres(box), np.array([width, height])).round().astype(int)
    light = np.quantile(picture.crop(box.tolist()).convert("L"), 0.9) / 238
    haze = np.quantile(picture.crop(box.tolist()).convert("L"), 0.03) * random.uniform(0.3, 1)
    drawn = plate(width / height, random).point(lambda level: haze + level * (light - haze / 238))
    drawn = drawn.resize(geometry.sizes(new).tolist())
    picture.paste(
        drawn.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 0.9))), new[:2].tolist()
    )
    return new
