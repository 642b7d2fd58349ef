"""Training on turned boxes, and turning the objects of upright ones."""

import numpy as np
import pytest
from parts import screws
from PIL import Image

import hogdet
from hogdet.core import turned
from hogdet.detection.candidates import outlines
from hogdet.detection.offsets import moved, offsets_to
from hogdet.detection.pyramid import Pyramid
from hogdet.evaluation.matching import match
from hogdet.training.data.slant import slants
from hogdet.training.data.views import Views

UNSEEN = screws(5, seed=1)


@pytest.fixture(scope="module")
def oriented():
    return hogdet.train(screws(8))


def test_turned_labels_give_a_model_that_measures(oriented, tmp_path):
    oriented.save(tmp_path / "screws")
    detector, errors = hogdet.load(tmp_path / "screws"), []
    assert detector.evaluate(UNSEEN).f1 > 0.95
    for image in UNSEEN.images:
        found = detector.detect(image.source)
        own = match(found.corners, image.corners, image.ignore)
        truth = turned.measures(image.corners[own])
        errors += zip(found.length / truth[:, 2] - 1, found.angle - truth[:, 4], strict=True)
    assert (np.median(np.abs(errors), axis=0) < (0.04, 2)).all()


def test_an_oriented_model_is_scored_on_polygons_by_their_turned_boxes(oriented, tmp_path):
    image = UNSEEN.images[0]
    Image.fromarray(image.pixels()).save(tmp_path / "a.png")
    middles = (image.corners + np.roll(image.corners, 1, axis=1)) / 2
    octagons = np.stack([middles, image.corners], axis=2).reshape(-1, 8, 2) / image.size
    np.savetxt(tmp_path / "a.txt", np.insert(octagons.reshape(-1, 16), 0, 0, axis=1), "%g")
    assert oriented.evaluate(tmp_path).measuring["angle_error"] < 3


def test_an_oriented_model_can_start_an_upright_one(oriented, tmp_path):
    oriented.save(tmp_path / "screws")
    recipe = hogdet.Recipe(starter=tmp_path / "screws", effort=0.3)
    detector = hogdet.train(screws(3).with_orientation(False), recipe=recipe, complete=True)
    found = detector.detect(UNSEEN.images[0].source)
    assert found.corners is None and len(found) > 4


def test_rotation_gives_upright_boxes_that_fit_objects_labelled_only_level():
    level = screws(5, spread=2).with_orientation(False)
    detector = hogdet.train(
        level,
        recipe=hogdet.Recipe(rotation=180),
        complete=True,
        negatives=[np.full((99, 99), 90, np.uint8)],
    )
    assert detector.evaluate(UNSEEN).ap50 > 0.8


def test_the_slant_of_an_object_shows_in_its_pixels():
    image = UNSEEN.images[0]
    twice = np.sin(2 * np.radians(turned.measures(image.corners)[:, 4]))
    assert np.corrcoef(slants(Pyramid(image.source), image.boxes), twice)[0, 1] > 0.8


def test_templates_learn_the_enclosing_boxes():
    assert hogdet.train(screws(2), recipe="fast").detect(UNSEEN.images[0].source).corners is None
    with pytest.raises(hogdet.HogdetError, match="only upright"):
        hogdet.train(screws(2), recipe="fast", oriented=True)


def test_the_offsets_that_a_view_teaches_move_its_frame_onto_the_object():
    random = np.random.default_rng(0)
    frames, truth = random.uniform((0, 0, 30, 30, -3), (20, 20, 90, 90, 3), (2, 50, 5))
    views = Views.upright(np.zeros(50, int), truth, 0, frames)
    reached = outlines(moved(frames, offsets_to(views.frame, views.truth)))
    np.testing.assert_allclose(turned.measures(reached), turned.measures(outlines(truth)))
    assert np.abs(views.truth[:, 4]).max() <= np.pi / 4
