"""The published recipes, on the one trainer and sliding_window."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scenes import clutter, labelled_set, scene_with

import hogdet
from hogdet.core.boxes import iou
from hogdet.detection.window import describe_windows
from hogdet.training.data.views import each_batch
from hogdet.training.recipe import read_recipe
from hogdet.training.templates import fitting
from hogdet.training.templates.mining import mine

LENGTHS = {
    "dalal-triggs": 3780,
    "dalal-triggs-3x3": 6318,
    "c-hog": 4725,
    "integral": 72,
    "hsc": 24576,
    "letterbox-svm": 3780,
    "logistic": 4000,
}
KITE = [16, 16, 48, 112]


def small(name):
    return replace(read_recipe(name), random_negatives=200, folds=2, scales_per_octave=4.0)


def windows(seeds, boxes):
    return [scene_with(boxes, size=(64, 128), seed=seed) for seed in seeds]


@pytest.mark.parametrize(("name", "length"), LENGTHS.items())
def test_a_recipe_learns_from_crops_and_survives_saving(name, length, tmp_path):
    images = windows(range(20), [KITE]) + [clutter(np.random.default_rng(i)) for i in range(4)]
    crops = hogdet.Dataset.from_arrays(images, [[(0, 0, 64, 128)]] * 20 + [[]] * 4)
    crops = replace(crops, crops=True)
    hogdet.train(crops, recipe=small(name)).save(tmp_path / "model")
    detector = hogdet.load(tmp_path / "model")

    assert detector.model.sliding_window.templates[0].weights.size == length
    assert np.mean(detector.classify(windows(range(50, 60), [KITE])) > 0.5) >= 0.9
    assert np.mean(detector.classify(windows(range(60, 70), [])) < 0.5) >= 0.9
    assert detector.evaluate(crops).miss_rate_at(1e-2) <= 0.1
    box = np.array([[100.0, 50, 140, 170]])
    best = detector.detect(scene_with(box), min_confidence=0).xyxy[0]
    assert (best[:2] + best[2:]) / 2 == pytest.approx([120, 110], abs=12)


@pytest.mark.parametrize("name", LENGTHS)
def test_a_recipe_learns_from_boxes(name):
    detector = hogdet.train(labelled_set(4, heights=(70, 84)), recipe=small(name))
    box = np.array([[100.0, 60, 164, 140]])
    assert iou(detector.detect(scene_with(box), min_confidence=0).xyxy[:1], box) > 0.5


def test_the_kernel_svm_detects_also_where_nothing_is_proposed():
    recipe = replace(small("dalal-triggs"), learner="kernel")
    detector = hogdet.train(labelled_set(4, heights=(70, 84)), recipe=recipe)
    box = np.array([[100.0, 60, 164, 140]])
    assert iou(detector.detect(scene_with(box), min_confidence=0).xyxy[:1], box) > 0.5
    model = replace(detector.model, sliding_window=detector.model.sliding_window.with_floor(50.0))
    assert len(hogdet.Detector(model).detect(scene_with(box), min_confidence=0)) == 0


def test_mined_negatives_can_be_cut_again_from_where_they_were_found(monkeypatch):
    """The kernel SVM learns from them. Half are found in mirror images."""
    seen = []
    monkeypatch.setattr(fitting, "mine", lambda *given: (seen.extend(given), mine(*given)))
    backgrounds = [scene_with([[100, 50, 140, 170]], seed=seed) for seed in range(2)]
    images = windows(range(6), [KITE]) + backgrounds
    crops = hogdet.Dataset.from_arrays(images, [[(0, 0, 64, 128)]] * 6 + [[]] * 2)
    hogdet.train(replace(crops, crops=True), recipe=small("dalal-triggs"))
    (pool,), images, plan, *_, workers = seen
    views, found = pool.mined, pool.features[pool.sampled :]
    assert 0 < views.mirrored.mean() < 1
    again = np.empty_like(found)

    def describe(rows, cut):
        again[rows] = describe_windows(plan.descriptor, cut)

    each_batch(images, views, plan.shapes[0].window, describe, workers, border=(8, 8))
    errors = np.linalg.norm(again - found, axis=1) / np.linalg.norm(found, axis=1)
    assert np.quantile(errors, 0.9) < 0.15


def test_a_file_changes_a_few_values_of_its_base(tmp_path):
    (tmp_path / "my.toml").write_text('base = "logistic"\nrate = 0.1\n[descriptor]\nbins = 8\n')
    base = read_recipe("logistic")
    changed = replace(base, rate=0.1, descriptor=replace(base.descriptor, bins=8))
    assert read_recipe(tmp_path / "my.toml") == changed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mining_round = 2", "mining_rounds"),
        ('base = "hsc"\n[descriptor]\npach = 7', "'patch'"),
        ('base = "dalal"', "dalal-triggs"),
    ],
)
def test_a_misspelling_is_answered_with_the_right_word(tmp_path, text, message):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(hogdet.HogdetError, match=message):
        read_recipe(tmp_path / "my.toml")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"jitter": False}, "jitter = False is for templates"),
        ({"scales_per_octave": 4}, 'set proposer = "templates"'),
        ({"proposer": "network", "window": (64, 64)}, "window = .* is for templates"),
        ({"verify": False, "effort": 2}, "effort = 2 is for the networks"),
        ({"proposer": "templates", "verify": True}, "verify = True is for the networks"),
        ({"learner": "svm", "gamma": 0.1}, "gamma needs learner = 'kernel'"),
        ({"learner": "logistic", "cost": 1}, "cost needs learner = 'svm'"),
    ],
)
def test_a_setting_that_does_not_apply_is_an_error(settings, message):
    with pytest.raises(hogdet.HogdetError, match=message):
        hogdet.Recipe(**settings)


def test_a_recipe_keeps_its_method_when_it_is_copied():
    fast = hogdet.Recipe(verify=False)
    assert fast == read_recipe("fast") == pickle.loads(pickle.dumps(fast)) != hogdet.Recipe()
    assert isinstance(replace(fast, jitter=False), hogdet.Recipe)
    with pytest.raises(hogdet.HogdetError, match="effort"):
        replace(fast, effort=2)


def test_the_letterbox_recipe_finds_both_meters_in_one_scene(shared_data):
    detector = hogdet.train(shared_data / "meters/train", recipe="letterbox-svm")
    found = detector.detect(shared_data / "meters/scenes/scene_10.jpg").xyxy
    meters = np.array([[1106.0, 287, 1371, 553], [0, 4, 274, 283]])
    assert len(found) == 2
    assert iou(meters, found).max(axis=1).min() > 0.5


def test_a_crop_that_no_template_proposes_is_missed_whatever_the_verifier_says():
    kites = hogdet.train(labelled_set(3), recipe=hogdet.Recipe(learner="kernel"))
    images = [scene_with([[0, 0, 48, 60]], size=(48, 60)), clutter(np.random.default_rng(0))]
    crops = replace(hogdet.Dataset.from_arrays(images, [[(0, 0, 48, 60)], []]), crops=True)
    sliding_window = kites.model.sliding_window
    for floor, missed in ((-5.0, 0), (50.0, 1)):
        templates = tuple(replace(each, floor=floor) for each in sliding_window.templates)
        model = replace(kites.model, sliding_window=replace(sliding_window, templates=templates))
        assert hogdet.Detector(model).evaluate(crops).miss_rate_at(1e-2) == missed
