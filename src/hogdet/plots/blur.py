"""Objects made unrecognisable, on a copy of the image."""

import math

from PIL import Image

from hogdet.core.detections import Detections
from hogdet.media.images import ImageSource, read_image
from hogdet.plots.boxes import as_picture

_BLUR_CELLS = 5
"""Along the longer side of a box. A face or a number plate cannot be read from so few."""


def blur_detections(image: ImageSource, found: Detections, *, bgr: bool = False) -> Image.Image:
    """Each box is averaged down to a few cells and enlarged again, so its detail is gone."""
    picture = as_picture(read_image(image, bgr=bgr))
    for x0, y0, x1, y1 in found.xyxy.tolist():
        box = math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)
        part = picture.crop(box)
        if min(part.size) > 0:
            cell = max(math.ceil(max(part.size) / _BLUR_CELLS), _BLUR_CELLS)
            picture.paste(part.reduce(cell).resize(part.size, Image.Resampling.BICUBIC), box)
    return picture
