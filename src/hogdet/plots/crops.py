"""Each object as a picture of its own."""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from hogdet.core import turned
from hogdet.core.detections import Detections
from hogdet.media.images import ImageSource, read_image
from hogdet.plots.boxes import as_picture


def crop_detections(
    image: ImageSource, found: Detections, *, bgr: bool = False
) -> Iterator[Image.Image]:
    """A turned box is straightened, with its length level, and is black outside the image."""
    picture = as_picture(read_image(image, bgr=bgr))
    upright = (turned.corners(found.boxes) == turned.corners(found.xyxy)).all(axis=(1, 2))
    for index, (x, y, length, width, angle) in enumerate(turned.measures(found.boxes).tolist()):
        if upright[index]:
            x0, y0, x1, y1 = found.xyxy[index].tolist()
            yield picture.crop((math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)))
        else:
            size = max(round(length), 1), max(round(width), 1)
            (corners,) = turned.from_measures(np.array([[x, y, *size, angle]]))
            quad = corners[[0, 3, 2, 1]].ravel().tolist()
            yield picture.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BICUBIC)
