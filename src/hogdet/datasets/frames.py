"""The images of a video's labels: numbered files, or else frames taken from the video itself."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from hogdet.datasets.archive import scratch_folder
from hogdet.datasets.collector import Collector
from hogdet.media.images import is_image
from hogdet.media.video import VIDEO_SUFFIXES, Video

MOST_FRAMES = 500
"""Of a longer video, this many frames are taken, evenly spread. Neighbours teach little."""


class SavedFrame(NamedTuple):
    number: int
    time: float
    size: tuple[int, int]
    path: Path


def numbered_frames(
    files: Sequence[Path], first: int, labelled: Collection[int]
) -> dict[int, Path]:
    """The frames among these files by number, where the labels count from `first`.

    Names such as frame_000007 give the numbers, and one named 0 is the first. Numbers that may
    be a camera's own, as in DSC_4031, give only the order.
    """
    images = sorted(filter(is_image, files), key=_in_number_order)
    frames = _by_number(images, r"(?:frame|img|image)?[_-]?(\d{1,9})")
    if not frames:
        frames = _by_number(images, r"(?:.*\D)?(\d{1,9})\D*")
        is_one_series = len(frames) == len(images)
        has_gaps = max(labelled, default=first) >= first + len(images)
        if not (is_one_series and (min(frames, default=0) <= 1 or has_gaps)):
            return dict(enumerate(images, first))
    return {number + first * (0 in frames): frames[number] for number in sorted(frames)}


def video_frames(
    files: Sequence[Path], first: int, last: int, label_file: Path, into: Collector
) -> dict[int, Path]:
    """Frames `first` to `last` of the one video among these files."""
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    if len(videos) != 1:
        return {}
    taken = take_frames(videos[0], label_file, into, first=first, last=last)
    return {frame.number: frame.path for frame in taken}


def take_frames(
    path: Path,
    label_file: Path,
    into: Collector,
    *,
    first: int = 1,
    last: int | None = None,
    seconds: float = math.inf,
) -> Iterator[SavedFrame]:
    """A video's frames as temporary images, numbered from `first`, up to `last` or `seconds`."""
    folder = scratch_folder()
    with closing(Video(path)) as video:
        expected = min(seconds * video.rate, video.expected_frames)
        every = max(int(expected) if last is None else last - first, 0) // MOST_FRAMES + 1
        if every > 1:
            into.note(label_file, f"used one frame in {every} of a long video", path.name)
        for frame in video.frames(every=every):
            number = frame.number + first
            if frame.time > seconds or (last is not None and number > last):
                break
            image, saved = Image.fromarray(frame.pixels), folder / f"{path.stem}_{number:06d}.jpg"
            image.save(saved, quality=95, subsampling=0)
            yield SavedFrame(number, frame.time, image.size, saved)


def _by_number(images: list[Path], pattern: str) -> dict[int, Path]:
    return {int(match[1]): path for path in images if (match := re.fullmatch(pattern, path.stem))}


def _in_number_order(path: Path) -> str:
    return re.sub("[0-9]+", lambda run: run[0].zfill(20), path.as_posix())
