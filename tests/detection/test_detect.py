import copy
import dataclasses
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scenes import clutter, finished, scene_with

import hogdet
from hogdet import HogdetError
from hogdet.core.boxes import iou
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search

BOXES = np.array([[20, 30, 60, 80], [150, 40, 262, 180], [60, 150, 92, 190]], float)
SCENE = scene_with(BOXES)


def assert_finds(found, boxes):
    assert len(found) == len(boxes)
    assert (iou(np.array(boxes, float), found.xyxy).max(axis=1) > 0.6).all()


def assert_same(first, second):
    assert len(first) > 0
    np.testing.assert_array_equal(first.xyxy, second.xyxy)
    np.testing.assert_array_equal(first.confidence, second.confidence)


def test_one_box_for_each_object_at_any_scale(kites):
    found = kites.detect(SCENE)
    assert_finds(found, BOXES)
    assert (np.diff(found.confidence) <= 0).all()
    assert found.class_name.tolist() == ["kite"] * 3


def test_objects_at_the_border_are_found_and_clipped(kites):
    boxes = [[0, 0, 48, 60], [275, 183, 323, 243]]
    found = kites.detect(scene_with(boxes))
    assert_finds(found, boxes)
    assert (found.xyxy >= 0).all()
    assert (found.xyxy <= (320, 240, 320, 240)).all()


def test_there_is_no_cap_on_the_number_of_objects(kites):
    boxes = [[x, y, x + 36, y + 45] for x in range(10, 1950, 55) for y in range(10, 1900, 62)]
    assert len(boxes) > 1000
    assert_finds(kites.detect(scene_with(boxes, size=(2000, 2000))), boxes)


def test_min_confidence_only_filters(kites):
    everything = kites.detect(SCENE, min_confidence=0)
    assert_same(everything[everything.confidence >= kites.threshold], kites.detect(SCENE))


def test_sizes_and_region_narrow_the_search(kites):
    assert_finds(kites.detect(SCENE, min_size=100), BOXES[1:2])
    assert_finds(kites.detect(SCENE, max_size=70), BOXES[[0, 2]])
    assert_finds(kites.detect(SCENE, region=(30, 120, 140, 900)), BOXES[2:])
    assert len(kites.detect(SCENE, region=(500, 500, 600, 600))) == 0


def test_every_form_of_an_image_gives_the_same_boxes(kites, tmp_path):
    Image.fromarray(SCENE).save(tmp_path / "scene.png")
    expected = kites.detect(SCENE)
    assert_same(kites.detect(tmp_path / "scene.png"), expected)
    assert_same(kites.detect(Image.fromarray(SCENE)), expected)
    assert_same(kites.detect(np.asfortranarray(SCENE)), expected)
    assert_same(kites.detect(SCENE / 255), expected)
    assert_same(kites.detect(SCENE[..., ::-1].copy(), bgr=True), expected)


def test_a_colour_model_finds_its_objects_in_grey(kites):
    assert_finds(kites.detect(Image.fromarray(SCENE).convert("L")), BOXES)


def test_threads_change_nothing(kites):
    scene = scene_with(
        [[x, x // 2, x + 48, x // 2 + 60] for x in range(0, 1400, 70)], size=(1500, 800)
    )
    assert_same(*(kites.detect(scene, min_confidence=0, threads=each) for each in (1, 16)))


def test_objects_far_larger_than_the_examples_are_found(kites):
    assert_finds(
        kites.detect(Image.fromarray(SCENE).resize((3840, 2880), Image.BICUBIC)), 12 * BOXES
    )


def test_a_first_stage_that_passes_everything_costs_a_bounded_number_of_looks(kites):
    hits = dataclasses.replace(kites.model.proposer, floor=-99).scan(Pyramid(SCENE), Search())
    assert len(hits.scores) > 1000
    assert 30 <= len(kites.model.verifier.shortlist.best(hits, 30).scores) < 60


def test_tiles_and_threads_change_no_template_s_hits(kite_templates, monkeypatch):
    kites = kite_templates
    scene = scene_with(
        [[x, x // 2, x + 48, x // 2 + 60] for x in range(0, 800, 70)], size=(900, 500)
    )
    expected = kites.detect(scene, min_confidence=0, threads=1)
    assert_same(kites.detect(scene, min_confidence=0, threads=16), expected)
    monkeypatch.setattr("hogdet.detection.templates.tiles.LARGEST_TILE", 100)
    monkeypatch.setattr("hogdet.detection.templates.scan.HITS_A_THREAD", 500)
    # A copy, since the plan of tiles is kept for each sliding_window.
    assert_same(copy.deepcopy(kites).detect(scene, min_confidence=0, threads=1), expected)


@pytest.mark.parametrize("image", [SCENE, SCENE[20:90, 10:70, 1]])
def test_one_kernel_for_a_tile_gives_what_separate_ones_do(kite_templates, monkeypatch, image):
    expected, separate = (
        kite_templates.detect(image, min_confidence=0),
        copy.deepcopy(kite_templates),
    )
    monkeypatch.setattr(separate.model.sliding_window.descriptor, "writer", lambda _: None)
    assert_same(separate.detect(image, min_confidence=0), expected)


@given(st.integers(0, 70), st.integers(0, 70), st.sampled_from([(), (1,), (3,), (4,)]))
def test_any_shape_gives_results_of_one_shape(kites, height, width, channels):
    image = np.random.default_rng(0).integers(0, 256, (height, width, *channels), np.uint8)
    found = kites.detect(image, min_confidence=0, min_size=1)
    assert found.xyxy.shape == (len(found), 4)
    assert found.confidence.shape == found.class_name.shape == (len(found),)
    assert ((found.xyxy >= 0) & (found.xyxy <= (width, height) * 2)).all()


@pytest.mark.parametrize(
    "option",
    [
        {"min_confidence": 2},
        {"min_size": -1},
        {"max_size": 5, "min_size": 9},
        {"region": (5, 5, 1, 9)},
        {"region": "all"},
    ],
)
def test_a_bad_option_is_named(kites, option):
    with pytest.raises(HogdetError, match=next(iter(option))):
        kites.detect(SCENE, **option)


def test_classify_tells_objects_from_background(kites):
    background = finished(clutter(np.random.default_rng(5), 50, 60))
    kite, other = kites.classify([SCENE[30:80, 20:60], background])
    assert other < 0.2
    assert kite > 0.8
    with pytest.raises(HogdetError, match="list of crops"):
        kites.classify(background)


@pytest.mark.parametrize("name", ["kites", "kite_templates"])
def test_a_crop_scores_the_same_alone_as_among_others(request, name):
    detector = request.getfixturevalue(name)
    crops = [SCENE[30 : 80 + i, 20:60, slice(None if i % 3 else 1)] for i in range(40)]
    alone = [detector.classify([crop])[0] for crop in crops]
    assert detector.classify(iter(crops), threads=2).tolist() == alone
    assert len(set(alone)) > 30
    assert detector.classify([]).shape == (0,)


def test_classify_refuses_a_crop_with_no_pixels(kites):
    for crop in (SCENE[5:5], SCENE[:, 5:5]):
        with pytest.raises(HogdetError, match="no pixels"):
            kites.classify([crop])


def test_threads_can_share_a_detector(kites):
    with ThreadPoolExecutor(8) as pool:
        for found in pool.map(kites.detect, [SCENE] * 32):
            assert_same(found, kites.detect(SCENE))


def test_a_detector_pickles(kites):
    assert_same(pickle.loads(pickle.dumps(kites)).detect(SCENE), kites.detect(SCENE))


def test_a_pickle_holds_nothing_laid_out_for_this_processor():
    detector = hogdet.load("pedestrian")
    unused = len(pickle.dumps(detector.model.verifier))
    detector.classify([SCENE])
    assert len(pickle.dumps(detector.model.verifier)) == unused


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_detector_survives_a_fork(kites):
    expected = kites.detect(SCENE, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(kites.detect, [SCENE], {"threads": 2}).get(120), expected)


def test_it_runs_where_no_cache_can_be_written(kites, tmp_path):
    # Permissions do not stop root, but a file where a folder is wanted stops everyone.
    package = tmp_path / "hogdet"
    shutil.copytree(
        Path(hogdet.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    blocked = str(package / "__pycache__" / "cache")
    kites.save(tmp_path / "model")
    np.save(tmp_path / "scene.npy", SCENE)
    script = (
        "import hogdet, numpy\n"
        "print(hogdet.load('model').detect(numpy.load('scene.npy')).xyxy.tolist())"
    )
    run = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked},
        capture_output=True,
        text=True,
    )
    assert run.stdout.strip() == str(kites.detect(SCENE).xyxy.tolist()), run.stderr
    assert not list(tmp_path.rglob("*.nbi"))
