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
from hogdet.media.images import read_pages
from hogdet.media.video_writer import VideoWriter
from hogdet.plots.blur import hide_boxes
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
        return hide_boxes(pixels, _from(found, self.hidden).xyxy, solid=self.solid)

    def save_animation(self, source: Path, found: Sequence[Detections], path: Path) -> None:
        timing = read_timing(source)
        masks: Masks[None] = Masks(self.hidden)
        for start, each in zip(itertools.accumulate(timing[0], initial=0), found, strict=False):
            masks.add(None, start / 1000, each)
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
            are held for some seconds.
        sound: the files, among the results' sources, whose sound is kept.
        """
        masks: Masks[Result] = Masks(self.hidden)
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


def _from(found: Detections, thresholds: Sequence[float]) -> Detections:
    return found[found.confidence >= np.array(thresholds)[found.class_id]]
