"""The one rule by which the values of an array, a file or a video frame become 8-bit pixels."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hogdet.core.arrays import Pixels
from hogdet.core.errors import HogdetError

Bands = Sequence[int]
"""One to three of a picture's channels, counted from 1: grey, or red, green and blue."""

BACKGROUND = 255
"""The level that shows through transparent pixels."""

STRIP_PIXELS = 1 << 21
"""Large images are converted this much at a time, so that no step holds another whole copy."""

_OVERSHOOT = 1.1
"""Resampling and sharpening leave values a little above white."""
_NARROW = 1 / 4
"""An image that spans less than this share of its range is stretched."""
_MOST_DEFECTS = 1 / 100
"""The share of a sensor that may be dead or hot: a few columns' worth."""
_SAMPLE_SIDE = 256


def to_pixels(values: NDArray[Any], bgr: bool = False, bands: Bands | None = None) -> Pixels:
    """From (height, width) or (height, width, 1 to 4). A second or fourth channel is opacity."""
    if values.ndim == 2:
        values = values[:, :, None]
    if bands is not None and values.ndim == 3:
        values, bgr = values[..., band_indices(bands, values.shape[2])], False
        if values.shape[2] == 2:  # No blue.
            return to_pixels(values[..., [0, 1, 1]]) * np.array([1, 1, 0], np.uint8)
    if values.ndim != 3 or not 1 <= values.shape[2] <= 4 or values.dtype.kind not in "buif":
        raise HogdetError(
            f"an image array must hold numbers as (height, width) or (height, width, 1 to 4 "
            f"channels), not {values.dtype} of shape {values.shape}"
            + "; choose among its channels with read_image(array, bands=...)"
            * (values.ndim == 3)
        )
    height, width, channels = values.shape
    colours = 3 if channels >= 3 else 1
    if channels > colours and not values[..., colours].any():  # Padding, as in a screen grab.
        values, channels = values[..., :colours], colours
    if values.dtype != np.uint8 or channels != colours:
        parts = [values[..., :colours], values[..., colours:]]  # Opacity has a range of its own.
        ranges = [_value_range(part) for part in parts]
        values = np.empty((height, width, colours), np.uint8)
        for rows in strips(width, height):
            levels = [_to_levels(p[rows], *span) for p, span in zip(parts, ranges, strict=True)]
            values[rows] = levels[0] if channels == colours else blend(np.dstack(levels))
    if bgr and colours == 3:  # Several times faster than copying a reversed view.
        values = np.dstack([values[..., channel] for channel in (2, 1, 0)])
    return np.ascontiguousarray(values)


def blend(levels: NDArray[np.uint8]) -> Pixels:
    """Lays levels whose last channel is opacity over the background."""
    opacity = levels[..., -1:].astype(np.uint16)
    blended = levels[..., :-1] * opacity + BACKGROUND * (255 - opacity)
    return np.asarray((blended + 127) // 255, np.uint8)


def band_indices(bands: Bands, count: int) -> list[int] | slice:
    numbers = list(bands) if isinstance(bands, Sequence | np.ndarray) else [bands]
    if not (1 <= len(numbers) <= 3 and all(isinstance(each, Integral) for each in numbers)):
        raise HogdetError(f"bands must be one to three whole numbers, not {bands!r:.40}")
    if not all(1 <= each <= count for each in numbers):
        raise HogdetError(f"its bands are numbered from 1 to {count}, so {numbers} cannot be read")
    indices = [each - 1 for each in numbers]
    return slice(len(indices)) if indices == list(range(len(indices))) else indices


def without_gaps(band: NDArray[Any], gaps: NDArray[np.bool_]) -> None:
    """Fills them with the median, which has no say in the range and makes the faintest edge."""
    known = band[~gaps]
    sample = known[:: known.size // _SAMPLE_SIDE**2 + 1]
    band[gaps] = np.quantile(sample, 0.5, method="lower") if known.size else 0


def strips(width: int, height: int) -> list[slice]:
    step = max(STRIP_PIXELS // max(width, 1), 1)
    return [slice(top, min(top + step, height)) for top in range(0, height, step)]


def _value_range(values: NDArray[Any]) -> tuple[float, float]:
    """The values that become 0 and 255.

    8-bit data in a wider type comes back exactly. Otherwise white is the first of 1, 3, 7, ...
    255, ... 4095, ... that holds the brightest value, which finds the depth that the camera used.
    A dim or flat image is stretched, so as to keep its gradients.
    """
    if values.size == 0 or values.dtype == np.uint8:
        return 0, 255
    darkest, brightest = float(values.min()), float(values.max())
    if not math.isfinite(brightest - darkest):
        raise HogdetError("the image holds NaN or infinity; replace those values (np.nan_to_num)")
    if white := _white_if_eight_bit(values, darkest, brightest):
        return 0, white
    darkest, brightest = _without_defects(values, darkest, brightest)
    if white := _white_if_eight_bit(values, darkest, brightest):
        return 0, white

    bits = max(math.ceil(math.log2(max(brightest, 0) / _OVERSHOOT + 1)), 1)
    black, top = min(darkest, 0), max(2.0 ** min(bits, 64) - 1, brightest)
    if 0 < brightest - darkest < _NARROW * (top - black):
        return darkest, brightest
    return black, top


def _white_if_eight_bit(values: NDArray[Any], darkest: float, brightest: float) -> int | None:
    """255, 1 or 65535 if the values are v, v / 255 or v * 257, with v a whole level."""
    row_step, column_step = (side // _SAMPLE_SIDE + 1 for side in values.shape[:2])
    sample = values[::row_step, ::column_step].astype(np.float64).clip(darkest, brightest)
    for white in (255, 65535) if values.dtype.kind in "iu" else (1, 255, 65535):
        if darkest >= 0 and white / 256 < brightest <= white:
            levels = np.append(sample, brightest) * (255 / white)
            if np.abs(levels - np.rint(levels)).max() < 1e-3:
                return white
    return None


def _without_defects(values: NDArray[Any], darkest: float, brightest: float) -> tuple[float, float]:
    """The darkest and brightest values, leaving out dead and hot pixels.

    A defect is too thin to fill a 3x3 patch, and lies far outside the range of what does.
    A small object fills one, so it counts, where a percentile would drop it.
    """
    height, width = (side - side % 3 for side in values.shape[:2])
    if not height or not width:
        return darkest, brightest
    ninths = [values[y:height:3, x:width:3] for y, x in product(range(3), repeat=2)]
    low, high = float(reduce(np.maximum, ninths).min()), float(reduce(np.minimum, ninths).max())
    reach = 2 * (high - low)
    least, most = np.float64(low - reach), np.float64(high + reach)
    if reach <= 0 or (least <= darkest and brightest <= most):
        return darkest, brightest
    sound = (values >= least) & (values <= most)
    if sound.mean() < 1 - _MOST_DEFECTS:  # Fine lines, and not defects.
        return darkest, brightest
    kept = values[sound]
    return float(kept.min()), float(kept.max())


def _to_levels(values: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return values
    scaled = (values.astype(np.float64).clip(black, white) - black) / (white - black) * 255
    return np.asarray(np.rint(scaled), np.uint8)
