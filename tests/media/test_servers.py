"""Streams from real servers on this machine: FFmpeg, MediaMTX and Python's own."""

import io
import os
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice, takewhile

import numpy as np
import pytest
from fakes import write_video
from PIL import Image

from hogdet.media import decoder, video
from hogdet.media.video import Video, VideoError

RATE = 10
H264 = ["-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", str(RATE)]
H264 += ["-pix_fmt", "yuv420p", "-threads", "1"]
FRAGMENTS = "frag_keyframe+empty_moov+default_base_moof"


def program(name):
    found = shutil.which(name)
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield
        finally:
            process.kill()


def ffmpeg(*output, rate=RATE, paced=True):
    source = ["-re"] * paced + ["-f", "lavfi", "-i", f"testsrc2=size=160x120:rate={rate}"]
    return [program("ffmpeg"), "-loglevel", "fatal", *source, *map(str, output)]


def encoded(format, seconds, *options):
    command = ffmpeg("-frames:v", seconds * RATE, *H264, "-f", format, *options, "-", paced=False)
    return subprocess.run(command, capture_output=True, check=True).stdout


def once_up(address, **options):
    for _ in range(100):
        with suppress(VideoError):
            return Video(address, **options)
        time.sleep(0.2)
    return Video(address, **options)


def first_frames(source, count):
    with closing(source), closing(source.frames()) as frames:
        return list(islice(frames, count))


@contextmanager
def running(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def http(pieces, length=None):
    """Answers each request with `pieces(path)`, as they come."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            with suppress(OSError):
                for piece in pieces(self.path):
                    self.wfile.write(piece)

        def log_message(self, *_):
            pass

    with running(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as address:
        yield f"http://{address}"


@pytest.fixture(scope="module")
def mediamtx(tmp_path_factory):
    """The addresses at which one camera is relayed."""
    folder = tmp_path_factory.mktemp("mediamtx")
    hosts = {name: f"127.0.0.1:{free_port()}" for name in ("rtsp", "rtmp", "hls")}
    settings = [f"{name}Address: {host}" for name, host in hosts.items()]
    settings += ["rtspTransports: [tcp]", "webrtc: false", "srt: false", "logLevel: error"]
    settings += ["hlsVariant: mpegts", "hlsAlwaysRemux: true", "paths: {camera: {}}"]
    (folder / "mediamtx.yml").write_text("\n".join(settings))
    addresses = {name: f"{name}://{host}/camera" for name, host in hosts.items()}
    addresses["hls"] = f"http://{hosts['hls']}/camera/index.m3u8"
    with ExitStack() as stack:
        stack.enter_context(started(program("mediamtx"), "mediamtx.yml", cwd=folder))
        for _ in range(200):
            with suppress(OSError), socket.create_connection(hosts["rtsp"].split(":")):
                break
            time.sleep(0.1)
        camera = ffmpeg(*H264, "-f", "rtsp", "-rtsp_transport", "tcp", addresses["rtsp"])
        stack.enter_context(started(*camera))
        yield addresses


@pytest.mark.parametrize("protocol", ["rtsp", "rtmp", "hls"])
def test_a_quick_reader_gets_a_relayed_cameras_frames_at_their_times(mediamtx, protocol):
    camera = once_up(mediamtx[protocol])
    frames = first_frames(camera, 45)[5:]
    assert camera.live and frames[-1].number - frames[0].number < 50
    seconds = np.diff([each.time for each in frames]) / np.diff([each.number for each in frames])
    assert np.median(seconds) == pytest.approx(1 / RATE, rel=0.05)


@pytest.mark.parametrize(
    "container",
    [["flv"], ["mp4", "-movflags", FRAGMENTS], ["mp4", "-movflags", "frag_keyframe"], ["matroska"]],
    ids=" ".join,
)
def test_a_broadcast_is_live_whatever_its_container(container):
    address = f"http://127.0.0.1:{free_port()}"
    with started(*ffmpeg(*H264, "-f", *container, "-listen", 1, address, paced=False)):
        stream = once_up(address)
        assert stream.live and stream.expected_frames == 0
        assert len(first_frames(stream, 3)) == 3


@pytest.mark.parametrize(("name", "sized"), [("a.ts", True), ("a.mp4", True), ("a.mp4", False)])
def test_a_file_on_a_server_waits_for_its_reader(tmp_path, name, sized):
    options = {"movflags": "faststart"} if name == "a.mp4" else None
    path = write_video(tmp_path / name, range(0, 3000, 100), codec="h264", options=options)
    with http(lambda _: [path.read_bytes()], sized and path.stat().st_size) as address:
        recording = Video(address)
        assert not recording.live
        assert [frame.number for frame in first_frames(recording, 99)] == list(range(30))


@pytest.mark.parametrize("format", ["mpjpeg", "mjpeg"])
def test_an_mjpeg_camera_has_the_times_at_which_its_frames_came(format):
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), "JPEG")
    heading = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {file.tell()}\r\n\r\n"
    part = heading.encode() + file.getvalue() + b"\r\n" if format == "mpjpeg" else file.getvalue()

    def five_a_second(_):
        while True:
            yield part
            time.sleep(0.2)

    with http(five_a_second) as address:
        first, *_, last = first_frames(Video(address, options={"analyzeduration": 200_000}), 12)
    assert (last.time - first.time) / (last.number - first.number) == pytest.approx(0.2, rel=0.25)


def playlist(folder, segments, ended=False):
    """Serves the segments, each of a second, whose numbers `segments()` gives."""
    hls = ["-f", "hls", "-hls_time", 1, "-hls_list_size", 0, folder / "s.m3u8"]
    subprocess.run(ffmpeg("-t", 30, *H264, *hls, paced=False), check=True)

    def answer(path):
        if path.endswith(".ts"):
            return [(folder / path.lstrip("/")).read_bytes()]
        numbers = segments()
        lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:1", f"#EXT-X-MEDIA-SEQUENCE:{numbers[0]}"]
        lines += [f"#EXTINF:1.0,\ns{number}.ts" for number in numbers]
        return ["\n".join(lines + ["#EXT-X-ENDLIST"] * ended + [""]).encode()]

    return http(answer)


@pytest.mark.parametrize(("seconds_a_frame", "most_skipped"), [(0.02, 2), (0.2, 5)])
def test_frames_that_come_in_segments_are_given_evenly(tmp_path, seconds_a_frame, most_skipped):
    def latest():
        return range(first := int(time.monotonic() - start), first + 3)

    with playlist(tmp_path, latest) as address:
        start, seen = time.monotonic(), []
        with closing(Video(f"{address}/s.m3u8")) as live, closing(live.frames()) as frames:
            for frame in takewhile(lambda frame: frame.time < 7, frames):
                time.sleep(seconds_a_frame)
                seen += [frame.number] * (frame.time > 3)
    assert len(seen) > 8 and np.diff(seen).max() - 1 <= most_skipped


def test_a_finished_playlist_is_a_recording(tmp_path):
    with playlist(tmp_path, lambda: range(5), ended=True) as address:
        recording = Video(f"{address}/s.m3u8")
        assert not recording.live and len(first_frames(recording, 99)) == 5 * RATE


def test_a_playlist_that_stalls_is_not_played_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(decoder, "SILENCE_SECONDS", 1)
    monkeypatch.setattr(video, "PAUSE_SECONDS", 0.01)
    numbers = []
    with playlist(tmp_path, lambda: range(3)) as address, suppress(VideoError):
        for frame in islice(Video(f"{address}/s.m3u8", reopen=1).frames(), 99):
            numbers.append(frame.number)
    assert 2 * RATE < numbers[-1] < 3 * RATE


class CameraBehindAFirewall(socketserver.StreamRequestHandler):
    """It agrees to UDP, but only what it sends on the connection itself arrives."""

    def handle(self):
        on_tcp = False
        while request := b"".join(takewhile(bytes.strip, self.rfile)).decode():
            fields, body = {"CSeq": re.search(r"CSeq: (\d+)", request)[1], "Session": 1}, ""
            if request.startswith("DESCRIBE"):
                body = "v=0\r\nc=IN IP4 127.0.0.1\r\nm=video 0 RTP/AVP 33\r\na=control:track\r\n"
                fields |= {"Content-Type": "application/sdp", "Content-Length": len(body)}
            if request.startswith("SETUP"):
                fields["Transport"] = re.search(r"Transport: (\S+)", request)[1]
                on_tcp = "/TCP" in fields["Transport"]
            heading = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
            self.wfile.write(f"RTSP/1.0 200 OK\r\n{heading}\r\n{body}".encode())
            if request.startswith("PLAY") and on_tcp:
                with suppress(OSError):
                    self.play(encoded("mpegts", 20))
                return

    def play(self, data):
        for number, start in enumerate(range(0, len(data), 1316)):
            packet = struct.pack(">BBHII", 0x80, 33, number, number * 900, 1)
            packet += data[start : start + 1316]
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


def test_an_rtsp_camera_opens_where_udp_does_not_get_through():
    program("ffmpeg")
    with running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), CameraBehindAFirewall)) as host:
        (frame,) = first_frames(Video(f"rtsp://{host}/stream"), 1)
    assert frame.pixels.shape == (120, 160, 3)


IMPATIENT = """
import signal, sys, threading, time
from contextlib import closing
from hogdet.media.video import Video

signal.signal(signal.SIGINT, signal.default_int_handler)
main = threading.main_thread().ident
try:
    with closing(Video(sys.argv[1])) as camera, closing(camera.frames()) as frames:
        for seconds in (1.0, 1.4):
            threading.Timer(seconds, signal.pthread_kill, (main, signal.SIGINT)).start()
        for frame in frames:
            pass
except KeyboardInterrupt:
    time.sleep(float(sys.argv[2]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize("seconds_to_exit", ["0", "3"])
def test_a_second_ctrl_c_during_a_stall_does_not_crash(seconds_to_exit):
    data = encoded("mpegts", 20)

    def with_a_stall(_):
        yield data[: len(data) // 2]
        time.sleep(3.5)
        yield data[len(data) // 2 :]

    with http(with_a_stall) as address:
        command = [sys.executable, "-c", IMPATIENT, address, seconds_to_exit]
        assert subprocess.run(command, timeout=60).returncode == 0
