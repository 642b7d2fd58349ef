"""A crop has no surroundings, which the networks need. So it is pasted among background."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats, Pixels, Planes
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.window import Window
from hogdet.training.data.images import Images
from hogdet.training.data.views import Views

LARGEST = 256  # Pixels across a typical object. No network sees nearly as many.
FADE = 0.15  # Of a patch's sides. The background has the same seams, so they give nothing away.
CROP_SHARE, LOOSEST = 0.08, 1.3


@dataclass(frozen=True, eq=False, kw_only=True)
class Collage(LabelledImage):
    """Its pixels are made when they are needed, so that only the cache holds them."""

    make: Callable[[], Pixels]

    def pixels(self) -> Pixels:
        return self.make()


def as_scenes(crops: Images) -> Dataset:
    """Each positive crop becomes a picture with one box. The negatives stay as they are."""
    scale = min(LARGEST / np.median(np.sqrt(geometry.areas(crops.objects.boxes))), 1)
    scenes = list(crops.dataset.images)
    for index, box in zip(crops.objects.image.tolist(), crops.objects.boxes, strict=True):
        size = np.ceil(scale * geometry.sizes(box))
        # Pictures with their boxes in the same place would pass for frames of one view.
        corner = np.round(size * np.random.default_rng(index).uniform(0.4, 1, 2))
        width, height = (2.4 * size).astype(int).tolist()
        place = np.concatenate([corner, corner + size])
        crop, make = crops[index], partial(_collage, crops, index, box, place, (width, height))
        labels = place[None], crop.class_id, crop.ignore
        scenes[index] = Collage(
            crop.name, np.zeros(0, np.uint8), (width, height), *labels, complete=True, make=make
        )
    return replace(crops.dataset, images=tuple(scenes))


def _collage(crops: Images, index: int, box: Boxes, place: Boxes, size: tuple[int, int]) -> Pixels:
    random, tile = np.random.default_rng(index), geometry.sizes(place)
    negatives = np.flatnonzero(~crops.has_objects)
    canvas = np.zeros((3, size[1], size[0]), np.float32)
    for step in random.permutation(list(product((-1, 0, 1, 2), repeat=2))):
        other = int(random.choice(negatives if len(negatives) else len(crops)))
        # Without negatives, a small part of an object must do for background.
        share = min(*(crops.sizes[other] / tile), 1) * (1 if len(negatives) else 0.3)
        corner = (crops.sizes[other] - share * tile) * random.random(2)
        patch = np.concatenate([corner, corner + share * tile])
        paste(canvas, place + np.tile(step * tile, 2), partial(_cut, crops, other, patch))
    paste(canvas, place, partial(_cut, crops, index, box))
    return np.ascontiguousarray(canvas.transpose(1, 2, 0), np.uint8)


def _cut(crops: Images, index: int, box: Boxes, shape: Floats, growth: Floats) -> Planes:
    width, height = shape.tolist()
    planes: Planes = crops.pyramid(index).cut(box[None], height, width, growth=tuple(growth))[0]
    return planes


def paste(canvas: Floats, place: Boxes, cut: Callable[[Floats, Floats], Planes]) -> None:
    """Cover a box of whole pixels, and fade out around it."""
    size = geometry.sizes(place).astype(int)
    margin = np.ceil(FADE * size).astype(int)
    near, outer = place[:2].astype(int) - margin, size + 2 * margin
    low, high = np.maximum(-near, 0), np.minimum(canvas.shape[:0:-1] - near, outer)
    if (low < high).all():
        across, down = map(partial(np.pad, mode="linear_ramp"), map(np.ones, size), margin)
        seen = np.s_[..., low[1] : high[1], low[0] : high[0]]
        part = canvas[:, near[1] + low[1] : near[1] + high[1], near[0] + low[0] : near[0] + high[0]]
        part += np.outer(down, across)[seen] * (cut(outer, outer / size)[seen] - part)


def as_crops(windows: Planes, views: Views, window: Window, random: np.random.Generator) -> None:
    """The reverse, for `classify`: a few windows lose all but their object, whose edge repeats."""
    rows = np.flatnonzero(random.random(len(views)) < CROP_SHARE)
    truth, frame = views.truth[rows], views.frame[rows]
    scale = window.object_size / geometry.sizes(frame)
    centres = (geometry.centres(truth) - geometry.centres(frame)) * scale + np.divide(
        window.size, 2
    )
    sizes = geometry.sizes(truth) * scale * LOOSEST ** random.uniform(-1, 1, (len(rows), 1)).clip(0)
    limits = geometry.around(centres, sizes - 1).astype(int).clip(0, window.size[0] - 1)
    for row, (left, top, right, bottom) in zip(rows, limits.tolist(), strict=True):
        planes = windows[row]
        planes[..., :left], planes[..., right:] = planes[..., [left]], planes[..., [right]]
        planes[:, :top], planes[:, bottom:] = planes[:, [top]], planes[:, [bottom]]
