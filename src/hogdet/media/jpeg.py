"""What only JPEG needs: decoding at a smaller size, and noticing that the data ran out."""

import io
import math
import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from hogdet.core.arrays import Pixels
from hogdet.core.files import StrPath

LARGE = 3_000_000
"""With fewer pixels there is little to save, and a file gives just what its array gives."""

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Neither a stuffed byte nor a restart.
_START_OF_SCAN, _END_OF_IMAGE = 0xDA, 0xD9
_LOOK_AHEAD = bytes(16)  # The decoder reads a little beyond what it needs.


class Reduced(NamedTuple):
    """An upright image, perhaps with fewer pixels than it has."""

    pixels: Pixels
    size: tuple[int, int]
    """The full width and height."""
    step: int = 1
    """Full pixels to one of these, along each side."""
    origin: tuple[int, int] = (0, 0)
    """Where these start. Mirroring brings a last, partial pixel first, so it can be below 0."""

    @staticmethod
    def whole(pixels: Pixels) -> "Reduced":
        return Reduced(pixels, (pixels.shape[1], pixels.shape[0]))

    def part(self, box: tuple[int, int, int, int]) -> tuple[Pixels, tuple[int, int]]:
        """The pixels that cover a box of the full image, and where in that image they start."""
        (x, y), step = self.origin, self.step
        left, top = (box[0] - x) // step, (box[1] - y) // step
        right, bottom = math.ceil((box[2] - x) / step), math.ceil((box[3] - y) / step)
        return self.pixels[top:bottom, left:right], (x + left * step, y + top * step)


def is_large_jpeg(image: Image.Image) -> bool:
    return isinstance(image, JpegImageFile) and image.width * image.height >= LARGE


def reduce_decoding(image: Image.Image, most: float) -> int:
    """Has a JPEG decoded 2, 4 or 8 times smaller, from its low frequencies alone."""
    step = next((each for each in (8, 4, 2) if each <= min(most, *image.size)), 1)
    width = image.width
    drafted = image.draft(None, (width // step, image.height // step))
    return round(width / drafted[1][2]) if drafted else 1


def bytes_of(stored: StrPath | bytes) -> bytes:
    return stored if isinstance(stored, bytes) else Path(stored).read_bytes()


def check_scans(image: JpegImageFile, stored: StrPath | bytes) -> None:
    """Raises OSError unless a progressive file's scans bring every coefficient's last bit.

    Without its later scans it decodes with no complaint, and is blurred.
    """
    if not image.info.get("progressive"):
        return
    data, place = bytes_of(stored), 2
    finished: set[tuple[int, int]] = set()
    while (marker := _MARKER.search(data, place)) and marker[0][1] != _END_OF_IMAGE:
        place = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        header = data[marker.end() + 3 : place]
        if marker[0][1] == _START_OF_SCAN and len(header) > 3:
            *channels, first, last, bits = header  # Each channel's id comes before its tables'.
            if bits & 0xF == 0:
                finished.update(product(channels[::2], range(first, last + 1)))
    if len(finished) < 64 * image.layers:
        raise OSError("its last scans are missing")


def decode_to_the_end(image: JpegImageFile, stored: StrPath | bytes) -> None:
    """Raises OSError if the compressed data stops before the last pixel.

    At an early marker, libjpeg paints the rest mid-grey, with a warning that Pillow drops.
    So a picture that ends in that grey is decoded again without the marker, and then runs dry.
    """
    assert image.fp is not None
    start = image.fp.tell()  # Opening stops just after the header of the first scan.
    image.load()
    check_scans(image, stored)
    last = np.array(image.getpixel((image.width - 1, image.height - 1)))
    if np.abs(last - 127.5).max() > 1:
        return
    data = bytes_of(stored)
    # The header's length counts the scan's channels. With several scans, markers are in order.
    header = b"\xff\xda\x00" + bytes([6 + 2 * image.layers])
    whole_scan = data.endswith(header, 0, start - 4 - 2 * image.layers)
    if whole_scan and not image.info.get("progressive") and (end := _MARKER.search(data, start)):
        with Image.open(io.BytesIO(data[: end.start()] + _LOOK_AHEAD)) as again:
            again.draft(None, (1, 1))
            again.load()
