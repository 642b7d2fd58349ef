"""Whatever can be tracked, as frames with times: a video, a recording's files, or pictures."""

import itertools
import os
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hogdet.batch.sources import expand
from hogdet.core.arrays import Pixels
from hogdet.core.errors import HogdetError
from hogdet.core.settings import check, one_of, within
from hogdet.media.images import ImageSource, is_image, is_one_array, read_image, read_pages
from hogdet.media.video import Video, VideoError, is_stream, is_video
from hogdet.tracking.tracker import USUAL_RATE


class Shot(NamedTuple):
    """A frame. Its number and time run on through the files of a recording."""

    source: str
    number: int
    time: float
    pixels: Pixels | None


class Footage:
    """A video's name or a `Video`; or a folder, a pattern or an iterable of videos or pictures.

    fps: the rate at which the frames were taken. Pictures have none of their own.
    bgr: the channels of arrays are in OpenCV's order.
    """

    def __init__(
        self, source: Any, fps: float | None = None, every: int = 1, bgr: bool = False
    ) -> None:
        check("fps", fps, within(1e-3, 1e6) | one_of(None))
        check("every", every, within(1, 10**9))
        self._fps, self._every, self._bgr = fps, every, bgr
        self._video = source if isinstance(source, Video) else None
        named = os.fspath(source) if _is_name(source) else ""
        self.name, self.expected_frames, self.rate = named or "frames", 0, Fraction(USUAL_RATE)
        if _is_name(source):
            source = _files_of(named)
            if len(source) == 1 and (is_stream(source[0]) or not is_image(Path(source[0]))):
                self._video = Video(source[0])
        elif is_one_array(source) or not (self._video or isinstance(source, Iterable)):
            raise HogdetError("track takes a video, or a list of its frames; see Tracker.update")
        elif not (self._video or isinstance(source, Sequence)):
            source = _listed_if_names(source)
        self._pictures: Iterable[ImageSource] = source
        self.repeatable = isinstance(source, list | tuple)
        """Whether `frames` can be called again."""
        self.files = (
            [os.fspath(each) for each in source if _is_name(each)] if self.repeatable else []
        )
        for name in () if self._video else self.files:
            if not (os.path.lexists(name) or is_stream(name)):
                raise HogdetError(f"{name}: there is no such file; check the name")
        self._clips = self.files if any(map(is_video, self.files)) else []

        if self._video:
            self.name, self.rate = self._video.name, self._video.rate
            self.expected_frames = self._video.expected_frames
            self.repeatable &= not is_stream(self.name)
        elif self._clips:
            self.name = named or self._clips[0]
            self._survey_clips()
        elif self.repeatable:
            self.expected_frames = len(source)
        self.rate = Fraction(fps).limit_denominator(1001) if fps else self.rate
        self.live = bool(self._video and self._video.live)
        self.sound = self._clips if self.repeatable and not fps else []
        """The files whose sound keeps time with the frames."""
        self._readings = 0

    def frames(self) -> Generator[Shot, None, None]:
        self._readings += 1
        read = (
            self._of_video if self._video else self._of_clips if self._clips else self._of_pictures
        )
        with closing(read()) as shots:
            for shot in shots:
                time = shot.number / self._fps if self._fps else shot.time
                yield shot._replace(time=round(time, 6))

    def _survey_clips(self) -> None:
        for name in reversed(self._clips):
            if not is_video(name) or is_stream(name):
                raise HogdetError(f"{name}: the parts of one recording must all be video files")
            with suppress(VideoError), closing(Video(name)) as video:  # Reading reports it.
                self.rate = video.rate
                self.expected_frames += video.expected_frames

    def _of_video(self) -> Generator[Shot, None, None]:
        video = self._video if self._video and self._readings == 1 else Video(self.name)
        with closing(video), closing(video.frames(every=self._every)) as frames:
            yield from (Shot(self.name, each.number, each.time, each.pixels) for each in frames)

    def _of_clips(self) -> Generator[Shot, None, None]:
        """Each starts one frame after the last. Damage to one is raised after all the others."""
        number, end, size, damage = 0, 0.0, None, []
        for name in self._clips:
            start = end
            try:
                with closing(Video(name)) as video, closing(video.frames()) as frames:
                    for frame in frames:
                        size = size or frame.pixels.shape[1::-1]
                        if frame.number == 0 and frame.pixels.shape[1::-1] != size:
                            raise HogdetError(
                                f"{name}: its frames are not {size[0]}x{size[1]} like those before "
                                "it; track each camera's files by themselves"
                            )
                        if number % self._every == 0:
                            yield Shot(name, number, start + frame.time, frame.pixels)
                        number, end = number + 1, start + frame.time + float(1 / video.rate)
            except VideoError as error:
                damage.append(str(error))
        if damage:
            raise VideoError("\n".join(damage))

    def _of_pictures(self) -> Generator[Shot, None, None]:
        pages = (page for each in self._pictures for _, page in read_pages(each, bgr=self._bgr))
        for number, page in itertools.islice(enumerate(pages), 0, None, self._every):
            # A camera's loop may fill the same array again, while this frame is still waiting.
            pixels = read_image(page) if self.repeatable else np.array(read_image(page))
            yield Shot(self.name, number, number / USUAL_RATE, pixels)


def in_number_order(names: Iterable[str]) -> list[str]:
    """Sorted so that frame10 follows frame9."""
    return sorted(names, key=lambda name: re.sub("[0-9]+", lambda run: run[0].zfill(20), name))


def in_order_meant(names: list[str]) -> list[str]:
    """The files of a command line. Videos keep their order, unless a shell may have mixed it up."""
    files = [file for name in names for file in _files_of(name)]
    alike = len({re.sub("[0-9]+", "", name) for name in files}) == 1
    unpadded = alike and len({*map(len, files)}) > 1
    return files if any(map(is_video, files)) and not unpadded else in_number_order(files)


def _is_name(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _files_of(name: str) -> list[str]:
    files = in_number_order(map(str, expand([name], videos=True)))
    if Path(name).is_dir() and files == [name]:
        raise HogdetError(f"{name}: this folder holds no videos or images; check the path")
    videos = {Path(each).with_suffix("") for each in files if is_video(each)}
    files = [each for each in files if is_video(each) or Path(each).with_suffix("") not in videos]
    if videos and not all(map(is_video, files)):  # Beyond each video's own thumbnail.
        raise HogdetError(
            f"{name}: it holds both videos and images; name one kind with a pattern, such as *.mp4"
        )
    return files


def _listed_if_names(source: Iterable[Any]) -> Iterable[Any]:
    """Videos from `Path.glob` come in no order. Frames are left to come as they are needed."""
    rest: Iterator[Any] = iter(source)
    first = list(itertools.islice(rest, 1))
    if first and _is_name(first[0]) and is_video(first[0]):
        return in_number_order(map(os.fspath, [*first, *rest]))
    return itertools.chain(first, rest)
