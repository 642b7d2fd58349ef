"""Whether mirrored and turned copies of the labelled objects are fair examples."""

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Floats, Ints, Planes
from hogdet.detection.window import Window
from hogdet.features.fhog import FHOG
from hogdet.training.data.images import Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views, cut_all
from hogdet.training.recipe import Recipe
from hogdet.training.workers import Workers

OBJECTS_COMPARED, FEWEST_TO_JUDGE = 300, 8
CLEARLY_FURTHER = 1.25  # In squared distance.
_THUMBNAIL = Window((48, 48), (44, 44))


def find_symmetry(
    images: Images, recipe: Recipe, random: np.random.Generator, workers: Workers
) -> Symmetry:
    """Follow the recipe. Where it is silent, see what an altered object's nearest neighbour is."""
    classes = images.objects.class_id
    mirror = None if recipe.mirror is None else bool(recipe.mirror)
    rotation = min(recipe.rotation or 0, 180)
    if images.oriented and recipe.rotation is None:
        rotation = rotation_of(images.objects.boxes[:, 4])
    is_settled = recipe.rotation is not None or images.oriented
    if mirror is not None and is_settled:
        return Symmetry(mirror, rotation=rotation)

    # Taking from each class in turn gives the rare ones their say.
    order = random.permutation(len(classes))
    turn = np.zeros(len(order))
    for each in np.unique(classes):
        turn[classes[order] == each] = np.arange((classes == each).sum())
    objects = Views.upright(*images.objects)[
        order[np.argsort(turn, kind="stable")[:OBJECTS_COMPARED]]
    ]
    crops = cut_all(images, objects, _THUMBNAIL, workers)
    shapes = np.log(np.divide(*geometry.sizes(objects.truth).T))

    plain = _describe(crops, shapes)

    def distances(features: Floats) -> Floats:
        """From each of these, altered objects, to each object as labelled."""
        squares: Floats = (features**2).sum(axis=1)[:, None] + (plain**2).sum(axis=1)
        return squares - 2 * features @ plain.T

    itself = np.diag(np.full(len(objects), np.inf))
    labelled = distances(plain) + itself
    # Objects of one photograph are alike for other reasons, so look in the others if possible.
    same_image = objects.image[:, None] == objects.image
    others = np.where(same_image, np.inf, 0) if len(set(objects.image.tolist())) > 3 else itself
    usual = (labelled + others).min(axis=1)

    if mirror is None:
        mirrored = distances(_describe(crops[..., ::-1], shapes))
        # Arrows and letters all face one way: no mirror image finds nearly as close a match.
        one_handed = np.mean((mirrored + others).min(axis=1) > CLEARLY_FURTHER * usual) > 0.9
        mirror = not (
            (one_handed and len(objects) >= FEWEST_TO_JUDGE)
            or _changes_class(mirrored, labelled, objects.class_id)
        )
    if is_settled or len(objects) < FEWEST_TO_JUDGE:
        return Symmetry(mirror, rotation=rotation)

    # If objects lie at any angle, a turned one finds as close a match as one left alone.
    for quarters in (1, 2):
        turned = distances(_describe(np.rot90(crops, quarters, (2, 3)), shapes * (-1) ** quarters))
        closer = np.mean((turned + others).min(axis=1) < usual)
        if closer < 0.25 or _changes_class(turned, labelled, objects.class_id):
            return Symmetry(mirror)
    return Symmetry(mirror, quarter_turns=True)


def rotation_of(angles: Floats) -> float:
    """Turned boxes stay true at any angle, so they are turned well beyond those that are seen."""
    agreement = abs(np.exp(2j * angles).mean())  # 0.7 if they deviate by 24 degrees.
    return 180.0 if agreement < 0.7 else 15.0


def _describe(crops: Planes, shapes: Floats) -> Floats:
    grids = FHOG(colour=True).grids(np.ascontiguousarray(crops))
    return np.column_stack([grids.reshape(len(crops), -1), 3 * shapes]).astype(np.float32)


def _changes_class(altered: Floats, labelled: Floats, class_id: Ints) -> bool:
    """Whether some class, once altered, is taken for another far more often than it already is."""
    now_wrong = class_id[altered.argmin(axis=1)] != class_id
    was_wrong = class_id[labelled.argmin(axis=1)] != class_id
    counts = np.maximum(np.bincount(class_id), 1)
    rise = np.bincount(class_id, now_wrong * 1.0 - was_wrong) / counts
    # In a small class, much of a rise could be chance.
    return bool((rise > 0.25 + 1 / np.sqrt(counts + 1)).any())
