"""TIFF files. tifffile knows their axes, bands and no-data values, and Pillow their colours."""

import io
import logging
import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hogdet.core.arrays import Pixels
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.media.levels import Bands, band_indices, to_pixels, without_gaps
from hogdet.media.pillow import EXIF_ORIENTATIONS, Orientation, check_size, from_pillow

Picture = Callable[[Bands | None], Pixels]

_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_WITH_AXES = "imagej", "ome", "shaped", "lsm", "fluoview", "qpi"
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_PREMULTIPLIED, _OPACITY = 1, 2
_OPAQUE = 1, 255, 65535
_USUAL_CODECS = "NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "JPEG", "OJPEG"
"""Pillow lacks most others, such as JPEG 2000, WebP and LERC."""
_ORIENTATION, _GDAL_METADATA, _GDAL_NODATA = 274, 42112, 42113
_MOST_UNNAMED_CHANNELS = 8
_MOST_BANDS_LAST = 16
"""tifffile saves (height, width, bands) as pages this narrow, unless it is told what they are."""

# What it cannot mend it raises. With no handler, Python would print the rest.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def is_tiff(stored: StrPath | bytes) -> bool:
    if isinstance(stored, bytes):
        return stored.startswith(_SIGNATURES)
    with Path(stored).open("rb") as file:
        return file.read(4) in _SIGNATURES


class Tiff:
    """An open file. A picture is a page or, where the file has axes, all of a moment's channels."""

    def __init__(self, stored: StrPath | bytes) -> None:
        import tifffile

        self._stored = stored
        # An OME file may name others, which a batch comes to in their turn.
        self._file: Any = tifffile.TiffFile(self._source(), _multifile=False)

    def close(self) -> None:
        self._file.close()
        if "_pillow" in self.__dict__:
            self._pillow.close()

    def pictures(self) -> Iterator[Picture]:
        """For each, a function that decodes it. There is at least one."""
        described = any(getattr(self._file, f"is_{kind}") for kind in _WITH_AXES)
        if described or not self._file.pages:
            self._check_last_page()
        stacks = [each for each in self._file.series if not _is_aid(each)] if described else []
        if any(self._has_channels(s) or s.is_truncated or _has_bands_last(s) for s in stacks):
            for stack in stacks:
                yield from self._stack_pictures(stack)
            return
        for index in range(len(self._file.pages)):
            page = self._file.pages[index].aspage()
            if not (index and _is_aid(page)):
                yield partial(self._page_pixels, page, index)
        self._check_last_page()

    def _check_last_page(self) -> None:
        """tifffile stops quietly at a page that points to a missing one."""
        if self._file.pages:
            self._file.filehandle.seek(self._file.pages.next_page_offset)
        if not self._file.pages or any(self._file.filehandle.read(self._file.tiff.offsetsize)):
            raise OSError("a page is missing")

    def _source(self) -> Any:
        return io.BytesIO(self._stored) if isinstance(self._stored, bytes) else self._stored

    @cached_property
    def _pillow(self) -> Image.Image:
        return Image.open(self._source())

    def _page_pixels(self, page: Any, index: int, bands: Bands | None) -> Pixels:
        _check(page)
        if _holds_measurements(page) and (bands or not _is_plain(page)):
            return _to_pixels(_by_band(page.asarray(), page), page, bands)
        self._pillow.seek(index)
        pixels = from_pillow(self._pillow)
        return to_pixels(pixels, bands=bands)

    def _has_channels(self, stack: Any) -> bool:
        """tifffile calls any stack's pages channels, unless it is told what they are."""
        if (
            "C" not in stack.axes[: -len(stack.keyframe.shape)]
            or stack.keyframe.photometric == _RGB
        ):
            return False
        is_named = re.search(r"mode=composite|<Channel [^>]*Name=", stack.keyframe.description)
        is_few = stack.shape[stack.axes.index("C")] <= _MOST_UNNAMED_CHANNELS
        return bool(is_few or is_named or stack.kind not in ("imagej", "ome"))

    def _stack_pictures(self, stack: Any) -> Iterator[Picture]:
        page = stack.keyframe
        if _has_bands_last(stack):
            check_size(*stack.shape)
            yield lambda bands: _to_pixels(stack.asarray(), page, bands)
            return
        axes = stack.axes[: -len(page.shape)]
        planes = np.arange(stack.size // page.size).reshape(stack.shape[: len(axes)])
        joins = self._has_channels(stack)
        planes = np.moveaxis(planes, axes.index("C"), -1) if joins else planes[..., None]
        for channels in planes.reshape(-1, planes.shape[-1]).tolist():
            yield partial(self._joined, stack, channels)

    def _joined(self, stack: Any, channels: list[int], bands: Bands | None) -> Pixels:
        page = stack.keyframe
        _check(page, len(channels))
        planes = [_by_band(self._plane(stack, index), page) for index in channels]
        return _to_pixels(np.concatenate(planes, axis=2), page, bands)

    def _plane(self, stack: Any, index: int) -> Any:
        page = stack.keyframe
        if stack.is_truncated:  # ImageJ describes only the first page of a large stack.
            kind, start = self._file.byteorder + page.dtype.char, stack.dataoffset
            return self._file.filehandle.read_array(kind, page.size, start + index * page.nbytes)
        return np.zeros(page.shape, page.dtype) if stack[index] is None else stack[index].asarray()


def _is_aid(page_or_stack: Any) -> bool:
    page = page_or_stack.keyframe
    # An Aperio slide does not mark its smaller copies.
    is_copy = page.parent.is_svs and page.shape != page.parent.pages.first.shape
    return bool(page.is_reduced or page.is_mask or is_copy)


def _has_bands_last(stack: Any) -> bool:
    if stack.axes == "QYX":
        return bool(stack.shape[2] <= _MOST_BANDS_LAST < min(stack.shape[:2]))
    return stack.axes in ("YXC", "YXS") and len(stack.keyframe.shape) == 2


def _check(page: Any, channels: int = 1) -> None:
    check_size(page.imagewidth, page.imagelength, page.samplesperpixel * channels)
    if page.imagedepth > 1:
        raise HogdetError("it is a volume in one page; save it with a page for each slice")


def _holds_measurements(page: Any) -> bool:
    """And not the codes of a palette, inks or another colour space."""
    return page.photometric <= _RGB and page.dtype is not None and np.min(page.bitspersample) >= 8


def _colours(page: Any) -> int:
    return 3 if page.photometric == _RGB else 1


def _has_opacity(page: Any) -> bool:
    marked = tuple(page.extrasamples) in ((), (_PREMULTIPLIED,), (_OPACITY,))
    return marked and page.samplesperpixel == _colours(page) + 1


def _is_plain(page: Any) -> bool:
    """Whether it is an ordinary 8-bit picture."""
    no_more_bands = page.samplesperpixel == _colours(page) or _has_opacity(page)
    codec = getattr(page.compression, "name", None)
    return no_more_bands and page.dtype == np.uint8 and codec in _USUAL_CODECS


def _by_band(values: NDArray[Any], page: Any) -> NDArray[Any]:
    """As (height, width, bands), whether they are stored in planes or pixel by pixel."""
    planes = values.reshape(page.shaped)[:, 0]
    return planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)


def _to_pixels(values: NDArray[Any], page: Any, bands: Bands | None) -> Pixels:
    count = values.shape[2]
    opacity = bands is None and _has_opacity(page) and count == page.samplesperpixel
    # Programs mark any fourth band as opacity. Deep infrared is told by being nowhere opaque.
    opacity = opacity and (values.dtype == np.uint8 or values[..., -1].max() in _OPAQUE)
    if not opacity:
        bands = bands or _marked_colours(page) or tuple(range(1, min(count, 3) + 1))
        values = values[..., band_indices(bands, count)]
    # In 8 bits nothing is scaled, and the no-data value is as likely a shadow or a highlight.
    if _GDAL_NODATA in page.tags and values.dtype != np.uint8:
        for band in np.moveaxis(values, 2, 0)[: values.shape[2] - opacity]:
            without_gaps(band, _no_data(band, page.tags[_GDAL_NODATA].value))
    pixels = to_pixels(values, bands=None if opacity else range(1, values.shape[2] + 1))
    if page.photometric == _WHITE_IS_ZERO:
        pixels = ~pixels
    return EXIF_ORIENTATIONS.get(page.tags.valueof(_ORIENTATION), Orientation()).apply(pixels)


def _no_data(band: NDArray[Any], text: str) -> NDArray[np.bool_]:
    value = float(text.replace(",", ".").strip() or math.nan)
    if band.dtype.kind != "f":
        return np.asarray(band == value)
    # The most negative float is a favourite, and is often written with too few digits.
    gaps = np.abs(band) > 1e38 if abs(value) > 1e38 else band == band.dtype.type(value)
    return np.asarray(gaps | ~np.isfinite(band))


def _marked_colours(page: Any) -> Bands | None:
    """The bands that GDAL has noted as red, green and blue."""
    notes = str(page.tags.valueof(_GDAL_METADATA))
    roles = re.findall(r'sample="(\d+)" role="colorinterp">(\w+)<', notes)
    found = {colour.lower(): int(sample) + 1 for sample, colour in roles}
    wanted = ("red", "green", "blue")
    return tuple(found[colour] for colour in wanted) if found.keys() >= set(wanted) else None
