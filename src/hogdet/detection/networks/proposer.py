"""The default first stage: a tiny network that slides over the HOG pyramid.

It is a sliding window with hidden layers. At each position it says whether an object of about the
level's size is centred there, and where that object's box is. So one network serves every class
and shape, and two scales an octave are enough.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.core.pickling import PicklesWithoutCaches
from hogdet.detection.candidates import Candidates
from hogdet.detection.pyramid import MOST_ENLARGEMENT, Pyramid
from hogdet.detection.search import Search
from hogdet.features.fhog import FHOG
from hogdet.kernels.network.inference import Network, forward_code
from hogdet.kernels.network.quantising import Quantised, quantise
from hogdet.kernels.search import record_of, stages
from hogdet.kernels.search.levels import CELL as CELL
from hogdet.kernels.search.levels import STRIDE as STRIDE
from hogdet.kernels.search.levels import Proposing
from hogdet.kernels.search.proposals import CompiledProposer
from hogdet.kernels.search.sizes import SIZE_SLACK, Sizes
from hogdet.learn.layers import Convolution


@dataclass(frozen=True, eq=False)
class ProposalNetwork(PicklesWithoutCaches):
    layers: tuple[Convolution, ...]
    """The outputs are a logit, the `offsets` from a square of `object_size`, and perhaps a skew."""
    object_size: float
    """The root of an object's area, in the pixels of the level that finds it."""
    aspects: tuple[float, float, float]
    """Width over height of a narrow object, a typical one and a wide one."""
    size_range: tuple[float, float]
    """The least and greatest object heights to look for, in pixels."""
    least_in_small_images: float = math.inf
    """Small images cost little, and so may be searched down to this height."""
    small_image: float = 15.0
    """They are searched from the height of which so many fit along their side."""
    size_slack: float = SIZE_SLACK
    floor: float = -4.4
    """Positions with a lower logit are dropped at once."""
    level_ratio: float = 2**0.5
    reach: float = 2**0.4
    """A level finds objects this much smaller or larger than its own."""
    most_enlargement: float = MOST_ENLARGEMENT
    smallest_level: int = 8
    largest_tile: int = 64
    halo: int = 2
    """These three are in positions a side. The halo is what a tile sees of its neighbours."""
    largest_offset: float = 2.0

    @property
    def oriented(self) -> bool:
        return len(self.layers[-1].biases) == 6

    @property
    def descriptor(self) -> FHOG:
        return FHOG(CELL, colour=True)

    @property
    def stretch(self) -> Floats:
        """A level pixel's width and height, of area 1: typical objects become half as oblong."""
        return np.power(self.aspects[1], [0.25, -0.25])

    def finest_step(self, least_height: float) -> float:
        """Image pixels to a pixel of the level that finds narrow objects of that height."""
        step = least_height * math.sqrt(self.aspects[0]) * self.reach / self.object_size
        return max(step, 1 / self.most_enlargement)

    @cached_property
    def sizes(self) -> Floats:
        return record_of(Sizes, self, narrow=self.aspects[0])

    @cached_property
    def quantised(self) -> Quantised:
        return quantise(self.layers)

    @cached_property
    def settings(self) -> Floats:
        return record_of(Proposing, self)

    def code(self, channels: int) -> int:
        return int(forward_code(cell=CELL, channels=channels, turned=False))

    def compiled(self, code: int) -> CompiledProposer:
        return CompiledProposer(Network(*self.quantised[:3], code), self.settings)

    def scan(self, pyramid: Pyramid, search: Search) -> Candidates:
        """The box of every position that reaches the floor."""
        proposer = self.compiled(self.code(pyramid.channels))
        scope = search.scope(self.sizes, pyramid.size)
        table = stages.propose(proposer, pyramid.octaves, scope, turned=self.oriented)
        return Candidates.from_table(table, self.oriented)

    def positions(self, width: int, height: int) -> int:
        """How many windows `scan` tries by default."""
        scope = Search().scope(self.sizes, (width, height))
        return stages.count_positions(self.settings, scope, width, height)
