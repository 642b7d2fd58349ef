"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

Pixels = NDArray[np.uint8]
"""An upright image: (height, width, 3) in RGB order, or (height, width, 1) if grey."""

Planes = NDArray[np.uint8]
"""Pixels a channel at a time, as kernels read them: (..., channels, height, width)."""

Boxes = NDArray[np.floating[Any]]
"""(count, 4) as x0, y0, x1, y1: 0-based, with the far edge excluded."""

Corners = NDArray[np.floating[Any]]
"""Turned boxes, (count, 4, 2): the x and y of each corner, in order round the box."""
