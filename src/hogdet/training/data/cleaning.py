"""Make a data set fit to train on, so that no one box can stop training."""

import dataclasses
from itertools import compress

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes
from hogdet.core.errors import HogdetError
from hogdet.core.words import counted
from hogdet.datasets import Dataset, LabelledImage
from hogdet.datasets.drafts import listed
from hogdet.detection.crops import object_in_crop
from hogdet.training.data.cache import Cache
from hogdet.training.recipe import Recipe
from hogdet.training.workers import Workers

SMALLEST_SIDE = 3.0
SMALLEST_AREA = 36.0


def box_name(image: LabelledImage, box: Boxes) -> str:
    return f"{image.name} {np.round(box).astype(int).tolist()}"


def cleaned(
    dataset: Dataset,
    recipe: Recipe,
    cache: Cache,
    workers: Workers,
    window: tuple[int, int] | None = None,
    margin: int = 0,
) -> Dataset:
    """The set without damaged images or crops' margins, and with hopeless boxes ignored.

    window, margin: what the positive crops were cut as, if they were.
    """
    whole = workers.map(
        "Reading the images",
        lambda index: cache.decodes(dataset.images[index]),
        range(len(dataset)),
    )
    damaged = [image.name for image, good in zip(dataset.images, whole, strict=True) if not good]
    notes = (
        [f"skipped {len(damaged)} images that are damaged: {listed(damaged)}"] if damaged else []
    )
    inner = window and (window[0] - 2 * margin, window[1] - 2 * margin)
    tiny: list[str] = []

    def mended(image: LabelledImage) -> LabelledImage:
        boxes = image.boxes
        if dataset.crops and len(boxes):
            boxes = object_in_crop(image.size, recipe.crop_margin, window, inner)
        complete = recipe.complete if image.complete is None and len(boxes) else image.complete
        shortest = geometry.sizes(boxes).min(axis=1)
        too_small = ~image.ignore & (
            (shortest < SMALLEST_SIDE) | (geometry.areas(boxes) < SMALLEST_AREA)
        )
        tiny.extend(box_name(image, box) for box in boxes[too_small])
        return dataclasses.replace(
            image, boxes=boxes, ignore=image.ignore | too_small, complete=complete, confidence=None
        )

    images = tuple(map(mended, compress(dataset.images, whole)))
    if all(image.ignore.all() for image in images):
        raise HogdetError(
            "there is no usable box; label at least one object of 6x6 pixels or more"
            + (f" (too small: {tiny[0]})" if tiny else "")
            + "".join(f"; {note}" for note in notes)
        )
    if tiny:
        notes.append(f"ignored {counted(len(tiny), 'box')} too small to learn from: {listed(tiny)}")
    return dataclasses.replace(dataset, images=images, notes=(*dataset.notes, *notes))
