"""The one way into an image: a file, a Pillow image or an array becomes upright 8-bit pixels."""

import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path, PurePath
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from hogdet.core.arrays import Pixels
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath, list_files
from hogdet.core.output_kinds import without_own_pictures
from hogdet.media.deep_colour import is_deep_colour, read_deep_colour
from hogdet.media.jpeg import (
    Reduced,
    bytes_of,
    check_scans,
    decode_to_the_end,
    is_large_jpeg,
    reduce_decoding,
)
from hogdet.media.levels import Bands, to_pixels
from hogdet.media.pillow import MAX_PIXELS, check_size, from_pillow, orientation_of
from hogdet.media.pillow import Orientation as Orientation
from hogdet.media.tiff import Tiff, is_tiff
from hogdet.media.video import is_video

ImageSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | NDArray[Any]

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".avif", ".heic", ".heif"}
)

_PAGED_FORMATS = "GIF", "PNG", "WEBP", "AVIF"
"""In other formats, further images are previews, depth maps or layers."""

# Pillow warns from half its limit. Appended, so that a program's own filters come first.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, append=True)


class ImageError(HogdetError):
    """This image cannot be read. A batch, or training, goes on to the next."""


class Header(NamedTuple):
    size: tuple[int, int]
    """Width and height of the upright image."""
    orientation: Orientation


def read_image(source: ImageSource, *, bgr: bool = False, bands: Bands | None = None) -> Pixels:
    """Upright, C-contiguous uint8 pixels: (height, width, 3) RGB, or (height, width, 1).

    An array that already is that is not copied, and the result may be read-only. `bgr` gives
    the channel order of an array; files and Pillow images state their own. `bands` chooses one
    to three channels, counted from 1. Of several pages, this reads the first, as labelling
    programs do.
    """
    if isinstance(source, np.ndarray):
        return to_pixels(np.asarray(source), bgr, bands)
    if isinstance(source, Image.Image):
        with _explained(getattr(source, "filename", "") or "the Pillow image"):
            return to_pixels(from_pillow(source), bands=bands)
    stored = _stored(source)
    with _opened(stored) as image:
        return _decoded(image, stored, bands)


def read_reduced(
    source: ImageSource, most: Callable[[int, int], float], *, bgr: bool = False
) -> Reduced:
    """A source of one page, up to `most(width, height)` times smaller if that is quicker."""
    if isinstance(source, np.ndarray | Image.Image):
        return Reduced.whole(read_image(source, bgr=bgr))
    stored = _stored(source)
    with _opened(stored) as image:
        if _has_pages(image):
            raise HogdetError("it has several pages; search each of them with detect_many")
        if isinstance(image, Tiff) or not is_large_jpeg(image):
            return Reduced.whole(_decoded(image, stored))
        turn = orientation_of(image)
        width, height = turn.upright_size(image.size)
        step = reduce_decoding(image, most(width, height))
        origin = -(-width % step) * turn.mirror_x, -(-height % step) * turn.mirror_y
        return Reduced(_decoded(image, stored), (width, height), step, origin)


def read_pages(
    source: ImageSource, *, bgr: bool = False, bands: Bands | None = None
) -> Iterator[tuple[int | None, ImageSource]]:
    """Each page's number, from 0, and its pixels. A lone page has no number.

    A large JPEG is passed on as it is, so that `read_reduced` may decode less of it.
    """
    if isinstance(source, np.ndarray | Image.Image):
        yield None, read_image(source, bgr=bgr, bands=bands)
        return
    stored = _stored(source)
    with _opened(stored) as image:
        if not _has_pages(image):
            later = bands is None and not isinstance(image, Tiff) and is_large_jpeg(image)
            yield None, stored if later else _decoded(image, stored, bands)
        elif isinstance(image, Tiff):
            yield from enumerate(picture(bands) for picture in image.pictures())
        else:
            for number in _turn_pages(image):
                yield number, _decoded(image, stored, bands)


def read_header(path: StrPath) -> Header:
    """Size and orientation. Only a file that may be cut short is decoded, to see if it is."""
    with _opened(path) as image:
        if isinstance(image, Tiff):  # Labelling programs all see a TIFF upright.
            height, width, _ = _decoded(image, path).shape
            return Header((width, height), Orientation())
        orientation = orientation_of(image)
        if not _seems_whole(path, image):
            image.load()
        elif isinstance(image, JpegImageFile):
            check_scans(image, path)
        return Header(orientation.upright_size(image.size), orientation)


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_one_array(given: object) -> bool:
    """Whether it is a single image, whose rows a loop would take for a stack of grey images."""
    return isinstance(given, np.ndarray) and given.ndim == 3 and given.shape[2] <= 4


def is_stored(given: object) -> bool:
    """Whether it is one image file: a path, its bytes or a file object."""
    kinds = str, os.PathLike, bytes, bytearray, memoryview
    return isinstance(given, kinds) or hasattr(given, "read")


def list_images(folder: StrPath) -> list[Path]:
    """The image files in and below a folder, sorted, without hogdet's own drawings."""
    return without_own_pictures(path for path in list_files(folder) if is_image(path))


def _stored(source: Any) -> StrPath | bytes:
    """A path or bytes, which unlike a file object can be opened twice."""
    if not is_stored(source):
        raise ImageError(
            "an image must be a path, bytes, a binary file, a Pillow image or a NumPy array, not "
            + type(source).__name__
            + ("; cv2.imread gives None for a file that it cannot read" if source is None else "")
        )
    if isinstance(source, str | os.PathLike):
        with _explained(source):  # A pipe, such as /dev/stdin, can be read only once.
            return Path(source).read_bytes() if Path(source).is_fifo() else source
    with _explained("the file object"):
        if isinstance(source, io.TextIOBase):
            raise HogdetError('it is open as text; open it with mode "rb"')
        if getattr(source, "seekable", bool)():
            source.seek(0)  # As Pillow does, so a buffer that was just written can be read.
        return bytes(source.read() if hasattr(source, "read") else source)


@contextmanager
def _explained(name: StrPath) -> Iterator[None]:
    """Turns whatever a decoder raises into one line about the file."""
    try:
        yield
    except Exception as error:  # Decoders raise many types on damaged data.
        if isinstance(error, HogdetError):
            problem = str(error)
        elif isinstance(error, MemoryError):
            problem = "there is not enough memory to decode it; shrink it or cut it up"
        elif isinstance(error, Image.DecompressionBombError):
            problem = f"it has over {MAX_PIXELS // 10**6} megapixels; shrink it or cut it up"
        elif isinstance(error, UnidentifiedImageError):
            problem = "it is empty, or not in a format that Pillow reads; save it as JPEG or PNG"
        elif isinstance(error, OSError) and error.strerror:
            problem = f"cannot read it ({error.strerror}); check the path"
        else:
            problem = f"the image is damaged or cut short ({error}); copy or save it again"
        raise ImageError(f"{name}: {problem}") from error


@contextmanager
def _opened(stored: StrPath | bytes) -> Iterator[ImageFile | Tiff]:
    with _explained("the image's bytes" if isinstance(stored, bytes) else stored):
        if not isinstance(stored, bytes) and is_video(stored):
            raise HogdetError(
                "it is a video or a URL, not an image file; use detect_video or `hogdet detect`"
            )
        if is_tiff(stored):
            with closing(Tiff(stored)) as tiff:
                yield tiff
            return
        with Image.open(io.BytesIO(stored) if isinstance(stored, bytes) else stored) as image:
            check_size(*image.size)
            if image.format == "EPS":  # Pillow would run it, through Ghostscript.
                raise UnidentifiedImageError
            yield image


def _decoded(
    image: ImageFile | Tiff, stored: StrPath | bytes, bands: Bands | None = None
) -> Pixels:
    """A TIFF's first picture, or another file's current one."""
    if isinstance(image, Tiff):
        return next(image.pictures())(bands)
    if isinstance(image, JpegImageFile):
        decode_to_the_end(image, stored)
    elif is_deep_colour(image):
        return read_deep_colour(image, bytes_of(stored), bands)
    return to_pixels(from_pillow(image), bands=bands)


def _has_pages(image: ImageFile | Tiff) -> bool:
    if isinstance(image, Tiff):
        return any(islice(image.pictures(), 1, None))
    return image.format in _PAGED_FORMATS and getattr(image, "is_animated", False)


def _turn_pages(image: ImageFile) -> Iterator[int]:
    """Moves the image to each of its pages."""
    for index in count():
        try:
            image.seek(index)
        except EOFError:
            return
        check_size(*image.size)
        yield index


def _seems_whole(path: StrPath, image: Image.Image) -> bool:
    ending = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}.get(image.format or "")
    if ending is None:
        return False
    with Path(path).open("rb") as file:
        file.seek(-len(ending), os.SEEK_END)
        return file.read() == ending
