import cv2
import numpy as np
import pytest

from hogdet.core import boxes as geometry
from hogdet.core import turned


def random_measures(count, seed):
    low, high = (0, 0, 30, 2, -90), (100, 100, 90, 30, 90)
    return np.random.default_rng(seed).uniform(low, high, (count, 5))


def test_angles_turn_clockwise_as_the_picture_is_seen():
    box = turned.from_measures(np.array([[0, 0, 10, 0, np.degrees(np.arctan2(3, 4))]]))
    assert box[0] == pytest.approx(np.array([(-4, -3), (4, 3), (4, 3), (-4, -3)]))
    assert turned.enclosing(box)[0] == pytest.approx([-4, -3, 4, 3])
    upright = np.array([[0.0, 0, 8, 2], [0, 0, 2, 8]])
    assert turned.measures(upright).tolist() == [[4, 1, 8, 2, 0], [1, 4, 8, 2, 90]]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (1, 2, 3, 0), (2, 1, 0, 3)])
def test_measures_come_back_from_corners_in_any_order_round_the_box(order):
    rows = random_measures(50, 0)
    assert turned.measures(turned.from_measures(rows)[:, order]) == pytest.approx(rows)


def test_shared_areas_match_opencv():
    first, second = (turned.from_measures(random_measures(40, seed)) for seed in (1, 2))
    expected = [
        [cv2.intersectConvexConvex(np.float32(a), np.float32(b))[0] for b in second] for a in first
    ]
    assert np.count_nonzero(expected) > 300
    assert geometry.intersections(first, second[:, ::-1]) == pytest.approx(
        np.array(expected), abs=0.01
    )


def test_boxes_with_sides_in_line_overlap_as_upright_ones_do():
    near = np.random.default_rng(3).integers(0, 4, (40, 2, 2)).astype(float)
    boxes = np.hstack([near[:, 0], near.sum(axis=1)])  # some have no area
    expected = pytest.approx(geometry.iou(boxes, boxes), abs=1e-9)
    assert geometry.iou(turned.corners(boxes), boxes) == expected
    spun = turned.corners(boxes) @ np.array([[0.6, 0.8], [-0.8, 0.6]])
    assert geometry.iou(spun, spun) == expected
    assert geometry.iou(spun[:0], boxes).shape == (0, 40)


@pytest.mark.parametrize("count", [3, 4, 5, 200])
def test_the_least_rectangle_matches_opencv(count):
    for points in np.random.default_rng(count).uniform(0, 100, (10, count, 2)):
        box = turned.least_rectangle(points)
        _, (length, width), _ = cv2.minAreaRect(np.float32(points))
        assert turned.areas(box[None]) == pytest.approx(length * width, rel=1e-4)
        assert all(cv2.pointPolygonTest(np.float32(box), each, True) > -1e-3 for each in points)


@pytest.mark.parametrize(("step", "count"), [(0, 1), (0, 6), (1, 2), (1, 6)])
def test_points_in_a_line_give_a_box_without_width(step, count):
    box = turned.least_rectangle(np.arange(count)[:, None] * (3.0, 4.0) * step)
    assert turned.measures(box[None])[0, 2:4] == pytest.approx([5 * step * (count - 1), 0])
