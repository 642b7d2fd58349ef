"""Writing frames as an H.264 video that keeps their times."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from hogdet.core.arrays import Floats, Pixels
from hogdet.core.extras import needs_extra
from hogdet.core.files import StrPath
from hogdet.core.output_kinds import DRAWING, PictureKind
from hogdet.core.outputs import open_output
from hogdet.media.decoder import VideoError
from hogdet.media.sound import LAYOUT, SAMPLE_RATE, has_sound, read_sound

if TYPE_CHECKING:
    import av

_TICK = Fraction(1, 90_000)
_SLIP = SAMPLE_RATE // 30  # Samples by which sound may stray from its time.
_CLOCK_JUMP = 600 * SAMPLE_RATE  # A leap this long is the file's clock, and no silence.


class VideoWriter:
    """A context that leaves a playable MP4 of the frames so far, however it is left.

    Ctrl-C is the usual way to stop a camera, so an exception must not cost the recording.
    Only a failed write does: it leaves no file.

    sound: the video files whose sound goes with the frames that come from them.
    """

    def __init__(
        self, path: StrPath, rate: Fraction, kind: PictureKind = DRAWING, sound: Sequence[str] = ()
    ) -> None:
        self.failed = False
        self._sounds = {name for name in sound if has_sound(Path(name))}
        self._dubber: _Dubber | None = None
        self._kind = kind
        self._path = path
        self._rate = rate
        self._closing = ExitStack()
        self._stream: av.VideoStream | None = None
        self._last_tick = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stopped: object, *_: object) -> None:
        with self._closing:
            if self._stream is not None:
                if self._dubber:
                    self._dubber.finish(whole=not stopped)
                self._container.mux(self._stream.encode(None))

    def write(self, pixels: Pixels, time: float, source: str = "") -> None:
        with needs_extra("video"):
            import av
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:  # H.264 stores colour for 2x2 blocks.
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        try:
            self._encode(av.VideoFrame.from_ndarray(pixels, format="rgb24"), time)
            if self._dubber:
                self._dubber.play(source if source in self._sounds else None, time)
        except Exception as error:
            self._stream, self.failed = None, True
            with self._closing:
                if isinstance(error, av.FFmpegError) and not isinstance(error, OSError):
                    raise VideoError(
                        f"{self._path}: H.264 cannot hold frames of {width}x{height} at this rate "
                        f"({error.strerror}); search the video without drawing it"
                    ) from error
                raise

    def _encode(self, frame: "av.VideoFrame", time: float) -> None:
        import av

        if self._stream is None:
            file = self._closing.enter_context(open_output(self._path, self._kind))
            # By name: a Ctrl-C that came while FFmpeg called a Python file would spoil the video.
            self._container = self._closing.enter_context(av.open(file.name, "w", format="mp4"))
            self._container.metadata["comment"] = self._kind.mark(Path(self._path))
            self._stream = self._container.add_stream(
                # Without B-frames, frames are stored in order and uneven times stay exact.
                "h264",
                self._rate,
                options={"preset": "veryfast", "bf": "0"},
            )
            codec = self._stream.codec_context
            codec.width, codec.height, codec.time_base = frame.width, frame.height, _TICK
            if self._sounds:
                self._dubber = _Dubber(self._container, self._closing)
        frame.time_base = _TICK
        frame.pts = self._last_tick = max(round(time / _TICK), self._last_tick + 1)
        self._container.mux(self._stream.encode(frame))


class _Dubber:
    """Keeps an AAC track level with the frames, with silence wherever its sources have none."""

    def __init__(self, container: "av.container.OutputContainer", files: ExitStack) -> None:
        self._container, self._files = container, files.enter_context(ExitStack())
        self._stream = container.add_stream("aac", SAMPLE_RATE, layout=LAYOUT, bit_rate=160_000)
        self._source: str | None = None
        self._blocks: Iterator[tuple[float, Floats]] = iter(())
        self._start, self._written = 0.0, 0

    def play(self, source: str | None, time: float) -> None:
        """Up to a frame at this time. A file starts at its first frame, and ends at the next's."""
        self._copy(until=time)
        if source != self._source:
            self._files.close()
            blocks = source and self._files.enter_context(closing(read_sound(Path(source))))
            self._source, self._start, self._blocks = source, time, blocks or iter(())

    def finish(self, whole: bool) -> None:
        self._copy(until=math.inf if whole else 0)
        self._container.mux(self._stream.encode(None))

    def _copy(self, until: float) -> None:
        while self._written < until * SAMPLE_RATE and (block := next(self._blocks, None)):
            late = round((self._start + block[0]) * SAMPLE_RATE) - self._written
            if abs(late) > _CLOCK_JUMP:
                self._start, late = self._start - late / SAMPLE_RATE, 0
            for start in range(0, late if late > _SLIP else 0, SAMPLE_RATE):
                self._encode(np.zeros((2, min(late - start, SAMPLE_RATE)), np.float32))
            self._encode(block[1][:, -late:] if late < -_SLIP else block[1])

    def _encode(self, samples: Floats) -> None:
        import av

        if samples.size:
            planes = np.ascontiguousarray(samples, np.float32)
            frame = av.AudioFrame.from_ndarray(planes, "fltp", LAYOUT)
            frame.rate, frame.time_base = SAMPLE_RATE, Fraction(1, SAMPLE_RATE)
            frame.pts, self._written = self._written, self._written + frame.samples
            self._container.mux(self._stream.encode(frame))
