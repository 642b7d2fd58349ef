"""Copies a picture's boxes to another. Between frames of a video, each follows its object."""

import numpy as np
from PIL import Image
from scipy.signal import correlate

from hogdet.core.arrays import Floats
from hogdet.core.errors import HogdetError
from hogdet.datasets.formats.page import Box
from hogdet.labelling import suggestions
from hogdet.labelling.learner import Learner
from hogdet.labelling.suggester import find_with
from hogdet.labelling.workspace import Workspace
from hogdet.media.images import read_header, read_image

PATCH = 32
"""Objects are compared at this many pixels a side."""
REACH = 2
"""How far an object is looked for, in its own widths and heights."""


def source_for(workspace: Workspace, name: str) -> str:
    """The nearest picture before this one that has objects, or else the nearest after it."""
    names = workspace.names
    here = names.index(name)
    for other in (*names[:here][::-1], *names[here + 1 :]):
        if workspace.sheet(other).objects:
            return other
    raise HogdetError("no other picture has boxes yet")


def copied(learner: Learner, source: str, name: str, *, follow: bool) -> dict[str, Box]:
    """The boxes to add to `name`: those that fit in it, where it has no label yet."""
    workspace = learner.workspace
    boxes = [box for box in workspace.sheet(source).boxes.values() if box.kind != "rejected"]
    if follow:
        before, after = (_grey(workspace, each) for each in (source, name))
        boxes = [_followed(box, before, after) if box.kind == "object" else box for box in boxes]
        boxes = suggestions.snapped(boxes, find_with(learner.full_models(), workspace, name))
    width, height = read_header(workspace.path(name)).size
    labels = [box for box in workspace.sheet(name).boxes.values() if box.kind != "rejected"]
    return {
        suggestions.key_of(box, "c"): box
        for box, taken in zip(boxes, suggestions.is_taken(boxes, labels), strict=True)
        if not taken and box.corners[0] < width and box.corners[1] < height
    }


def _grey(workspace: Workspace, name: str) -> Image.Image:
    return Image.fromarray(read_image(workspace.path(name)).mean(axis=2, dtype=np.float32))


def _followed(box: Box, before: Image.Image, after: Image.Image) -> Box:
    """Moved to where the pixels differ least from those that it held."""
    x0, y0, x1, y1 = box.corners
    width, height = x1 - x0, y1 - y0
    around = x0 - REACH * width, y0 - REACH * height, x1 + REACH * width, y1 + REACH * height
    patch, area = _cut(before, box.corners, PATCH), _cut(after, around, (2 * REACH + 1) * PATCH)
    weights = np.outer(*[np.hanning(PATCH)] * 2)  # A box's rim is background, which stays behind.
    errors = correlate(area**2, weights, "valid") - 2 * correlate(area, weights * patch, "valid")
    errors += (weights * patch**2).sum() + weights.sum()
    steps = np.indices(errors.shape) / PATCH - REACH
    # Of several objects that look alike, the nearest is the likeliest.
    row, column = np.unravel_index((errors * (1 + np.hypot(*steps))).argmin(), errors.shape)
    down, across = steps[:, row, column] * (height, width)
    return suggestions.rounded(
        box._replace(corners=(x0 + across, y0 + down, x1 + across, y1 + down))
    )


def _cut(image: Image.Image, place: tuple[float, float, float, float], side: int) -> Floats:
    part = image.transform((side, side), Image.Transform.EXTENT, place, Image.Resampling.BILINEAR)
    return np.asarray(part, float)
