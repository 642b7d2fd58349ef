"""Every label file, row and image is used, or else named in the summary. No full path is."""

import numpy as np
import pytest
from label_samples import BOXES, CSV, YOLO, boxes_of, coco, labelme, make, names_of, voc

from hogdet import Dataset, HogdetError
from hogdet.datasets import read_backgrounds, read_dataset


def in_folders(root, folders):
    return make(root, {f"{f}/a.txt": YOLO for f in folders}, [f"{f}/a.jpg" for f in folders])


@pytest.mark.parametrize(
    ("folders", "used"),
    [
        ("mall street train_station", "mall street train_station"),
        ("mall test_bench train_station", "mall test_bench train_station"),
        (". test_bench", "a.jpg test_bench"),
        ("bus car train", "bus car train"),
        ("cats_test cats_train extra", "cats_train"),
        ("day_train night_test", "day_train"),
        ("street test_images", "street"),
        ("extra train val", "train"),
    ],
)
def test_a_place_is_not_a_split(tmp_path, folders, used):
    dataset = read_dataset(in_folders(tmp_path, folders.split()))
    assert sorted(name.split("/")[0] for name in names_of(dataset)) == used.split()
    assert all(
        folder in dataset.summary() for folder in set(folders.split()) - {".", *used.split()}
    )


def test_a_file_named_for_a_place_is_not_a_split(tmp_path):
    files = {"train_station.json": coco(), "street.json": coco(file_name="b.jpg")}
    assert len(read_dataset(make(tmp_path, files, ["a.jpg", "b.jpg"]))) == 2


def test_rows_with_a_blank_split_are_for_training(tmp_path):
    rows = ["a.jpg,1,train", "a.jpg,20,", "b.jpg,1,", "c.jpg,1,test", "c.jpg,20,", "d.jpg,1,later"]
    text = "y,w,h,file,x,split\n" + "".join(f"1,9,9,{row}\n" for row in rows)
    make(tmp_path, {"x.csv": text}, ["a.jpg", "b.jpg", "c.jpg", "d.jpg"])
    for path in (tmp_path, tmp_path / "x.csv"):
        training, test = read_dataset(path), read_dataset(path, split="test")
        assert [(i.name, len(i.boxes)) for i in training.images] == [("a.jpg", 2), ("b.jpg", 1)]
        assert [(i.name, len(i.boxes)) for i in test.images] == [("c.jpg", 2)]
        assert training.notes == ("left out, as not in this split: c.jpg; d.jpg",)


def test_a_table_of_test_rows_does_not_join_training(tmp_path):
    text = "file,x,y,w,h,split\n{}.jpg,1,1,9,9,{}"
    files = {"one.csv": text.format("a", "train"), "two.csv": text.format("b", "test")}
    assert names_of(read_dataset(make(tmp_path, files, ["a.jpg", "b.jpg"]))) == ["a.jpg"]


def test_formats_fill_in_for_one_another(tmp_path):
    files = {"x.json": coco(), "b.xml": voc(), "new.csv": CSV + "c.jpg,cat,1,1,9,9", "c.txt": ""}
    dataset = read_dataset(make(tmp_path, files, ["a.jpg", "b.jpg", "c.jpg"]))
    counts = {image.name: len(image.boxes) for image in dataset.images}
    assert counts == {"a.jpg": 2, "b.jpg": 2, "c.jpg": 1}
    assert list(dataset.noted_places.values()) == [["c.txt", "new.csv"]]


def test_one_set_in_two_formats_is_read_once(tmp_path):
    files = {"coco/x.json": coco(), "voc/a.xml": voc()}
    dataset = read_dataset(make(tmp_path, files, ["coco/a.jpg", "voc/a.jpg"]))
    assert names_of(dataset) == ["coco/a.jpg"] and "voc/a.xml" in dataset.summary()


def test_whatever_is_not_used_is_named(tmp_path):
    others = {"sheet.xlsx": "PK", "odd.json": [1], "cut.csv": CSV + "a.jpg,1,2,3,4,5,6,7"}
    images = ["a.jpg", "b.jpg", "one/c.jpg", *(f"many/deep/{n}.jpg" for n in range(4))]
    summary = read_dataset(make(tmp_path, {"x.json": coco()} | others, images)).summary()
    for name in (*others, "line 4", "b.jpg", "one/c.jpg", "many/ (4 files)"):
        assert name in summary


def test_unmentioned_images_can_be_background_but_not_those_of_another_split(tmp_path):
    images = ["a.jpg", "b.jpg"]
    make(tmp_path / "one", {"x.csv": CSV}, images)
    make(tmp_path / "two", {"train.json": coco(), "test.json": coco(file_name="b.jpg")}, images)
    make(tmp_path / "odd", {"a.txt": YOLO, "b.txt": "cat 1 1 9 9"}, images)
    assert names_of(read_dataset(tmp_path / "one", unlabelled="background")) == images
    for path in ("two", "two/train.json", "odd"):
        assert names_of(read_dataset(tmp_path / path, unlabelled="background")) == ["a.jpg"]


@pytest.mark.parametrize(
    ("files", "images"),
    [
        ({"x.csv": CSV.replace("a.jpg", "day1/a.jpg") + "day2/1.jpg,cat,1,1,9,9"}, ["day1/1.jpg"]),
        ({"day1/a.txt": YOLO, "day2/1.txt": YOLO}, ["day1/1.jpg"]),
        ({"day1/a.xml": voc(), "day2/1.xml": voc(filename="1.jpg")}, ["day1/1.jpg"]),
        ({"x.csv": CSV.replace("a.jpg", "day1/a.jpg") + "day1/1.jpg,cat,1,1,9,9"}, ["day2/1.jpg"]),
    ],
)
def test_labels_of_a_missing_image_stay_off_its_namesake(tmp_path, files, images):
    dataset = read_dataset(make(tmp_path, files, ["day1/a.jpg", *images]))
    assert names_of(dataset) == ["day1/a.jpg"]
    assert "image is missing" in dataset.summary() and images[0] in dataset.summary()


def point(name):
    return labelme() | {"shapes": [{"label": name, "shape_type": "point", "points": [[1, 1]]}]}


@pytest.mark.parametrize(
    "files",
    [
        {"x.csv": CSV + "b.jpg,cat,5,5,5,5"},
        {"x.csv": CSV + "b.jpg,cat,500,5,600,9"},
        {"a.json": labelme(), "b.json": point("cat")},
        {"a.xml": voc(), "b.xml": "<annotation><object><name>cat</name></object></annotation>"},
    ],
)
def test_a_skipped_box_does_not_make_a_background(tmp_path, files):
    dataset = read_dataset(make(tmp_path, files, ["a.jpg", "b.jpg"]))
    assert names_of(dataset) == ["a.jpg"] and "can be used: b.jpg" in dataset.summary()


@pytest.mark.parametrize("name", ["", "cat", "nothing"])
def test_a_row_with_no_box_marks_a_background(tmp_path, name):
    dataset = read_dataset(make(tmp_path, {"x.csv": f"{CSV}b.jpg,{name},,,,"}, ["a.jpg", "b.jpg"]))
    assert boxes_of(dataset, 1) == [] and ("x.csv line 4" in dataset.summary()) == (name == "cat")


def test_a_shape_of_a_class_that_has_no_boxes_hides_no_object(tmp_path):
    make(tmp_path, {"a.json": labelme(), "b.json": point("horizon")}, ["a.jpg", "b.jpg"])
    assert boxes_of(read_dataset(tmp_path), 1) == []


def test_no_full_path_is_in_a_name_or_a_note(tmp_path):
    rows = [f"{tmp_path}/gone.jpg", "C:\\Users\\private\\b.jpg", "../private/c.jpg", "bad.jpg"]
    text = CSV + "".join(f"{name},cat,1,1,9,9\n" for name in rows)
    make(
        tmp_path, {"labels/x.csv": text, "private/bad.jpg": "?"}, ["private/a.jpg", "private/z.png"]
    )
    paths, notes = [tmp_path / "private/a.jpg", tmp_path / "private/bad.jpg"], []
    sets = [read_dataset(tmp_path / "labels"), Dataset.from_arrays(paths, [[], []])]
    backgrounds = read_backgrounds(tmp_path / "private", notes)
    for dataset in [*sets, read_dataset(sets), Dataset(backgrounds, (), notes=tuple(notes))]:
        said = repr([dataset.summary(), dataset.noted_places, names_of(dataset)])
        assert "bad.jpg" in said and "private" not in said and tmp_path.name not in said


def test_several_sets_pair_their_classes_by_name(tmp_path):
    make(tmp_path / "monday", {"a.txt": YOLO, "classes.txt": "dog\nfox", "b.txt": YOLO})
    make(tmp_path / "tuesday", {"x.json": coco()})
    partial = Dataset.from_arrays(
        [np.zeros((9, 9))], [[[1, 1, 5, 5]]], "fox", complete=False, rejected=[[[5, 5, 9, 9]]]
    )
    dataset = read_dataset([tmp_path / "monday", str(tmp_path / "tuesday"), partial])
    assert dataset.class_names == ("dog", "fox", "cat")
    assert names_of(dataset) == ["monday/a.jpg", "tuesday/a.jpg", "set 3/image 0"]
    assert (boxes_of(dataset, 1), boxes_of(dataset, 2)) == (BOXES, [("fox", [1, 1, 5, 5])])
    assert (dataset.images[2].complete, len(dataset.images[2].rejected)) == (False, 1)
    assert dataset.notes == ("skipped labels whose image is missing: monday: b.txt",)
    with pytest.raises(HogdetError, match="or a list of them"):
        read_dataset([])


def test_an_image_in_two_sets_has_the_boxes_of_both(tmp_path):
    make(tmp_path, {"cats.json": coco(BOXES[:1]), "both.json": coco()})
    dataset = read_dataset([tmp_path / "cats.json", tmp_path / "both.json"])
    assert (len(dataset), boxes_of(dataset)) == (1, BOXES)


def test_a_damaged_training_file_does_not_send_training_to_the_test_split(tmp_path):
    with pytest.raises(HogdetError, match=r"train\.csv: line 4"):
        read_dataset(make(tmp_path, {"train.csv": CSV + "1,2,3,4,5,6,7", "test.json": coco()}))


def test_a_model_among_crops_is_only_named(tmp_path):
    make(tmp_path, {"shapes.dat": b"\x81\0\0\x8d\xff"}, ["pos/a.jpg", "neg/b.jpg"])
    assert read_dataset(tmp_path).notes == ("left out a file in no known label format: shapes.dat",)
