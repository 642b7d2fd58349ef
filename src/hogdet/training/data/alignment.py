"""Find the object within crops that frame it more loosely than the others do."""

import dataclasses
from itertools import product

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats, Ints, Planes
from hogdet.detection.offsets import moved
from hogdet.detection.window import Window
from hogdet.features.fhog import FHOG
from hogdet.training.data.images import Images
from hogdet.training.data.views import Views, each_batch
from hogdet.training.workers import Workers

MOST_CROPS = 200  # With more, a few loose ones do not sway the model.
LEAST_GAIN = 0.08  # In correlation with the other crops. Less could be chance.

# Every placement tried, as `offsets` from the crop. The first is the crop itself.
_PLACEMENTS = np.array([[0, 0, 0, 0]] + [
    [across * (1 - zoom), down * (1 - zoom), np.log(zoom), np.log(zoom)]
    for zoom, across, down in product((0.9, 0.8, 0.7, 0.62), (0, -0.25, 0.25), (0, -0.25, 0.25))
])  # fmt: skip


def aligned(images: Images, workers: Workers) -> Images:
    """The crop set with each object's box moved to where it looks most like the other objects."""
    objects = Views.upright(*images.objects)
    if not 4 <= len(objects) <= MOST_CROPS:
        return images
    aspect = float(np.median(np.divide(*geometry.sizes(objects.truth).T)))
    width, height = (8 * max(2, round(6 * aspect**power)) for power in (0.5, -0.5))
    window = Window((width, height), (width, height), "inside", aspect * height / width)
    tried = objects[np.repeat(np.arange(len(objects)), len(_PLACEMENTS))].framed(window)
    frames = moved(tried.frame, np.tile(_PLACEMENTS, (len(objects), 1)))
    features: Floats = np.empty((len(tried), width * height // 64 * 31), np.float32)

    def describe(rows: Ints, crops: Planes) -> None:
        grids = FHOG().grids(crops)
        features[rows] = (grids - grids.mean(axis=2, keepdims=True)).reshape(len(rows), -1)

    tried = dataclasses.replace(tried, frame=frames)
    each_batch(images, tried, window, describe, workers, "Aligning the crops")
    # Taking off all of the mean would leave the others' sum near zero, and nothing to match.
    features -= features.mean(axis=0) / 2
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-9
    features = features.reshape(len(objects), len(_PLACEMENTS), -1)

    everyone, chosen = np.arange(len(objects)), np.zeros(len(objects), int)
    for _ in range(3):
        others = features[everyone, chosen].sum(axis=0) - features[everyone, chosen]
        others /= np.linalg.norm(others, axis=1, keepdims=True) + 1e-9
        likeness = np.einsum("opf,of->op", features, others)
        likeness[:, 0] += LEAST_GAIN
        chosen = likeness.argmax(axis=1)

    if not chosen.any():
        return images
    # Where crops are loose, their shapes say little, so all take the typical one.
    result = list(images.dataset.images)
    boxes = frames.reshape(len(objects), -1, 4)[everyone, chosen] + np.tile(objects.pivot, 2)
    for image, box in zip(objects.image, boxes, strict=True):
        result[image] = dataclasses.replace(result[image], boxes=box[None])
    return images.changed(result)
