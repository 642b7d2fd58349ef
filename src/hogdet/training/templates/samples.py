"""What each template starts from: jittered objects and random background."""

import math
from functools import partial

import numpy as np

from hogdet.core.arrays import Ints, Planes
from hogdet.core.errors import HogdetError
from hogdet.detection.window import describe_windows
from hogdet.features.descriptor import Descriptor
from hogdet.training.data.folds import Folds
from hogdet.training.data.images import Images
from hogdet.training.data.sampling import background_views, object_views, whole_negative_crops
from hogdet.training.data.views import Views, each_batch
from hogdet.training.templates.plan import TemplatePlan
from hogdet.training.templates.pool import Pool
from hogdet.training.templates.shapes import TemplateShape
from hogdet.training.workers import Workers

COPIES_AN_OBJECT = 4
FEWEST_POSITIVES_A_TEMPLATE, ENOUGH_POSITIVES = 300, 4000
FEWEST_NEGATIVES = 400


def first_samples(
    images: Images, plan: TemplatePlan, folds: Folds, random: np.random.Generator, workers: Workers
) -> tuple[list[Views], list[Pool]]:
    """Each template's positives and random negatives, and a pool that holds their features."""
    symmetry = plan.symmetry
    lengths = [math.prod(plan.weight_shape(shape)) for shape in plan.shapes]
    capacity = int(plan.memory / (4 * sum(lengths)))
    wanted = COPIES_AN_OBJECT * len(images.objects.boxes)
    wanted = min(max(wanted, FEWEST_POSITIVES_A_TEMPLATE * len(plan.shapes)), ENOUGH_POSITIVES)
    copies_differ = plan.recipe.jitter or symmetry.turns
    room = max(capacity // 3, 8)
    posed = object_views(images, symmetry, wanted * copies_differ, room * len(plan.shapes), random)
    shape_of = plan.shape_of(posed)

    samples, pools = [], []
    for index, (shape, length) in enumerate(zip(plan.shapes, lengths, strict=True)):
        own = posed[shape_of == index]
        if not len(own):  # Chance drew none of this shape, so any object of its class must do.
            objects = Views.upright(*images.objects)
            own = objects[objects.class_id == shape.class_id]
        positives = _jittered(plan, shape, own[:: len(own) // (2 * room) * 2 + 1], random)
        negatives = _negatives(images, plan, shape, len(positives), room, random)
        if not len(negatives):
            raise HogdetError(
                "the objects leave no background to learn from; add some with --negatives"
            )
        views = Views.join(positives, negatives)
        pool = Pool(
            length, capacity, len(positives), folds.of(views.image, views.pivot), plan.recipe
        )
        store = partial(_store, pool, plan.descriptor)
        border = plan.descriptor.stride
        each_batch(images, views, shape.window, store, workers, "Sampling windows", border)
        samples.append(views)
        pools.append(pool)
    return samples, pools


def _store(pool: Pool, descriptor: Descriptor, rows: Ints, crops: Planes) -> None:
    pool.features[rows] = describe_windows(descriptor, crops)


def _jittered(
    plan: TemplatePlan, shape: TemplateShape, objects: Views, random: np.random.Generator
) -> Views:
    """Framed, and then moved by as much as an object can lie between the scanned windows."""
    objects = objects.framed(shape.window)
    if not plan.recipe.jitter:
        return objects
    pitch = np.array(plan.descriptor.stride[::-1]) / plan.steps_per_stride
    growth = math.log(2) / plan.scales_per_octave
    return objects.jitter(pitch / 2 / shape.window.object_size, growth / 2, random)


def _negatives(
    images: Images,
    plan: TemplatePlan,
    shape: TemplateShape,
    positives: int,
    most: int,
    random: np.random.Generator,
) -> Views:
    whole = whole_negative_crops(images, shape.window, most, are_windows=plan.crops_are_windows)
    count = min(plan.recipe.random_negatives or max(positives, FEWEST_NEGATIVES), most) - len(whole)
    # Parts of crops that are no larger than a given window would only repeat them.
    small = len(whole) and (images.sizes[whole.image] <= shape.window.size).all()
    if count <= 0 or (small and plan.recipe.window):
        return whole
    patches = background_views(images, shape.window, shape.least_mined, count, random)
    return Views.join(whole, patches.framed(shape.window))
