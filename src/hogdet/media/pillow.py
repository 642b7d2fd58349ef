"""From Pillow's modes and orientations to upright pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from hogdet.core.arrays import Pixels
from hogdet.media.levels import blend, strips, to_pixels

MAX_PIXELS = 175_000_000
"""Larger files are refused from their header. Pillow's own refusal starts just above."""


class Orientation(NamedTuple):
    """What makes stored pixels upright: swap the axes, then mirror each."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def upright_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.swap else size

    def apply(self, pixels: Pixels) -> Pixels:
        pixels = pixels.swapaxes(0, 1) if self.swap else pixels
        return np.ascontiguousarray(pixels[:: 1 - 2 * self.mirror_y, :: 1 - 2 * self.mirror_x])


EXIF_ORIENTATIONS = {
    2: Orientation(mirror_x=True),
    3: Orientation(mirror_x=True, mirror_y=True),
    4: Orientation(mirror_y=True),
    5: Orientation(swap=True),
    6: Orientation(swap=True, mirror_x=True),
    7: Orientation(swap=True, mirror_x=True, mirror_y=True),
    8: Orientation(swap=True, mirror_y=True),
}


def check_size(width: int, height: int, channels: int = 1) -> None:
    """More than four channels count as more pixels."""
    if width * height * max(channels / 4, 1) > MAX_PIXELS:
        raise Image.DecompressionBombError


def orientation_of(image: Image.Image) -> Orientation:
    if image.format == "TIFF":
        image.load()  # Pillow turns this one format upright itself, and drops the tag.
    try:
        # The base method, because PNG's would decode the whole image to look behind it.
        tag = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
        return EXIF_ORIENTATIONS.get(tag, Orientation())
    except Exception:  # Damaged metadata is no reason to refuse the pixels.
        return Orientation()


def from_pillow(image: Image.Image) -> Pixels:
    if image.mode == "F" or image.mode.startswith("I"):
        pixels = to_pixels(upright_values(image, image.mode))
        # Pillow inverts a white-is-zero TIFF only if it has 8 bits or fewer.
        tags = getattr(image, "tag_v2", {})
        return ~pixels if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else pixels
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    transparent = image.has_transparency_data
    return to_pixels(upright_values(image, mode + "A" * transparent, flatten=transparent))


def upright_values(image: Image.Image, mode: str, *, flatten: bool = False) -> NDArray[Any]:
    """The image's values in `mode`. `flatten` blends its transparency away."""

    def values(part: Image.Image) -> NDArray[Any]:
        converted = np.asarray(part if part.mode == mode else part.convert(mode))
        return blend(converted) if flatten else np.atleast_3d(converted)

    orientation = orientation_of(image)
    width, height = image.size
    parts = strips(width, height)
    if len(parts) <= 1 and not any(orientation):
        return values(image)
    corner = values(image.crop((0, 0, 1, 1)))
    upright = np.empty((*orientation.upright_size(image.size)[::-1], corner.shape[2]), corner.dtype)
    stored = upright[:: -1 if orientation.mirror_y else 1, :: -1 if orientation.mirror_x else 1]
    stored = stored.swapaxes(0, 1) if orientation.swap else stored
    for rows in parts:
        stored[rows] = values(image.crop((0, rows.start, width, rows.stop)))
    return upright
