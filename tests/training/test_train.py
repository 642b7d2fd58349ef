import numpy as np
import pytest
from PIL import Image, ImageDraw
from scenes import clutter, finished, labelled_set, scene_with

import hogdet
from hogdet import Dataset, HogdetError, Recipe
from hogdet.training import Cache
from hogdet.training.data.folds import make_folds
from hogdet.training.data.images import Images


def with_boxes(dataset, change):
    images = [image.source for image in dataset.images]
    return Dataset.from_arrays(
        images, [change(image.boxes) for image in dataset.images], ["kite"] * len(images)
    )


def test_the_default_detector_generalises_and_says_how_it_was_scored(kites):
    assert kites.evaluate(labelled_set(6, seed=1)).f1 > 0.95
    assert "held out: 8 objects in 2 images" in kites.summary()


def test_the_seed_decides_the_model_and_the_threads_do_not(tmp_path):
    for name, seed, threads in [("a", 1, 1), ("b", 1, 3), ("c", 2, 1)]:
        hogdet.train(labelled_set(3), seed=seed, threads=threads).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (tmp_path / "a").read_bytes() != (tmp_path / "c").read_bytes()


def test_one_image_is_enough():
    detector = hogdet.train(labelled_set(1))
    assert "of the same picture" in detector.summary()
    assert detector.evaluate(labelled_set(4, seed=1)).f1 > 0.9


def test_one_object_is_enough_but_its_score_is_not_held_out():
    box = [[100, 80, 148, 140]]
    detector = hogdet.train(Dataset.from_arrays([scene_with(box)], [box]))
    assert "NOT held out" in detector.summary()
    assert detector.evaluate(labelled_set(4, seed=1)).ap50 > 0.9


def test_one_image_for_each_class_is_enough_but_its_score_is_not_held_out():
    names = "kite", "right", "cross"
    images = [labelled_set(1, (name,), seed).images[0] for seed, name in enumerate(names)]
    sources, boxes = [image.source for image in images], [image.boxes for image in images]
    detector = hogdet.train(Dataset.from_arrays(sources, boxes, names))
    assert detector.evaluate(labelled_set(4, names, seed=9)).f1 > 0.9
    assert "NOT held out" in detector.summary()


@pytest.mark.parametrize("each", [2, 4, 10])
def test_files_sorted_by_class_spread_every_class_over_the_folds(each):
    classes = np.repeat(np.arange(20), each)
    boxes = [[[i % 20 * 4, i // 20 * 4, 90, 90]] for i in range(len(classes))]
    dataset = Dataset.from_arrays([np.zeros((99, 99), np.uint8)] * len(boxes), boxes, classes)
    folds = make_folds(Images(dataset), 4)
    assert folds.count == len(set(folds.of_image)) == 4
    assert max(np.bincount(row).max() for row in folds.of_image.reshape(20, each)) <= 0.7 * each


def test_no_box_stops_training():
    odd = [[5, 5, 7, 7], [120, 112, 200, 118], [300, 100, 340, 130]]
    detector = hogdet.train(with_boxes(labelled_set(5), lambda boxes: np.vstack([boxes, odd])))
    assert "too small to learn from: image 0 [5, 5, 7, 7]" in detector.summary()
    assert detector.evaluate(labelled_set(4, seed=1)).ap50 > 0.9


def test_a_set_with_no_usable_box_is_an_error():
    with pytest.raises(HogdetError, match="no usable box"):
        hogdet.train(with_boxes(labelled_set(2), lambda boxes: [[5, 5, 7, 7]]))


@pytest.mark.parametrize("recipe", ["default", "fast"])
def test_mirror_image_classes_are_kept_apart(recipe):
    names = "left", "right", "cross"
    detector = hogdet.train(labelled_set(8, names), recipe=recipe)
    assert "mirrored" not in detector.summary()
    assert detector.evaluate(labelled_set(6, names, seed=1)).f1 > 0.9


def test_symmetric_classes_are_mirrored():
    assert "mirrored" in hogdet.train(labelled_set(4, ("kite", "cross")), recipe="fast").summary()


@pytest.mark.parametrize("no", [False, np.False_, 0])
def test_mirroring_can_be_refused(no):
    recipe = Recipe(mirror=no, verify=False)
    assert "mirrored" not in hogdet.train(labelled_set(2), recipe=recipe).summary()


def test_an_array_for_a_setting_is_named():
    with pytest.raises(HogdetError, match="window of TemplateRecipe"):
        Recipe(window=np.array([48, 64]))


@pytest.mark.parametrize("proposer", ["network", "templates"])
def test_one_class_of_many_shapes(proposer):
    shapes = {"aspects": (0.4, 1.0, 2.2), "heights": (44, 54)}
    detector = hogdet.train(labelled_set(8, **shapes), recipe=Recipe(proposer=proposer))
    assert ("3 templates" in detector.summary()) == (proposer == "templates")
    assert detector.evaluate(labelled_set(5, seed=1, **shapes)).f1 > 0.9


def test_labels_at_any_angle_are_noticed(kites):
    detector = hogdet.train(labelled_set(8, turn=180))
    assert "quarter turns" in detector.summary()
    assert "quarter turns" not in kites.summary()
    assert detector.evaluate(labelled_set(5, seed=1, turn=180)).f1 > 0.9


def test_rotation_on_request():
    detector = hogdet.train(labelled_set(4, ("right",)), recipe=Recipe(rotation=180))
    assert detector.evaluate(labelled_set(5, ("right",), seed=1, turn=180)).ap50 > 0.8


def test_small_objects():
    small = {"heights": (16, 26), "aspects": (1.0,)}
    detector = hogdet.train(labelled_set(6, **small))
    assert detector.evaluate(labelled_set(5, seed=1, **small)).f1 > 0.9


def test_unlabelled_objects_are_not_learned_as_background():
    detector = hogdet.train(with_boxes(labelled_set(12), lambda boxes: boxes[:2]))
    assert detector.evaluate(labelled_set(6, seed=1)).recall > 0.9


def test_false_alarms_can_be_fed_back():
    def diamonds(seed):
        return [image.source for image in labelled_set(4, ("diamond",), seed).images]

    def worst(detector):
        return max(
            detector.detect(image, min_confidence=0).score.max(initial=-9) for image in diamonds(8)
        )

    before, after = (
        hogdet.train(labelled_set(6), negatives=extra) for extra in (None, diamonds(7))
    )
    assert worst(after) < worst(before) - 1.2


def test_crop_folders(tmp_path):
    random = np.random.default_rng(0)
    for folder in ("pos", "neg"):
        (tmp_path / folder).mkdir()
    for index in range(16):
        Image.fromarray(scene_with([[2, 2, 54, 68]], size=(56, 70), seed=index)).save(
            tmp_path / f"pos/{index}.png"
        )
        Image.fromarray(finished(clutter(random, 120, 100))).save(tmp_path / f"neg/{index}.png")
    detector = hogdet.train(tmp_path)
    assert detector.evaluate(labelled_set(4, seed=1)).f1 > 0.9
    assert (detector.classify(sorted(tmp_path.glob("pos/*"))) > 0.5).all()
    assert (detector.classify(sorted(tmp_path.glob("neg/*"))) < 0.5).all()


@pytest.mark.parametrize("settings", [{"effort": 0.1}, {"proposer": "templates", "folds": 2}])
def test_a_small_memory_budget_still_learns(settings):
    dataset, cache = labelled_set(60), Cache()
    detector = hogdet.train(dataset, recipe=Recipe(memory_mb=16, **settings), cache=cache)
    assert not cache.holds_all
    assert detector.evaluate(labelled_set(4, seed=1)).f1 > 0.9


def test_classify_knows_an_object_cut_out_edge_to_edge():
    """All that marks these objects is their outline, which is the crop's edge."""
    random, scenes, boxes = np.random.default_rng(0), [], []
    for _ in range(4):
        picture = Image.fromarray(random.integers(100, 140, (240, 240, 3), "uint8"))
        corners = 9 + 80 * np.indices((3, 3)).reshape(2, -1).T + random.integers(20, size=(9, 2))
        boxes.append(np.hstack([corners, corners + 40]).tolist())
        for x0, y0, x1, y1 in boxes[-1]:
            ImageDraw.Draw(picture).rectangle([x0, y0, x1 - 1, y1 - 1], outline="black", width=2)
        scenes.append(np.asarray(picture))
    detector = hogdet.train(Dataset.from_arrays(scenes, boxes))
    assert detector.classify([scenes[0][b:d, a:c] for a, b, c, d in boxes[0]]).min() > 0.5
    assert detector.classify([scenes[0][:8, :8], scenes[0][-9:, -9:]]).max() < 0.5


def test_progress_counts_up_to_each_total():
    calls = []
    hogdet.train(labelled_set(2), recipe="fast", progress=lambda *call: calls.append(call))
    mining = [(done, total) for stage, done, total in calls if stage.startswith("Mining")]
    assert mining == [(done, len(mining)) for done in range(1, len(mining) + 1)]
    assert mining


def test_two_labels_among_many_objects_still_find_themselves():
    boxes = [[x, y, x + 44, y + 55] for x in (20, 95, 170, 245) for y in (15, 90, 165)]
    dataset = Dataset.from_arrays([scene_with(boxes)], [[boxes[0], boxes[-1]]])
    assert hogdet.train(dataset).evaluate(dataset).recall == 1


def test_classes_that_differ_only_in_colour():
    def yellow_and_blue(count, seed):
        images = labelled_set(count, seed=seed).images
        pixels = [each.source[..., ::-1] if i % 2 else each.source for i, each in enumerate(images)]
        names = ["blue" if i % 2 else "yellow" for i in range(count)]
        return Dataset.from_arrays(pixels, [each.boxes for each in images], names)

    assert hogdet.train(yellow_and_blue(8, 0)).evaluate(yellow_and_blue(6, 1)).f1 > 0.95


def test_a_rare_class_of_another_shape_and_size():
    def mixed(common, rare, seed):
        crosses = labelled_set(rare, ("cross",), seed, heights=(20, 26), aspects=(2.0,))
        images = labelled_set(common, seed=seed).images + crosses.images
        names = ["kite"] * common + ["cross"] * rare
        sources, boxes = [each.source for each in images], [each.boxes for each in images]
        return Dataset.from_arrays(sources, boxes, names)

    evaluation = hogdet.train(mixed(12, 1, 0)).evaluate(mixed(4, 4, 1))
    assert evaluation.per_class["kite"].f1 > 0.9
    assert evaluation.per_class["cross"].f1 > 0.8
