"""Which pixels to scan: the pyramid's levels, cut into tiles of bounded size."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from hogdet.core.arrays import Floats
from hogdet.detection.templates.sliding_window import SlidingWindow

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
    min_size: float | None = None,
    max_size: float | None = None,
    threads: int = 1,
    regions: Floats | None = None,
) -> list[Tile]:
    """Tiles, largest level first, that put every window in exactly one. How they are cut, which
    depends on `threads`, changes no score.

    regions: the windows that are wanted, if not all. A row has x0, y0, x1, y1 of where an object's
    centre may lie, and its least and greatest height.
    """
    tiles: list[Tile] = []
    side, axes = 0, {}
    half, wanted = (
        2 ** (0.5 / sliding_window.scales_per_octave),
        [] if regions is None else regions.tolist(),
    )
    for step, chosen in _levels(sliding_window, width, height, min_size, max_size):
        # The first level is about a quarter of the work, so only many threads need it cut up.
        side = side or min(
            LARGEST_TILE, max(512, int(math.sqrt(8 * width * height / threads) / step))
        )
        if chosen not in axes:
            axes[chosen] = _axis(sliding_window, chosen, 0), _axis(sliding_window, chosen, 1)
        tall = [step * sliding_window.templates[index].window.object_size[1] for index in chosen]
        low, high = min(tall) / half, max(tall) * half
        boxes = [box for *box, least, greatest in wanted if least <= high and greatest >= low]
        if regions is not None and not boxes:
            continue
        across, down = axes[chosen][0].on_level(width, step), axes[chosen][1].on_level(height, step)
        for columns, rows in _parts(across, down, boxes):
            for row in down.spans(rows, side):
                tiles += [Tile(column, row, chosen) for column in across.spans(columns, side)]
    return tiles


def _parts(across: "_Grid", down: "_Grid", boxes: list[list[float]]) -> list[tuple[range, range]]:
    """Rectangles of positions that share none and hold these boxes, or else the whole level."""
    whole = range(across.positions), range(down.positions)
    budget = across.pixels(whole[0]) * down.pixels(whole[1])
    parts: list[tuple[range, range]] = []
    for x0, y0, x1, y1 in boxes:
        columns, rows = across.between(x0, x1), down.between(y0, y1)
        budget -= across.pixels(columns) * down.pixels(rows)
        if budget < 0:
            return [whole]
        while met := [part for part in parts if _meet(part[0], columns) and _meet(part[1], rows)]:
            parts.remove(met[0])
            columns, rows = _hull(met[0][0], columns), _hull(met[0][1], rows)
        parts.append((columns, rows))
    return parts or [whole]


def _meet(first: range, second: range) -> bool:
    return first.start <= second.stop and second.start <= first.stop


def _hull(first: range, second: range) -> range:
    return range(min(first.start, second.start), max(first.stop, second.stop))


def _levels(
    sliding_window: SlidingWindow,
    width: int,
    height: int,
    min_size: float | None,
    max_size: float | None,
) -> Iterator[tuple[float, tuple[int, ...]]]:
    """Each level's image pixels to a level pixel, and the templates that run on it."""
    ratio = 2 ** (1 / sliding_window.scales_per_octave)
    half = math.sqrt(ratio)  # A level finds objects this much smaller or larger than its own.
    ranges = []
    for template in sliding_window.templates:
        least, greatest = template.size_range
        if min_size is not None:
            least, greatest = min_size, max(greatest, 2 * min_size)
        if max_size is not None:
            least, greatest = (min(least, max_size / 2) if min_size is None else least), max_size
        fits = min(height, width / template.window.aspect) / (1 - sliding_window.overhang)
        tall = template.window.object_size[1]
        first = max(
            least * min(half, math.sqrt(greatest / max(least, 1e-9))) / tall,
            1 / sliding_window.most_enlargement,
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
    shortest: int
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

    def between(self, low: float, high: float) -> range:
        """The positions around windows whose centres lie between these places in the image."""
        axis, start, step, positions = self
        first = math.floor(((low - start) / step - axis.longest / 2) / axis.stride)
        last = math.ceil(((high - start) / step - axis.shortest / 2) / axis.stride)
        return range(min(max(first, 0), positions - 1), min(max(last, 0), positions - 1) + 1)

    def pixels(self, part: range) -> int:
        return self.axis.longest + (len(part) - 1 + 2 * self.axis.halo) * self.axis.stride

    def spans(self, part: range, side: int) -> Iterator[Span]:
        (stride, longest, _, _, halo, shifts, _), start, step, positions = self
        each = math.ceil(len(part) / math.ceil(len(part) * stride / max(side, 4 * longest)))
        for first in part[::each]:
            stop = min(first + each, part.stop)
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
        min(window.size[axis] for window in windows),
        max(window.size[axis] / 2 - inner * window.object_size[axis] for window in windows),
        math.ceil(sliding_window.descriptor.reach / stride) + 1,  # One more, to tell local maxima.
        range(0, stride, math.ceil(stride / sliding_window.steps_per_stride)),
        windows[0].stretch if axis == 0 else 1.0,
    )
