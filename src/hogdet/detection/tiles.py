"""Which pixels to scan: the pyramid's levels, cut into tiles of bounded size."""

import math
from collections.abc import Iterator
from itertools import product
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
    side = 0
    for step, chosen in _levels(scanner, width, height, min_size, max_size):
        # The first level is about a fifth of the work, so only many threads need it cut up.
        side = side or min(LARGEST_TILE, max(512, int(math.sqrt(5 * width * height / threads) / step)))
        stretch = scanner.templates[chosen[0]].window.stretch
        columns = _spans(scanner, chosen, 0, width, step * stretch, side)
        rows = _spans(scanner, chosen, 1, height, step, side)
        tiles += [Tile(across, down, chosen) for down, across in product(rows, columns)]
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
        first = max(least * min(half, math.sqrt(greatest / max(least, 1e-9))) / tall, 1 / MOST_ENLARGEMENT)
        ranges.append((first, min(greatest * half, fits) / tall))

    step = min(first for first, _ in ranges)
    while step <= max(last for _, last in ranges):
        if chosen := [i for i, (first, last) in enumerate(ranges) if first / ratio < step <= last]:
            yield step, tuple(chosen)
        step *= ratio


def _spans(
    scanner: Scanner, chosen: tuple[int, ...], axis: int, size: int, step: float, side: int
) -> list[Span]:
    # With few binary digits in the step, every pixel's position is exact, in any tile.
    step = round(step * 4096) / 4096
    stride = scanner.descriptor.stride[1 - axis]
    windows = [scanner.templates[index].window for index in chosen]
    longest = max(window.size[axis] for window in windows)
    padding = max(
        (window.size[axis] - window.object_size[axis]) / 2 + scanner.overhang * window.object_size[axis]
        for window in windows
    )
    positions = max(0, round((size / step + 2 * padding - longest) / stride)) + 1
    length = longest + (positions - 1) * stride
    start = round((size - length * step) * 8) / 16

    parts = math.ceil(positions * stride / max(side, 4 * longest))
    each = math.ceil(positions / parts)
    halo = math.ceil(scanner.descriptor.reach / stride) + 1  # One more, to tell local maxima.
    spans = []
    for first in range(0, positions, each):
        low, high = max(0, first - halo), min(positions, first + each + halo)
        # Shorter windows have a few more positions, which fall to the last tile.
        owned = range(first - low, first + each - low if first + each < positions else length)
        for shift in range(scanner.steps_per_stride):
            offset = low * stride + shift * stride // scanner.steps_per_stride
            spans.append(Span(start + offset * step, step, longest + (high - low - 1) * stride, owned))
    return spans
