"""PNG and PPM files of 16-bit colour, of which Pillow keeps only the high bytes.

Those are too little of a dim or 12-bit image.
"""

from typing import Any

import numpy as np
from PIL.ImageFile import ImageFile

from hogdet.core.arrays import Pixels
from hogdet.media.levels import Bands, to_pixels
from hogdet.media.pillow import orientation_of


def is_deep_colour(image: ImageFile) -> bool:
    """Ask before the image is decoded."""
    if image.format not in ("PNG", "PPM") or getattr(image, "is_animated", False):
        return False
    layout: Any = image.tile[0].args
    if image.tile[0].codec_name == "ppm":
        return bool(layout[0] == "RGB" and layout[1] > 255)
    return layout in ("RGB;16B", "RGBA;16B", "LA;16B")


def read_deep_colour(image: ImageFile, data: bytes, bands: Bands | None) -> Pixels:
    if image.format == "PNG":
        from imagecodecs import png_decode

        values = png_decode(data)
    else:
        shape = image.height, image.width, 3
        values = np.ndarray(shape, ">u2", data, image.tile[0].offset)
    return orientation_of(image).apply(to_pixels(values, bands=bands))
