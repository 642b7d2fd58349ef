"""Counts that are known: of generated traffic, and of drawn belts with a real detector."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from traffic import KINDS, RATES, traffic

import hogdet
from hogdet.core import turned
from hogdet.media.video_writer import VideoWriter
from hogdet.tracking import Counter, track_video
from hogdet.tracking.footage import Footage, in_order_meant


@pytest.mark.parametrize("seed", range(len(RATES)), ids=[f"{rate} a second" for rate in RATES])
@pytest.mark.parametrize("kind", KINDS[:-1])
def test_generated_traffic_is_counted_exactly(kind, seed):
    scene = traffic(kind, seed)
    assert scene.counted() == scene.counts


def test_hundreds_at_once_are_counted_exactly_with_or_without_a_full_search():
    scene = traffic("hundreds", 4)
    assert max(map(len, scene.found)) > 300
    assert scene.counted() == scene.counted(full_search=True) == scene.counts


def test_parts_that_wait_on_the_line_under_a_shaking_camera_count_once():
    scene, random = traffic("rows", 5), np.random.default_rng(0)
    scene.line, scene.anchor, scene.counts = (200, 0, 200, 300), "centre", {"left": 0, "right": 3}
    places = np.r_[100:200:5, [200] * 60, 200:300:5] + random.uniform(-14, 14, 100)
    boxes = [np.array([(x - 20, y, x + 20, y + 40) for y in (30, 130, 230)]) for x in places]
    sure, ids, scene.boxes = np.ones(3), np.zeros(3, int), boxes
    scene.found = [
        hogdet.Detections(each, sure, sure, ids, ("part",), (400, 300)) for each in boxes
    ]
    assert scene.counted() == scene.counts


def test_a_turned_box_keeps_its_angle_through_a_gap_and_half_a_turn():
    scene = traffic("rows", 0)
    shapes = np.array([(50 + 4 * n, 60, 40, 10, 70 + 3 * n) for n in range(20)], float)
    one = hogdet.Detections(None, np.ones(1), np.ones(1), np.zeros(1, int), ("part",), (200, 120))
    scene.found = [one.with_boxes(turned.from_measures(row[None])) for row in shapes]
    scene.found[5:9] = [scene.found[0][:0]] * 4
    results = track_video(scene, scene.frames()[:20], fps=10)
    corners = np.concatenate([result.detections.corners for result in results])
    assert turned.measures(corners) == pytest.approx(turned.measures(turned.from_measures(shapes)))


def belt(places, count):
    """Frames of 320x240, with a nut's top left corner at each of places(frame)."""
    frames = []
    for number in range(count):
        noise = np.random.default_rng(number).normal(60, 3, (240, 320, 3))
        pen = ImageDraw.Draw(picture := Image.fromarray(noise.astype(np.uint8)))
        for x, y in places(number):
            pen.regular_polygon((x + 24, y + 24, 24), 6, fill=(200, 200, 190))
            pen.ellipse((x + 14, y + 14, x + 34, y + 34), fill=(60, 60, 60))
        frames.append(np.asarray(picture))
    return frames


@pytest.fixture(scope="module")
def nuts():
    tray = belt(lambda _: [(30 + 100 * (k % 3), 40 + 100 * (k // 3)) for k in range(6)], 1)
    examples = hogdet.Dataset.from_arrays(tray, [[[30, 43, 78, 85]]], complete=False)
    return hogdet.Detector.from_examples(examples)


@pytest.fixture(scope="module")
def rows():
    places = [(30 + 70 * column, -60 - 90 * row) for column in range(4) for row in range(3)]
    return belt(lambda f: [(x, y + 9 * f) for x, y in places], 60)


@pytest.mark.parametrize("anchor", ["bottom", "centre"])
def test_rows_of_like_parts_count_once_in_the_middle_and_at_both_edges(nuts, rows, anchor):
    lines = {str(y): (0, y, 319, y) for y in (3, 120, 238)}
    *_, last = nuts.track(rows, lines=lines, anchor=anchor)
    assert [(last.total(y, "up"), last.total(y, "down")) for y in lines] == [(0, 12)] * 3


def test_what_leaves_just_before_a_file_ends_is_counted_with_no_delay(nuts, rows):
    results = list(nuts.track(rows, lines={"end": (0, 238, 319, 238)}, anchor="centre", delay=0))
    assert (len(results), results[-1].total("end")) == (len(rows), 12)


def test_a_loop_of_ones_own_counts_at_the_edge_it_leaves_by(nuts, rows):
    tracker, counter = hogdet.Tracker(nuts), Counter([(0, 238, 319, 238)])
    for number, frame in enumerate(rows):
        counter.update(tracker.update(frame), number / 25)
    counter.finish()
    assert [*counter.counts.values()] == [0, 12]


def test_a_line_and_a_zone_that_end_just_short_of_the_edge_reach_it(nuts):
    places = {"zones": [(150, 150, 300, 150, 300, 237, 150, 237)], "lines": [(120, 0, 120, 237)]}
    results = nuts.track(belt(lambda f: [(40 + 8 * f, 198)], 22), **places)
    assert [event.kind for result in results for event in result.events] == ["cross", "enter"]


def test_still_objects_are_followed_in_a_time_lapse(nuts, rows):
    results = list(nuts.track([rows[29]] * 10, fps=0.1, zones=[(0, 0, 320, 0, 320, 240, 0, 240)]))
    assert len(nuts.detect(rows[29])) > 4
    assert {len(result.detections) for result in results} == {len(nuts.detect(rows[29]))}
    assert {event.kind for result in results for event in result.events} == {"enter"}


@pytest.fixture(scope="module")
def recording(rows, tmp_path_factory):
    """A row crosses the middle just as the first file ends."""
    folder = tmp_path_factory.mktemp("recording")
    for name, part in (("9.mp4", rows[:17]), ("10.mp4", rows[17:41]), ("11.mp4", rows[41:])):
        with VideoWriter(folder / name, 25) as video:
            for number, frame in enumerate(part):
                video.write(frame, number / 25)
    return folder


@pytest.mark.parametrize("form", ["folder", "pattern", "list", "glob"])
def test_several_files_are_one_recording(nuts, recording, form):
    source = {
        "folder": recording,
        "pattern": f"{recording}/*.mp4",
        "list": [recording / f"{number}.mp4" for number in (9, 10, 11)],
        "glob": recording.glob("*.mp4"),
    }[form]
    results = list(nuts.track(source, lines=[(0, 120, 320, 120)], every=2))
    assert [*results[-1].counts.values()] == [0, 12]
    assert [(each.frame, each.time) for each in results] == [(n, n / 25) for n in range(0, 60, 2)]
    assert results[9].source.endswith("10.mp4")


def test_a_damaged_file_costs_none_of_the_others(nuts, recording, tmp_path):
    (tmp_path / "bad.mp4").write_text("not a video")
    results = []
    with pytest.raises(hogdet.HogdetError, match=r"bad\.mp4"):
        results.extend(
            nuts.track([recording / "9.mp4", tmp_path / "bad.mp4", recording / "11.mp4"])
        )
    assert len(results) == 17 + 19


def test_what_is_not_one_recording_is_refused_before_any_frame(recording, tmp_path):
    with pytest.raises(hogdet.HogdetError, match=r"typo\.mp4: there is no such file"):
        Footage([recording / "9.mp4", "typo.mp4"])
    for name in ("a.mp4", "b.mp4", "a.jpg"):
        (tmp_path / name).touch()
    assert len(Footage(tmp_path).files) == 2
    (tmp_path / "snapshot.jpg").touch()
    with pytest.raises(hogdet.HogdetError, match="both videos and images"):
        Footage(tmp_path)


def test_named_videos_keep_their_order_unless_a_shell_mixed_it_up():
    assert in_order_meant(["noon.mp4", "dusk.mp4"]) == ["noon.mp4", "dusk.mp4"]
    assert in_order_meant(["1.mp4", "10.mp4", "2.mp4"]) == ["1.mp4", "2.mp4", "10.mp4"]


def test_kept_pixels_are_the_frames_own_when_a_camera_reuses_its_buffer(nuts):
    def camera():
        frame = np.zeros((60, 80, 3), np.uint8)
        for number in range(5):
            frame[..., 2] = number
            yield frame

    results = nuts.track(camera(), keep_pixels=True, bgr=True, lines=None, zones=None)
    assert [result.pixels[0, 0, 0] for result in results] == [0, 1, 2, 3, 4]
