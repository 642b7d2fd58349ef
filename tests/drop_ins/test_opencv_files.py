import dataclasses
import json

import cv2
import numpy as np
import pytest
import skimage

import hogdet
import hogdet.opencv as ours
from hogdet.cli import main
from hogdet.core.boxes import centres, sizes
from hogdet.datasets import read_dataset
from hogdet.storage.opencv.models import export_opencv

SUFFIXES = ".xml", ".yml", ".json"
PHOTO = np.ascontiguousarray(skimage.data.astronaut()[:200, 100:300, ::-1])
SETTINGS = (48, 32), (24, 16), (8, 8), (8, 8), 6, 1, 7.5, 0, 0.2, True, 9, True


def with_detector(module):
    hog = module.HOGDescriptor(*SETTINGS)
    weights = np.random.default_rng(0).normal(size=hog.getDescriptorSize() + 1)
    hog.setSVMDetector(np.float32(weights * np.where(np.arange(len(weights)) % 7, 1, 1e-6)))
    return hog


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".xml.gz", ".yml.gz"])
@pytest.mark.parametrize(("writer", "reader"), [(ours, cv2), (cv2, ours)])
def test_hog_files_go_both_ways(tmp_path, suffix, writer, reader):
    path, saved = str(tmp_path / f"2 my.hog{suffix}"), with_detector(writer)
    saved.save(path)
    loaded = reader.HOGDescriptor(path)
    assert (loaded.winSize, loaded.nlevels, loaded.signedGradient) == ((48, 32), 9, True)
    np.testing.assert_array_equal(loaded.svmDetector, saved.svmDetector)
    np.testing.assert_allclose(loaded.detect(PHOTO, -99)[1], saved.detect(PHOTO, -99)[1], atol=1e-4)


def test_files_as_editors_save_them(tmp_path):
    for path in (tmp_path / "hog.xml", tmp_path / "hog.yml"):
        with_detector(cv2).save(str(path), "named")
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        hog = ours.HOGDescriptor()
        assert hog.load(path, "named")
        np.testing.assert_array_equal(hog.svmDetector, with_detector(cv2).svmDetector)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "hog"),
        (lambda text: "", "not one of OpenCV's"),
        (lambda text: text.replace("nbins", "bins"), "no 'nbins'"),
        (lambda text: text.replace("48", "56", 1), "has 433 values"),
    ],
)
def test_a_damaged_file_changes_nothing(tmp_path, suffix, damage, message):
    path, hog = tmp_path / f"hog{suffix}", ours.HOGDescriptor()
    with_detector(ours).save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(cv2.error, match=message):
        hog.load(path)
    assert hog.winSize == (64, 128)


def test_a_model_survives_import_and_export(tmp_path):
    original, source, target = with_detector(cv2), tmp_path / "in.yml", tmp_path / "out.xml"
    original.save(str(source))
    template = hogdet.load(source).model.sliding_window.templates[0]
    features = hogdet.load(source).model.sliding_window.descriptor.map(PHOTO[:32, :48, ::-1])
    expected = original.detect(PHOTO[:32, :48].copy(), -99)[1][0]
    assert (features * template.weights).sum() + template.bias == pytest.approx(expected, abs=1e-4)

    with pytest.raises(SystemExit, match="0"):
        main(["export", "--model", str(source), "-o", str(target)])
    exported = cv2.HOGDescriptor(str(target))
    np.testing.assert_array_equal(exported.detect(PHOTO, -99)[1], original.detect(PHOTO, -99)[1])


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".xml.gz"])
def test_an_export_keeps_its_framing_and_threshold(tmp_path, suffix):
    with_detector(ours).save(tmp_path / "in.xml")
    model = hogdet.load(tmp_path / "in.xml").model
    (template,) = model.sliding_window.templates
    window = dataclasses.replace(template.window, object_size=(30.0, 20.0), framing="context")
    templates = (dataclasses.replace(template, window=window, size_range=(30.0, 90.0)),)
    sliding_window = dataclasses.replace(model.sliding_window, templates=templates)
    model = dataclasses.replace(
        model, class_names=("größe: [1]",), sliding_window=sliding_window, threshold=0.3
    )
    for _ in range(2):
        export_opencv(model, path := tmp_path / f"out{suffix}")
    before, after = (each.detect(PHOTO) for each in (hogdet.Detector(model), hogdet.load(path)))
    assert len(before)
    assert np.array_equal(before.xyxy, after.xyxy) and after.names == model.class_names
    assert hogdet.load(path).threshold == 0.3
    assert np.array_equal(cv2.HOGDescriptor(str(path)).svmDetector, with_detector(cv2).svmDetector)


def test_an_export_that_was_edited_is_read_as_edited(tmp_path):
    with_detector(ours).save(tmp_path / "in.xml")
    export_opencv(hogdet.load(tmp_path / "in.xml").model, path := tmp_path / "out.json")
    tree = json.loads(path.read_text())
    tree["out"]["SVMDetector"][-1] = 5
    path.write_text(json.dumps(tree))
    assert hogdet.load(path).model.sliding_window.templates[0].bias == 5


def test_no_other_file_is_replaced_and_no_other_format_is_promised(tmp_path):
    with_detector(ours).save(source := tmp_path / "in.xml")
    (mine := tmp_path / "mine.xml").write_text("<annotation/>")
    for target in (mine, source, tmp_path / "m.onnx"):
        with pytest.raises(SystemExit, match="2"):
            main(["export", "--model", str(source), "-o", str(target)])
    with pytest.raises(cv2.error, match="exists"):
        with_detector(ours).save(mine)
    assert mine.read_text() == "<annotation/>" and len(list(tmp_path.iterdir())) == 2


def test_a_packed_file_can_be_saved_again_and_its_damage_is_named(tmp_path):
    for writer in (cv2, ours, ours):
        with_detector(writer).save(str(path := tmp_path / "hog.xml.gz"))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(hogdet.HogdetError, match=r"hog\.xml\.gz: it is damaged or cut short"):
        hogdet.load(path)


def test_export_says_why_it_cannot(tmp_path):
    with_detector(ours).save(path := tmp_path / "in.xml")
    model = hogdet.load(path).model
    for descriptor, reason in ((hogdet.FHOG(), "features are FHOG"), (hogdet.HOG(), "'paper'")):
        sliding_window = dataclasses.replace(model.sliding_window, descriptor=descriptor)
        with pytest.raises(hogdet.HogdetError, match=reason):
            export_opencv(
                dataclasses.replace(model, sliding_window=sliding_window), tmp_path / "out.xml"
            )
    assert not (tmp_path / "out.xml").exists()


def test_the_meter_tutorials_svm(shared_data):
    meters = shared_data / "meters"
    detector = hogdet.load(meters / "opencv_svm.xml")
    positives, negatives = (
        detector.classify(sorted((meters / "train" / kind).iterdir()))
        for kind in ("positive", "negative")
    )
    assert (len(positives), len(negatives)) == (10, 16)
    assert positives.min() > 0.5 > negatives.max()
    # The crops were framed more loosely than the labels, so compare centres.
    for image in read_dataset(meters / "test.json", split="test").images:
        found = centres(detector.detect(image.source).xyxy[: len(image.boxes)])
        gaps = np.abs(centres(image.boxes)[:, None] - found).max(axis=2).min(axis=1)
        assert (gaps < 0.15 * sizes(image.boxes)[:, 0]).all()
