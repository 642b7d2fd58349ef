"""Copies of photos, animations and videos in which the objects cannot be recognised."""

import itertools
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hogdet.batch.results import Result
from hogdet.core.arrays import Pixels
from hogdet.core.detections import Detections
from hogdet.core.output_kinds import BLURRED
from hogdet.core.outputs import write_output
from hogdet.media.animation import encode_animation, read_timing
from hogdet.media.images import read_image, read_pages
from hogdet.media.video_writer import VideoWriter
from hogdet.plots.blur import hide_boxes
from hogdet.plots.faces import FaceSearch
from hogdet.tracking.masks import RECALL, Masks
from hogdet.tracking.observer import WEAK, Trackable, thresholds_of

Frames = Generator[Any, None, None]
"""Each has its `pixels`."""


@dataclass(frozen=True)
class Anonymiser:
    """It needs every detection from `least_confidence` up."""

    reported: Sequence[float]
    hidden: Sequence[float]
    """For each class, the confidence from which a detection is reported, and is hidden."""
    solid: bool = False
    faces: FaceSearch | None = None
    """What it finds is hidden too, and never reported."""

    @staticmethod
    def of(detector: Trackable, min_confidence: float | None, solid: bool) -> "Anonymiser":
        usual, reported = thresholds_of(detector, None), thresholds_of(detector, min_confidence)
        hidden = [RECALL * each for each in usual] if min_confidence is None else reported
        return Anonymiser(reported, hidden, solid)

    @property
    def least_confidence(self) -> float:
        return WEAK * min(self.reported)

    def as_reported(self, result: Result) -> Result:
        """Without the detections that are only hidden."""
        found = result.detections
        return result if found is None else replace(result, detections=_from(found, self.reported))

    def photo(self, pixels: Pixels, found: Detections) -> Image.Image:
        hidden = _from(self._with_faces(pixels, found), self._thresholds)
        return hide_boxes(pixels, hidden.xyxy, solid=self.solid)

    def save_animation(self, source: Path, found: Sequence[Detections], path: Path) -> None:
        timing = read_timing(source)
        masks: Masks[None] = Masks(self._thresholds)
        starts = itertools.accumulate(timing[0], initial=0)
        for (_, page), start, each in zip(read_pages(source), starts, found, strict=False):
            masks.add(None, start / 1000, self._with_faces(read_image(page), each))
        pages = zip(read_pages(source), masks.due(math.inf), strict=True)
        frames = [hide_boxes(page, boxes, solid=self.solid) for (_, page), (_, boxes) in pages]
        encoded = encode_animation(frames, timing, path.suffix, BLURRED.mark(path))
        write_output(path, BLURRED, encoded)

    @contextmanager
    def filming(
        self, path: Path, rate: Fraction, again: Frames | None, sound: Sequence[str]
    ) -> Iterator[Callable[[Result, Detections], None]]:
        """Gives what takes each frame's result and all its detections, and writes a video.

        again: the same frames once more. Without it, results must have kept their pixels, which
            are held for some seconds. A search for `faces` needs them too, but only for a moment.
        sound: the files, among the results' sources, whose sound is kept.
        """
        masks: Masks[Result] = Masks(self._thresholds)
        with ExitStack() as stack:
            writer = stack.enter_context(VideoWriter(path, rate, BLURRED, sound))
            frames = again and stack.enter_context(closing(again))

            def write(now: float) -> None:
                for result, boxes in masks.due(now):
                    pixels = next(frames).pixels if frames else result.pixels
                    assert pixels is not None and result.time is not None
                    picture = hide_boxes(pixels, boxes, solid=self.solid)
                    writer.write(np.asarray(picture), result.time, result.source)

            def add(result: Result, found: Detections) -> None:
                assert result.time is not None
                found = self._with_faces(result.pixels, found)
                masks.add(replace(result, pixels=None) if frames else result, result.time, found)
                writing.append(True)
                write(result.time)
                writing.pop()

            # A write that was cut short has left the frames and their masks out of step.
            writing: list[bool] = []
            try:
                yield add
            finally:
                if not (writing and frames) and not writer.failed:
                    write(math.inf)

    @property
    def _thresholds(self) -> list[float]:
        return [*self.hidden, 1.0] if self.faces else [*self.hidden]

    def _with_faces(self, pixels: Pixels | None, found: Detections) -> Detections:
        """They are one more class, and certain. Masks are upright, so any corners are dropped."""
        if self.faces is None:
            return found
        assert pixels is not None
        faces = self.faces.boxes(pixels)
        ones = np.ones(len(faces), np.int64)
        return Detections(
            np.vstack([faces, found.xyxy]),
            np.r_[ones, found.confidence],
            np.r_[ones, found.score],
            np.r_[ones * len(found.names), found.class_id],
            (*found.names, "unreported face"),
            found.image_size,
        )


def _from(found: Detections, thresholds: Sequence[float]) -> Detections:
    return found[found.confidence >= np.array(thresholds)[found.class_id]]
