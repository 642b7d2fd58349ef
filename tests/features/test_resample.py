import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from hogdet.features.resample import halve, resample, to_planes
from hogdet.features.turn import resample_turned

sides = st.integers(1, 90)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@given(sides, sides, sides, sides)
def test_a_whole_image_comes_out_as_in_opencv(width, height, new_width, new_height):
    image = noise(height, width, 3)
    ours = resample(to_planes(image), np.array([[0.0, 0, width, height]]), new_height, new_width)
    theirs = cv2.resize(image, (new_width, new_height), interpolation=cv2.INTER_LINEAR_EXACT)
    np.testing.assert_array_equal(ours[0].transpose(1, 2, 0), theirs)


@pytest.mark.parametrize("degrees", [0, 30, 90, -160])
@pytest.mark.parametrize(
    "box", [[10.3, 5.2, 45.1, 30.7], [-20, -9, 20, 70], [50, 10, 18, 40], [200, 90, 230, 120]]
)
def test_boxes_agree_with_plain_interpolation(box, degrees):
    planes, boxes, angle = noise(1, 50, 60), np.array([box], float), np.radians(degrees)
    down, across = (np.mgrid[:21, :25] + 0.5) / np.reshape([21, 25], (2, 1, 1)) - 0.5
    across, down = across * (box[2] - box[0]), down * (box[3] - box[1])
    x = (box[0] + box[2] - 1) / 2 + across * np.cos(angle) - down * np.sin(angle)
    y = (box[1] + box[3] - 1) / 2 + across * np.sin(angle) + down * np.cos(angle)
    plain = map_coordinates(planes[0].astype(float), [y, x], order=1, mode="nearest")
    ours = (
        resample_turned(planes, boxes, np.array([angle]), 21, 25)
        if degrees
        else resample(planes, boxes, 21, 25)
    )
    np.testing.assert_allclose(ours[0, 0], plain, atol=1.5)


@given(sides, st.integers(1, 200))
def test_halving_averages_squares(height, width):
    planes = noise(3, height, width)
    even = np.pad(planes, [(0, 0), (0, height % 2), (0, width % 2)], "edge").astype(int)
    sums = even[:, ::2, ::2] + even[:, 1::2, ::2] + even[:, ::2, 1::2] + even[:, 1::2, 1::2]
    np.testing.assert_array_equal(halve(planes), (sums + 2) // 4)


@given(sides, sides, st.booleans())
def test_planes_are_the_channels(height, width, reverse):
    image = noise(height, width, 3)
    np.testing.assert_array_equal(
        to_planes(image, reverse=reverse), image.transpose(2, 0, 1)[:: -1 if reverse else 1]
    )
