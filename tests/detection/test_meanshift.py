import math

import numpy as np
import pytest

from hogdet.detection.templates.meanshift import mean_shift
from hogdet.kernels.meanshift import find_modes
from reference import nms

BANDWIDTH = (8, 16, math.log(1.3))


@pytest.mark.parametrize("opencv", [False, True])
def test_modes_match_the_plain_version(opencv):
    random = np.random.default_rng(0)
    objects = random.uniform((-200, -200, -0.5), (900, 900, 1.2), (8, 3)).repeat(12, axis=0)
    points = objects + random.normal(size=(96, 3)) * np.exp(objects[:, 2:] * (1, 1, 0)) * (
        4,
        8,
        0.1,
    )
    weights = random.uniform(0.1, 2, 96)
    modes, scores, _ = find_modes(points, weights, BANDWIDTH, opencv=opencv)
    expected_modes, expected_scores = nms.mean_shift(points, weights, BANDWIDTH, opencv)
    assert modes[:, :2] == pytest.approx(expected_modes[:, :2], abs=0.1)
    assert modes[:, 2] == pytest.approx(expected_modes[:, 2], abs=0.002)
    assert scores == pytest.approx(expected_scores, rel=0.002)


def test_neighbours_fuse_and_a_lone_hit_survives_whatever_its_size():
    boxes = np.array([[500, 0, 900, 800], [98, 0, 138, 100], [102, 0, 142, 100], [0, 0, 9, 9.0]])
    fused, scores = mean_shift(boxes, np.array([0.5, 1, 1, 0]))
    assert fused == pytest.approx(np.array([[100, 0, 140, 100], [500, 0, 900, 800]]), abs=0.01)
    assert scores == pytest.approx([2, 0.5], rel=0.04)


def test_a_finer_scan_of_a_peak_gives_the_same_box():
    for pitch in (4.0, 0.5):
        centres = np.mgrid[-40:40.1:pitch, -40:40.1:pitch].reshape(2, -1).T
        weights = np.exp(-(centres**2).sum(axis=1) / 200)
        fused, _ = mean_shift(np.hstack([centres + 70, centres + 130]), weights)
        assert fused == pytest.approx(np.array([[70, 70, 130, 130]]), abs=0.3)


def test_no_hits_give_no_boxes():
    fused, scores = mean_shift(np.zeros((0, 4)), np.zeros(0))
    assert (fused.shape, scores.shape) == ((0, 4), (0,))
