"""Which pixels to scan: the pyramid's levels, cut into tiles of bounded size."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hogdet.detection.model import Scanner

LARGEST_TILE = 2048  # Level pixels on a side. Bounds memory whatever the image's size.
MOST_ENLARGEMENT = 4  # Beyond this a window's cells hold no detail, and the cost explodes.


class Span(NamedTuple):
    """A tile along one axis."""

    start: float
    """Where it starts, in image pixels."""
    step: float
    """Image pixels to a tile pixel."""
    length: int
    """In tile pixels."""
    owned: range
    """The grid positions that it reports on. The others are there as neighbours."""


class Tile(NamedTuple):
    across: Span
    down: Span
    templates: tuple[int, ...]

    @property
    def box(self) -> tuple[float, float, float, float]:
        """In the image."""
        x, y = self.across, self.down
        return x.start, y.start, x.start + x.step * x.length, y.start + y.step * y.length


def plan_tiles(
    scanner: Scanner,
    width: int,
    height: int,
    min_size: float | None = None,
    max_size: float | None = None,
    threads: int = 1,
) -> list[Tile]:
    """Tiles, largest level first, that put every window in exactly one. How they are cut, which
    depends on `threads`, changes no score.
    """
    tiles: list[Tile] = []
    side, axes = 0, {}
    for step, chosen in _levels(scanner, width, height, min_size, max_size):
        # The first level is about a quarter of the work, so only many threads need it cut up.
        side = side or min(
            LARGEST_TILE, max(512, int(math.sqrt(8 * width * height / threads) / step))
        )
        if chosen not in axes:
            axes[chosen] = _axis(scanner, chosen, 0), _axis(scanner, chosen, 1)
        across, down = axes[chosen]
        for row in down.spans(height, step, side):
            tiles += [Tile(column, row, chosen) for column in across.spans(width, step, side)]
    return tiles


def _levels(
    scanner: Scanner, width: int, height: int, min_size: float | None, max_size: float | None
) -> Iterator[tuple[float, tuple[int, ...]]]:
    """Each level's image pixels to a level pixel, and the templates that run on it."""
    ratio = 2 ** (1 / scanner.scales_per_octave)
    half = math.sqrt(ratio)  # A level finds objects this much smaller or larger than its own.
    ranges = []
    for template in scanner.templates:
        least, greatest = template.size_range
        if min_size is not None:
            least, greatest = min_size, max(greatest, 2 * min_size)
        if max_size is not None:
            least, greatest = (min(least, max_size / 2) if min_size is None else least), max_size
        fits = min(height, width / template.window.aspect) / (1 - scanner.overhang)
        tall = template.window.object_size[1]
        first = max(
            least * min(half, math.sqrt(greatest / max(least, 1e-9))) / tall, 1 / MOST_ENLARGEMENT
        )
        ranges.append((first, min(greatest * half, fits) / tall))

    step, coarsest = min(first for first, _ in ranges), max(last for _, last in ranges)
    while step <= coarsest:
        if chosen := [i for i, (first, last) in enumerate(ranges) if first / ratio < step <= last]:
            yield step, tuple(chosen)
        step *= ratio


class _Axis(NamedTuple):
    """What cutting along x or y needs to know of a level's windows, in level pixels."""

    stride: int
    longest: int
    padding: float
    halo: int
    """Grid positions that a tile shares with each neighbour."""
    shifts: range
    stretch: float

    def spans(self, size: int, step: float, side: int) -> Iterator[Span]:
        stride, longest, padding, halo, shifts, stretch = self
        # With few binary digits in the step, every pixel's position is exact, in any tile.
        step = round(step * stretch * 4096) / 4096
        positions = max(0, round((size / step + 2 * padding - longest) / stride)) + 1
        length = longest + (positions - 1) * stride
        start = round((size - length * step) * 8) / 16
        each = math.ceil(positions / math.ceil(positions * stride / max(side, 4 * longest)))
        for first in range(0, positions, each):
            low, high = max(0, first - halo), min(positions, first + each + halo)
            # Shorter windows have a few more positions, which fall to the last tile.
            owned = range(first - low, first + each - low if first + each < positions else length)
            for shift in shifts:
                yield Span(
                    start + (low * stride + shift) * step,
                    step,
                    longest + (high - low - 1) * stride,
                    owned,
                )


def _axis(scanner: Scanner, chosen: tuple[int, ...], axis: int) -> _Axis:
    stride = scanner.descriptor.stride[1 - axis]
    windows = [scanner.templates[index].window for index in chosen]
    inner = 0.5 - scanner.overhang  # From an object's centre to where the image may end.
    return _Axis(
        stride,
        max(window.size[axis] for window in windows),
        max(window.size[axis] / 2 - inner * window.object_size[axis] for window in windows),
        math.ceil(scanner.descriptor.reach / stride) + 1,  # One more, to tell local maxima.
        range(0, stride, math.ceil(stride / scanner.steps_per_stride)),
        windows[0].stretch if axis == 0 else 1.0,
    )
