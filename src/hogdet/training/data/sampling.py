"""Draw examples of objects and of background."""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.detection.crops import object_in_crop
from hogdet.detection.window import Window
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import BACKGROUND, Views, rows_by_image


def object_views(
    images: Images, symmetry: Symmetry, wanted: int, most: int, random: np.random.Generator
) -> Views:
    """About `wanted` posed copies of the objects, and `most` at the most.

    Every object appears, with its mirror image, if there is room. Rare classes get more copies.
    """
    objects = Views.upright(*images.objects)
    counts = np.bincount(objects.class_id)
    shares = np.sqrt(counts) / np.sqrt(counts).sum()
    each = (wanted * shares / np.maximum(counts, 1))[objects.class_id]
    sides = 2 if symmetry.mirror else 1
    copies = sides * np.clip(np.round(each / sides), 1, 64).astype(int)
    rows = np.repeat(np.arange(len(objects)), copies)
    copy = np.arange(len(rows)) - np.repeat(np.cumsum(copies) - copies, copies)
    if len(rows) > most:
        chance = (
            random.random(len(rows))
            * (np.bincount(objects.class_id[rows]) ** 0.5)[objects.class_id[rows]]
        )
        kept = np.sort(np.argsort(chance)[:most])
        rows, copy = rows[kept], copy[kept]
    return symmetry.poses(objects[rows], copy, random)


def background_views(
    images: Images, window: Window, least: float, count: int, random: np.random.Generator
) -> Views:
    """About `count` random patches that are not objects, from the `least` height up."""
    if images.dataset.crops and not images.has_objects.all():
        chosen = random.choice(np.flatnonzero(~images.has_objects), count)
    else:  # A few hundred images give variety enough, and the rest need not be decoded for it.
        chosen = random.choice(random.permutation(len(images))[: max(300, count // 10)], count)
    sizes = images.sizes[chosen]
    outer = np.maximum(np.array(window.size) / window.object_size, 1) * (window.aspect, 1)
    largest = (sizes / outer).min(axis=1)
    smallest = np.minimum(least, largest)
    # Small windows far outnumber large ones in a scan, so they do here.
    heights = (smallest * (largest / smallest) ** random.random(count) ** 2)[:, None]
    centres = sizes / 2 + (sizes - heights * outer) * random.uniform(-0.5, 0.5, (count, 2))
    boxes = geometry.around(centres, heights * (window.aspect, 1))

    clear = np.ones(count, bool)
    for rows in rows_by_image(chosen):
        clear[rows] = images.is_clear(chosen[rows[0]], boxes[rows])
    return Views.upright(chosen[clear], boxes[clear], BACKGROUND)


def whole_negative_crops(images: Images, window: Window, most: int, *, are_windows: bool) -> Views:
    """The negative crops, framed as `classify` would frame them."""
    chosen = np.flatnonzero(~images.has_objects & images.dataset.crops)[:most]
    size = window.size if are_windows else None
    boxes = [object_in_crop(images[index].size, None, size, window.object_size) for index in chosen]
    return Views.upright(chosen, np.reshape(boxes, (-1, 4)), BACKGROUND).framed(window)
