"""A video file's sound, as samples on the clock of its frames."""

from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import numpy as np

from hogdet.core.arrays import Floats

SAMPLE_RATE, LAYOUT = 48_000, "stereo"


def has_sound(path: Path) -> bool:
    import av

    with suppress(av.FFmpegError, ValueError), av.open(str(path.absolute())) as container:
        return any(stream.codec_context for stream in container.streams.audio)
    return False


def read_sound(path: Path) -> Generator[tuple[float, Floats], None, None]:
    """Blocks of (2, samples), each with its seconds from the first frame. Damage is left out."""
    import av

    with suppress(av.FFmpegError, ValueError), av.open(str(path.absolute())) as container:
        video, stream = container.streams.best("video"), container.streams.best("audio")
        if video is None or not isinstance(stream, av.AudioStream):
            return
        origin = float((video.start_time or 0) * (video.time_base or 0))
        time, form = 0.0, None
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    if form != (form := (frame.format.name, frame.layout.name, frame.rate)):
                        resampler = av.AudioResampler("fltp", LAYOUT, SAMPLE_RATE)
                    time = time if frame.time is None else frame.time - origin
                    for block in resampler.resample(frame):
                        yield time, np.asarray(block.to_ndarray(), np.float32)
                        time += block.samples / SAMPLE_RATE
