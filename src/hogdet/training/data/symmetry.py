"""Whether mirrored and turned copies of the labelled objects are fair examples.

Each question is a held-out trial. The other pictures show how an object of a class differs from its
altered copy. If that tells this picture's objects from their copies too, such copies do not occur.
"""

from collections.abc import Iterator

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Flags, Floats, Ints, Planes
from hogdet.detection.window import Window
from hogdet.features.fhog import FHOG
from hogdet.training.data.images import CROWDING, Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views, cut_all
from hogdet.training.recipe import NetworkRecipe, Recipe
from hogdet.training.workers import Workers

OBJECTS_COMPARED, FEWEST_TO_JUDGE = 300, 8
ONE_HANDED = 0.025  # Agreement. Most objects have under 0.02, mixed words 0.07, arrows 0.5.
UPRIGHT = 0.1  # Faces, people and traffic have more. Turns fade out towards it.
MOST_TURNED = 0.6
TILT = 12.0  # Degrees. No camera or object is quite level.
SLANTING, MOST_SQUARED, IMAGES_MEASURED = 0.3, 0.95, 30
_THUMBNAIL = Window((64, 64), (60, 60))


def find_symmetry(
    images: Images, recipe: Recipe, random: np.random.Generator, workers: Workers
) -> Symmetry:
    """Follow the recipe, and where it is silent, the trials."""
    mirror = None if recipe.mirror is None else bool(recipe.mirror)
    rotation = min(recipe.rotation or 0, 180)
    if images.oriented and recipe.rotation is None:
        rotation = rotation_of(images.objects.boxes[:, 4])
    elif recipe.rotation is None and isinstance(recipe, NetworkRecipe) and not images.dataset.crops:
        rotation = TILT
    is_settled = recipe.rotation is not None or images.oriented
    squared = _share_to_square(images) if recipe.rotation and not images.oriented else 0.0
    if mirror is not None and is_settled:
        return Symmetry(mirror, rotation=rotation, squared=squared)

    objects = _some_objects(images, random)
    crops = cut_all(images, objects, _THUMBNAIL, workers)
    shapes = np.log(np.divide(*geometry.sizes(objects.truth).T))
    plain = _describe(crops, shapes)
    weights = np.bincount(objects.image)[objects.image] ** -CROWDING

    def handedness(altered: Floats) -> float:
        """How clearly the copies differ from the objects: of all, or of the clearest class."""
        agreement = _agreement(plain - altered, objects, weights)
        groups = _groups(objects.class_id, ~np.isnan(agreement))
        return max((_at_least(agreement[each], weights[each]) for each in groups), default=0.0)

    if mirror is None:
        mirror = handedness(_describe(crops[..., ::-1], shapes)) < ONE_HANDED
    if is_settled or len(objects) < FEWEST_TO_JUDGE:
        return Symmetry(mirror, rotation=rotation, squared=squared)
    left, half, right = (
        _describe(np.rot90(crops, turns, (2, 3)), shapes * (-1) ** turns) for turns in (1, 2, 3)
    )
    upright = max(handedness(half), handedness((left + right) / 2), 0) / UPRIGHT
    return Symmetry(mirror, MOST_TURNED * max(1 - upright, 0), rotation)


def _at_least(values: Floats, weights: Floats) -> float:
    """The mean, less what chance could have given."""
    shares = weights / weights.sum()
    return float(shares @ values - 1.5 * np.linalg.norm(shares * values))


def _some_objects(images: Images, random: np.random.Generator) -> Views:
    """Taking from each class in turn gives the rare ones their say."""
    classes = images.objects.class_id
    order, turn = random.permutation(len(classes)), np.zeros(len(classes))
    for each in np.unique(classes):
        turn[classes[order] == each] = np.arange((classes == each).sum())
    return Views.upright(*images.objects)[order[np.argsort(turn, kind="stable")[:OBJECTS_COMPARED]]]


def rotation_of(angles: Floats) -> float:
    """Turned boxes stay true at any angle, so they are turned well beyond those that are seen."""
    agreement = abs(np.exp(2j * angles).mean())  # 0.7 if they deviate by 24 degrees.
    return 180.0 if agreement < 0.7 else 15.0


def _share_to_square(images: Images) -> float:
    """A turned copy's box is a guess, so it only stands in for slanting objects that are lacking.

    Of objects that lie at any angle, about half slant.
    """
    chosen = np.flatnonzero(images.has_objects)[:IMAGES_MEASURED].tolist()
    slanting = np.abs(np.concatenate([images.slants(index) for index in chosen])) > SLANTING
    return float(min(2 * slanting.sum() / (len(slanting) + FEWEST_TO_JUDGE), MOST_SQUARED))


def _describe(crops: Planes, shapes: Floats) -> Floats:
    grids = FHOG(4, colour=True).grids(np.ascontiguousarray(crops))
    return np.column_stack([grids.reshape(len(crops), -1), shapes]).astype(np.float32)


def _agreement(changes: Floats, objects: Views, weights: Floats) -> Floats:
    """The mean cosine of each object's change with its class's elsewhere, or NaN if it has none."""
    changes = changes / (np.linalg.norm(changes, axis=1, keepdims=True) + 1e-9)
    # Objects of one photograph are alike for other reasons, so look in the others if possible.
    source = objects.image if len(np.unique(objects.image)) > 3 else np.arange(len(objects))
    others = weights * (objects.class_id[:, None] == objects.class_id) * (source[:, None] != source)
    totals = np.where(others.any(axis=1), others.sum(axis=1), np.nan)
    agreement: Floats = (changes @ changes.T * others).sum(axis=1) / totals
    return agreement


def _groups(class_id: Ints, judged: Flags) -> Iterator[Flags]:
    """All the objects, and each class that has enough to speak for itself."""
    if judged.any():
        yield judged
    for each in np.flatnonzero(np.bincount(class_id[judged]) >= FEWEST_TO_JUDGE):
        yield judged & (class_id == each)
