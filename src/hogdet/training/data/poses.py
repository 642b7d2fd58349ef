"""Mirrored and turned copies of samples."""

from dataclasses import dataclass

import numpy as np

from hogdet.core.arrays import Flags, Floats, Ints
from hogdet.training.data.views import Views


@dataclass(frozen=True)
class Symmetry:
    """Which copies of an object are fair examples of its class."""

    mirror: bool
    quarter_turns: float = 0.0
    """The share of the copies that get a random number of them."""
    rotation: float = 0.0
    """Degrees either way."""
    squared: float = 0.0
    """The share of those turns that go to the nearest quarter, where an upright box stays true."""

    @property
    def turns(self) -> bool:
        return self.quarter_turns > 0 or self.rotation > 0

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Flags]:
        """Random angles, in radians, and which of the copies are mirrored."""
        angle = np.radians(random.uniform(-1, 1, count) * self.rotation)
        if self.squared:
            quarters = np.round(angle / (np.pi / 2)) * np.pi / 2
            angle = np.where(random.random(count) < self.squared, quarters, angle)
        if self.quarter_turns:
            turned = random.random(count) < self.quarter_turns
            angle += turned * random.integers(4, size=count) * np.pi / 2
        return angle, (random.random(count) < 0.5) & self.mirror

    def poses(self, views: Views, copy: Ints, random: np.random.Generator) -> Views:
        """Pose the numbered copies of views. Copy 0 is as labelled, and odd ones are mirrored."""
        angle, _ = self.draw(len(views), random)
        return views.turn(angle * (copy > 0)).mirror((copy % 2 == 1) & self.mirror)
