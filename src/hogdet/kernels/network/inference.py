"""Running a network on crops of an image, from Python or from another kernel."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.kernels.network.forward import write_forward
from hogdet.kernels.network.quantising import Step
from hogdet.kernels.pixels.pyramid import Octaves
from hogdet.kernels.vectors import (
    Array,
    Board,
    Task,
    Value,
    address_of,
    brief_kernel,
    constant,
    join,
    leading_kernel,
    minimum,
    round_up,
    spread,
)

CROPS_AN_ITEM = 6  # They fill a tile of the last layers, which have one position a crop.


class Network(NamedTuple):
    """Python holds NumPy's arrays here, and a kernel `Array`s."""

    steps: Any
    weights: Any
    lines: Any
    code: Any
    """The address of the forward pass, which is slow to compile and so is shared by all kernels."""

    def run(
        self, octaves: Octaves, crops: Array, width: Value, height: Value, outputs: Array
    ) -> None:
        """Write the last layer's outputs, with a row for each position of each crop."""
        Task.at(self.code, *self[:3], *octaves[:2], crops, width, height, outputs).run()


def forward_pass(*, cell: int, channels: int, turned: bool) -> Value:
    """Inside a kernel, a `Network`'s code."""
    zero = constant(0, np.int64)

    def array(dtype: type, axes: int) -> Array:
        return Array.from_words(dtype, [zero] * 2 * axes)

    network = array(np.float64, 2), array(np.int16, 1), array(np.float32, 2)
    inputs = *network, array(np.uint8, 1), array(np.int64, 2), array(np.float64, 2)
    outputs = array(np.float32, 2)
    return address_of(
        write_forward, *inputs, zero, zero, outputs, cell=cell, channels=channels, turned=turned
    )


forward_code = cache(brief_kernel(forward_pass))
"""The same from Python, as an address in this process."""


def run_on_crops(
    network: Network, octaves: Octaves, crops: Floats, size: tuple[int, int], positions: int
) -> Floats:
    """For each `Crop`, the outputs at each of its positions, padded to whole blocks."""
    depth = int(Step(*network.steps[-1]).outputs)
    outputs = np.empty((len(crops) * positions, depth), np.float32)
    _run_on_crops(network, octaves, crops, *size, outputs)
    return outputs.reshape(len(crops), positions, depth)


def write_outputs(
    board: Board,
    network: Network,
    octaves: Octaves,
    crops: Array,
    width: Value,
    height: Value,
    outputs: Array,
) -> None:
    """`Network.run`, on all the threads."""

    def run(
        item: Value, network: Network, octaves: Octaves, crops: Array, size: Value, outputs: Array
    ) -> None:
        first, each = item * CROPS_AN_ITEM, outputs.shape[0] // crops.shape[0]
        count = minimum(crops.shape[0] - first, CROPS_AN_ITEM)
        some = outputs.rows_from(first * each, count * each)
        network.run(octaves, crops.rows_from(first, count), size[0], size[1], some)

    items = round_up(crops.shape[0], CROPS_AN_ITEM) // CROPS_AN_ITEM
    spread(board, items, run, network, octaves, crops, join(width, height), outputs)


_run_on_crops = leading_kernel(write_outputs)
