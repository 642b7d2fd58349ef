import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import scene_with

import hogdet
from hogdet import Detector, HogdetError

STORED = Path(__file__).parent / "stored"
SCENE = scene_with([[20, 30, 60, 80], [150, 40, 230, 140]])


@pytest.fixture(scope="module")
def saved(kites, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "kites"
    kites.save(path)
    return path


def test_a_loaded_model_is_the_saved_one(kites, saved):
    loaded = hogdet.load(saved)
    before, after = (each.detect(SCENE, min_confidence=0) for each in (kites, loaded))
    np.testing.assert_array_equal(before.xyxy, after.xyxy)
    np.testing.assert_array_equal(before.confidence, after.confidence)
    assert (loaded.summary(), loaded.fingerprint) == (kites.summary(), kites.fingerprint)


@pytest.mark.parametrize(
    "name",
    [
        "version1-default",
        "version1-dalal-triggs",
        "version1-kernel",
        "version2-default",
        "version2-hybrid",
        "version3-oriented",
    ],
)
def test_a_released_file_still_gives_its_detections(name):
    """If this fails, the change breaks users' models: keep the old behaviour, or migrate."""
    found = hogdet.load(STORED / f"{name}.hogdet").detect(STORED / "scene.png")
    expected = json.loads((STORED / "expected.json").read_text())[name]
    np.testing.assert_allclose(found.xyxy, expected["xyxy"], atol=0.1)
    np.testing.assert_allclose(found.score, expected["score"], atol=0.005)
    if found.corners is not None:
        np.testing.assert_allclose(found.corners, expected["corners"], atol=0.1)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_altered_file_is_refused(saved, place, cut):
    content = bytearray(saved.read_bytes())
    index = int(place**6 * len(content))  # Most often in the header.
    content[index] ^= 0x11
    damaged = saved.with_name("damaged")
    damaged.write_bytes(content[:index] if cut else content)
    with pytest.raises(HogdetError, match="damaged: "):
        hogdet.load(damaged)


def test_a_newer_file_asks_for_an_upgrade(kites, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("hogdet.storage.model_file.FORMAT_VERSION", 99)
        kites.save(tmp_path / "new")
    with pytest.raises(HogdetError, match=r"version 99.*upgrade"):
        hogdet.load(tmp_path / "new")


@pytest.mark.parametrize("field", ["weights", "refiner"])
def test_wrong_shapes_never_reach_a_kernel(kite_templates, tmp_path, field):
    kites = kite_templates
    sliding_window = kites.model.sliding_window
    template = dataclasses.replace(
        sliding_window.templates[0],
        **{field: getattr(sliding_window.templates[0], field)[..., :-1]},
    )
    sliding_window = dataclasses.replace(sliding_window, templates=(template,))
    Detector(dataclasses.replace(kites.model, sliding_window=sliding_window)).save(tmp_path / "odd")
    with pytest.raises(HogdetError, match=f"do not fit together .{field}"):
        hogdet.load(tmp_path / "odd")


@pytest.mark.parametrize("stage", ["proposer", "verifier"])
@pytest.mark.parametrize("change", [{"stride": 3}, {"padding": 0}, {"biases": np.zeros(3, "f4")}])
def test_wrong_layers_never_reach_a_kernel(kites, tmp_path, stage, change):
    first, second, *rest = getattr(kites.model, stage).layers
    layers = first, dataclasses.replace(second, **change), *rest
    odd = dataclasses.replace(getattr(kites.model, stage), layers=layers)
    Detector(dataclasses.replace(kites.model, **{stage: odd})).save(tmp_path / "odd")
    with pytest.raises(HogdetError, match=r"do not fit together .layers"):
        hogdet.load(tmp_path / "odd")


def test_another_threshold_is_saved(kites, tmp_path):
    kites.with_threshold(0.9).save(tmp_path / "strict")
    assert hogdet.load(tmp_path / "strict").threshold == 0.9 != kites.threshold
    assert hogdet.load(tmp_path / "strict").summary().endswith("changed to 0.90")
    with pytest.raises(HogdetError, match="threshold must be"):
        kites.with_threshold(90)


def test_a_dlib_detector_is_named_as_such(tmp_path):
    dlib = pytest.importorskip("dlib")
    dlib.get_frontal_face_detector().save(str(tmp_path / "face.svm"))
    with pytest.raises(HogdetError, match=r"face\.svm: this is a dlib detector"):
        hogdet.load(tmp_path / "face.svm")


def test_other_files_are_named(tmp_path):
    (tmp_path / "notes.txt").write_text("not a model")
    with pytest.raises(HogdetError, match=r"notes\.txt: not a hogdet model"):
        hogdet.load(tmp_path / "notes.txt")
    with pytest.raises(HogdetError, match="missing: no such model"):
        hogdet.load(tmp_path / "missing")
