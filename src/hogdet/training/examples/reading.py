"""What `find` is given, as a data set: boxes in a picture, and crops from anywhere."""

import io
import os
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
from PIL import Image

from hogdet.core import turned
from hogdet.core.arrays import Floats, Pixels
from hogdet.core.errors import HogdetError
from hogdet.datasets import Dataset
from hogdet.media.images import is_one_array, read_image
from hogdet.media.pillow import upright_values
from hogdet.training.examples.pasting import pasted, source_of

MOST_EXAMPLES = 200


def read_examples(picture: Pixels, like: Any, name: str, *, bgr: bool, seed: int) -> Dataset:
    """The picture with its boxes, and a small picture for each crop from elsewhere.

    `bgr` is of the crops.
    """
    one = isinstance(like, str | bytes | os.PathLike) or not isinstance(like, Iterable)
    examples: list[Any] = [like] if one or _is_box(like) or _is_crop(like) else list(like)
    if not 0 < len(examples) <= MOST_EXAMPLES:
        raise HogdetError(f"like needs from 1 to {MOST_EXAMPLES} examples, not {len(examples)}")
    images, boxes = [picture], [[_box(each, picture) for each in examples if _is_box(each)]]
    random = np.random.default_rng(seed)
    for each in (each for each in examples if not _is_box(each)):
        source = each.read() if hasattr(each, "read") else each
        crop = read_image(source, bgr=bgr)
        if not (opacity := _opacity(source, crop)).any():
            raise HogdetError(
                "an example is empty or wholly transparent; give one that shows the object"
            )
        if opacity.min() == 1 and (box := source_of(crop, picture)) is not None:
            boxes[0].append(box)
            continue
        image, box = pasted(crop, opacity, picture, random)
        images.append(image)
        boxes.append([box])
    if any(box.ndim == 2 for box in boxes[0]):
        boxes = [[turned.corners(box[None])[0] for box in own] for own in boxes]
    return Dataset.from_arrays(images, boxes, name, complete=False)


def _box(example: Any, picture: Pixels) -> Floats:
    box, (height, width) = np.array(example, float), picture.shape[:2]
    x0, y0, x1, y1 = turned.enclosing(box[None])[0]
    if not (max(x0, 0) < min(x1, width) and max(y0, 0) < min(y1, height)):
        raise HogdetError(
            f"the example {','.join(f'{each:g}' for each in box.flat)} is no box in this "
            f"{width}x{height} picture; give its left, top, right and bottom edges in pixels"
        )
    return box


def _opacity(source: Any, crop: Pixels) -> Floats:
    """Reading an image blends this away."""
    levels = np.ones(crop.shape[:2])
    if isinstance(source, np.ndarray):
        levels = source[..., -1] if source.shape[2:] in ((2,), (4,)) else levels
    else:
        file = io.BytesIO(source) if isinstance(source, bytes | bytearray | memoryview) else source
        # Pillow cannot open some scientific TIFFs, and those have no transparency.
        with (
            suppress(OSError),
            nullcontext(file) if isinstance(file, Image.Image) else Image.open(file) as image,
        ):
            levels = (
                upright_values(image, "RGBA")[..., 3] if image.has_transparency_data else levels
            )
    opacity: Floats = levels / (levels.max(initial=0) or 1)
    return opacity


def _is_box(example: Any) -> bool:
    """Four numbers, or four corners."""
    with suppress(ValueError):  # Ragged.
        if isinstance(example, list | tuple) or hasattr(example, "shape"):
            array = np.asarray(example)
            return array.shape in ((4,), (4, 2)) and array.dtype.kind in "iuf"
    return False


def _is_crop(example: Any) -> bool:
    """One image, and not rows of boxes."""
    is_image = is_one_array(example) or (isinstance(example, np.ndarray) and example.ndim == 2)
    return is_image and example.shape[1:] not in ((4,), (4, 2))
