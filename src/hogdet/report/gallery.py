"""Close-ups of mistakes."""

from io import BytesIO

import numpy as np
from PIL import Image

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Corners, Floats
from hogdet.datasets import LabelledImage
from hogdet.plots.boxes import Colour, as_picture, draw_boxes

SIDE = 200
CONTEXT = 1.7
"""The close-up's side, as a multiple of the box's longer side."""

DETECTION: Colour = (255, 70, 70)
LABEL: Colour = (60, 220, 90)


def close_up(
    image: LabelledImage, centre_on: Floats, labels: Boxes | Corners, detections: Boxes | Corners
) -> bytes:
    """A JPEG of the square around one box, with the labels and detections that fall in it."""
    side = max(geometry.sizes(centre_on).max() * CONTEXT, 16)
    square = geometry.around(geometry.centres(centre_on), np.full(2, side)).round()
    x0, y0, x1, y1 = map(int, square)
    picture = as_picture(image.pixels()).crop((x0, y0, x1, y1))
    boxes = np.concatenate([detections, labels])
    boxes = ((boxes.reshape(-1, 2) - (x0, y0)) * SIDE / picture.width).reshape(boxes.shape)
    colours = [DETECTION] * len(detections) + [LABEL] * len(labels)
    scaled = picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    file = BytesIO()
    draw_boxes(scaled, boxes, [""] * len(boxes), colours).save(file, "JPEG", quality=85)
    return file.getvalue()
