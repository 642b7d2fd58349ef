"""An image's octaves in one array, and boxes cut from them. Plain twin: `reference.pyramid`."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hogdet.core.arrays import Boxes, Floats, Ints, Pixels, Planes
from hogdet.kernels.boxes import as_rows, box_around, centre_and_size
from hogdet.kernels.pixels.planes import WIDE, Picture, split_channels
from hogdet.kernels.pixels.resample import write_halved, write_resampled
from hogdet.kernels.pixels.turn import write_turned
from hogdet.kernels.vectors import (
    Array,
    Value,
    constant,
    join,
    loop,
    maximum,
    minimum,
    parallel_kernel,
    round_up,
    when,
)


class Octaves(NamedTuple):
    """The image, halved again and again. Python holds arrays here, and a kernel `Array`s."""

    memory: Any
    layout: Any
    channels: Any

    @property
    def image_size(self) -> Value:
        """The width and height that boxes refer to."""
        return (join(self.layout[0, 2], self.layout[0, 1]) * self.layout[0, 4]).astype(np.float64)

    def at(self, octave: Value) -> Picture:
        start, height, width, pitch = (self.layout[octave, field] for field in range(4))
        return Picture(self.memory.part(start, self.channels, height, pitch), width)

    def write_cut(self, box: Value, angle: Value | None, target: Picture) -> None:
        """Stretch a box over the target. Here `channels` must be known while tracing."""
        source, box = self.source_of(box, target)
        with when(constant(True, bool) if angle is None else angle.equals(0)):
            write_resampled(source, box, target, self.channels)
        if angle is not None:
            with when(~angle.equals(0)):
                write_turned(source, box, angle, target, self.channels)

    def source_of(self, box: Value, target: Picture) -> tuple[Picture, Value]:
        """The octave from which the box shrinks by less than 2, and the box in its pixels."""
        box = box / self.layout[0, 4].astype(np.float64)
        across, down = (
            abs(box[axis + 2] - box[axis]) / length.astype(np.float64)
            for axis, length in enumerate((target.width, target.height))
        )
        exponent = (maximum(maximum(across, down), 1).view(np.int64) >> 52) - 1023  # Of 2.
        octave = minimum(exponent, self.layout.shape[0] - 1)
        return self.at(octave), box / (constant(1, np.int64) << octave).astype(np.float64)


def octaves_of(pixels: Pixels, reverse: bool, shrunk: int = 1) -> Octaves:
    height, width, channels = pixels.shape
    layout, size = _layout(height, width, channels, shrunk)
    octaves = Octaves(np.empty(size, np.uint8), layout, channels)
    split_channels(pixels, full_size(octaves)[:: -1 if reverse else 1])
    _halve(channels, octaves)
    return octaves


def in_a_column(crops: Planes) -> Octaves:
    """Crops, one below another, as an image that is only ever read at its own size."""
    count, channels, height, width = crops.shape
    layout, size = _layout(count * height, width, channels, 1)
    octaves = Octaves(np.empty(size, np.uint8), layout[:1], channels)
    full_size(octaves).reshape(channels, count, height, width)[:] = crops.swapaxes(0, 1)
    return octaves


def full_size(octaves: Octaves) -> Planes:
    _, height, width, pitch, _ = octaves.layout[0].tolist()
    return np.ndarray((octaves.channels, height, pitch), np.uint8, octaves.memory)[..., :width]


def cut_boxes(
    octaves: Octaves,
    boxes: Boxes,
    height: int,
    width: int,
    angles: Floats | None,
    growth: tuple[float, float],
) -> Planes:
    memory, layout, channels = octaves
    crops = np.empty((len(boxes), channels, height, round_up(width, WIDE)), np.uint8)
    turned = angles is not None and bool(angles.any())
    rows = as_rows(np.c_[boxes, angles] if turned else boxes)
    _cut(len(boxes), memory, layout, rows, *growth, crops, width, channels=channels, turned=turned)
    return crops[..., :width]


def octave_layout(
    height: Any, width: Any, channels: int, shrunk: int, count: int
) -> tuple[list[Any], Any]:
    """Each octave's start, height, width, pitch and step in the image, and the size of them all.

    It works inside a kernel or out.
    """
    octaves, size = [], 0 * width
    for octave in range(count):
        pitch = round_up(width + 1, 2 * WIDE)  # Even an empty row has room for a vector.
        octaves.append((size, height, width, pitch, 0 * width + (shrunk << octave)))
        size += channels * height * pitch
        height, width = (height + 1) // 2, (width + 1) // 2
    return octaves, size


@lru_cache(maxsize=64)
def _layout(height: int, width: int, channels: int, shrunk: int) -> tuple[Ints, int]:
    count = max(height - 1, width - 1, 0).bit_length() + 1  # The last is one pixel.
    octaves, size = octave_layout(height, width, channels, shrunk, count)
    return np.array(octaves, np.int64), size


def write_smaller_octaves(channel: Value, octaves: Octaves) -> None:
    for octave in loop(1, octaves.layout.shape[0]):
        write_halved(octaves.at(octave - 1), octaves.at(octave), channel)


_halve = parallel_kernel(write_smaller_octaves)


@parallel_kernel
def _cut(
    index: Value,
    memory: Array,
    layout: Array,
    boxes: Array,
    wider: Value,
    taller: Value,
    crops: Array,
    width: Value,
    *,
    channels: int,
    turned: bool,
) -> None:
    centre, size = centre_and_size(boxes.load(index, 0, lanes=4))
    crop, grown = Picture(crops.at(index), width), box_around(centre, size * join(wider, taller))
    angle = boxes[index, 4] if turned else None
    Octaves(memory, layout, channels).write_cut(grown, angle, crop)
