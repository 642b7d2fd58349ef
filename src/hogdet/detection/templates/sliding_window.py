"""Linear templates, and the pyramid that they slide over."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.detection.offsets import LARGEST_REFINEMENT
from hogdet.detection.pyramid import MOST_ENLARGEMENT
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.kernels.search import record_of
from hogdet.kernels.search.sizes import SIZE_SLACK, Sizes


@dataclass(frozen=True, eq=False)
class Template:
    """A linear classifier of windows."""

    window: Window
    weights: Floats
    """float32 (rows, columns, depth), in the order of `Descriptor.map`."""
    bias: float
    size_range: tuple[float, float]
    """The least and greatest object heights to look for, in pixels."""
    floor: float = -1.0
    """Windows that score less are dropped at once."""
    class_id: int = 0
    """What it finds, unless a verifier decides that."""
    refiner: Floats | None = None
    """float32 (4, features + 1): from a window's features and a 1 to its box's `offsets`."""


class Packed(NamedTuple):
    """Each template's weights and refiner, transposed and end to end, for a kernel."""

    values: Floats
    starts: list[int]


@dataclass(frozen=True, eq=False)
class SlidingWindow:
    """Templates that slide over one pyramid of features."""

    descriptor: Descriptor
    templates: tuple[Template, ...]
    scales_per_octave: float = 6.0
    steps_per_stride: int = 1
    """Above 1, shifted copies of each level put windows between the grid's points."""
    overhang: float = 0.12
    """The share of an object's height and width that may lie outside the image."""
    most_enlargement: float = MOST_ENLARGEMENT
    largest_offset: float = LARGEST_REFINEMENT
    size_slack: float = SIZE_SLACK

    @property
    def size_range(self) -> tuple[float, float]:
        least, greatest = zip(*(template.size_range for template in self.templates), strict=True)
        return min(least), max(greatest)

    @cached_property
    def sizes(self) -> Floats:
        narrow = min(each.window.aspect for each in self.templates)
        return record_of(Sizes, self, least_in_small_images=math.inf, small_image=1, narrow=narrow)

    @property
    def floor(self) -> float:
        return min(template.floor for template in self.templates)

    @cached_property
    def packed(self) -> Packed:
        parts = [
            np.append(each.weights.T, () if each.refiner is None else each.refiner.T)
            for each in self.templates
        ]
        return Packed(np.concatenate(parts, dtype=np.float32), [0, *accumulate(map(len, parts))])

    def with_floor(self, floor: float) -> "SlidingWindow":
        return replace(self, templates=tuple(replace(each, floor=floor) for each in self.templates))

    def as_in_benchmark(self) -> "SlidingWindow":
        """Reports whole windows inside the image, at its own scale and every coarser one."""
        half_level = 2 ** (0.5 / self.scales_per_octave)
        templates = tuple(
            replace(
                each,
                window=replace(each.window, object_size=each.window.size),
                size_range=(each.window.size[1] / half_level, math.inf),
            )
            for each in self.templates
        )
        return replace(self, templates=templates, overhang=1e-6)
