"""What a model finds in images that it has not learned from."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.datasets import LabelledImage
from hogdet.detection.candidates import Candidates
from hogdet.detection.model import Model
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.detection.window import Window
from hogdet.learn.calibration import MARGIN_PRIOR, Prior
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import is_guessed
from hogdet.training.data.images import Images
from hogdet.training.data.sampling import background_views
from hogdet.training.data.views import Views, rows_by_image
from hogdet.training.workers import Workers

MOST_CROPS = 600  # Of objects, and of background.
LARGEST_CROP = 128  # Pixels on the shorter side.


class HeldOut(NamedTuple):
    truth: list[LabelledImage]
    """The images. Any objects in them that were learned from are ignore regions."""
    found: list[Candidates]
    """In each, before suppression."""
    every_fold: bool = False
    prior: Prior = MARGIN_PRIOR
    """How far the scores' own scale is trusted, against what these few images show."""

    @property
    def objects(self) -> int:
        return sum(int((~image.ignore).sum()) for image in self.truth)


class Trained(NamedTuple):
    model: Model
    """But for its calibration, size prior and threshold, which come from `held_out`."""
    held_out: HeldOut
    method: str
    notes: Sequence[str] = ()
    """These two are for the summary."""
    finish: Callable[[Any], tuple[Model, int]] = lambda model: (model, 0)
    """Given the calibrated model, does the rest of the learning. It also returns how many
    unlabelled pictures it used."""
    unlearned: HeldOut | None = None
    """Finds in more images than `held_out`, by a model too small to learn their labels by heart."""


def as_truth(image: LabelledImage, learned: Flags | bool = False) -> LabelledImage:
    """Boxes that were learned from, or that training itself has guessed, count for nothing."""
    return dataclasses.replace(image, ignore=image.ignore | learned | is_guessed(image))


def in_fold(folds: Folds, fold: int, indices: Ints) -> Ints:
    """Those of the images that have a part in it. Fold -1 is everything."""
    return np.array([i for i in indices if fold < 0 or fold in folds.in_image(i)], np.int64)


def verified(
    images: Images,
    folds: Folds,
    fold: int,
    model: Model,
    proposals: Callable[[int], Candidates],
    indices: Ints,
    workers: Workers,
) -> HeldOut:
    """One fold's proposals, as detection would judge them. Fold -1 is all of them."""

    def inside(index: int, boxes: Boxes) -> Flags:
        own: Flags = folds.of(np.full(len(boxes), index), geometry.centres(boxes)) == fold
        return own | (fold < 0)

    def judge(index: int) -> Candidates:
        hits = proposals(index)
        return model.verify(images.pyramid(index), hits.select(inside(index, hits.boxes)), Search())

    indices = in_fold(folds, fold, indices)
    truth = [as_truth(images[i], ~inside(i, images[i].boxes)) for i in indices]
    return HeldOut(truth, workers.map("Scoring held-out images", judge, indices))


def crop_scores(
    images: Images,
    held_out: HeldOut,
    model: Model,
    random: np.random.Generator,
    workers: Workers,
) -> tuple[Floats, Flags]:
    """The scores of held-out objects and of random patches, cut out and given to `classify`."""
    own = images.changed(held_out.truth)
    aspect = np.median(np.divide(*geometry.sizes(images.objects.boxes).T))
    window = Window((8, 8), (8, 8), stretch=float(aspect))
    count = min(MOST_CROPS, 4 * len(own.objects.boxes) + 20)
    patches = background_views(own, window, model.size_range[0], count, random)
    objects = Views.upright(*own.objects)
    objects = objects[:: math.ceil(len(objects) / MOST_CROPS) or 1]
    views = Views.join(dataclasses.replace(objects, truth=objects.frame), patches)
    boxes, groups = views.frames_in_image(), rows_by_image(views.image)

    def best(group: int) -> Floats:
        pyramid = own.pyramid(views.image[groups[group][0]])
        crops = [_cut_out(pyramid, boxes[row], views.angle[[row]]) for row in groups[group]]
        return model.score_crops(crops)

    scores = np.concatenate(workers.map(None, best, range(len(groups))))
    return scores, views.class_id[np.concatenate(groups)] >= 0


def _cut_out(pyramid: Pyramid, box: Boxes, angle: Floats) -> Pyramid:
    size = geometry.sizes(box)
    width, height = np.ceil(size * min(LARGEST_CROP / size.min(), 1)).astype(int).tolist()
    return Pyramid(pyramid.cut(box[None], height, width, angle)[0].transpose(1, 2, 0))
