"""The compiled search against its plain twin, and the rule for sizes."""

import math
from dataclasses import replace

import numpy as np
import pytest
from altered import of_three_classes, with_outputs
from hypothesis import given
from hypothesis import strategies as st
from scenes import scene_with

import hogdet
from hogdet.core import boxes as geometry
from hogdet.datasets import read_dataset
from hogdet.detection.candidates import Candidates, outlines, with_angles
from hogdet.detection.nms import nms
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.kernels.boxes import turned_shared_area
from hogdet.kernels.vectors import argsort, kernel, loop
from hogdet.media.images import read_image
from reference import search as plain

SCENE = scene_with([[20, 30, 60, 80], [150, 40, 262, 180], [60, 150, 92, 190]])


@pytest.mark.parametrize("change", [lambda model: model, of_three_classes])
def test_the_search_agrees_with_the_plain_one(kites, change):
    model = change(kites.model)
    found = hogdet.Detector(model).detect(SCENE, min_confidence=0)
    boxes, confidences, classes = plain.search(SCENE, model)
    overlaps = geometry.iou(found.xyxy, boxes) * (found.class_id[:, None] == classes)
    ours, theirs = found.confidence > 0.3, confidences > 0.3
    assert ours.sum() == theirs.sum() >= 3
    assert overlaps[ours].max(axis=1).min() > 0.95
    twins = overlaps[ours].argmax(axis=1)
    np.testing.assert_allclose(found.confidence[ours], confidences[twins], atol=0.03)


@pytest.mark.parametrize("change", [lambda model: model, of_three_classes])
def test_the_stages_one_at_a_time_give_what_the_whole_search_does(kites, change):
    model, pyramid, search = change(kites.model), Pyramid(SCENE), Search(min_confidence=0)
    found = model.verify(pyramid, model.propose(pyramid, search), search)
    staged = model.calibrated(model.suppression.apply(found, pyramid.size), pyramid.size, 0)
    whole = model.search(pyramid, search)
    np.testing.assert_allclose(whole.xyxy, staged.xyxy)
    np.testing.assert_allclose(whole.confidence, staged.confidence)
    assert whole.class_id.tolist() == staged.class_id.tolist()


@given(st.integers(0, 999))
def test_the_shortlist_agrees_with_the_plain_one(kites, seed):
    random, rule = np.random.default_rng(seed), kites.model.verifier.shortlist
    boxes = geometry.around(random.uniform(0, 150, (400, 2)), random.uniform(30, 50, (400, 2)))
    scores = random.normal(-4, 2, 400)
    ours = rule.best(Candidates.of(boxes, scores), rule.looks((200, 100), 20))
    expected = plain.shortlist(boxes, scores, rule, 200 * 100, 20)
    np.testing.assert_allclose(ours.boxes, expected[0])
    np.testing.assert_array_equal(ours.scores, expected[1])


@kernel
def sort(keys, result):
    with argsort(keys.shape[0], lambda index: keys[index]) as order:
        for index in loop(keys.shape[0]):
            result[index] = order[index]


@given(st.lists(st.integers(-5, 5), max_size=70))
def test_sorting_keeps_ties_in_order(numbers):
    keys, order = np.array(numbers, float), np.empty(len(numbers), np.int64)
    sort(keys, order)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()


def turned_boxes(random, count, spread):
    upright = geometry.around(
        random.uniform(0, spread, (count, 2)), random.uniform(4, 60, (count, 2))
    )
    return np.c_[upright, random.uniform(-4, 4, count)]


@kernel
def shared_areas(first, second, result):
    for row in loop(result.shape[0]):
        boxes = [(each.load(row, 0, lanes=4), each[row, 4]) for each in (first, second)]
        result[row] = turned_shared_area(*boxes[0], *boxes[1])


@given(st.integers(0, 999))
def test_turned_boxes_share_the_area_that_their_outlines_do(seed):
    random = np.random.default_rng(seed)
    first, second = turned_boxes(random, 40, 40), turned_boxes(random, 40, 40)
    second[:5] = first[:5]
    second[5:20, 4] = first[5:20, 4] + np.pi / 2 * random.integers(4, size=15)  # Parallel sides.
    areas = np.empty(40)
    shared_areas(first, second, areas)
    expected = geometry.intersections(outlines(first), outlines(second)).diagonal()
    np.testing.assert_allclose(areas, expected, atol=1e-3)


@given(st.integers(0, 999))
def test_nms_of_turned_boxes_goes_by_their_turned_overlap(seed):
    random = np.random.default_rng(seed)
    boxes, scores = turned_boxes(random, 120, 200), -np.sort(random.random(120))
    overlaps, expected = geometry.iou(outlines(boxes), outlines(boxes)), []
    for index in range(120):
        if (overlaps[index, expected] <= 0.3).all():
            expected.append(index)
    assert nms(Candidates.of(boxes, scores), 0.3).scores.tolist() == scores[expected].tolist()


def test_two_descriptions_of_one_rectangle_vote_for_it():
    boxes = np.array([[0, 10, 40, 20, 0.3], [15, -5, 25, 35, 0.3 - np.pi / 2]])
    np.testing.assert_allclose(
        nms(Candidates.of(boxes, np.zeros(2)), 0.4).boxes, boxes[:1], atol=1e-9
    )
    np.testing.assert_allclose(with_angles(outlines(boxes)), boxes[[0, 0]], atol=1e-9)


def test_an_oriented_model_s_outputs_give_its_boxes(kites):
    """The proposer always says 4 times as long as wide, at 30 degrees. Each look adds 5."""
    proposer, verifier, e = kites.model.proposer, kites.model.verifier, math.log(2)
    first, second = (
        each.layers[-1].weights[..., [0] * 6] * np.eye(6)[0] for each in (proposer, verifier)
    )
    shape = (
        e * math.cos(math.radians(60)),
        -e * math.cos(math.radians(60)),
        e * math.sin(math.radians(60)),
    )
    model = replace(
        kites.model,
        proposer=replace(with_outputs(proposer, first, [0, 0, 0, *shape]), aspects=(0.25, 1, 4)),
        verifier=replace(
            with_outputs(verifier, 0 * second, [3, 0, 0, 0, 0, math.radians(5)]),
            oriented=True, second_look="same", second_weight=1.0,
        ),
    )  # fmt: skip
    found = hogdet.Detector(model).detect(SCENE, region=(10, 20, 300, 230))
    assert len(found) > 2
    np.testing.assert_allclose(found.angle, 40, atol=1e-3)
    np.testing.assert_allclose(found.length / found.width, 4, rtol=1e-4)
    around = np.c_[found.corners.min(axis=1), found.corners.max(axis=1)]
    np.testing.assert_allclose(found.xyxy, around.clip((10, 20) * 2, (300, 230) * 2), atol=1e-6)


@pytest.fixture(scope="module")
def bolts(shared_data):
    """They lie at any angle, so many of their upright boxes are far wider than tall."""
    folder = shared_data / "varied" / "bolts"
    train, test = (read_dataset(folder / f"{name}.json") for name in ("train", "test"))
    detector = hogdet.train(replace(train, images=train.images[::12]), complete=True)
    return detector, [read_image(each.source) for each in test.images[::8]]


def test_the_printed_size_gives_the_default_result(bolts, kite_templates):
    for detector, images in bolts, (kite_templates, [SCENE]):
        for image in images:
            usual = detector.detect(image, min_confidence=0)
            given = detector.detect(image, min_confidence=0, min_size=round(detector.size_range[0]))
            assert len(usual) > 0
            assert given.xyxy.tolist() == usual.xyxy.tolist()


@pytest.mark.parametrize("share", [0.9, 0.5])
def test_searching_smaller_loses_nothing(bolts, kite_templates, share):
    for detector, images in bolts, (kite_templates, [SCENE]):
        for image in images:
            usual = detector.detect(image)
            finer = detector.detect(image, min_size=share * detector.size_range[0])
            assert geometry.iou(usual.xyxy, finer.xyxy).max(axis=1).min() > 0.8


@pytest.mark.parametrize(
    ("narrow", "search", "kept"),
    [
        (0.3, Search(min_size=50), [0, 1]),
        (0.3, Search(max_size=30), [2]),
        (2.0, Search(min_size=50), [1]),
        (2.0, Search(max_size=30), [0, 2]),
        (0.3, Search(min_size=30), [0, 1, 2]),
        (0.3, Search(min_size=25), [0, 1, 2]),
    ],
)
def test_size_is_the_longer_side_if_objects_may_stand_and_else_the_height(
    kites, narrow, search, kept
):
    proposer = replace(kites.model.proposer, aspects=(narrow, 2, 3), size_range=(29.6, math.inf))
    lying, standing, tiny = [0, 0, 60, 12], [100, 0, 112, 60], [200, 0, 210, 10]
    found = Candidates.of(np.array([lying, standing, tiny]), np.zeros(3), np.arange(3))
    scope = search.scope(proposer.sizes, (300, 100))
    assert kites.model.suppression.apply(found, (300, 100), scope).class_id.tolist() == kept


def test_smaller_objects_are_found_when_they_are_sought(kites):
    proposer = replace(kites.model.proposer, size_range=(120, math.inf))
    detector = hogdet.Detector(replace(kites.model, proposer=proposer))
    assert [len(detector.detect(SCENE, min_size=size)) for size in (None, 35)] == [1, 3]
