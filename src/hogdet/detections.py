"""What a detector finds in one image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hogdet.arrays import Boxes, Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays, best first. A mask, a slice or indices select some of them."""

    xyxy: Boxes
    confidence: Floats
    """The calibrated probability that the box is right."""
    score: Floats
    """The raw value behind the confidence."""
    class_id: Ints
    names: tuple[str, ...]
    """Every class of the model; `class_id` indexes it."""
    image_size: tuple[int, int]
    """Width and height of the upright image."""

    @property
    def class_name(self) -> NDArray[Any]:
        return np.array(self.names, dtype=str)[self.class_id]

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, chosen: int | slice | Flags | Ints) -> "Detections":
        rows = np.atleast_1d(np.arange(len(self))[chosen])
        return Detections(
            self.xyxy[rows],
            self.confidence[rows],
            self.score[rows],
            self.class_id[rows],
            self.names,
            self.image_size,
        )
