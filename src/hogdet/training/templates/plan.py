"""Choose the templates' descriptor, and how they are sampled, mined and scanned."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats, Ints
from hogdet.core.errors import HogdetError
from hogdet.core.words import counted
from hogdet.datasets import Dataset
from hogdet.datasets.drafts import listed
from hogdet.detection.crops import is_window
from hogdet.detection.templates.sliding_window import SlidingWindow, Template
from hogdet.features.descriptor import Descriptor
from hogdet.learn.svm import LinearFit
from hogdet.training.data.cleaning import box_name
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views, cut_all
from hogdet.training.recipe import TemplateRecipe
from hogdet.training.templates.shapes import TemplateShape, choose_shapes, log_aspects
from hogdet.training.workers import Workers

SCALES_PER_OCTAVE = 5.0  # Box regression makes up for the gaps between so few.
FEW_IMAGES = 30  # Fewer are mined twice.
SAMPLE_SHARE = 0.75  # Of the memory budget. The rest is for decoded images.


@dataclass(frozen=True, eq=False)
class TemplatePlan:
    recipe: TemplateRecipe
    """For the settings that it never leaves open, such as the learner's."""
    symmetry: Symmetry
    descriptor: Descriptor
    shapes: tuple[TemplateShape, ...]
    scales_per_octave: float
    steps_per_stride: int
    mining_rounds: int
    peaks: bool
    """Whether only local maxima are hits."""
    crops_are_windows: bool
    memory: float
    """Bytes that samples may take."""

    def weight_shape(self, shape: TemplateShape) -> tuple[int, int, int]:
        return *self.descriptor.grid_shape(*shape.window.size[::-1]), self.descriptor.depth

    def shape_of(self, views: Views) -> Ints:
        """For each view, the shape that serves its class with the nearest aspect ratio."""
        aspects = np.log([shape.window.aspect for shape in self.shapes])
        mismatch = np.abs(log_aspects(views.truth)[:, None] - aspects)
        serves = views.class_id[:, None] == [shape.class_id for shape in self.shapes]
        nearest: Ints = np.where(serves, mismatch, np.inf).argmin(axis=1)
        return nearest

    def sliding_window(
        self,
        fits: Sequence[LinearFit],
        refiners: Sequence[Floats | None] | None = None,
        *,
        for_mining: bool = False,
    ) -> SlidingWindow:
        """The templates, with a fit and perhaps a box regressor for each."""
        templates = tuple(
            Template(
                shape.window,
                fit.weights.astype(np.float32).reshape(self.weight_shape(shape)),
                fit.bias,
                (shape.least_mined if for_mining else shape.least, math.inf),
                class_id=shape.class_id,
                refiner=refiner,
            )
            for shape, fit, refiner in zip(
                self.shapes, fits, refiners or [None] * len(fits), strict=True
            )
        )
        return SlidingWindow(
            self.descriptor, templates, self.scales_per_octave, self.steps_per_stride
        )


def plan_templates(
    images: Images,
    posed: Views,
    recipe: TemplateRecipe,
    symmetry: Symmetry,
    random: np.random.Generator,
    workers: Workers,
) -> TemplatePlan:
    """`posed` holds the objects in the poses that training will show them in."""
    are_windows = crops_are_windows(images.dataset, recipe)
    descriptor, shapes = choose_shapes(posed, recipe, images.dataset.crops, are_windows)
    if recipe.stride and any(side % min(recipe.stride, side) for side in descriptor.stride):
        raise HogdetError(
            f"stride {recipe.stride} must divide the descriptor's, {descriptor.stride}"
        )
    descriptor = dataclasses.replace(descriptor)
    if descriptor.learned_shapes():
        some = posed[random.permutation(len(posed))[:200]].framed(shapes[0].window)
        descriptor.fit(cut_all(images, some, shapes[0].window, workers).transpose(0, 2, 3, 1))
    rounds = 2 if len(images) < FEW_IMAGES else 1
    return TemplatePlan(
        recipe,
        symmetry,
        descriptor,
        shapes,
        recipe.scales_per_octave or SCALES_PER_OCTAVE,
        recipe.steps_per_stride(descriptor),
        rounds if recipe.mining_rounds is None else recipe.mining_rounds,
        peaks=recipe.fusion == "greedy",
        crops_are_windows=are_windows,
        memory=recipe.memory_mb * 2**20 * SAMPLE_SHARE,
    )


def crops_are_windows(dataset: Dataset, recipe: TemplateRecipe) -> bool:
    """Whether the positive crops were cut as the recipe's window, with its margin."""
    if not dataset.crops or recipe.window is None or not recipe.margin:
        return False
    sizes = {image.size for image in dataset.images if len(image.boxes)}
    return recipe.crop_margin is not None or all(is_window(size, recipe.window) for size in sizes)


def misfits(images: Images, plan: TemplatePlan) -> list[str]:
    """Notes on the labelled objects that no template is likely to find."""
    objects = Views.upright(*images.objects)
    shapes = [plan.shapes[index] for index in plan.shape_of(objects)]
    width, height = geometry.sizes(objects.truth).T
    odd = np.abs(np.log(width / height / [shape.window.aspect for shape in shapes])) > np.log(1.6)
    small = ~odd & (height < [0.8 * shape.least for shape in shapes])
    notes = []
    for chosen, what in (
        (odd, "oddly shaped, and fitted to the window"),
        (small, "below the size range, and enlarged to learn from"),
    ):
        pairs = zip(images.objects.image[chosen], images.objects.boxes[chosen], strict=True)
        places = [box_name(images[image], box) for image, box in pairs]
        notes += [f"{counted(len(places), 'box')} {what}: {listed(places)}"] if places else []
    return notes
