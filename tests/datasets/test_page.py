"""Reading what `hogdet label` saved, alone and over other labels."""

import shutil

import pytest
from fakes import write_squares

from hogdet import HogdetError
from hogdet.datasets import read_dataset
from hogdet.datasets.formats.page import Box, Classes, SavedWork, Sheet

BOX = Box((1.0, 2.0, 11.0, 22.0), 0)
FAR = (40.0, 20.0, 60.0, 40.0)


def save(folder, sheets, classes=("coin",)):
    work = SavedWork(folder)
    work.write_classes(Classes(tuple(classes)))
    for name, sheet in sheets.items():
        work.write_sheet(name, sheet)


def contents(dataset):
    return {
        image.name: [dataset.class_names[i] for i in image.class_id] for image in dataset.images
    }


def write_table(path, *names):
    rows = "".join(f"{name},nut,5,5,25,25\n" for name in names)
    path.write_text("filename,class,xmin,ymin,xmax,ymax\n" + rows)


def test_finished_started_and_untouched_pictures(tmp_path):
    write_squares(tmp_path / "day 1", 5)
    boxes = {"a": BOX, "b": Box(FAR, 0, "rejected"), "c": Box((20.0, 0.0, 99.0, 9.0), 0, "ignore")}
    sheets = [Sheet({"a": BOX}, True), Sheet(boxes), Sheet({}, True), Sheet()]
    save(tmp_path, {f"day 1/0{number}.png": sheet for number, sheet in enumerate(sheets)})

    finished, started, background = read_dataset(tmp_path).images
    assert (finished.complete, started.complete, background.complete) == (True, False, True)
    assert started.boxes.tolist() == [[1, 2, 11, 22], [20, 0, 64, 9]]
    assert started.ignore.tolist() == [False, True]
    assert started.rejected.tolist() == [list(FAR)]
    assert len(background.boxes) == 0


def test_a_rejected_box_that_was_drawn_again_is_not_background(tmp_path):
    write_squares(tmp_path, 1)
    save(tmp_path, {"00.png": Sheet({"a": BOX, "b": Box((2.0, 2.0, 14.0, 26.0), 0, "rejected")})})
    assert len(read_dataset(tmp_path).images[0].rejected) == 0


def test_work_lies_over_other_labels(tmp_path):
    write_squares(tmp_path, 4)
    write_table(tmp_path / "labels.csv", "00.png", "01.png")
    save(tmp_path, {"01.png": Sheet({"a": BOX}, True), "02.png": Sheet({"a": BOX})})
    dataset = read_dataset(tmp_path)
    assert contents(dataset) == {"00.png": ["nut"], "01.png": ["coin"], "02.png": ["coin"]}
    assert "in place of earlier labels: 01.png" in dataset.summary()


def test_work_stays_in_its_split(tmp_path):
    write_squares(tmp_path, 3)
    write_table(tmp_path / "train.csv", "00.png")
    write_table(tmp_path / "test.csv", "01.png")
    save(tmp_path, {"01.png": Sheet({"a": BOX}, True, "test"), "02.png": Sheet({"a": BOX}, True)})
    assert contents(read_dataset(tmp_path)) == {"00.png": ["nut"], "02.png": ["coin"]}
    assert contents(read_dataset(tmp_path, split="test")) == {"01.png": ["coin"]}


def test_folders_that_were_labelled_apart_are_read_together_also_from_a_zip(tmp_path):
    for day, name in (("monday", "coin"), ("tuesday", "nut")):
        write_squares(tmp_path / "week" / day, 1)
        save(tmp_path / "week" / day, {"00.png": Sheet({"a": BOX}, True)}, [name])
    expected = {"monday/00.png": ["coin"], "tuesday/00.png": ["nut"]}
    assert contents(read_dataset(tmp_path / "week")) == expected
    packed = shutil.make_archive(tmp_path / "week", "zip", tmp_path / "week")
    assert contents(read_dataset(packed)) == expected


def test_a_missing_picture_is_noted_and_a_damaged_sheet_is_named(tmp_path):
    write_squares(tmp_path, 2)
    save(tmp_path, {"00.png": Sheet({"a": BOX}), "01.png": Sheet({"a": BOX})})
    (tmp_path / "01.png").unlink()
    assert "01.png" in read_dataset(tmp_path).summary()
    save(tmp_path, {"00.png": Sheet({"a": BOX._replace(kind="other")})})
    with pytest.raises(HogdetError, match=r"00\.png\.\w+\.json: the box .* unknown class"):
        read_dataset(tmp_path)
