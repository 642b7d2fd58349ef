"""Which pixels to scan: the pyramid's levels, cut into tiles of bounded size."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hogdet.detection.search import Search
from hogdet.detection.templates.sliding_window import SlidingWindow
from hogdet.kernels.search.sizes import Scope

LARGEST_TILE = 2048  # Level pixels on a side. Bounds memory whatever the image's size.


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
    sliding_window: SlidingWindow,
    width: int,
    height: int,
    scope: Scope | None = None,
    threads: int = 1,
) -> list[Tile]:
    """Tiles, largest level first, that put every window in exactly one. How they are cut, which
    depends on `threads`, changes no score.
    """
    tiles: list[Tile] = []
    side, axes = 0, {}
    scope = scope or Search().scope(sliding_window.sizes, (width, height))
    for step, chosen in _levels(sliding_window, width, height, scope):
        # The first level is about a quarter of the work, so only many threads need it cut up.
        side = side or min(
            LARGEST_TILE, max(512, int(math.sqrt(8 * width * height / threads) / step))
        )
        if chosen not in axes:
            axes[chosen] = _axis(sliding_window, chosen, 0), _axis(sliding_window, chosen, 1)
        across, down = axes[chosen][0].on_level(width, step), axes[chosen][1].on_level(height, step)
        for row in down.spans(side):
            tiles += [Tile(column, row, chosen) for column in across.spans(side)]
    return tiles


def _levels(
    sliding_window: SlidingWindow, width: int, height: int, scope: Scope
) -> Iterator[tuple[float, tuple[int, ...]]]:
    """Each level's image pixels to a level pixel, and the templates that run on it."""
    ratio, finest = 2 ** (1 / sliding_window.scales_per_octave), 1 / sliding_window.most_enlargement
    half = math.sqrt(ratio)  # A level finds objects this much smaller or larger than its own.
    own_least, own_greatest = sliding_window.size_range
    ranges, usual = [], []
    for template in sliding_window.templates:
        least, greatest = template.size_range
        if scope.least > own_least:
            least, greatest = scope.least, max(greatest, 2 * scope.least)
        greatest = greatest if scope.greatest == own_greatest else scope.greatest
        fits = min(height, width / template.window.aspect) / (1 - sliding_window.overhang)
        tall = template.window.object_size[1]
        middle = min(least * half, math.sqrt(least * max(greatest, least)))
        usual.append(max(middle / tall, finest))
        first = usual[-1] if scope.least >= own_least else max(scope.least * half / tall, finest)
        ranges.append((first, min(greatest * half, fits) / tall))

    # Levels for smaller objects go below the usual ones, which stay where they are.
    step, coarsest = min(usual), max(last for _, last in ranges)
    step /= ratio ** math.ceil(math.log(step / min(first for first, _ in ranges), ratio))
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

    def on_level(self, size: int, step: float) -> "_Grid":
        # With few binary digits in the step, every pixel's position is exact, in any tile.
        step = round(step * self.stretch * 4096) / 4096
        positions = max(0, round((size / step + 2 * self.padding - self.longest) / self.stride)) + 1
        length = self.longest + (positions - 1) * self.stride
        return _Grid(self, round((size - length * step) * 8) / 16, step, positions)


class _Grid(NamedTuple):
    """The positions of a level's windows along x or y."""

    axis: _Axis
    start: float
    step: float
    positions: int

    def spans(self, side: int) -> Iterator[Span]:
        (stride, longest, _, halo, shifts, _), start, step, positions = self
        each = math.ceil(positions / math.ceil(positions * stride / max(side, 4 * longest)))
        for first in range(0, positions, each):
            stop = min(first + each, positions)
            low, high = max(0, first - halo), min(positions, stop + halo)
            length = longest + (high - low - 1) * stride
            # Shorter windows have a few more positions, which fall to the last tile.
            owned = range(first - low, stop - low if stop < positions else length)
            for shift in shifts:
                yield Span(start + (low * stride + shift) * step, step, length, owned)


def _axis(sliding_window: SlidingWindow, chosen: tuple[int, ...], axis: int) -> _Axis:
    stride = sliding_window.descriptor.stride[1 - axis]
    windows = [sliding_window.templates[index].window for index in chosen]
    inner = 0.5 - sliding_window.overhang  # From an object's centre to where the image may end.
    return _Axis(
        stride,
        max(window.size[axis] for window in windows),
        max(window.size[axis] / 2 - inner * window.object_size[axis] for window in windows),
        math.ceil(sliding_window.descriptor.reach / stride) + 1,  # One more, to tell local maxima.
        range(0, stride, math.ceil(stride / sliding_window.steps_per_stride)),
        windows[0].stretch if axis == 0 else 1.0,
    )
