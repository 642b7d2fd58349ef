"""The downloads, as other programs read them."""

import errno
import json
import os
from zipfile import ZipFile

import numpy as np
import pytest
import yaml
from labelling_fakes import SQUARES, opened, write_picture, write_yolo
from pycocotools.coco import COCO

from hogdet import HogdetError
from hogdet.core.boxes import iou
from hogdet.datasets import read_dataset
from hogdet.datasets.formats.page import Box
from hogdet.datasets.formats.page.sheets import outlines
from hogdet.labelling import downloads

BOX = Box(SQUARES[0], 0)


def fetched(workspace, format, place):
    name, file = downloads.labels(workspace, format)
    place.mkdir()
    with file:
        if name.endswith(".zip"):
            ZipFile(file).extractall(place)
        else:
            (place / name).write_bytes(file.read())
    return place


@pytest.mark.parametrize("format", ["coco", "csv", "voc", "yolo"])
def test_finished_pictures_read_back_with_their_paths(tmp_path, folder, format):
    write_picture(folder / "day 2" / "a.png")
    workspace = opened(folder)
    box = BOX._replace(class_id=workspace.name_class("nut"))
    for name, complete in (("a.png", True), ("day 2/a.png", True), ("b.png", False)):
        workspace.edit(name, {"x": box}, complete=complete)
    copy, names = fetched(workspace, format, tmp_path / "copy"), ["a.png", "day 2/a.png"]
    for name in names if format in ("coco", "csv") else ():
        write_picture(copy / name)
    dataset = read_dataset(copy)
    found = {i.name.removeprefix("images/train/"): i.boxes.round().tolist() for i in dataset.images}
    assert found == {name: [list(SQUARES[0])] for name in names}
    assert dataset.class_names == ("nut",)


def test_coco_keeps_its_ids_splits_and_subfolders(tmp_path):
    categories = [{"id": 3, "name": "nut"}, {"id": 17, "name": "bolt"}]
    for split in ("train", "valid"):
        write_picture(tmp_path / "set" / split / "a.png")
        document = {
            "categories": categories,
            "images": [{"id": 5, "file_name": "a.png"}],
            "annotations": [{"id": 1, "image_id": 5, "category_id": 17, "bbox": [1, 2, 30, 40]}],
        }
        (tmp_path / "set" / split / "labels.json").write_text(json.dumps(document))
    workspace = opened(tmp_path / "set")
    workspace.name_class("screw", workspace.table.id_of("bolt"))
    workspace.edit("train/a.png", {"x": Box(SQUARES[1], workspace.name_class("pin"))})
    copy = fetched(workspace, "coco", tmp_path / "copy")
    train, val = (COCO(copy / f"{split}.json") for split in ("train", "val"))
    assert {i: each["name"] for i, each in val.cats.items()} == {3: "nut", 17: "screw", 18: "pin"}
    assert [image["file_name"] for image in val.imgs.values()] == ["valid/a.png"]
    found = [(each["category_id"], each["bbox"]) for each in train.loadAnns(train.getAnnIds())]
    assert found == [(17, [1, 2, 30, 40]), (18, [160, 40, 60, 60])]


def test_a_download_that_is_put_among_its_labels_does_not_hide_them(tmp_path, folder):
    workspace = opened(folder)
    workspace.edit("a.png", {"x": BOX}, complete=True)
    content = downloads.labels(workspace, "coco")[1].read()
    write_picture(tmp_path / "set" / "a.png")
    for name in ("labels.json", "set-coco.json"):
        (tmp_path / "set" / name).write_bytes(content)
    workspace = opened(tmp_path / "set")
    assert workspace.labelled() == ["a.png"]
    assert "move the other away" in workspace.notices[0]


@pytest.mark.parametrize("part", ["", "images"])
def test_yolo_keeps_its_numbers_and_splits(tmp_path, part):
    labels = {"train/day 1/a": [12, 8], "val/a": [10], "test/a": [2]}
    write_yolo(tmp_path / "set", labels)
    copy = fetched(opened(tmp_path / "set" / part), "yolo", tmp_path / "copy")
    config = yaml.safe_load((copy / "data.yaml").read_text())
    assert config.pop("names") == [str(number) for number in range(13)]
    assert config == {split: f"images/{split}" for split in ("train", "val", "test")}
    for stem, numbers in labels.items():
        lines = (copy / "labels" / f"{stem}.txt").read_text().splitlines()
        assert [int(line.split()[0]) for line in lines] == numbers
        assert (copy / "images" / f"{stem}.png").is_file()


@pytest.mark.parametrize("name", ["images", "images/day1"])
def test_the_yolo_zip_holds_what_its_data_yaml_names(tmp_path, name):
    pictures = ["a.png", "a.pgm", "classes.png"]
    for picture in pictures:
        write_picture(tmp_path / name / picture)
    workspace = opened(tmp_path / name)
    for picture in pictures:
        workspace.edit(picture, {"x": BOX}, complete=True)
    copy = fetched(workspace, "yolo", tmp_path / "set")
    config = yaml.safe_load((copy / "data.yaml").read_text())
    stems = [file.stem for file in sorted((copy / config["train"]).glob("*.png"))]
    assert stems == ["a-2", "a", "classes-2"]
    assert [len(image.boxes) for image in read_dataset(copy).images] == [1, 1, 1]


@pytest.mark.parametrize("format", ["coco", "csv", "voc", "yolo"])
def test_turned_boxes_are_kept_through_a_download(tmp_path, folder, format):
    workspace, turned = opened(folder), Box((150, 180, 250, 220), 0, angle=30)
    workspace.edit("a.png", {"x": turned}, complete=True)
    workspace.edit("b.png", {"x": BOX}, complete=True)
    copy = fetched(opened(folder), format, tmp_path / "copy")
    for name in ("a.png", "b.png") if format in ("coco", "csv") else ():
        write_picture(copy / name)
    again = opened(copy)
    found = [again.sheet(name).objects[0] for name in again.names]
    assert np.diag(iou(outlines(found), outlines([turned, BOX]))).min() > 0.99
    assert found[0].angle == pytest.approx(30, abs=0.1)


def test_counts_wait_for_the_model_and_keep_names_as_text(folder, fits):
    (folder / "f.png").write_text("damaged")
    fits.trained_threshold = 0.2
    workspace = opened(folder)
    workspace.name_class("=1+1")
    for name in "abc":
        workspace.edit(f"{name}.png", {"x": BOX}, complete=True)
    workspace.edit("d.png", {"x": BOX._replace(kind="rejected")})
    file = downloads.counts(fits.learner(workspace), None, lambda *_: None)[1]
    heading, *rows = file.read().decode().splitlines()
    assert heading == "source,object,'=1+1,counted_by"
    assert rows[2:5] == ["c.png,1,0,labels", "d.png,3,0,model", "e.png,4,0,model"]
    assert rows[5].startswith('f.png,,,"not counted')


def test_the_model_downloads_once_the_disk_has_room_again(folder, fits, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    workspace = opened(folder)
    workspace.edit("a.png", {"x": BOX}, complete=True)
    learner = fits.learner(workspace)
    with monkeypatch.context() as patch, pytest.raises(HogdetError, match="No space"):
        patch.setattr(os, "fsync", full)
        downloads.model(learner)
    assert downloads.model(learner)[1].read() == b"object"


def test_a_coco_download_gives_way_to_the_file_that_it_lies_beside(tmp_path, folder):
    def write_original(width):
        images = [{"id": name, "file_name": name} for name in ("a.png", "b.png")]
        marks = [
            {"image_id": each["id"], "category_id": 7, "bbox": [0, 0, width, 30]} for each in images
        ]
        own = {"images": images, "annotations": marks, "categories": [{"id": 7, "name": "nut"}]}
        (folder / "labels.json").write_text(json.dumps(own))

    write_original(30)
    workspace = opened(folder)
    box = BOX._replace(class_id=workspace.name_class("screw", workspace.table.outside["nut"]))
    workspace.edit("b.png", {"0": box}, complete=True)
    workspace.edit("c.png", {"x": box}, complete=True)
    [download] = fetched(workspace, "coco", tmp_path / "copy").iterdir()
    download.rename(folder / download.name)
    write_original(40)
    dataset = read_dataset(folder)
    found = {image.name: image.boxes.tolist() for image in dataset.images}
    assert found == {"a.png": [[0, 0, 40, 30]], "b.png": [[*box[0]]], "c.png": [[*box[0]]]}
    assert dataset.class_names == ("screw",)
