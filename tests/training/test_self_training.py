"""Training also learns from the pictures that have no labels."""

from dataclasses import replace

from PIL import Image
from scenes import labelled_set

import hogdet
from hogdet.training.networks import self_training

QUICK = hogdet.Recipe(effort=0.3)


def test_a_folder_s_other_pictures_are_used_unless_skipped(tmp_path):
    scenes, rows = labelled_set(8).images, ["filename,class,xmin,ymin,xmax,ymax"]
    for index, image in enumerate(scenes):
        Image.fromarray(image.source).save(tmp_path / f"{index}.jpg")
        rows += [f"{index}.jpg,kite,{','.join(map(str, box))}" for box in image.boxes if index < 4]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    (tmp_path / "7.jpg").write_bytes((tmp_path / "7.jpg").read_bytes()[:3000])

    learned = hogdet.train(tmp_path, recipe=QUICK)
    skipped = hogdet.train(tmp_path, recipe=QUICK, unlabelled="skip")
    assert "learned from 3 of 4 images with no labels" in learned.summary()
    assert "skipped an image with no labels" not in learned.summary()
    assert "skipped an image with no labels" in skipped.summary()
    assert learned.fingerprint != skipped.fingerprint
    assert learned.model.held_out == skipped.model.held_out
    assert learned.evaluate(labelled_set(5, seed=1)).f1 > 0.9


def test_a_large_folder_is_sampled(monkeypatch):
    monkeypatch.setattr(self_training, "MOST_PIXELS", 2.5 * 320 * 240)
    pictures = tuple(image.source for image in labelled_set(4, seed=2).images) * 1000
    detector = hogdet.train(replace(labelled_set(3), unlabelled=pictures), recipe=QUICK)
    assert "learned from 3 of 4000 images" in detector.summary()
