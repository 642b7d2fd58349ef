"""Training copes with what a newcomer gives it."""

import numpy as np
import pytest
from PIL import Image
from scenes import crowd, labelled_set

import hogdet
from hogdet import Dataset, Recipe
from hogdet.training import Cache

QUICK = Recipe(effort=0.2)


def labelled(seeds, names, count, **options):
    """Only the first `count` shapes of each picture have labels."""
    images, boxes = zip(*(crowd(names, seed) for seed in seeds), strict=True)
    return Dataset.from_arrays(images, [each[:count] for each in boxes], **options)


@pytest.mark.parametrize(("pictures", "count"), [(1, 1), (1, 3), (1, 5), (3, 2), (5, 4)])
def test_the_unlabelled_rest_of_a_crowd_is_not_learned_as_background(pictures, count):
    detector = hogdet.train(labelled(range(pictures), ["kite"] * 35, count))
    assert "Labels: partial" in detector.summary()
    assert "counted as false alarms" in detector.summary()
    assert detector.evaluate(labelled([9], ["kite"] * 35, 35)).f1 >= 0.9


def test_complete_labels_are_taken_at_their_word(kites):
    assert "Labels: complete (judged from the images)" in kites.summary()
    assert "counted as false alarms" not in kites.summary()
    detector = hogdet.train(labelled([0], ["kite"] * 35, 3), complete=True, recipe=QUICK)
    assert "Labels: complete (as told)" in detector.summary()


def test_an_unlabelled_mirror_image_is_not_the_object():
    arrows = ["right", "right", "left", "left"]
    detector = hogdet.train(labelled(range(6), arrows, 2))
    assert detector.evaluate(labelled(range(20, 26), arrows, 2)).f1 >= 0.95


def test_a_rejected_box_teaches_what_is_no_object():
    image, boxes = crowd(["right"] * 10 + ["left"] * 10)
    dataset = Dataset.from_arrays([image], [boxes[:2]], complete=[False], rejected=[boxes[10:12]])
    truth = labelled([1], ["right"] * 10 + ["left"] * 10, 10)
    assert hogdet.Detector.from_examples(dataset).evaluate(truth).f1 >= 0.9


def test_a_damaged_image_is_skipped_and_named(tmp_path):
    scenes = labelled_set(3).images
    for index, image in enumerate(scenes):
        Image.fromarray(image.source).save(tmp_path / f"{index}.jpg")
    dataset = Dataset.from_arrays(sorted(tmp_path.iterdir()), [each.boxes for each in scenes])
    (tmp_path / "1.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:3000])
    summary = hogdet.train(dataset, recipe="fast").summary()
    assert "1.jpg" in summary
    assert str(tmp_path) not in summary


def test_a_cache_spares_the_next_training_its_decoding(monkeypatch):
    dataset, cache = labelled_set(3), Cache()
    first = hogdet.train(dataset, recipe=QUICK, cache=cache)
    monkeypatch.setattr("hogdet.datasets.LabelledImage.pixels", None)
    assert hogdet.train(dataset, recipe=QUICK, cache=cache).fingerprint == first.fingerprint


def test_effort_buys_steps_and_progress_can_cancel():
    def first_steps(effort):
        def stop(stage, done, total):
            if stage == "Training the proposal network":
                raise InterruptedError(total)

        with pytest.raises(InterruptedError) as caught:
            hogdet.train(labelled_set(5), recipe=Recipe(effort=effort), progress=stop)
        return caught.value.args[0]

    assert first_steps(40) == pytest.approx(4 * first_steps(10), rel=0.05)


def test_large_photos_that_do_not_fit_the_budget_are_kept_smaller():
    def enlarged(dataset):
        images = [Image.fromarray(each.source).resize((1920, 1440)) for each in dataset.images]
        return Dataset.from_arrays(images, [6 * each.boxes for each in dataset.images])

    cache = Cache()
    detector = hogdet.train(enlarged(labelled_set(4)), recipe=Recipe(memory_mb=16), cache=cache)
    assert cache.holds_all
    assert detector.evaluate(enlarged(labelled_set(2, seed=1))).f1 > 0.9


def test_a_model_of_one_s_own_can_be_the_starter(kites, kite_templates, tmp_path):
    kites.save(tmp_path / "kites")
    own, other = (
        hogdet.train(labelled_set(3), recipe=Recipe(starter=each, effort=0.1))
        for each in (tmp_path / "kites", False)
    )
    weights = [each.model.verifier.layers[1].weights.ravel() for each in (kites, own, other)]
    _, inherited, unrelated = np.corrcoef(weights)[0]
    assert inherited > 0.95 and abs(unrelated) < 0.1
    kite_templates.save(tmp_path / "fast")
    with pytest.raises(hogdet.HogdetError, match="fast: a starter must be"):
        hogdet.train(labelled_set(3), recipe=Recipe(starter=tmp_path / "fast"))


def test_guessed_labels_neither_lower_the_confidence_nor_pass_for_the_user_s():
    dataset = labelled([0], ["kite"] * 20 + ["diamond"] * 15, 3)
    detector = hogdet.train(dataset, complete=False)
    assert "Data: 1 image; boxes: 3 object\n" in detector.summary()
    assert "WARNING" not in detector.summary()
    assert detector.evaluate(dataset).recall == 1
