"""`hogdet.dlib` against dlib itself."""

import dlib
import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

import hogdet.dlib
from hogdet import HogdetError
from hogdet.core import boxes as geometry
from hogdet.datasets import read_dataset

PHOTO = astronaut()


@pytest.fixture(scope="module")
def detector():
    return hogdet.dlib.get_frontal_face_detector()


def edges(rectangles):
    rows = [(each.left(), each.top(), each.right(), each.bottom()) for each in rectangles]
    return np.reshape(rows, (-1, 4)) * 1.0


@pytest.mark.parametrize("image", [PHOTO, PHOTO[..., 1]], ids=["colour", "grey"])
def test_it_gives_dlibs_own_rectangles(detector, image):
    found = detector(image)
    assert isinstance(found, dlib.rectangles)
    theirs = dlib.get_frontal_face_detector()(np.ascontiguousarray(image))
    assert geometry.iou(edges(found), edges(theirs))[0, 0] > 0.6


def test_faces_are_framed_as_dlib_frames_them(detector, shared_data):
    peer, overlaps = dlib.get_frontal_face_detector(), []
    for image in read_dataset(shared_data / "faces/test.json").images[:3]:
        pixels = image.pixels().copy()
        overlaps += geometry.nearest(edges(peer(pixels, 1)), edges(detector(pixels, 1)))[1].tolist()
    assert min(overlaps) > 0.5
    assert np.mean(overlaps) > 0.75


def test_upsampling_finds_smaller_faces(detector):
    small = np.asarray(Image.fromarray(PHOTO).reduce(5))
    assert [len(detector(small, times)) for times in (0, 2)] == [0, 1]


def test_run_reports_down_to_the_adjusted_threshold(detector):
    found, scores, poses = detector.run(PHOTO, 1, -3)
    assert len(found) == len(scores) == len(poses) > 1
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > 0 > scores[-1] >= -3
    assert list(detector(PHOTO, 1)) == list(found)[: sum(score >= 0 for score in scores)]
    assert detector.run(PHOTO, 1, scores[0] + 0.01) == (dlib.rectangles(), [], [])


def test_other_names_are_dlibs():
    assert hogdet.dlib.shape_predictor is dlib.shape_predictor


def test_it_finds_faces_where_dlib_is_not_installed(detector, monkeypatch):
    (real,) = detector(PHOTO)
    monkeypatch.setattr(hogdet.dlib, "find_spec", lambda name: None)
    (stand_in,) = detector(PHOTO)
    assert not isinstance(stand_in, dlib.rectangle)
    for name in ("left", "top", "right", "bottom", "width", "height", "area"):
        assert getattr(stand_in, name)() == getattr(real, name)()
    with pytest.raises(AttributeError, match="shape_predictor from dlib, which is not installed"):
        hogdet.dlib.shape_predictor("landmarks.dat")


def test_a_negative_upsampling_is_refused(detector):
    with pytest.raises(HogdetError, match="upsample_num_times must be a whole number"):
        detector(PHOTO, -1)
