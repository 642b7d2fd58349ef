"""Where the object lies in a crop."""

from collections.abc import Sequence

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes


def is_window(size: tuple[int, int], window: tuple[int, int]) -> bool:
    """Whether a crop is the window, perhaps with an even border, as benchmark sets cut them."""
    across, down = size[0] - window[0], size[1] - window[1]
    return across == down and across % 2 == 0 and 0 <= across <= min(window) // 2


def object_in_crop(
    size: tuple[int, int],
    margin: tuple[float, float] | None,
    window: tuple[int, int] | None = None,
    object_size: tuple[float, float] | None = None,
) -> Boxes:
    """The one box of a crop's object: all of it, unless it has a margin or is a `window`."""
    whole = np.array([size], float)
    if margin is not None:
        return geometry.around(whole / 2, whole * (1 - 2 * np.array(margin)))
    framed = window is not None and is_window(size, window)
    return geometry.around(whole / 2, np.array([object_size], float) if framed else whole)


def zoomed(box: Boxes, zooms: Sequence[float]) -> Boxes:
    """The middles of one box, of these shares of its sides."""
    centres = geometry.centres(box).repeat(len(zooms), 0)
    return geometry.around(centres, np.outer(zooms, geometry.sizes(box)))
