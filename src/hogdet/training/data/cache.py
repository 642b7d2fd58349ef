"""Decoded images, up to a budget."""

import threading
from collections.abc import Hashable
from pathlib import Path

import numpy as np
from PIL import Image

from hogdet.core import boxes as geometry
from hogdet.core.errors import HogdetError
from hogdet.datasets import Dataset, LabelledImage
from hogdet.detection.pyramid import Pyramid

BYTES_A_PIXEL = 4  # Three channels, and a third more for the octaves.
ENOUGH_PIXELS = 48  # Across a small object. No network sees more of one.


class Cache:
    """Give the same one to several trainings, one at a time, and they decode each image once."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[object, Pyramid]] = {}
        self._room, self._shrunk, self._lock = 0, 1, threading.Lock()
        self.holds_all = False

    def open(self, dataset: Dataset, budget: int, may_shrink: bool) -> None:
        """Forget the images of other sets. If these do not fit, drop detail that is not needed."""
        whole = BYTES_A_PIXEL * sum(image.size[0] * image.size[1] for image in dataset.images)
        areas = [area for image in dataset.images for area in geometry.areas(image.boxes)]
        small, self._shrunk = np.sqrt(np.quantile(areas or [0], 0.02)) * may_shrink, 1
        while whole > budget * self._shrunk**2 and small >= 2 * ENOUGH_PIXELS * self._shrunk:
            self._shrunk *= 2
        self.holds_all = whole <= budget * self._shrunk**2
        wanted = set(map(self._identity, dataset.images)) if self._kept else set()
        self._kept = {key: each for key, each in self._kept.items() if key in wanted}
        self._room = budget - sum(_bytes(pyramid) for _, pyramid in self._kept.values())

    def pyramid(self, image: LabelledImage) -> Pyramid:
        key = self._identity(image)
        if key in self._kept:
            return self._kept[key][1]
        pixels = image.pixels()
        if self._shrunk > 1:
            planes = (Image.fromarray(plane) for plane in pixels.transpose(2, 0, 1))
            pixels = np.dstack([np.asarray(plane.reduce(self._shrunk)) for plane in planes])
        pyramid = Pyramid(pixels, shrunk=self._shrunk)
        with self._lock:
            if _bytes(pyramid) <= self._room and key not in self._kept:
                self._room -= _bytes(pyramid)
                self._kept[key] = image.source, pyramid  # Holding an array keeps its id its own.
        return pyramid

    def decodes(self, image: LabelledImage) -> bool:
        try:
            self.pyramid(image)
        except HogdetError:
            return False
        return True

    def _identity(self, image: LabelledImage) -> Hashable:
        if isinstance(image.source, Path) and image.source.exists():
            return image.source, image.source.stat().st_mtime_ns, self._shrunk
        return id(image.source), self._shrunk


def _bytes(pyramid: Pyramid) -> int:
    return int(BYTES_A_PIXEL * pyramid.planes[0].size)
