"""Choose the descriptor, the windows and the sizes to scan from the labels."""

import math
from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Floats
from hogdet.core.errors import HogdetError
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.features.fhog import FHOG
from hogdet.training.data.views import Views
from hogdet.training.recipe import TemplateRecipe

ASPECT_TOLERANCE = 0.35  # In log aspect ratio. A box this far from its template overlaps it by 0.7.
MOST_SHAPES_A_CLASS = 5
CELLS = 6.5  # Across an object.
LONGEST_ASPECT = 12.0


@dataclass(frozen=True, eq=False)
class TemplateShape:
    """A template that is yet to be learned."""

    window: Window
    least: float
    """The least object height to look for."""
    least_mined: float
    """The same for background. Crops hold so little that they are also zoomed into."""
    class_id: int


def choose_shapes(
    posed: Views, recipe: TemplateRecipe, crops: bool, crops_are_windows: bool
) -> tuple[Descriptor, tuple[TemplateShape, ...]]:
    clusters: list[tuple[int, Boxes]] = []
    for class_id in np.unique(posed.class_id).tolist():
        boxes = posed.truth[posed.class_id == class_id]
        parts = [boxes] if recipe.window else _split_by_aspect(boxes)
        clusters += [(class_id, part) for part in parts]

    smallest = min(_smallest_wanted(np.sqrt(geometry.areas(boxes))) for _, boxes in clusters)
    descriptor = recipe.descriptor or FHOG(_cell_size(smallest / CELLS), colour=True)
    shapes = []
    for class_id, boxes in clusters:
        if recipe.window:
            aspect = math.exp(np.median(log_aspects(posed.truth)))
            window = _given_window(recipe, aspect, crops, crops_are_windows)
        else:
            window = _fitted_window(boxes, descriptor, CELLS, recipe.margin, crops)
        if min(descriptor.grid_shape(*window.size[::-1])) < 1:
            raise HogdetError(f"window {window.size} is too small for {descriptor}; enlarge it")
        least = _least_height(boxes, window)
        zoomed = min(least, max(least / 3, window.object_size[1]))
        shapes.append(TemplateShape(window, least, zoomed if crops else least, class_id))
    return descriptor, tuple(shapes)


def log_aspects(boxes: Boxes) -> Floats:
    ratios: Floats = np.divide(*geometry.sizes(boxes).T)
    return np.log(np.clip(ratios, 1 / LONGEST_ASPECT, LONGEST_ASPECT))


def _split_by_aspect(boxes: Boxes) -> list[Boxes]:
    """k-means on the log aspect ratio, with the fewest clusters that fit nearly every box."""
    aspects = log_aspects(boxes)
    low, high = np.quantile(aspects, [0.02, 0.98])
    for count in range(1, MOST_SHAPES_A_CLASS + 1):
        centres = low + (high - low) * (np.arange(count) + 0.5) / count
        for _ in range(8):
            nearest = np.abs(aspects[:, None] - centres).argmin(axis=1)
            used, nearest = np.unique(nearest, return_inverse=True)
            centres = np.bincount(nearest, aspects) / np.bincount(nearest)
        if np.mean(np.abs(aspects - centres[nearest]) <= ASPECT_TOLERANCE) >= 0.88:
            break
    return [boxes[nearest == index] for index in range(len(used))]


def _smallest_wanted(lengths: Floats) -> float:
    return float(min(np.median(lengths) / 2, 0.9 * np.quantile(lengths, 0.02)))


def _cell_size(pixels_a_cell: float) -> int:
    """The largest cell that the smallest objects fill with little enlarging."""
    return 8 if pixels_a_cell >= 7 else 6 if pixels_a_cell >= 5 else 4


def _fitted_window(
    boxes: Boxes, descriptor: Descriptor, cells: float, margin: int | None, crops: bool
) -> Window:
    """A window in which the object covers about cells x cells grid points."""
    stride, footprint = np.array(descriptor.stride[::-1]), np.array(descriptor.footprint[::-1])
    aspect = math.exp(np.median(log_aspects(boxes)))
    # Small objects get fewer cells rather than much enlarging, and thin ones get enough across.
    labelled = np.quantile(np.sqrt(geometry.areas(boxes)), 0.02) / stride.max()
    cells = max(min(cells, labelled), 4.5, 0.45 * cells * math.sqrt(max(aspect, 1 / aspect)))
    size = cells * stride.max() * np.array([aspect**0.5, aspect**-0.5])
    if crops:  # The window stays inside the crop, so that its edge sees real pixels.
        points = np.round((size - footprint) / stride)
    else:
        points = np.round(
            (size + 2 * (0.9 * stride if margin is None else margin) - footprint) / stride
        )
    window = footprint + np.maximum(points, 0).astype(int) * stride
    if crops:
        size *= np.max((window + stride / 2) / size)
    return Window(tuple(window.tolist()), tuple(size.tolist()), "inside" if crops else "context")


def _given_window(
    recipe: TemplateRecipe, aspect: float, crops: bool, crops_are_windows: bool
) -> Window:
    assert recipe.window is not None
    margin = 0 if crops and not crops_are_windows else recipe.margin or 0
    width, height = (side - 2.0 * margin for side in recipe.window)
    if recipe.letterbox:
        return Window(
            recipe.window, (min(width, height * aspect), min(height, width / aspect)), "letterbox"
        )
    if not crops and width / 1.5 <= height * aspect <= min(1.5 * width, recipe.window[0]):
        return Window(recipe.window, (height * aspect, height))
    # The objects are of another shape than the window, so the image is stretched to suit.
    return Window(
        recipe.window, (width, height), "inside" if crops else "context", aspect * height / width
    )


def _least_height(boxes: Boxes, window: Window) -> float:
    """Half the typical height, or the least that is labelled.

    The image is only enlarged for objects that the labels show.
    """
    heights = geometry.sizes(window.frame(boxes))[:, 1]
    resolved = min(window.object_size[1], 0.85 * float(np.quantile(heights, 0.02)))
    return float(max(_smallest_wanted(heights), resolved, window.object_size[1] / 3))
