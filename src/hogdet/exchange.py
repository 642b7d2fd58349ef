"""Learning elsewhere: windows' features go out, and a linear model's weights come back.

Both directions take the window from the same recipe or detector, never from the data, so the
weights always meet the features that they were learned on.
"""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Floats, Ints, Planes
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.core.threads import parallel_map, thread_count
from hogdet.datasets import Dataset, read_dataset
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.templates.model import TemplateModel
from hogdet.detection.templates.sliding_window import SlidingWindow, Template
from hogdet.detection.window import Window, describe_windows
from hogdet.detector import Detector
from hogdet.media.images import ImageSource, read_image
from hogdet.storage.svmlight import read_svmlight_model
from hogdet.training.data.images import Images
from hogdet.training.data.sampling import background_views
from hogdet.training.data.views import Views, each_batch
from hogdet.training.recipe import Recipe, TemplateRecipe, read_recipe
from hogdet.training.workers import Workers

NEGATIVES_AN_IMAGE = 10  # As Dalal and Triggs took.
LARGEST_GROWTH = 16  # Objects are sought from the size in the window up to this many times it.

Like = Recipe | Detector | StrPath


class Samples(NamedTuple):
    features: Floats
    labels: Ints
    """1 for an object and -1 for background."""
    names: list[str]
    """The image that each row comes from."""


def crop_features(
    crops: Iterable[ImageSource], like: Like, *, threads: int | None = None
) -> Floats:
    """A row for each crop, of any size, framed as `classify` frames it."""
    sources = list(crops)
    model = _model_like(like, sources)
    features = np.empty((len(sources), model.templates[0].weights.size), np.float32)

    def describe(row: int) -> None:
        _, window = model.cut_crop(Pyramid(read_image(sources[row])))
        features[row] = describe_windows(model.sliding_window.descriptor, window[:1])

    parallel_map(describe, range(len(sources)), threads)
    return features


def labelled_features(
    data: StrPath | Dataset, like: Like, *, seed: int = 0, threads: int | None = None
) -> Samples:
    """Each crop of a crop folder; or each labelled box, then random windows of background."""
    dataset = read_dataset(data)
    sources, names = (
        [each.source for each in dataset.images],
        [each.name for each in dataset.images],
    )
    if dataset.crops:
        labels = np.array([1 if len(image.boxes) else -1 for image in dataset.images])
        return Samples(crop_features(sources, like, threads=threads), labels, names)

    model, images = _model_like(like, sources), Images(dataset)
    template, descriptor = model.templates[0], model.sliding_window.descriptor
    count, random = NEGATIVES_AN_IMAGE * len(dataset), np.random.default_rng(seed)
    backgrounds = background_views(images, template.window, template.size_range[0], count, random)
    views = Views.join(Views.upright(*images.objects), backgrounds).framed(template.window)
    features = np.empty((len(views), template.weights.size), np.float32)

    def store(rows: Ints, windows: Planes) -> None:
        features[rows] = describe_windows(descriptor, windows)

    workers = Workers(thread_count(threads))
    each_batch(images, views, template.window, store, workers, border=descriptor.stride)
    return Samples(features, np.where(views.class_id >= 0, 1, -1), [names[i] for i in views.image])


def load_svmlight(path: StrPath, like: Like) -> Detector:
    """A detector from a linear SVMlight model that was trained on this module's features."""
    model = _model_like(like, None)
    (blank,) = model.templates
    weights, bias = read_svmlight_model(path, blank.weights.size)
    template = Template(blank.window, weights.reshape(blank.weights.shape), bias, blank.size_range)
    sliding_window = dataclasses.replace(model.sliding_window, templates=(template,))
    crops = {name: getattr(model, name) for name in ("crop_margin", "crop_zooms", "window_crops")}
    return Detector(
        TemplateModel.uncalibrated(sliding_window, class_names=model.class_names, **crops)
    )


def _model_like(like: Like, images: Iterable[ImageSource] | None) -> TemplateModel:
    """A model with one template, whose weights only matter for their shape."""
    if isinstance(like, Detector):
        if not isinstance(like.model, TemplateModel):
            raise HogdetError("this model has no linear template; train one with --recipe fast")
        if len(like.model.templates) > 1 or len(like.class_names) > 1:
            raise HogdetError(
                "this model has several templates or classes; give one with a single one"
            )
        return like.model
    recipe = read_recipe(like)
    if not isinstance(recipe, TemplateRecipe) or recipe.window is None or recipe.descriptor is None:
        raise HogdetError(
            "this recipe leaves its window or descriptor to the data; give one that sets both, "
            "such as dalal-triggs, or a trained model"
        )
    descriptor = dataclasses.replace(recipe.descriptor)
    if images is not None:
        descriptor.fit(images)
    elif descriptor.learned_shapes():
        raise HogdetError(
            "this recipe's descriptor is learned; give a trained model for both steps"
        )
    (width, height), margin = recipe.window, recipe.margin or 0
    rows, columns = descriptor.grid_shape(height, width)
    if min(rows, columns) < 1:
        raise HogdetError(f"window {recipe.window} is too small for {descriptor}; enlarge it")
    inner = width - 2.0 * margin, height - 2.0 * margin
    window = Window(recipe.window, inner, "letterbox" if recipe.letterbox else "context")
    weights = np.zeros((rows, columns, descriptor.depth), np.float32)
    template = Template(window, weights, 0.0, (inner[1], LARGEST_GROWTH * inner[1]))
    steps = recipe.steps_per_stride(descriptor)
    sliding_window = SlidingWindow(descriptor, (template,), recipe.scales_per_octave or 6.0, steps)
    return TemplateModel.uncalibrated(
        sliding_window, crop_margin=recipe.crop_margin, window_crops=margin > 0
    )
