"""Cameras and streams, played by a local socket and by a stand-in for FFmpeg's device."""

import errno
import threading
import time
from contextlib import closing
from itertools import count, islice

import av
import numpy as np
import pytest
from fakes import broadcast, write_video

from hogdet.media import decoder, video
from hogdet.media.video import Video, VideoError

AGAIN = av.error.BlockingIOError(errno.EAGAIN, "try again")
UNPLUGGED = av.error.OSError(errno.ENODEV, "no such device")


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(video, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(video, "SECONDS_AFTER_AN_END", 0.3)


class Camera:
    """Takes the place of `av.open`. `failure(n)` is what the n-th read raises, if anything."""

    duration = size = None
    flags = 0

    def __init__(self, monkeypatch, tmp_path, failure):
        self.path = str(write_video(tmp_path / "a.mkv", range(0, 2000, 100)))
        self.failure, self.reads, self.real_open = failure, count(), av.open
        self.options, self.held = [], 0
        monkeypatch.setattr(av, "open", self.open)

    def open(self, *_, options, **__):
        self.options.append(options)
        self.held += self.held == 0 or pytest.fail("the last opening is still held")
        self.file = self.real_open(self.path)
        self.streams, self.format = self.file.streams, self.file.format
        self.packets = self.file.demux()
        return self

    def demux(self):
        while not (error := self.failure(next(self.reads))):
            if (packet := next(self.packets, None)) is None:
                return
            yield packet
        raise error

    def close(self):
        self.held = 0


def watch(**options):
    with closing(Video("0", format="avfoundation", **options)) as camera:
        yield from camera.frames()


def test_a_slow_reader_gets_the_newest_frame(tmp_path):
    with broadcast(write_video(tmp_path / "a.ts", range(0, 30000, 100), codec="h264"), 1) as url:
        stream = Video(url)
        frames = stream.frames()
        numbers = [next(frames).number]
        for reader in threading.enumerate():
            if reader.name == "hogdet-live":
                reader.join()
        numbers += [frame.number for frame in frames]
    assert stream.live and len(numbers) <= 2 and numbers[-1] == 299


def test_a_slow_first_search_costs_no_frame(tmp_path):
    numbers = []
    with broadcast(write_video(tmp_path / "a.ts", range(0, 10000, 500), codec="h264"), 1) as url:
        for frame in Video(url).frames():
            time.sleep(0 if numbers else 1)
            numbers.append(frame.number)
    assert numbers == list(range(20))


def test_a_stream_that_closes_is_reopened_and_its_numbers_and_times_go_on(tmp_path):
    with broadcast(write_video(tmp_path / "a.ts", range(0, 2000, 100), codec="h264"), 3) as url:
        frames = list(Video(url).frames())
    assert frames[-1].number == 59 and frames[-1].time > 3 * 1.9
    assert (np.diff([frame.time for frame in frames]) > 0).all()


def test_a_camera_that_says_try_again_is_asked_again(monkeypatch, tmp_path):
    camera = Camera(monkeypatch, tmp_path, lambda read: read % 3 and AGAIN)
    assert list(watch())[-1].number == 19
    list(watch(options={"framerate": 15, "video_size": "640x480"}))
    assert camera.options == [{"framerate": "30"}, {"framerate": "15", "video_size": "640x480"}]


def test_a_camera_that_is_plugged_in_again_goes_on(monkeypatch, tmp_path):
    camera = Camera(monkeypatch, tmp_path, lambda read: 5 <= read < 8 and UNPLUGGED)
    assert list(watch())[-1].number == 5 + 19
    assert len(camera.options) == 4


@pytest.mark.parametrize("error", [AGAIN, UNPLUGGED])
def test_a_camera_that_stays_away_is_an_error(monkeypatch, tmp_path, error):
    monkeypatch.setattr(decoder, "SILENCE_SECONDS", 0.02)
    Camera(monkeypatch, tmp_path, lambda read: read >= 5 and error)
    with pytest.raises(VideoError, match=r"reading failed .* after 5 frames"):
        list(watch(reopen=0.1))


def test_stopping_does_not_wait_for_a_camera_to_come_back(monkeypatch, tmp_path):
    camera = Camera(monkeypatch, tmp_path, lambda read: read >= 5 and UNPLUGGED)
    with closing(watch(reopen=3600)) as frames:
        assert list(islice(frames, 1))
        while len(camera.options) < 3:
            time.sleep(0.01)
    assert camera.held == 0
    assert "hogdet-live" not in [thread.name for thread in threading.enumerate()]


def test_a_stalled_directshow_camera_is_opened_again(monkeypatch, tmp_path):
    """FFmpeg's dshow_read_packet waits for ever, unless it is told not to block."""

    def stall(read):
        assert camera.flags & av.container.Flags.non_block.value
        return read >= 5 and len(camera.options) == 1 and AGAIN

    monkeypatch.setattr(decoder, "SILENCE_SECONDS", 0.3)
    camera = Camera(monkeypatch, tmp_path, stall)
    assert list(Video("video=Cam", format="dshow").frames())[-1].number == 5 + 19


def test_a_driver_that_never_returns_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(decoder, "SILENCE_SECONDS", 0.3)
    monkeypatch.setattr(decoder, "STUCK_SECONDS", 0)
    over = threading.Event()
    camera = Camera(monkeypatch, tmp_path, lambda read: read == 5 and not over.wait(60))
    with pytest.raises(VideoError, match="stopped answering"):
        list(watch())
    assert camera.held == 1  # It must not be freed under its reader.
    monkeypatch.setattr(av, "open", lambda *_, **__: over.wait(60))
    with pytest.raises(VideoError, match="does not answer"):
        list(watch())
    over.set()
