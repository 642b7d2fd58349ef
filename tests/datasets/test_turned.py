"""Turned boxes, in from each program's files and out again."""

import math
from dataclasses import replace

import numpy as np
import pytest
from label_samples import coco, make

from hogdet import Dataset
from hogdet.core import turned
from hogdet.datasets import read_dataset
from hogdet.datasets.export import FORMATS, write_labels

# On the picture of 80x40: 30 long and 10 wide about (40, 20), at the angle of a 3-4-5 triangle.
CORNERS = np.array([(31, 7), (55, 25), (49, 33), (25, 15)], float)
DEGREES = math.degrees(math.atan2(3, 4))
MEASURES = [40, 20, 30, 10, DEGREES]
HEXAGON = np.array([(31, 7), (55, 25), (52, 29), (45, 30), (25, 15), (28, 11)], float)


def words(points, between=" "):
    return between.join(map(str, np.ravel(points)))


def cvat(shape):
    return f'<annotations><image name="a.jpg" width="80" height="40">{shape}</image></annotations>'


def studio(value):
    result = {"original_width": 80, "original_height": 40, "value": value | {"labels": ["nut"]}}
    return [{"data": {"image": "a.jpg"}, "annotations": [{"result": [result]}]}]


def labelme(kind, points):
    return {"shapes": [{"label": "nut", "shape_type": kind, "points": points.tolist()}]}


def coco_with(box, **more):
    document = coco([("nut", box)])
    document["annotations"][0] |= more
    return document


TURNED = {
    "YOLO-OBB": {"a.txt": "0 " + words(CORNERS / (80, 40))},
    "DOTA": {"a.txt": words(CORNERS[::-1]) + " nut 0"},
    "DOTA with numbers for classes": {"labelTxt/a.txt": words(CORNERS) + " 3 0"},
    "CVAT": {"x.xml": cvat(f'<box xtl="25" ytl="15" xbr="55" ybr="25" rotation="{DEGREES}"/>')},
    "CVAT's COCO": {"x.json": coco_with([25, 15, 55, 25], attributes={"rotation": DEGREES})},
    "Label Studio": {
        "x.json": studio({"x": 38.75, "y": 17.5, "width": 37.5, "height": 25, "rotation": DEGREES})
    },
    "roLabelImg": {
        "a.xml": "<annotation><object><robndbox><cx>40</cx><cy>20</cy><w>10</w><h>30</h>"
        f"<angle>{math.radians(DEGREES + 90)}</angle></robndbox></object></annotation>"
    },
    "X-AnyLabeling": {"a.json": labelme("rotation", CORNERS)},
    "CSV": {"x.csv": f"file,x1,y1,x2,y2,x3,y3,x4,y4\na.jpg,{words(CORNERS, ',')}"},
}
POLYGONS = {
    "YOLO": {"a.txt": "0 " + words(HEXAGON / (80, 40))},
    "YOLO, of four uneven sides": {"a.txt": "0 " + words(HEXAGON[[0, 1, 3, 4]] / (80, 40))},
    "COCO": {"x.json": coco_with([25, 7, 55, 30], segmentation=[HEXAGON.ravel().tolist()])},
    "CVAT": {"x.xml": cvat(f'<polygon points="{words(HEXAGON, ",")}"/>')},
    "Label Studio": {"x.json": studio({"points": (HEXAGON / (0.8, 0.4)).tolist()})},
    "LabelMe": {"a.json": labelme("polygon", CORNERS)},
}


def measures(dataset):
    return turned.measures(dataset.images[0].corners)


@pytest.mark.parametrize("program", TURNED)
def test_a_turned_box_keeps_its_angle(tmp_path, program):
    dataset = read_dataset(make(tmp_path, TURNED[program]))
    assert measures(dataset) == pytest.approx(np.array([MEASURES]))
    upright = read_dataset(tmp_path, oriented=False)
    assert upright.images[0].corners is None and "turned boxes: 1" in dataset.summary()
    for each in (dataset, upright):
        assert each.images[0].boxes == pytest.approx(np.array([[25, 7, 55, 33]]))


@pytest.mark.parametrize("program", POLYGONS)
def test_a_polygon_gives_its_least_rectangle_on_request(tmp_path, program):
    assert not read_dataset(make(tmp_path, POLYGONS[program])).oriented
    assert measures(read_dataset(tmp_path, oriented=True)) == pytest.approx(np.array([MEASURES]))


def test_four_corners_that_are_all_upright_make_no_oriented_set(tmp_path):
    assert not read_dataset(make(tmp_path, {"a.txt": "9 5 60 5.2 60 30 9 30 nut 0"})).oriented


def test_every_image_of_an_oriented_set_has_corners(tmp_path):
    files = TURNED["YOLO-OBB"] | {"b.txt": "0 .5 .5 .25 .5", "c.txt": ""}
    make(tmp_path / "one", files, ["a.jpg", "b.jpg", "c.jpg"])
    make(tmp_path / "two", {"x.json": coco()})
    dataset = read_dataset([tmp_path / "one", tmp_path / "two"])
    corners = {image.name: image.corners for image in dataset.images}
    assert sorted(each.shape for each in corners.values()) == [(n, 4, 2) for n in (0, 1, 1, 2)]
    assert corners["one/b.jpg"].tolist() == [[[30, 10], [50, 10], [50, 30], [30, 30]]]


def test_repairs_judge_the_turned_box():
    rows = [(40, 20, 30, 4, 30), (40, 20, 30, 4, -30), (40, 20, 30, 4, 210)]  # A cross; a repeat.
    rows += [(75, 20, 30, 4, 30), (20, 20, 30, 0, 30)]  # Overhanging; flat.
    rows += [(-6, -6, 40, 2, -45), (1, 1, 40, 4, -45)]  # Past the corner; across it.
    boxes = turned.from_measures(np.array(rows, float))
    (image,) = Dataset.from_arrays([np.zeros((40, 80))], [boxes]).images
    assert turned.measures(image.corners) == pytest.approx(turned.measures(boxes[[0, 1, 3, 6]]))
    assert image.ignore.tolist() == [False, False, False, True] and image.boxes[2, 2] == 80


@pytest.mark.parametrize(("orientation", "angle"), [(2, -DEGREES), (6, DEGREES - 90)])
def test_a_box_turns_with_its_photo(tmp_path, orientation, angle):
    make(tmp_path, TURNED["DOTA"], orientation=orientation)
    assert measures(read_dataset(tmp_path, frame="stored"))[0, 2:] == pytest.approx([30, 10, angle])


def test_a_box_is_scaled_with_its_picture(tmp_path):
    make(tmp_path, TURNED["CVAT"], size=(160, 80))
    assert measures(read_dataset(tmp_path))[0] == pytest.approx([80, 40, 60, 20, DEGREES])


@pytest.mark.parametrize("format", [*FORMATS, "dota", "cvat", "label-studio"])
def test_what_is_written_reads_back_the_same(tmp_path, format):
    rows = np.array(
        [(40, 20, 30, 10, angle) for angle in (-89, -45, -10, 0, 30, 45, 60, 90)], float
    )
    make(tmp_path, {}, ["a b.jpg", "c.jpg"])
    images = sorted(tmp_path.iterdir())
    dataset = Dataset.from_arrays(images, [turned.from_measures(rows), []], "nut")
    write_labels(format, tmp_path, dataset.images, dataset.class_names)
    again = read_dataset(tmp_path)
    assert again.class_names == ("nut",) and again.images[1].corners.shape == (0, 4, 2)
    assert measures(again) == pytest.approx(rows, abs=0.05)


@pytest.mark.parametrize("format", ["dota", "cvat"])
def test_ignore_regions_and_a_detectors_mark_survive(tmp_path, format):
    make(tmp_path, {"mine.json": coco(file_name="b.jpg")}, ["a.jpg", "b.jpg"])
    (image,) = Dataset.from_arrays([tmp_path / "a.jpg"], [[CORNERS]], ignore=True).images
    write_labels(format, tmp_path, [replace(image, confidence=np.ones(1))], ["nut"])
    dataset = read_dataset(tmp_path)
    assert [each.ignore.tolist() for each in dataset.images if each.name == "a.jpg"] == [[True]]
    assert "labels that a detector wrote" in dataset.summary()


def test_yolo_gets_no_corner_outside_the_picture(tmp_path):
    dataset = Dataset.from_arrays([np.zeros((40, 80))], [[np.add(CORNERS, (27, 0))]])
    write_labels("yolo", tmp_path, dataset.images, dataset.class_names)
    assert max(map(float, (tmp_path / "image 0.txt").read_text().split())) == 1
    assert measures(read_dataset(tmp_path))[0, 2:] == pytest.approx(MEASURES[2:], abs=1.5)
