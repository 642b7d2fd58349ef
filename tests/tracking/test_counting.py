from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path

from hogdet import Detections, HogdetError
from hogdet.core.places import Zone
from hogdet.tracking import Counter

DOOR = {"door": (100, 0, 100, 200)}
SQUARE = {"till": [(100, 0), (200, 0), (200, 200), (100, 200)]}


def standing_at(*points, class_id=0):
    """Boxes of 40x40 whose bottom edges have their middles at the points."""
    boxes = np.tile(np.reshape(points, (-1, 2)), 2) + np.array([-20.0, -40, 20, 0])
    ones, ids = np.ones(len(boxes)), np.arange(len(boxes)) + 1
    return Detections(boxes, ones, ones, 0 * ids + class_id, ("cat", "dog"), (400, 300), ids)


def walk(counter, *corners, step=2, jitter=0, class_id=0):
    """The events of a walk through these corners, at ten frames a second."""
    legs = pairwise(corners)
    path = np.concatenate(
        [np.linspace(a, b, round(np.hypot(*np.subtract(a, b)) / step) + 1) for a, b in legs]
    )
    path[:, 0] += jitter * (-1) ** np.arange(len(path))
    found = [standing_at(point, class_id=class_id) for point in path]
    return [event for i, each in enumerate(found) for event in counter.update(each, i / 10)]


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    ("line", "start", "end", "direction"),
    [
        ([(100, 0), (100, 200)], (50, 100), (150, 100), "right"),
        ([(80, 0), (120, 200)], (150, 100), (50, 100), "left"),
        ([(0, 100), (200, 100)], (100, 50), (100, 150), "down"),
        ([(0, 130), (200, 70)], (100, 150), (100, 50), "up"),
    ],
)
def test_directions_are_the_screens(line, start, end, direction, flipped):
    counter = Counter([line[::-1] if flipped else line])
    (event,) = walk(counter, start, end, class_id=1)
    assert event[2:7] == (1, "dog", "cross", "line1", direction)
    assert event.time == pytest.approx(2.5, abs=0.11)
    assert counter.counts["line1", direction, "dog"] == 1 == sum(counter.counts.values())


@pytest.mark.parametrize(
    ("corners", "directions"),
    [
        ([(50, 100), (150, 100)], ["right"]),
        ([(50, 100), (150, 100), (50, 100)], ["right", "left"]),
        ([(50, 100), (100, 100), (100, 130), (50, 130)], []),
        ([(50, 250), (150, 250)], []),
        ([(50, 250), (150, 250), (150, 100), (50, 100)], ["left"]),
        ([(50, 190), (100, 190), (100, 260), (150, 260)], []),
    ],
    ids=["once", "and back", "turns at it", "past its end", "round and through", "along and past"],
)
def test_jitter_adds_no_crossing(corners, directions):
    events = walk(Counter(DOOR), *corners, step=0.5, jitter=4)
    assert [event.direction for event in events] == directions


def test_a_shallow_crossing_counts_once_it_lasts():
    assert not walk(Counter(DOOR), (50, 100), (106, 100), (50, 100))
    assert len(walk(Counter(DOOR), (50, 100), (106, 100), (106, 140))) == 1


def test_the_centre_can_stand_for_a_box():
    line, corners = [(0, 100, 200, 100)], [(50, 80), (50, 115)]
    assert len(walk(Counter(line), *corners)) == 1
    assert not walk(Counter(line, anchor="centre"), *corners)


def test_a_visit_has_one_entry_one_exit_and_its_length():
    enter, leave = walk(Counter(zones=SQUARE), (50, 100), (250, 100), jitter=3)
    assert (enter.kind, leave.kind, leave.name) == ("enter", "exit", "till")
    assert leave.duration == pytest.approx(leave.time - enter.time)
    assert leave.duration == pytest.approx(5, abs=0.31)


def test_an_object_that_vanishes_leaves_its_zone_and_one_in_the_last_frame_does_not():
    counter = Counter(zones=SQUARE)
    for time in (0, 1):
        counter.update(standing_at((150, 50), (150, 150), (150, 200)), time)
    assert counter.counts["till", "inside", "cat"] == 3
    assert not counter.update(standing_at((150, 50), (150, 150)), 4)
    (gone,) = counter.update(standing_at((150, 50)), 7)
    assert (gone.track_id, gone.time, gone.duration) == (3, 1, 1)
    assert [event.track_id for event in counter.finish()] == [2]


@given(st.integers(0, 10**6))
def test_zones_agree_with_matplotlib(seed):
    random = np.random.default_rng(seed)
    corners, points = random.uniform(0, 100, (6, 2)), random.uniform(0, 100, (30, 2))
    zone = Zone("any", tuple(map(tuple, corners.tolist())))
    assert [zone.distance(point) == 0 for point in points] == [
        *Path(corners).contains_points(points)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lines": (1, 2, 3, 4)}, "lines takes a list of lines"),
        ({"lines": [(1, 2, 1, 2)]}, "two different points"),
        ({"lines": [(1, 2, 3, float("nan"))]}, "pairs of numbers"),
        ({"zones": [(0, 0, 1, 1, 2, 2)]}, "enclose an area"),
        ({"lines": DOOR, "zones": {"door": SQUARE["till"]}}, "both named"),
        ({"anchor": "top"}, "anchor must be"),
    ],
)
def test_bad_places_are_explained(options, message):
    with pytest.raises(HogdetError, match=message):
        Counter(**options)
