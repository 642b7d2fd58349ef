"""--blur, with a detector that misses its object in some frames."""

import json
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
from fakes import BrightDetector, broadcast
from PIL import Image, ImageSequence
from skimage import data

from hogdet.media.video import Video
from hogdet.media.video_writer import VideoWriter

SEEN = [*range(8, 14), *range(15, 20), *range(32, 36)]


@dataclass
class Blinking(BrightDetector):
    """Finds a red square only under a white lamp, and is unsure of a green one."""

    def detect(self, image, *, min_confidence=None, **options):
        pixels = np.array(image)
        lit, pixels[:12, :12] = pixels[4, 4, 2] > 128, 0
        found = super().detect(pixels * lit)
        found = replace(found, confidence=np.where(found.class_id, 0.2, 0.9))
        return found[found.confidence >= (min_confidence or self.threshold)]


@pytest.fixture
def blinking(monkeypatch):
    monkeypatch.setattr("hogdet.load", lambda name: Blinking())


def frame(number, channel=0):
    pixels = np.full((96, 200, 3), 90, np.uint8)
    pixels[40:60, 20 + 3 * number : 40 + 3 * number] = 250 * np.eye(3)[channel]
    pixels[:8, :8] = 255 * (number in SEEN)
    return pixels


def film(name, numbers, beep=None, codec="aac", start=0):
    """Ten frames a second. There is a tone from `beep` seconds on, if that is given."""
    with av.open(name, "w") as container:
        video = container.add_stream("h264", 10, {"crf": "10"}, width=200, height=96)
        sound = None if beep is None else container.add_stream(codec, 22050, layout="mono")
        for index, number in enumerate(numbers):
            picture = av.VideoFrame.from_ndarray(frame(number), format="rgb24")
            picture.pts = 10 * start + index
            container.mux(video.encode(picture))
        container.mux(video.encode(None))
        if sound:
            times = np.arange(2205 * len(numbers)) / 22050
            tone = (0.5 * np.sin(3000 * times) * (times >= beep)).astype("f4")
            samples = av.AudioFrame.from_ndarray(tone[None], "flt", "mono")
            samples.rate, samples.pts = 22050, 22050 * start
            container.mux(sound.encode(samples) + sound.encode(None))


def assert_hidden(frames, count=44):
    frames = list(frames)
    assert len(frames) == count
    assert [n for n, pixels in enumerate(frames) if pixels[20:, :, 0].max() > 150] == []
    assert all(pixels[-1, :, 1].min() > 60 for pixels in frames)


def loud_seconds(name):
    with av.open(name) as container:
        blocks = [
            (each.time, np.abs(each.to_ndarray()).max()) for each in container.decode(audio=0)
        ]
    loud = [time for time, peak in blocks if peak > 0.1]
    return loud[0], loud[-1]


@pytest.mark.parametrize("command", ["detect", "track"])
@pytest.mark.parametrize(("name", "codec", "start"), [("a.mp4", "aac", 0), ("a.mkv", "pcm_u8", 3)])
def test_masks_cover_gaps_and_both_ends_and_the_sound_is_kept(
    run, blinking, command, name, codec, start
):
    film(name, range(44), 2.0, codec, start)
    for _ in range(2):
        assert run(f"{command} {name} --blur out --solid --draw drawn").status == 0
    assert_hidden(each.pixels for each in Video("out/a.mp4").frames())
    assert loud_seconds("out/a.mp4") == pytest.approx((2.0, 4.4), abs=0.08)


def test_a_recording_in_several_files_keeps_each_ones_sound_in_its_place(run, blinking):
    Path("day").mkdir()
    film("day/1.mp4", range(14)), film("day/2.mp4", range(14, 30), 0.5)
    film("day/10.mp4", range(30, 44))
    assert run("track day --blur out --solid").status == 0
    assert_hidden(each.pixels for each in Video("out/day.mp4").frames())
    assert loud_seconds("out/day.mp4") == pytest.approx((1.9, 3.0), abs=0.08)


@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_stream_is_hidden_too(run, blinking, monkeypatch, tmp_path, command):
    monkeypatch.setattr("hogdet.media.video.SECONDS_AFTER_AN_END", 0.0)
    film("a.ts", [*range(8, 14), 14, 14])
    with broadcast(tmp_path / "a.ts", 1) as url:
        assert run(f"{command} {url} --blur out --solid").status == 0
    frames = [each.pixels for each in Video(next(Path("out").iterdir())).frames()]
    assert_hidden(frames, max(len(frames), 1))


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_stays_one(run, blinking, suffix):
    first, *rest = (Image.fromarray(frame(number)) for number in range(44))
    durations = [100, 120] * 22
    first.save(f"a.{suffix}", save_all=True, append_images=rest, duration=durations, loop=3)
    for _ in range(2):
        assert run(f"detect a.{suffix} --blur out --solid").status == 0
    assert [path.name for path in Path("out").iterdir()] == [f"a.{suffix}"]
    with Image.open(f"out/a.{suffix}") as image:
        assert image.info["loop"] == 3
        pages = [
            (np.array(p.convert("RGB")), p.info["duration"]) for p in ImageSequence.Iterator(image)
        ]
    assert_hidden(pixels for pixels, _ in pages)
    assert [duration for _, duration in pages] == durations


@pytest.mark.parametrize(("more", "hidden"), [("", True), ("--min-confidence 0.5", False)])
def test_a_doubtful_object_is_hidden_but_not_reported(run, blinking, more, hidden):
    Image.fromarray(frame(8, channel=1)).save("a.png")
    assert (
        json.loads(run(f"detect a.png --blur out --solid --json - {more}").out)["detections"] == []
    )
    assert (np.array(Image.open("out/a.png"))[36:64, 40:68] == 0).all() == hidden


FACE = 180, 80, 270, 170  # The astronaut's, from brow to chin.


def share_hidden(pixels, crop):
    x0, y0, x1, y1 = np.maximum(np.subtract(FACE, crop[:2] * 2), 0)
    return (np.asarray(pixels)[y0:y1, x0:x1].max(axis=2) < 20).mean()


def astronaut(crop):
    return Image.fromarray(data.astronaut()).crop(crop)


@pytest.mark.parametrize(
    "crop", [(225, 0, 500, 300), (0, 0, 222, 300), (80, 115, 400, 400), (80, 0, 400, 118)]
)
def test_a_face_that_the_edge_cuts_is_hidden(run, crop):
    astronaut(crop).save("a.png")
    assert run("detect a.png --model face --blur out --solid").status == 0
    hidden = np.array(Image.open("out/a.png"))
    assert share_hidden(hidden, crop) > 0.95 and (hidden.max(axis=2) == 0).mean() < 0.6


@pytest.mark.parametrize("line", ["detect a.png", "detect a.gif", "detect a.mp4", "track a.mp4"])
def test_hiding_people_hides_a_close_face_without_counting_it(run, line):
    crop, name = (160, 50, 290, 190), line.split()[1]
    pages = [astronaut(crop).point(lambda value, by=by: value + by) for by in range(3)]
    pages[0].save("a.png"), pages[0].save("a.gif", save_all=True, append_images=pages[1:])
    with VideoWriter("a.mp4", Fraction(10)) as video:
        for number, page in enumerate(pages):
            video.write(np.array(page), number / 10)
    done = run(f"{line} --model pedestrian --blur out --solid --json -")
    assert done.status == 0 and done.out == run(f"{line} --model pedestrian --json -").out
    with av.open(f"out/{name}") as container:
        shares = [share_hidden(each.to_image(), crop) for each in container.decode(video=0)]
    assert shares and min(shares) > 0.95


def test_solid_needs_blur(run):
    done = run("track a.mp4 --solid")
    assert done.status == 2 and "add --blur" in done.err


def test_no_walker_is_left_sharp_for_a_frame(run, shared_data):
    frames = [each.pixels for each in islice(Video(shared_data / "walkers/video.mp4").frames(), 30)]
    with VideoWriter("a.mp4", Fraction(7)) as video:
        for number, pixels in enumerate(frames):
            video.write(pixels, number / 7)
    assert run("detect a.mp4 --model pedestrian --blur out").status == 0
    blurred = [each.pixels for each in Video("out/a.mp4").frames()]
    truth = np.loadtxt(shared_data / "walkers/gt.txt", delimiter=",").astype(int)

    def detail(pixels, x, y, w, h):
        body = pixels[y + h // 8 : y + h // 2, x + w // 4 : x + 3 * w // 4]
        return np.abs(np.diff(body.mean(axis=2))).mean()

    for number, person, *box in truth[truth[:, 0] <= 30, :6].tolist():
        before = max(detail(frames[number - 1], *box), 3)  # A black coat has none to lose.
        assert detail(blurred[number - 1], *box) < 0.7 * before, (number, person)
