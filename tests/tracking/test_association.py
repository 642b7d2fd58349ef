"""Association and smoothing on boxes that are made up, with no detector."""

import pickle

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from hogdet import Detections
from hogdet.core.assignment import best_pairs
from hogdet.core.boxes import around, centres
from hogdet.tracking import Counter, kalman
from hogdet.tracking.appearance import Appearance
from hogdet.tracking.smoothing import FixedLagSmoother
from hogdet.tracking.tracks import Observation, Tracks


class Pipeline:
    def __init__(self, delay=5, scale=1.0):
        self.tracks, self.smoother, self.scale = Tracks([0.5, 0.5]), FixedLagSmoother(delay), scale
        self.random = np.random.default_rng(0)

    def step(self, time, objects):
        """Each object is x, y, confidence, class and a number for its looks."""
        table = np.reshape(objects, (-1, 5)).astype(float)
        boxes = around(
            table[:, :2] + self.random.normal(0, 1.5, (len(table), 2)), np.array([30, 60])
        )
        looks = self.scale * (table[:, 4:] + self.random.normal(0, 0.1, (len(table), 16)))
        classes = table[:, 3].astype(int)
        found = Detections(boxes, table[:, 2], table[:, 2], classes, ("a", "b"), (2000, 1000))
        self.smoother.add(time, time, self.tracks.update(Observation(found, [looks]), time))
        return [each.found for each in self.smoother.due(time)]


def follow(scene, times, **options):
    pipeline = Pipeline(**options)
    results = [each for time in times for each in pipeline.step(time, scene(time))]
    return results + [each.found for each in pipeline.smoother.due(np.inf)]


def ids(results):
    return {each for found in results for each in found.track_id.tolist()}


def test_the_steady_model_is_the_textbooks_filter(monkeypatch):
    for odds in ("STOPPING", "ABRUPT", "RESUMING"):
        monkeypatch.setattr(kalman, odds, 0)
    whole = np.zeros((1, 2), bool)
    motions, state = (
        kalman.first_motions(np.array([[20.0, 20, 40, 40]]), whole),
        np.array([20.0, 0]),
    )
    motions["velocity_variance"] = 4
    covariance, random = np.diag([kalman.JITTER**2, 4]), np.random.default_rng(0)
    for dt, x in zip(random.uniform(0.3, 1, 9), random.uniform(0, 99, 9), strict=True):
        step = np.array([[1, dt], [0, 1]])
        noise = kalman.AGILITY * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        state, covariance = step @ state, step @ covariance @ step.T + noise
        gain = covariance[0] / (covariance[0, 0] + kalman.JITTER**2)
        state, covariance = (
            state + gain * (x - state[0]),
            covariance - np.outer(gain, covariance[0]),
        )
        motions["unseen"] = dt
        expected = kalman.Prediction(motions, dt, 1)
        motions = expected.corrected(np.array([0]), np.array([[x, 20, 40, 40]]), whole)
        assert [motions["centre"][0, 0], motions["velocity"][0, 0]] == pytest.approx(state)


@pytest.mark.parametrize("seed", range(20))
def test_sparse_assignment_is_worth_as_much_as_scipys_dense_one(seed):
    random = np.random.default_rng(seed)
    table = random.normal(0, 3, random.integers(1, 12, 2)).round(3)
    table *= random.random(table.shape) < 0.5
    rows, columns = np.nonzero(table)
    chosen = best_pairs(7 * rows, columns, table[rows, columns])
    assert len({*rows[chosen]}) == len({*columns[chosen]}) == len(chosen)
    best = table.clip(0)[linear_sum_assignment(table.clip(0), maximize=True)].sum()
    assert table[rows, columns][chosen].sum() == pytest.approx(best)


@pytest.mark.parametrize("rate", [3, 10, 30])
@pytest.mark.parametrize("speed", [0, 60, 120])
def test_three_hidden_seconds_are_filled(rate, speed):
    times = np.arange(7 * rate) / rate
    results = follow(lambda t: [] if 2 < t < 5 else [(100 + speed * t, 300, 0.9, 0, 0)], times)
    assert ids(results) == {1}
    places = np.array([centres(found.xyxy)[0, 0] for found in results])
    assert places == pytest.approx(100 + speed * times, abs=5)
    assert [np.isnan(found.score[0]) for found in results] == [2 < t < 5 for t in times]


def test_dropped_frames_are_bridged_by_their_times():
    def belt(t):
        return [(100 + 150 * t + 90 * i, 300, 0.9, 0, 0) for i in range(4)]

    times = np.r_[0:1:0.04, 1.56:2:0.04]  # In the gap, each moves to where the next one was.
    assert ids(follow(belt, times)) == {1, 2, 3, 4}


def test_a_still_object_is_known_after_a_minute_without_frames():
    assert ids(follow(lambda t: [(100, 300, 0.9, 0, 0)], np.r_[0:1:0.1, 60:61:0.1])) == {1}


@pytest.mark.parametrize("top", [0, 100])
def test_a_part_that_waits_at_the_edge_keeps_its_number_as_it_comes_in(top):
    tracks, sure, seen = Tracks([0.5]), np.array([0.9]), set()
    for frame, bottom in enumerate([18] * 6 + [40, 62, 84]):
        box = np.array([[50.0, max(bottom - 44, 0) + top, 94, bottom + top]])
        found = Detections(box, sure, sure, np.array([0]), ("a",), (200, 300))
        observation = Observation(found, region=(0, top, 200, 300))
        seen |= {*tracks.update(observation, frame / 25).keys}
    assert len(seen) == 1


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_looks_tell_apart_two_that_meet_and_turn_back(scale):
    def meeting(t):
        away = 40 * abs(t - 4)
        return [(500 - away, 300, 0.9, 0, 0), (500 + away, 300, 0.8, 0, 1)] * bool(away > 20)

    results = follow(meeting, np.arange(0, 8, 0.1), scale=scale)
    assert ids(results) == {1, 2}
    assert results[0].track_id.tolist() == results[-1].track_id.tolist()


def test_looks_that_tell_nothing_get_no_say():
    appearance, random = Appearance(16), np.random.default_rng(0)
    for _ in range(50):
        appearance.tracks = random.normal(size=(36, 16))
        distances = appearance.distances(np.arange(36), random.normal(size=(36, 16)))
        appearance.learn(distances[:6], distances[6:])
    assert abs(appearance.evidence(distances)).max() < 0.5


def test_weak_detections_continue_a_track_but_start_none():
    def scene(t):
        return [(100, 300, 0.9 if t < 1 else 0.2, 0, 0), (600, 300, 0.45, 0, 0)]

    assert [len(found) for found in follow(scene, np.arange(0, 9, 0.2))] == [1] * 45


def test_a_flash_is_no_track_and_a_real_object_is_reported_from_its_first_frame():
    def scene(t):
        return [(100, 300, 0.99, 0, 0)] * (t in (3, 4)) + [(600, 300, 0.6, 0, 0)] * (t >= 8)

    results = follow(lambda t: scene(round(10 * t)), np.arange(20) / 10)
    assert [len(found) for found in results] == [0] * 8 + [1] * 12


def test_a_track_has_one_class_though_its_boxes_flicker_or_carry_two():
    def scene(t):
        first = int(round(10 * t) % 4 == 0)
        return [(100, 300, 0.9, first, 0), (100, 300, 0.6, 1 - first, 0)][: 1 + (t > 1)]

    results = follow(scene, np.arange(30) / 10)
    assert {(*found.track_id, *found.class_id) for found in results} == {(1, 0)}


def test_memory_is_flat():
    pipeline, counter = Pipeline(), Counter([(300, 0, 300, 900)], [(0, 0, 900, 0, 900, 900)])
    sizes = []
    for frame in range(1500):
        time = frame / 2
        walker, stander = (100 + time % 10 * 50, 300, 0.9, 0, 0), (50, 600, 0.9, 0, 1)
        for found in pipeline.step(time, [walker, stander]):
            counter.update(found, time)
        if frame % 500 == 499:
            sizes.append(len(pickle.dumps((pipeline, counter))))
    assert counter.counts["line1", "right", "a"] >= 74
    assert max(sizes) < 1.02 * min(sizes)


@pytest.mark.parametrize(("height", "doubts", "followed"), [(44, 0, 1), (44, 1, 0), (46, 1, 1)])
def test_an_object_below_the_least_size_must_be_found_reliably(height, doubts, followed):
    tracks, box = Tracks([0.5]), np.array([[9.0, 9, 29, 9 + height]])
    for frame in range(40):
        confidence = np.array([0.4 if doubts and frame % 4 == 0 else 0.7])
        found = Detections(box, confidence, confidence, np.array([0]), ("a",), (200, 100))
        seen = tracks.update(Observation(found, [], least_size=45), frame / 10).found
    assert seen.track_id.tolist() == [followed]
