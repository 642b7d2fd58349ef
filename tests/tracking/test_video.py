"""From frames to events, with a real detector."""

import numpy as np
import pytest
from PIL import Image
from scenes import scene_with

import hogdet
from hogdet.core.boxes import iou

SIZE = 480, 240


def kite(x, y):
    return [x, y, x + 44, y + 55]


def boxes_at(frame):
    """One stands still, one goes right, and one comes in late and goes left."""
    late = [kite(420 - 8 * (frame - 11), 170)] if frame >= 11 else []
    return [kite(30, 10), kite(60 + 8 * frame, 90), *late]


@pytest.fixture(scope="module")
def frames():
    return [scene_with(boxes_at(frame), size=SIZE) for frame in range(40)]


def assert_follows(results, truth):
    owners = set()
    for result, boxes in zip(results, truth, strict=True):
        overlap = iou(np.array(boxes, float), result.detections.xyxy)
        assert overlap.max(axis=1).min() > 0.6
        owners |= set(enumerate(result.detections.track_id[overlap.argmax(axis=1)]))
    assert len(owners) == len({each for _, each in owners}) == 3


def test_a_fixed_cameras_objects_are_followed_and_counted(kites, frames):
    zone = [(0, 0), (100, 0), (100, 80), (0, 80)]
    results = list(kites.track(frames, fps=10, lines=[(300, 0, 300, 240)], zones=[zone]))
    assert_follows(results, map(boxes_at, range(40)))
    events = sorted((e.kind, e.direction, e.frame) for result in results for e in result.events)
    assert events == [
        ("cross", "left", pytest.approx(29, abs=1)),
        ("cross", "right", pytest.approx(28, abs=1)),
        ("enter", None, 0),
    ]
    assert (results[-1].total("line1"), results[-1].total("zone1")) == (2, 1)


def test_a_shaking_camera_keeps_identities(kites, frames):
    shifts = [(0, 0), (24, 8), (2, 2), (28, 0)] * 6
    shaken = [each[y:, x:][:232, :452] for each, (x, y) in zip(frames, shifts, strict=False)]
    truth = [np.subtract(boxes_at(i), shift * 2) for i, shift in enumerate(shifts)]
    assert_follows(list(kites.track(shaken, fps=10))[12:], truth[12:])


def test_update_is_causal_and_equals_detect(kites, frames):
    tracker = hogdet.Tracker(kites)
    for number, frame in enumerate(frames[:8]):
        found = tracker.update(frame[..., ::-1], number / 10, bgr=True)
        assert len(found) == 2
        assert iou(found.xyxy, kites.detect(frame).xyxy).max(axis=1).min() > 0.9
    with pytest.raises(hogdet.HogdetError, match="time went back"):
        tracker.update(frames[0], 0)


def test_frames_may_change_size_be_grey_or_be_tiny(kites, frames):
    tracker = hogdet.Tracker(kites)
    for frame in (frames[0], frames[1][..., 1], frames[2][:, :300], frames[3][:1, :1]):
        found = tracker.update(frame)
    assert not len(found)


def test_a_model_with_no_verifier_and_a_region(kite_templates, frames):
    plain = kite_templates
    best = plain.detect(frames[0], min_confidence=0).confidence[1]
    results = plain.track(frames[:9], min_confidence=0.9 * best, region=(0, 80, 200, 160))
    assert [result.detections.track_id.tolist() for result in results] == [[1]] * 9


@pytest.mark.parametrize("delay", [0, 0.5])
def test_results_wait_no_longer_than_the_delay(kites, frames, delay):
    taken = []
    source = (taken.append(frame) or frame for frame in frames[:12])
    for result in kites.track(source, fps=8, delay=delay, keep_pixels=True):
        assert len(taken) == min(result.frame + 1 + 8 * delay, 12)
        assert np.array_equal(result.pixels, frames[result.frame])


def test_a_folder_is_read_in_number_order_and_damage_loses_no_result(kites, frames, tmp_path):
    for number in range(12):
        Image.fromarray(frames[number]).save(tmp_path / f"{number}.png", compress_level=0)
    (tmp_path / "12.png").write_text("not a picture")
    results = []
    with pytest.raises(hogdet.HogdetError, match=r"12\.png"):
        results.extend(kites.track(tmp_path, every=2, keep_pixels=True))
    assert [result.frame for result in results] == [0, 2, 4, 6, 8, 10]
    assert all(np.array_equal(result.pixels, frames[result.frame]) for result in results)
