"""One opening of a video by FFmpeg: its frames in order, with their times."""

import errno
import os
import time
import zlib
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hogdet.core.errors import HogdetError
from hogdet.core.extras import needs_extra
from hogdet.core.files import without_secrets
from hogdet.media.display import Display
from hogdet.media.live import within

if TYPE_CHECKING:
    import av

SILENCE_SECONDS = 15
"""A camera or stream that sends nothing for this long has dropped."""
STUCK_SECONDS = 15
"""A read that overruns that by this much will never return."""

_DEFAULT_OPTIONS = {
    # It refuses any rate but one of the camera's own, and by itself it asks for 29.97.
    "avfoundation": {"framerate": "30"},
    # Firewalls and containers swallow UDP in silence. It is still tried if TCP is refused.
    "rtsp": {"rtsp_flags": "prefer_tcp"},
}
_PLAYLISTS = "hls", "dash"
_PACKETS_REMEMBERED = 10_000  # Several minutes, and so more than a playlist holds.
_BOUNDLESS_BYTES = 10**9  # Some cameras announce a huge length in place of none.
_POLL_SECONDS = 0.002
_BACKLOG_SECONDS = 0.1  # Ample for reading all that is already there.
_HIGHEST_RATE = 1000  # A camera that states no rate is guessed to run at its clock's.
_AVI_UNKNOWN_COUNT = 2**30


class VideoError(HogdetError):
    """This video cannot be read, or not to its end. A batch goes on to its next source."""


class Decoded(NamedTuple):
    time: float
    frame: "av.VideoFrame"
    display: Display


def is_stream(source: str | os.PathLike[str]) -> bool:
    """Whether this is a URL or a device, and not a stored file."""
    # Unlike pathlib, os.path does not raise for a name that is too long or out of reach.
    return "://" in os.fspath(source) or (
        os.path.exists(source) and Path(source).is_char_device()  # noqa: PTH110
    )


class Decoder:
    def __init__(
        self,
        name: str,
        format: str | None,
        options: Mapping[str, object],
        played: OrderedDict[object, None],
    ) -> None:
        """`played` is shared by a source's openings, since a playlist starts a little way back."""
        self._name, self._played = without_secrets(name), played
        self._asked: float | None = None
        self._began = time.monotonic()
        try:
            with needs_extra("video"):
                import av
        except HogdetError as error:
            raise VideoError(f"{self._name}: {error}") from error
        kind = format or name.partition("://")[0]
        settings = _DEFAULT_OPTIONS.get(kind, {}) | {k: str(v) for k, v in options.items()}
        # Before version 19, a title that is not UTF-8 is an error by default.
        lenient: Any = {"metadata_errors": "replace"} if int(av.__version__[:2]) < 19 else {}
        try:
            stored = not is_stream(name) and (format is None or Path(name).exists())
            opening = partial(
                av.open,
                # An absolute path, or FFmpeg would take "12:30.mp4" for a protocol.
                str(Path(name).absolute()) if stored else name,
                "r",
                format=format,
                options=settings,
                timeout=None if stored else SILENCE_SECONDS,
                **lenient,
            )
            # FFmpeg's own timeout is for each of two steps, and a device does not heed it.
            self._container: Any = opening() if stored else within(3 * SILENCE_SECONDS, opening)
        except (av.FFmpegError, OSError, ValueError) as error:
            reason = getattr(error, "strerror", error) or "it does not answer"
            camera = format is not None or name.startswith("/dev/")
            hint = " and its options, such as framerate and video_size" * camera
            raise VideoError(
                f"{self._name}: cannot open it as a video ({reason}); check the source{hint}"
            ) from None  # FFmpeg's own error quotes the address, password and all.
        stream = self._container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            self.close()
            raise VideoError(
                f"{self._name}: it holds no pictures that FFmpeg decodes; give a video"
            )
        self._stream = stream
        self._remote, self._hung_up = not stored, False
        self.live = not stored and not self._has_an_end()
        self.endless = self.live and is_stream(name)
        """Its end is a lost connection, as far as anyone can tell."""
        if format == "dshow":  # It would wait for a stalled camera for ever.
            self._container.flags |= av.container.Flags.non_block.value
        container = self._container.format.name
        bare_pictures = container in ("mpjpeg", "mjpeg") or container.endswith("pipe")
        self._timed_by_arrival = (
            self.live
            and bare_pictures
            and container != "yuv4mpegpipe"
            and "framerate" not in options
        )
        """FFmpeg would make up 25 frames a second."""
        rate = stream.guessed_rate or 0
        self.rate = Fraction(rate.numerator, rate.denominator)
        if not 0 < self.rate <= _HIGHEST_RATE:
            self.rate = Fraction(25)
        self.seconds: float = 0 if self.live else (self._container.duration or 0) / av.time_base
        if not self.live:
            stream.codec_context.thread_type = "AUTO"  # Faster, but holds frames back.

    def close(self) -> None:
        self._container.close()

    def check_not_stuck(self) -> None:
        """For another thread to call. A device's driver can block where no timeout reaches."""
        asked = self._asked
        if asked is not None and time.monotonic() - asked > SILENCE_SECONDS + STUCK_SECONDS:
            raise VideoError(f"{self._name}: it has stopped answering; plug it in again")

    def frames(self) -> Iterator[Decoded]:
        """All that can be decoded, from time 0. Then it raises, if there should have been more."""
        import av

        count = 0
        seconds = origin = reached = 0.0
        stamp = problem = None
        try:
            for packet in self._packets():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    reached = max(reached, float(end))
                if packet.stream.index != self._stream.index or self._is_repeat(packet):
                    continue
                damaged = packet.is_corrupt
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    frames, damaged = [], True  # Later packets may be sound.
                # A recording may join a broadcast midway, so it need not start cleanly.
                if damaged and count > 0 and not self.live:
                    problem = problem or f"it is damaged or cut short near frame {count}"
                for frame in frames:
                    stamp = self._stamp(frame, stamp)
                    if count == 0:
                        origin, display = stamp, Display(self._stream, frame)
                    seconds = stamp - origin
                    yield Decoded(seconds, frame, display)
                    count += 1
        except av.FFmpegError as error:
            problem = f"reading failed ({error.strerror})"
        if self._ends_early(reached):
            problem = "it is cut short"
        if problem or count == 0:
            raise VideoError(
                f"{self._name}: {problem or 'no frame can be decoded'}; "
                f"decoding ended after {count} frames, at {seconds:.2f} s"
            )

    def _packets(self) -> Iterator[Any]:
        """Between frames, a camera may answer "try again" (EAGAIN) in place of waiting."""
        import av

        heard, now = None, time.monotonic()
        # When the frames came that piled up during a slow opening, nobody can say.
        stale = self._timed_by_arrival and now - self._began > 5 * _BACKLOG_SECONDS
        fresh_from = now + _BACKLOG_SECONDS * stale
        while True:
            try:
                self._asked = time.monotonic()
                for packet in self._container.demux():
                    self._asked = None
                    if time.monotonic() >= fresh_from:
                        yield packet
                    heard, self._asked = None, time.monotonic()
                return
            except BlockingIOError:
                heard = heard or time.monotonic()
                if time.monotonic() - heard > SILENCE_SECONDS:
                    raise
                time.sleep(_POLL_SECONDS)
            except OSError as error:
                # This is how a server ends a recording whose length it has not announced.
                if error.errno != errno.EIO or not (self._remote and self.seconds):
                    raise
                self._hung_up = True
                flush: Any = av.Packet()
                flush.stream = self._stream
                yield flush
                return
            finally:
                self._asked = None

    def _has_an_end(self) -> bool:
        """Whether what an address or a device gives is a recording, which waits for its reader."""
        container = self._container
        size, timed = container.size or 0, (container.duration or 0) > 0
        if container.format.name in _PLAYLISTS:
            return timed
        if container.format.name.startswith("mov") and size <= 0:
            # Of a fragmented MP4, the duration is only that of the fragments so far.
            brands = container.metadata.get("compatible_brands", "")
            return self._stream.frames > 0 and "iso6" not in brands
        return timed or 0 < size < _BOUNDLESS_BYTES

    def _is_repeat(self, packet: "av.Packet[Any]") -> bool:
        if not (self.live and packet.size and self._container.format.name in _PLAYLISTS):
            return False
        key = packet.pts, zlib.crc32(bytes(packet))
        repeat = key in self._played
        self._played[key] = None
        if len(self._played) > _PACKETS_REMEMBERED:
            self._played.popitem(last=False)
        return repeat

    def _stamp(self, frame: "av.VideoFrame", previous: float | None) -> float:
        """The frame's own time or, if that is missing or runs backwards, one frame later."""
        if self._timed_by_arrival:
            return max(time.monotonic(), (previous or 0) + 1 / _HIGHEST_RATE)
        # AVI stores only decoding times, and the showing times guessed from them are shuffled.
        ticks = frame.dts if self._container.format.name == "avi" else frame.pts
        own = None if ticks is None else float(ticks * (self._stream.time_base or 0))
        if previous is None:
            return own or 0.0
        return previous + float(1 / self.rate) if own is None or own < previous else own

    def _ends_early(self, reached: float) -> bool:
        """Whether the file promises more than it holds. A frame count alone proves nothing."""
        container, stream = self._container, self._stream
        if container.format.name == "avi":
            # FFmpeg lowers the duration from the header's count if bytes are missing.
            return (stream.duration or 0) < stream.frames < _AVI_UNKNOWN_COUNT
        # These two record their length; other containers estimate it.
        if container.format.name.startswith(("matroska", "mov")) or self._hung_up:
            slack = max(0.5, float(2 / self.rate))
            return reached + slack < self.seconds
        return False
