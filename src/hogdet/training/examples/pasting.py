"""An example that is a crop has no surroundings, so it is given some from the picture."""

import numpy as np

from hogdet.core.arrays import Boxes, Floats, Pixels
from hogdet.media.levels import BACKGROUND

PLACES, POINTS = 300, 64
FADE = 0.25  # Of the crop's sides.


def source_of(crop: Pixels, picture: Pixels) -> Boxes | None:
    """The box that a crop was cut from, if it was cut from this picture."""
    (height, width), spare = crop.shape[:2], np.subtract(picture.shape[:2], crop.shape[:2]) + 1
    if min(spare) < 1:
        return None
    # Each pixel that is compared rules out most of the places that are left, the rarest first.
    levels = crop.mean(axis=2)
    points = np.argsort(-np.abs(levels - np.median(levels)), axis=None)
    (y, *ys), (x, *xs) = np.divmod(points[:: -(-len(points) // POINTS)], width)
    top, left = np.nonzero((picture[y : y + spare[0], x : x + spare[1]] == crop[y, x]).all(axis=2))
    for y, x in zip(ys, xs, strict=True):
        same = (picture[top + y, left + x] == crop[y, x]).all(axis=1)
        top, left = top[same], left[same]
    return (
        np.array([left[0], top[0], left[0] + width, top[0] + height], float) if len(top) else None
    )


def pasted(
    crop: Pixels, opacity: Floats, picture: Pixels, random: np.random.Generator
) -> tuple[Pixels, Boxes]:
    """A small picture that holds the crop, and its box there. Opacity runs from 0 to 1."""
    rows, columns = np.nonzero(opacity > opacity.max() / 4)
    seen = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    opacity = opacity[seen][..., None]
    paint = np.broadcast_to(crop[seen] - (1 - opacity) * BACKGROUND, (*opacity.shape[:2], 3))
    size = np.array(paint.shape[:2])

    corner = _place(paint, opacity, picture, random)
    rows, columns = (
        np.clip(start + np.arange(-own, 2 * own), 0, side - 1)
        for start, own, side in zip(corner, size, picture.shape[:2], strict=True)
    )
    image = picture[np.ix_(rows, columns)] * np.ones(3)
    # A photograph's edge repeats and fades. A cut-out's is sharp.
    margins = np.ceil(FADE * size).astype(int) * (opacity.min() == 1)
    padding = [*zip(margins, margins, strict=True), (0, 0)]
    down, across = (
        np.pad(np.ones(n), m, "linear_ramp") for n, m in zip(size, margins, strict=True)
    )
    part = image[tuple(map(slice, size - margins, 2 * size + margins))]
    change = np.pad(paint, padding, "edge") - np.pad(opacity, padding, "edge") * part
    part += np.outer(down, across)[..., None] * change
    return image.clip(0, 255).round().astype(np.uint8), np.r_[size[::-1], 2.0 * size[::-1]]


def _place(paint: Floats, opacity: Floats, picture: Pixels, random: np.random.Generator) -> Floats:
    """The top left corner at which the picture best continues the crop's border."""
    size = np.array(paint.shape[:2])
    ring = random.integers(size, size=(POINTS, 2))
    axis = np.arange(POINTS) % 2
    ring[np.arange(POINTS), axis] = random.integers(2, size=POINTS) * (size[axis] - 1)
    corners = random.integers(np.maximum(picture.shape[:2] - size, 1), size=(PLACES, 2))
    y, x = np.minimum(corners[:, None] + ring, np.subtract(picture.shape[:2], 1)).T
    found, border = picture[y.T, x.T], tuple(ring.T)
    wanted = paint[border] + (1 - opacity[border]) * np.median(found, axis=(0, 1))
    best: Floats = corners[np.abs(found - wanted).mean(axis=(1, 2)).argmin()]
    return best
