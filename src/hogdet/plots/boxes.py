"""Boxes and their captions, drawn on a copy of the image."""

from collections import Counter
from collections.abc import Sequence
from colorsys import hsv_to_rgb
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Pixels
from hogdet.core.detections import Detections
from hogdet.media.images import ImageSource, read_image

if TYPE_CHECKING:
    from hogdet.datasets import LabelledImage

Colour = tuple[int, int, int]
Tag = tuple[Image.Image, tuple[int, int]]

_IGNORED: Colour = (190, 190, 190)
_MOST_HIDDEN = 0.03
"""Tags are drawn unless they cover this share of the other boxes, on average."""
_CLASSES_IN_A_KEY = 10
_SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "arial.ttf",
    "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc",
    "msyh.ttc",
)
_GOLDEN_TURN = 0.382
"""Steps round the hue circle by this much stay far apart, however many are taken."""


def draw_detections(
    image: ImageSource, found: Detections, *, numbered: bool = False, bgr: bool = False
) -> Image.Image:
    """Each box in its class's colour, with its confidence and, among several classes, its name.

    Where those tags would hide the objects, there are only thin outlines and a key with counts.
    `numbered` adds each object's number, from 1.
    """
    names, several = found.class_name.tolist(), len(found.names) > 1
    numbers = [str(index + 1) * numbered for index in range(len(found))]
    captions = [
        f"{number}: " * numbered + f"{name} " * several + f"{confidence:.2f}"
        for number, name, confidence in zip(numbers, names, found.confidence, strict=True)
    ]
    colours = [class_colour(class_id) for class_id in found.class_id]
    return _draw_legibly(read_image(image, bgr=bgr), found.boxes, captions, colours, names, numbers)


def draw_labels(image: "LabelledImage", class_names: Sequence[str]) -> Image.Image:
    """The true boxes as training will see them. Ignore regions are grey."""
    labels = list(zip(image.class_id, image.ignore, strict=True))
    names = ["ignored" if ignore else class_names[class_id] for class_id, ignore in labels]
    colours = [_IGNORED if ignore else class_colour(class_id) for class_id, ignore in labels]
    boxes = image.boxes if image.corners is None else image.corners
    return _draw_legibly(image.pixels(), boxes, names, colours, names, [""] * len(names))


def draw_boxes(
    image: ImageSource, boxes: Boxes | Corners, captions: Sequence[str], colours: Sequence[Colour]
) -> Image.Image:
    """Earlier boxes lie on top of later ones. An empty caption draws none."""
    picture = as_picture(image)
    _outline(picture, boxes, colours, line_width(picture))
    _paste(picture, _tags(picture, boxes, captions, colours))
    return picture


def write_lines(picture: Image.Image, lines: list[tuple[str, Colour]], *, right: bool) -> None:
    """Tags, one below another, in a bottom corner."""
    margin = 2 * line_width(picture)
    for row, (text, colour) in enumerate(reversed(lines), 1):
        tag = tag_of(text, colour, 7 * line_width(picture))
        left = picture.width - tag.width - margin if right else margin
        picture.paste(tag, (left, picture.height - row * tag.height - margin))


def line_width(picture: Image.Image) -> int:
    return max(2, round(max(picture.size) / 500))


def _draw_legibly(
    pixels: Pixels,
    boxes: Boxes | Corners,
    captions: list[str],
    colours: list[Colour],
    names: list[str],
    numbers: list[str],
) -> Image.Image:
    picture = as_picture(pixels)
    width, tags = line_width(picture), _tags(picture, boxes, captions, colours)
    if not _is_crowded(boxes, tags):
        _outline(picture, boxes, colours, width)
        _paste(picture, tags)
        return picture
    _outline(picture, boxes, colours, width // 2)
    for (x, y, length, *_), number, colour in zip(
        turned.measures(boxes).tolist(), numbers, colours, strict=True
    ):
        if number:
            tag = tag_of(number, colour, min(max(round(length / 4), 8), 5 * width))
            picture.paste(tag, (round(x - tag.width / 2), round(y - tag.height / 2)))
    counts = Counter(zip(names, colours, strict=True)).most_common(_CLASSES_IN_A_KEY)
    write_lines(picture, [(f"{name}: {n}", colour) for (name, colour), n in counts], right=True)
    return picture


def _is_crowded(boxes: Boxes | Corners, tags: list[Tag]) -> bool:
    places = np.reshape([(x, y, x + t.width, y + t.height) for t, (x, y) in tags], (-1, 4))
    hidden = 0.0
    for rows, near in geometry.strips(boxes, places):
        hidden += geometry.covered(boxes[rows], places[near])[rows[:, None] != near].sum()
    return hidden > _MOST_HIDDEN * len(boxes)


def _outline(
    picture: Image.Image, boxes: Boxes | Corners, colours: Sequence[Colour], width: int
) -> None:
    pen = ImageDraw.Draw(picture)
    for box, colour in reversed(list(zip(boxes.tolist(), colours, strict=True))):
        if boxes.ndim == 3:
            pen.line([(x, y) for x, y in box + box[:1]], colour, width)
        else:
            x0, y0, x1, y1 = map(round, box)
            pen.rectangle((x0, y0, max(x0, x1 - 1), max(y0, y1 - 1)), outline=colour, width=width)


def _tags(
    picture: Image.Image, boxes: Boxes | Corners, captions: Sequence[str], colours: Sequence[Colour]
) -> list[Tag]:
    """Each stands on its box's highest corner."""
    tags = []
    for box, caption, colour in zip(turned.corners(boxes).tolist(), captions, colours, strict=True):
        if caption:
            tag = tag_of(caption, colour, 6 * line_width(picture))
            y, x = min((round(y), round(x)) for x, y in box)
            tags.append((tag, (max(min(x, picture.width - tag.width), 0), max(y - tag.height, 0))))
    return tags


def _paste(picture: Image.Image, tags: list[Tag]) -> None:
    for tag, corner in reversed(tags):
        picture.paste(tag, corner)


def as_picture(image: ImageSource) -> Image.Image:
    """A new, upright RGB image."""
    pixels = read_image(image)
    if pixels.shape[2] == 1:
        return Image.fromarray(pixels[..., 0]).convert("RGB")
    return Image.fromarray(pixels)


def class_colour(class_id: int) -> Colour:
    red, green, blue = hsv_to_rgb((1 / 3 + class_id * _GOLDEN_TURN) % 1, 0.65, 1)
    return round(255 * red), round(255 * green), round(255 * blue)


@lru_cache(maxsize=2048)
def tag_of(caption: str, colour: Colour, size: int) -> Image.Image:
    """Cached, because lettering costs more than all the rest and captions repeat."""
    text = " ".join(caption.split())[:60]
    font = _font_for(text, size)
    tag = Image.new("RGB", (round(font.getlength(text)) + 4, round(size * 1.25)), colour)
    ImageDraw.Draw(tag).text((2, 0), text, fill="black", font=font)
    return tag


def _font_for(text: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little but ASCII, so other text gets a system font that has it."""
    for name in () if text.isascii() else _SYSTEM_FONTS:
        if font := _system_font(name, size):
            *letters, missing = (bytes(font.getmask(each)) for each in f"{text}\U0010ffff")
            if missing not in letters:
                return font
    return ImageFont.load_default(size)


@lru_cache
def _system_font(name: str, size: int) -> ImageFont.FreeTypeFont | None:
    with suppress(OSError):
        return ImageFont.truetype(name, size)
    return None
