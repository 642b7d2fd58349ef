"""Score a whole crop, with no search."""

import numpy as np

from hogdet import boxes as geometry
from hogdet.arrays import Boxes, Floats, Planes
from hogdet.detection.model import Model, Template
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.window import describe_windows
from hogdet.learn.products import products


def is_window(size: tuple[int, int], window: tuple[int, int]) -> bool:
    """Whether a crop is the window, perhaps with an even border, as benchmark sets cut them."""
    across, down = size[0] - window[0], size[1] - window[1]
    return across == down and across % 2 == 0 and 0 <= across <= min(window) // 2


def object_in_crop(
    size: tuple[int, int],
    margin: tuple[float, float] | None,
    window: tuple[int, int] | None,
    object_size: tuple[float, float] | None,
) -> Boxes:
    """The one box of a crop's object: all of it, unless it has a margin or is a `window`."""
    whole = np.array([size], float)
    if margin is not None:
        return geometry.around(whole / 2, whole * (1 - 2 * np.array(margin)))
    framed = window is not None and is_window(size, window)
    return geometry.around(whole / 2, np.array([object_size], float) if framed else whole)


def score_crop(model: Model, pyramid: Pyramid) -> float:
    if model.verifier is not None:
        _, frames, _ = _frame_crop(model, pyramid)
        return float(model.verifier.judge(pyramid, frames)[0].max())
    template, crop = cut_crop(model, pyramid)
    features: Floats = describe_windows(model.scanner.descriptor, crop)
    return float(products(features, template.weights.reshape(1, -1)).max() + template.bias)


def cut_crop(model: Model, pyramid: Pyramid) -> tuple[Template, Planes]:
    """The template nearest a crop's shape, and its bordered window at each zoom."""
    template, frames, box = _frame_crop(model, pyramid)
    window = template.window
    crop = window.cut(pyramid, frames, model.scanner.descriptor.stride)
    if window.framing == "letterbox":
        window.grey_out(crop, frames, box.repeat(len(frames), 0))
    return template, crop


def _frame_crop(model: Model, pyramid: Pyramid) -> tuple[Template, Boxes, Boxes]:
    """That template, a frame for each zoom, and the object's own box."""
    size = pyramid.width, pyramid.height
    template = min(
        model.scanner.templates,
        key=lambda each: abs(np.log(each.window.aspect * size[1] / size[0])),
    )
    window = template.window
    box = object_in_crop(
        size, model.crop_margin, window.size if model.window_crops else None, window.object_size
    )
    # A crop that is the window is not stretched again.
    frame = (
        box
        if model.window_crops and model.crop_margin is None and is_window(size, window.size)
        else window.frame(box)
    )
    frames = geometry.around(
        geometry.centres(frame).repeat(len(model.crop_zooms), 0),
        np.outer(model.crop_zooms, geometry.sizes(frame)),
    )
    return template, frames, box
