"""Objects made unrecognisable, on a copy of the image."""

import math

import numpy as np
from PIL import Image

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes
from hogdet.core.detections import Detections
from hogdet.media.images import ImageSource, read_image
from hogdet.plots.boxes import as_picture

MARGIN = 0.2
"""On each side, as a share of the root of a box's area. A box leaves out hair, ears and hands."""
_BLUR_CELLS, _LEAST_CELL = 3, 5
"""Along the longer side of a mask, and in pixels. A face or a plate cannot be read from so few."""
_FEATHER = Image.fromarray(np.pad(np.full((8, 8), 255, np.uint8), 1))


def blur_detections(
    image: ImageSource, found: Detections, *, solid: bool = False, bgr: bool = False
) -> Image.Image:
    """Each box and a margin is averaged down to a few cells or, if `solid`, painted black."""
    return hide_boxes(read_image(image, bgr=bgr), found.xyxy, solid=solid)


def hide_boxes(image: ImageSource, boxes: Boxes, *, solid: bool = False) -> Image.Image:
    picture, masks = as_picture(image), []
    margins = MARGIN * np.sqrt(geometry.areas(boxes))[:, None] * (-1, -1, 1, 1)
    for x0, y0, x1, y1 in (boxes + margins)[np.argsort(-geometry.areas(boxes))].tolist():
        cell = max(math.ceil(max(x1 - x0, y1 - y0) / _BLUR_CELLS), _LEAST_CELL)
        left, top = max(math.floor(x0), 0), max(math.floor(y0), 0)
        right, bottom = min(math.ceil(x1), picture.width), min(math.ceil(y1), picture.height)
        if left < right and top < bottom:
            masks.append((cell, (left, top, right, bottom), (right - left, bottom - top)))
    for cell, box, size in masks:
        picture.paste((0, 0, 0) if solid else picture.reduce(cell, box).resize(size), box)
    # Where masks overlap, the edge of one runs through another. A feathered pass smooths it.
    for cell, box, size in () if solid else masks:
        feather = _FEATHER.resize(size, Image.Resampling.BILINEAR)
        picture.paste(picture.reduce(cell, box).resize(size), box, feather)
    return picture
