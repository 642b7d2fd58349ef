"""A video becomes a folder of its frames, which is then labelled like any other."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from hogdet.core import documents
from hogdet.core.files import atomic_file, atomic_write, writing
from hogdet.media.images import read_image
from hogdet.media.video import Video

MOST_FRAMES = 200
_RECORD = ".video"
_SAMPLES, _SAMPLE_BYTES = 64, 1 << 16
_JPEG_ERROR = 3
"""In grey levels, on average. Frames are saved well within it."""


def folder_for(video: Path) -> Path:
    return video.absolute().with_name(f"{video.name}-frames")


def are_frames(folder: Path) -> bool:
    return (folder / _RECORD).exists()


def is_of_another_video(video: Path) -> bool:
    """Whether its folder holds the frames of a video that had the same name."""
    folder = folder_for(video)
    record, first = folder / _RECORD, folder / "000000.jpg"
    if record.exists() and record.read_bytes() == _signature(video):
        return False
    with closing(Video(video)) as opened:  # One that does not open must not cost the old frames.
        pixels = next(opened.frames()).pixels
    if record.exists() or not first.exists():
        return record.exists()
    saved = read_image(first)  # Version 0.2 kept no record.
    return saved.shape != pixels.shape or np.abs(saved - pixels.astype(int)).mean() > _JPEG_ERROR


def put_aside(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}-earlier-{number}") for number in count(1))
    with writing(folder):
        return folder.rename(next(name for name in names if not name.exists()))


def write_frames(video: Path) -> Iterator[Path]:
    """Frames at even steps, each as soon as it is saved. Those saved before are left alone."""
    with closing(Video(video)) as opened:
        atomic_write(folder_for(video) / _RECORD, _signature(video))
        one_a_second = math.ceil(opened.rate)
        every = math.ceil(opened.expected_frames / MOST_FRAMES) or one_a_second
        for frame in opened.frames(every=every):
            path = folder_for(video) / f"{frame.number:06d}.jpg"
            if not are_frames(path.parent):  # The folder was moved.
                return
            if not path.exists():
                with atomic_file(path) as file:
                    Image.fromarray(frame.pixels).save(file, "JPEG", quality=95, subsampling=0)
            yield path


def _signature(video: Path) -> bytes:
    """Of its size and of pieces from all over it, since a video can be too large to read."""
    with documents.explained(video), video.open("rb") as file:
        size = video.stat().st_size
        summed = hashlib.sha256(str(size).encode())
        for piece in range(_SAMPLES):
            file.seek(size * piece // _SAMPLES)
            summed.update(file.read(_SAMPLE_BYTES))
    return summed.hexdigest().encode()
