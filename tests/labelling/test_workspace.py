"""Which picture the work belongs to, and how it lies over a folder's other labels."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from labelling_fakes import SQUARES, opened, write_picture, write_yolo
from PIL import Image, PngImagePlugin

from hogdet import HogdetError
from hogdet.datasets import read_dataset
from hogdet.datasets.formats.page import Box
from hogdet.labelling import downloads
from hogdet.labelling.shapes import Shapes

FIRST, SECOND = (Box(square, 0) for square in SQUARES[:2])
HEADER = "filename,class,xmin,ymin,xmax,ymax\n"
STORED = Path(__file__).parent / "stored"


def objects(workspace):
    return {name: workspace.sheet(name).objects for name in workspace.labelled()}


def classes_by_image(data, **options):
    dataset = read_dataset(data, **options)
    return {i.name: [dataset.class_names[each] for each in i.class_id] for i in dataset.images}


def test_work_of_version_1_opens_whole_before_and_after_it_is_migrated(tmp_path):
    """`version1.json` is what the release that saved it read from it."""
    folder = shutil.copytree(STORED / "version1", tmp_path / "photos")

    def read(split):
        dataset = read_dataset(folder, split=split)
        images = {
            i.name: [
                i.boxes.tolist(),
                [dataset.class_names[each] for each in i.class_id],
                i.ignore.tolist(),
                i.rejected.tolist(),
                i.complete,
            ]
            for i in dataset.images
        }
        return {"classes": list(dataset.class_names), "images": images}

    expected = json.loads((STORED / "version1.json").read_text())
    assert {split: read(split) for split in expected} == expected
    workspace = opened(folder)
    assert {split: read(split) for split in expected} == expected
    assert (workspace.notices, workspace.classes) == ([], ["nut", "écrou", "unused"])
    assert [shape.name for shape in Shapes(workspace).by_key.values()] == ["door", "tray"]

    (folder / "day 2" / "a.png").rename(folder / "moved.png")
    assert opened(folder).sheet("moved.png") == workspace.sheet("day 2/a.png")
    assert workspace.sheet("day 2/a.png").objects == [Box(SQUARES[3], 1)]


def test_opening_writes_nothing(folder):
    before = set(folder.rglob("*"))
    assert opened(folder).classes == ["object"]
    assert set(folder.rglob("*")) == before


def test_labels_follow_their_pictures_and_those_with_none_are_named(folder):
    workspace = opened(folder)
    for name, box in zip("abc", (FIRST, SECOND, FIRST), strict=True):
        workspace.edit(f"{name}.png", {"x": box}, complete=True)
    (folder / "c.png").rename(folder.parent / "c.png")
    (folder / "day 2").mkdir()
    for old, new in (("b", "day 2/b"), ("a", "b"), ("d", "a")):
        (folder / f"{old}.png").rename(folder / f"{new}.png")
    assert list(classes_by_image(folder)) == ["b.png", "day 2/b.png"]
    assert "gone or changed: c.png" in read_dataset(folder).summary()
    workspace.refresh()
    assert objects(workspace) == {"b.png": [FIRST], "day 2/b.png": [SECOND]}
    assert "no longer here: c.png" in workspace.notices[0]

    (folder.parent / "c.png").rename(folder / "back.png")
    assert opened(folder).sheet("back.png").objects == [FIRST]


def test_a_copy_is_a_picture_of_its_own(folder):
    opened(folder).edit("b.png", {"x": FIRST})
    shutil.copyfile(folder / "b.png", folder / "a.png")
    assert objects(opened(folder)) == {"b.png": [FIRST]}


def test_new_tags_keep_the_labels_and_new_pixels_need_the_users_word(folder):
    opened(folder).edit("a.png", {"x": FIRST})
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Rating", "5")
    Image.open(folder / "a.png").save(folder / "a.png", pnginfo=tags)
    assert list(classes_by_image(folder)) == ["a.png"]
    assert objects(opened(folder)) == {"a.png": [FIRST]}

    write_picture(folder / "a.png", [0.5])
    workspace = opened(folder)
    assert (objects(workspace), [entry.name for entry in workspace.altered]) == ({}, ["a.png"])
    workspace.reattach()
    assert (objects(workspace), workspace.altered) == ({"a.png": [FIRST]}, [])


def test_any_name_that_a_picture_can_have_can_be_saved(folder):
    name = "x" * 248 + ".png"
    write_picture(folder / name)
    opened(folder).edit(name, {"x": FIRST})
    assert list(classes_by_image(folder)) == [name]


def test_a_renamed_folder_is_an_error_until_it_is_back(folder):
    workspace = opened(folder)
    moved = folder.rename(folder.with_name("moved"))
    for change in (
        lambda: workspace.edit("a.png", {"x": FIRST}),
        lambda: workspace.name_class("b"),
    ):
        with pytest.raises(HogdetError, match="renamed, moved or removed"):
            change()
    assert not folder.exists()
    moved.rename(folder)
    workspace.edit("a.png", {"x": FIRST})


def test_two_programs_keep_every_box_that_they_accepted(folder):
    def draw(workspace, prefix):
        for number in range(30):
            workspace.edit("a.png", {f"{prefix}{number}": Box((number, 0, number + 9, 9), 0)})

    one, other = opened(folder), opened(folder)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(draw, [one, other], "xy"))
    assert len(opened(folder).sheet("a.png").boxes) == 60
    other.edit("b.png", {"x": FIRST}, complete=True)
    assert b"b.png" in downloads.labels(one, "csv")[1].read()

    one.name_class("nut")
    with pytest.raises(HogdetError, match="another program changed the classes"):
        other.name_class("bolt")


def test_a_box_is_dropped_only_where_an_unseen_one_has_its_object(folder):
    workspace, close = opened(folder), Box((42, 42, 102, 102), 0)
    workspace.edit("a.png", {"x": FIRST})
    workspace.edit("a.png", {"y": close, "z": SECOND}, seen=[])
    assert objects(workspace) == {"a.png": [FIRST, SECOND]}
    workspace.edit("a.png", {"y": close}, seen=["x"])
    assert objects(workspace) == {"a.png": [FIRST, SECOND, close]}


def test_a_change_that_cannot_be_saved_is_not_made(folder):
    workspace = opened(folder)
    (folder / "hogdet-labels").write_text("in the way")
    with pytest.raises(HogdetError, match="cannot write"):
        workspace.edit("a.png", {"x": FIRST})
    assert workspace.sheet("a.png").is_blank


def test_damaged_work_is_named_and_never_overwritten(folder):
    workspace = opened(folder)
    for name in ("a.png", "b.png"):
        workspace.edit(name, {"x": FIRST})
    workspace.saved.file_of("a.png").write_text("{")
    workspace = opened(folder)
    assert (workspace.labelled(), "a.png" in workspace.notices[0]) == (["b.png"], True)
    with pytest.raises(HogdetError, match=r"a\.png"):
        workspace.edit("a.png", {"x": SECOND})
    (folder / "hogdet-labels" / "classes.json").unlink()
    with pytest.raises(HogdetError, match=r"classes\.json: it is missing"):
        opened(folder)


def test_changes_to_classes_reach_every_label_and_no_label_file(folder):
    rows = "a.png,nut,1,2,30,40\nb.png,Nut,1,2,30,40\nb.png,dust,50,2,80,40\n"
    (folder / "labels.csv").write_text(HEADER + rows)
    workspace = opened(folder)
    ids = {name: workspace.table.id_of(name) for name in workspace.classes}
    workspace.edit("c.png", {name: Box(SQUARES[i], i) for name, i in ids.items()})
    workspace.merge_class(ids["Nut"], ids["nut"])
    workspace.merge_class(ids["dust"], None)
    workspace.name_class(" washer\n", ids["nut"])
    expected = {"a.png": ["washer"], "b.png": ["washer"], "c.png": ["washer"] * 2}
    assert (classes_by_image(folder), opened(folder).classes) == (expected, ["washer"])
    assert (folder / "labels.csv").read_text() == HEADER + rows
    with pytest.raises(ValueError, match="last class"):
        workspace.merge_class(ids["nut"], None)
    with pytest.raises(ValueError, match="merged already"):
        workspace.merge_class(ids["nut"], ids["Nut"])
    with pytest.raises(ValueError, match="washer already"):
        workspace.name_class("washer", workspace.name_class("bolt"))


def test_other_labels_are_loaded_from_every_split_and_left_alone(folder):
    files = {"train.csv": "a.png,nut,1,2,30,40\n", "test.csv": "b.png,bolt,1,2,30,40\n"}
    for name, row in files.items():
        (folder / name).write_text(HEADER + row)
    workspace = opened(folder)
    assert workspace.classes == ["nut", "bolt"]
    assert workspace.unfinished() == ["c.png", "d.png", "e.png"]

    workspace.edit("a.png", {"x": FIRST})
    workspace.edit("b.png", {"x": FIRST})
    assert all((folder / name).read_text() == HEADER + row for name, row in files.items())
    assert classes_by_image(folder) == {"a.png": ["nut", "nut"]}
    assert classes_by_image(folder, split="test") == {"b.png": ["bolt", "nut"]}


@pytest.mark.parametrize("part", ["images", "images/train"])
def test_labels_show_in_a_folder_that_holds_only_the_pictures(tmp_path, part):
    write_yolo(tmp_path, {"train/a": [0, 1], "val/b": [1]}, ["nut", "bolt"])
    workspace = opened(tmp_path / part)
    workspace.edit(workspace.names[0], {"x": Box(SQUARES[3], 0)})
    assert workspace.root == tmp_path
    assert classes_by_image(tmp_path) == {"images/train/a.png": ["nut", "bolt", "nut"]}


def test_the_latest_work_counts_whichever_folder_was_open(folder):
    for number, (top, name) in enumerate([(folder, "a.png"), (folder.parent, "photos/a.png")] * 2):
        opened(top).edit(name, {f"x{number}": Box(SQUARES[number], 0)})
        assert len(read_dataset(folder.parent).images[0].boxes) == number + 1


@pytest.mark.parametrize("names", [None, ["nut"]])
def test_a_bad_label_file_costs_only_its_picture_until_it_is_mended(tmp_path, names):
    write_yolo(tmp_path, {f"train/{name}": [0, 0] for name in "abc"}, names)
    file = tmp_path / "labels" / "train" / "b.txt"
    good = file.read_text()
    file.write_text(good + "0 0.5 oops\n")
    workspace = opened(tmp_path / "images" / "train")
    assert (sorted(workspace.labelled()), workspace.unfinished()) == (["a.png", "c.png"], [])
    assert ["b.txt" in notice for notice in workspace.notices] == [True]
    with pytest.raises(HogdetError, match=r"b\.txt"):
        workspace.edit("b.png", {"x": FIRST})
    file.write_text(good)
    workspace.refresh()
    assert (len(workspace.sheet("b.png").boxes), workspace.problems) == (2, {})


def test_a_label_file_counts_again_once_all_is_undone(tmp_path):
    write_yolo(tmp_path, {"train/a": [0]}, ["nut"])
    workspace = opened(tmp_path)
    workspace.edit("images/train/a.png", {"x": SECOND})
    workspace.edit("images/train/a.png", {"x": None})
    write_yolo(tmp_path, {"train/a": [0, 0, 0]}, ["nut"])
    assert classes_by_image(tmp_path) == {"images/train/a.png": ["nut"] * 3}


def test_numbered_classes_get_their_names_from_a_later_list(tmp_path):
    write_yolo(tmp_path, {"train/a": [2], "train/b": [0]})
    workspace = opened(tmp_path)
    workspace.edit("images/train/a.png", {"x": Box(SQUARES[1], workspace.table.id_of("0"))})
    (tmp_path / "classes.txt").write_text("nut\nbolt\nwasher\n")
    assert read_dataset(tmp_path).class_names == ("nut", "bolt", "washer")
    assert classes_by_image(tmp_path)["images/train/a.png"] == ["washer", "nut"]
    assert sorted(opened(tmp_path).classes) == ["bolt", "nut", "washer"]


def test_a_link_out_of_the_folder_is_not_a_picture(folder):
    write_picture(folder.parent / "private.png")
    (folder / "link.png").symlink_to(folder.parent / "private.png")
    workspace = opened(folder)
    assert "link.png" not in workspace.names
    assert "link.png" in workspace.notices[0]

    (folder / "link.png").replace(folder / "a.png")
    with pytest.raises(HogdetError, match="not one of the folder's"):
        workspace.path("a.png")
