"""The one way into a video: a file, a camera or a stream becomes upright frames with times."""

import os
import threading
import time
from collections import OrderedDict
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hogdet.core.arrays import Pixels
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath, without_secrets
from hogdet.media.decoder import Decoded, Decoder
from hogdet.media.decoder import VideoError as VideoError
from hogdet.media.decoder import is_stream as is_stream
from hogdet.media.live import Feed

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv"}
    | {".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf", ".h264", ".h265", ".hevc", ".mjpeg", ".y4m"}
)

SECONDS_AFTER_A_FAILURE = 120.0
"""How long a live source is tried again: enough for a camera to restart."""
SECONDS_AFTER_AN_END = 10.0
"""The same for a stream that closed in good order, and so may just be over."""
PAUSE_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Frame:
    number: int
    """Counts every decoded frame from 0, also those skipped or dropped."""
    time: float
    """Seconds from the start, by the frame's own timestamp."""
    pixels: Pixels


def is_video(source: StrPath) -> bool:
    return Path(source).suffix.lower() in VIDEO_SUFFIXES or is_stream(source)


class Video:
    """An open video, to be read once.

    format: an FFmpeg input, such as avfoundation.
    options: that input's own, such as framerate, video_size or rtsp_transport.
    reopen: for how many seconds a live source that drops is tried again.
    """

    def __init__(
        self,
        source: StrPath,
        *,
        format: str | None = None,
        options: Mapping[str, object] | None = None,
        reopen: float | None = None,
    ) -> None:
        self.name = without_secrets(source)
        self._open = partial(Decoder, os.fspath(source), format, options or {}, OrderedDict())
        self._decoder = self._open()
        self._reopen = reopen
        self._stop = threading.Event()
        self._feed: Feed[tuple[int, Decoded]] | None = None
        self.live = self._decoder.live
        """A live source will not wait for a slow reader, so old frames are dropped."""
        self.rate = self._decoder.rate
        self.expected_frames = round(self._decoder.seconds * self.rate)
        """A guess for progress bars; 0 if there is none."""

    def frames(self, *, every: int = 1, start: int = 0) -> Generator[Frame, None, None]:
        """Frames from number `start` whose number divides by `every`.

        A damaged file gives all that can be decoded, and then raises.
        """
        import av

        if every < 1:
            raise HogdetError(f"every must be 1 or more, not {every!r}")
        numbered = enumerate(self._through_drops() if self.live else self._decoder.frames())
        wanted = (each for each in numbered if each[0] >= start and each[0] % every == 0)
        if self.live:
            timed = ((each[1].time, each) for each in wanted)
            self._feed = Feed(timed, self._stop, lambda: self._decoder.close())
            wanted = self._feed.take(lambda: self._decoder.check_not_stuck())
        with closing(wanted) as decoded:
            for number, (seconds, frame, display) in decoded:
                try:
                    pixels = display.pixels(frame)
                except (av.FFmpegError, ValueError) as error:
                    raise VideoError(
                        f"{self.name}: FFmpeg cannot convert the colours of frame {number} "
                        f"({getattr(error, 'strerror', error)}); save it as ordinary H.264"
                    ) from error
                yield Frame(number, round(seconds, 6), pixels)

    def close(self) -> None:
        (self._feed or self._decoder).close()

    def _through_drops(self) -> Iterator[Decoded]:
        """A live source's frames, from one opening after another. A gap lasts as long as it did."""
        last_time = 0.0
        last_seen = deadline = failure = None
        while True:
            start, error = None, None
            try:
                for decoded in self._decoder.frames():
                    now = time.monotonic()
                    if start is None:
                        start = 0.0 if last_seen is None else last_time + now - last_seen
                    last_time, last_seen, deadline = start + decoded.time, now, None
                    yield decoded._replace(time=last_time)
            except VideoError as caught:
                error = caught
            if deadline is None:  # Openings that bring no frame do not put it off.
                failure = error
                if last_seen is None or not (failure or self._decoder.endless):
                    break
                usual = SECONDS_AFTER_A_FAILURE if failure else SECONDS_AFTER_AN_END
                deadline = time.monotonic() + (usual if self._reopen is None else self._reopen)
            if not self._reopened(deadline):
                break
        if failure:
            raise failure

    def _reopened(self, deadline: float) -> bool:
        self._decoder.close()
        while time.monotonic() < deadline and not self._stop.wait(PAUSE_SECONDS):
            with suppress(VideoError):
                self._decoder = self._open()
                return self._decoder.live  # A broadcast that is over may leave its recording.
        return False
