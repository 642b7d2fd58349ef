"""Boxes and their captions, drawn on a copy of the image."""

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from functools import lru_cache
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw, ImageFont

from hogdet.core.arrays import Boxes
from hogdet.core.detections import Detections
from hogdet.media.images import ImageSource, read_image

if TYPE_CHECKING:
    from hogdet.datasets import LabelledImage

Colour = tuple[int, int, int]

_IGNORED: Colour = (190, 190, 190)
_GOLDEN_TURN = 0.382
"""Steps round the hue circle by this much stay far apart, however many are taken."""


def draw_detections(image: ImageSource, found: Detections, *, bgr: bool = False) -> Image.Image:
    """Each box in its class's colour, with its confidence and, among several classes, its name."""
    named = len(found.names) > 1
    captions = [
        f"{name} " * named + f"{confidence:.2f}"
        for name, confidence in zip(found.class_name, found.confidence, strict=True)
    ]
    colours = [class_colour(class_id) for class_id in found.class_id]
    return draw_boxes(read_image(image, bgr=bgr), found.xyxy, captions, colours)


def draw_labels(image: "LabelledImage", class_names: Sequence[str]) -> Image.Image:
    """The true boxes as training will see them. Ignore regions are grey."""
    labels = list(zip(image.class_id, image.ignore, strict=True))
    captions = ["ignored" if ignore else class_names[class_id] for class_id, ignore in labels]
    colours = [_IGNORED if ignore else class_colour(class_id) for class_id, ignore in labels]
    return draw_boxes(image.pixels(), image.boxes, captions, colours)


def draw_boxes(
    image: ImageSource, boxes: Boxes, captions: Sequence[str], colours: Sequence[Colour]
) -> Image.Image:
    """Earlier boxes lie on top of later ones. An empty caption draws none."""
    picture = as_picture(image)
    pen = ImageDraw.Draw(picture)
    line_width = max(2, round(max(picture.size) / 500))
    for box, caption, colour in reversed(list(zip(boxes.tolist(), captions, colours, strict=True))):
        x0, y0, x1, y1 = map(round, box)
        pen.rectangle((x0, y0, max(x0, x1 - 1), max(y0, y1 - 1)), outline=colour, width=line_width)
        if caption:
            tag = tag_of(caption, colour, 6 * line_width)
            corner = max(min(x0, picture.width - tag.width), 0), max(y0 - tag.height, 0)
            picture.paste(tag, corner)
    return picture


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
    font = ImageFont.load_default(size)
    text = " ".join(caption.split())[:60]
    tag = Image.new("RGB", (round(font.getlength(text)) + 4, round(size * 1.25)), colour)
    ImageDraw.Draw(tag).text((2, 0), text, fill="black", font=font)
    return tag
