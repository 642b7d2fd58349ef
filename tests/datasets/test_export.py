import codecs
import csv
import json
import os
from dataclasses import replace

import numpy as np
import pytest
import yaml
from label_samples import BOXES, CSV, boxes_of, make
from lxml import etree
from pycocotools.coco import COCO

from hogdet import Dataset, HogdetError
from hogdet.core.files import list_files
from hogdet.datasets import read_dataset
from hogdet.datasets.export import FORMATS, write_labels


def labelled(sources, names=("cat", "dog")):
    count = len(sources)
    return Dataset.from_arrays(sources, [[box for _, box in BOXES]] * count, [names] * count)


def export(format, destination, dataset):
    return write_labels(format, destination, iter(dataset.images), dataset.class_names)


@pytest.fixture
def dataset(tmp_path):
    make(tmp_path, {}, ["images/a.jpg", "images/b.jpg"])
    sources = sorted(tmp_path.glob("images/*"))
    return Dataset.from_arrays(sources, [[box for _, box in BOXES], []], [["cat", "dog"], []])


@pytest.mark.parametrize("format", FORMATS)
def test_round_trip_with_a_background_and_inputs_untouched(tmp_path, dataset, format):
    export(format, tmp_path / "labels", dataset)
    again = read_dataset(tmp_path / "labels")
    assert boxes_of(dataset) == boxes_of(again) == BOXES
    assert (boxes_of(again, 1), again.notes) == ([], ())


def test_the_written_numbers(tmp_path, dataset):
    out = tmp_path / "out"
    for format in FORMATS:
        export(format, out, dataset)
    coco = COCO(out / "annotations.json")
    assert (coco.anns[1]["bbox"], coco.anns[1]["area"]) == ([10, 5, 20, 20], 400)
    assert (coco.cats[coco.anns[2]["category_id"]], coco.imgs[2]["file_name"]) == (
        {"id": 2, "name": "dog"},
        "b.jpg",
    )
    assert (out / "a.txt").read_text().startswith("0 0.250000 0.375000 0.250000 0.500000\n1 ")
    corners = etree.parse(out / "a.xml").find("object/bndbox")
    assert [corner.text for corner in corners] == ["11", "6", "30", "25"]
    row = (out / "annotations.csv").read_text().splitlines()[1]
    assert row == "../images/a.jpg,80,40,cat,10.0,5.0,30.0,25.0,0"


@pytest.mark.parametrize("format", ["coco", "voc", "csv"])
def test_ignore_regions_survive(tmp_path, dataset, format):
    image = replace(dataset.images[0], ignore=np.array([False, True]))
    written = write_labels(format, tmp_path / "out", [image], dataset.class_names)
    assert read_dataset(written).images[0].ignore.tolist() == [False, True]


@pytest.mark.parametrize("format", FORMATS)
def test_names_stay_text_and_inside_the_folder(tmp_path, format):
    names = ['=1+1,"<b>&', "../no: [犬"]
    dataset = labelled([np.zeros((40, 80), np.uint8)], names)
    image = replace(dataset.images[0], name="../../=up")
    written = write_labels(format, tmp_path / "deep/out", [image], dataset.class_names)
    assert {path.parent for path in list_files(tmp_path)} == {tmp_path / "deep/out"}
    assert [name for name, _ in boxes_of(read_dataset(written))] == names
    if format == "csv":
        row = list(csv.reader(written.read_text("utf-8-sig").splitlines()))[1]
        assert written.read_bytes().startswith(codecs.BOM_UTF8)  # Or Excel misreads the name.
        assert (row[0], row[3]) == ("'=up.png", "'" + names[0])


@pytest.mark.parametrize("format", FORMATS)
def test_images_with_one_base_name_keep_their_own_labels(tmp_path, format):
    make(tmp_path, {}, ["images/a.jpg"])
    make(tmp_path, {}, ["images/more/a.jpg"], size=(160, 80))
    export(format, tmp_path / "labels", labelled(sorted(tmp_path.rglob("*.jpg"))))
    again = read_dataset(tmp_path / "labels")
    assert sorted(image.size for image in again.images) == [(80, 40), (160, 80)]
    assert boxes_of(again, 0) == boxes_of(again, 1) == BOXES


@pytest.mark.parametrize("name", ["mine.json", "mine.csv"])
def test_an_existing_file_is_refused_before_any_work(tmp_path, name):
    make(tmp_path, {name: "my work"})
    never = (pytest.fail("an image was asked for") for _ in range(1))
    with pytest.raises(HogdetError, match=f"{name}: this file exists"):
        write_labels("coco" if "json" in name else "csv", tmp_path / name, never, [])
    assert (tmp_path / name).read_text() == "my work"


@pytest.mark.parametrize(("format", "suffix"), [("yolo", "txt"), ("voc", "xml")])
def test_existing_labels_are_kept_and_the_rest_are_written(tmp_path, dataset, format, suffix):
    folder = make(tmp_path / "images", {f"a.{suffix}": "my work"}, [])
    notes = []
    write_labels(format, folder, dataset.images, dataset.class_names, notes=notes)
    assert len(notes) == 1 and notes[0].startswith("kept") and notes[0].endswith(f"a.{suffix}")
    assert (folder / f"a.{suffix}").read_text() == "my work" and (folder / f"b.{suffix}").exists()


def test_yolo_follows_the_class_list_that_is_there(tmp_path, dataset):
    folder = make(tmp_path / "images", {"classes.txt": "dog\nfox\ncat\n"}, [])
    assert boxes_of(read_dataset(export("yolo", folder, dataset))) == BOXES
    assert (folder / "a.txt").read_text().startswith("2 ")
    with pytest.raises(HogdetError, match="its classes lack 'cow'"):
        write_labels("yolo", folder, [], ["cow"])


def test_no_images_give_a_valid_file(tmp_path):
    assert json.loads(write_labels("coco", tmp_path, [], []).read_text())["images"] == []


def detections(dataset):
    return [replace(image, confidence=np.full(len(image.boxes), 0.75)) for image in dataset.images]


def test_a_csv_of_detections_has_their_confidence(tmp_path, dataset):
    written = write_labels("csv", tmp_path, detections(dataset), dataset.class_names)
    rows = list(csv.DictReader(written.read_text().splitlines()))
    assert [row["confidence"] for row in rows] == ["0.75", "0.75", ""]
    assert boxes_of(read_dataset(written)) == BOXES


@pytest.mark.parametrize("name", ["found.json", "found.csv"])
def test_our_own_file_is_replaced_until_it_is_edited(tmp_path, dataset, name):
    format, path = "coco" if "json" in name else "csv", tmp_path / name
    export(format, path, dataset)
    write_labels(format, path, dataset.images[:1], dataset.class_names)
    assert len(read_dataset(path)) == 1
    path.write_text(path.read_text().replace("cat", "fox"))
    with pytest.raises(HogdetError, match="this file exists"):
        export(format, path, dataset)


@pytest.mark.parametrize("format", FORMATS)
def test_a_detectors_labels_fill_in_but_never_outrank_a_persons(tmp_path, format):
    make(tmp_path, {"mine.csv": CSV.replace("30,25", "33,27")}, ["a.jpg", "b.jpg"])
    found = labelled([tmp_path / "a.jpg", tmp_path / "b.jpg"])
    write_labels(format, tmp_path, detections(found), found.class_names)
    dataset = read_dataset(tmp_path)
    boxes = {image.name: image.boxes[0].round().tolist() for image in dataset.images}
    assert boxes == {"a.jpg": [10, 5, 33, 27], "b.jpg": [10, 5, 30, 25]}
    assert "also used labels that a detector wrote" in dataset.summary()
    assert [image.name for image in read_dataset(tmp_path, split="test").images] == ["a.jpg"]


@pytest.mark.parametrize(
    ("images", "labels", "linked"),
    [
        (["photos/a.jpg"], "photos", False),
        (["set/images/day/a.jpg"], "set/labels/day", False),
        (["images/a.jpg"], "images", True),
        (["photos/a.jpg"], "elsewhere", True),
        (["photos/a.jpg", "photos/more/a.jpg", "photos/more/b.jpg"], "photos", True),
    ],
)
def test_ultralytics_finds_each_image_and_its_labels(tmp_path, images, labels, linked):
    make(tmp_path, {}, images)
    dataset = labelled([tmp_path / name for name in images])
    folder = [export("yolo", tmp_path / labels, dataset) for _ in range(2)][-1]
    config = yaml.safe_load((folder / "data.yaml").read_text())
    assert (config["names"], config["val"]) == (["cat", "dog"], config["train"])
    found = list((folder / config["train"]).resolve().rglob("*.jpg"))
    assert (len(found), (folder / ".ultralytics").exists()) == (len(images), linked)
    for image in found:
        label = "/labels/".join(str(image).rsplit("/images/", 1)).replace(".jpg", ".txt")
        assert os.path.getsize(label) > 0 and image.stat().st_size > 0  # noqa: PTH202
    assert len(read_dataset(folder / "data.yaml")) == len(images)


def test_a_data_yaml_that_was_edited_stays(tmp_path, dataset):
    config = export("yolo", tmp_path / "labels", dataset) / "data.yaml"
    config.write_text(edited := config.read_text().replace("val: ../images", "val: ../other"))
    export("yolo", tmp_path / "labels", dataset)
    assert "other" in edited and config.read_text() == edited


def test_no_image_is_written_as_background_by_mistake(tmp_path, dataset):
    ignored = replace(dataset.images[0], ignore=np.array([True, True]))
    unfinished, notes = replace(dataset.images[1], complete=False), []
    write_labels("yolo", tmp_path / "out", [ignored, unfinished], ["cat", "dog"], notes=notes)
    assert [path.name for path in tmp_path.glob("out/*.txt")] == ["classes.txt"]
    assert [note.rpartition(" ")[2] for note in notes] == ["a.jpg", "b.jpg"]
