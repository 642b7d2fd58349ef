import base64
import json

import pytest
from label_samples import (
    BOXES,
    CSV,
    IMGLAB,
    PASCAL,
    SAMPLES,
    YOLO,
    boxes_of,
    coco,
    labelme,
    make,
    names_of,
    voc,
)

from hogdet import HogdetError
from hogdet.datasets import read_dataset
from hogdet.datasets.formats import yolo


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_recognised_from_its_folder_or_its_file(tmp_path, name):
    make(tmp_path, SAMPLES[name])
    for path in (tmp_path, tmp_path / next(iter(SAMPLES[name]))):
        dataset = read_dataset(path)
        assert (dataset.origin, boxes_of(dataset), dataset.notes) == (name, BOXES, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", SAMPLES)
def test_marks_line_ends_and_non_ascii_names(tmp_path, name, encoding):
    files = {
        file: text.replace("dog", "Bär 犬").replace("\n", "\r\n").encode(encoding)
        for file, text in SAMPLES[name].items()
    }
    assert boxes_of(read_dataset(make(tmp_path, files))) == [BOXES[0], ("Bär 犬", BOXES[1][1])]


def test_voc_decimals_a_zero_and_parts(tmp_path):
    part = "<part><name>ear</name><bndbox><xmin>1</xmin><xmax>2</xmax></bndbox></part>"
    text = voc([("cat", [-1, 4.5, 30.25, 25])], inside=part)
    assert "<xmin>0<" in text
    dataset = read_dataset(make(tmp_path, {"a.xml": text}), split="test")
    assert boxes_of(dataset) == [("cat", [0, 4.5, 30.25, 25])]


def test_voc_prefers_its_own_stem_and_measures_the_image(tmp_path):
    make(tmp_path, {"a.xml": voc(filename="b.jpg", size=(0, 0))}, ["a.jpg", "b.jpg"])
    (image,) = read_dataset(tmp_path).images
    assert (image.name, image.size) == ("a.jpg", (80, 40))


def test_voc_difficult_is_an_ignore_region(tmp_path):
    make(tmp_path, {"a.xml": voc(inside="<difficult>1</difficult>")})
    assert read_dataset(tmp_path).images[0].ignore.tolist() == [True, True]


def test_xml_entities_do_not_reach_other_files(tmp_path):
    doctype = f'<!DOCTYPE annotation [<!ENTITY x SYSTEM "{tmp_path}/private">]>'
    make(tmp_path, {"a.xml": doctype + voc([("cat&x;", BOXES[0][1])]), "private": "words"})
    assert read_dataset(tmp_path).class_names == ("cat",)


def test_labelme_web_xml(tmp_path):
    points = "<pt><x>10</x><y>25</y></pt><pt><x>30</x><y>5</y></pt>"
    item = f"<object><name>cat</name><deleted>%d</deleted><polygon>{points}</polygon></object>"
    make(tmp_path, {"a.xml": f"<annotation>{item % 0}{item.replace('cat', 'x') % 1}</annotation>"})
    assert boxes_of(read_dataset(tmp_path)) == BOXES[:1]


def test_coco_ids_are_opaque_and_an_image_without_boxes_is_background(tmp_path):
    document = coco()
    document["images"].insert(0, {"id": 0, "file_name": "b.jpg"})
    document["categories"][1]["id"], document["annotations"][1]["category_id"] = 90, "90"
    dataset = read_dataset(make(tmp_path, {"x.json": document}, ["a.jpg", "b.jpg"]))
    assert (boxes_of(dataset, 0), boxes_of(dataset, 1)) == ([], BOXES)


def test_coco_crowds_are_ignore_regions_and_masks_are_not_parsed(tmp_path):
    document = coco()
    document["annotations"][1] |= {"iscrowd": 1, "segmentation": {"counts": "?", "size": []}}
    dataset = read_dataset(make(tmp_path, {"x.json": document}))
    assert dataset.images[0].ignore.tolist() == [False, True]


@pytest.mark.parametrize("root", ["pets", "dog"])
def test_roboflow_root_category_is_dropped(tmp_path, root):
    document = coco()
    children = [entry | {"supercategory": root} for entry in document["categories"]]
    document["categories"] = [{"id": 7, "name": root, "supercategory": "none"}, *children]
    dataset = read_dataset(make(tmp_path, {"x.json": document}))
    assert (dataset.class_names, boxes_of(dataset)) == (("cat", "dog"), BOXES)


def test_coco_images_that_share_an_id_are_an_error(tmp_path):
    document = coco()
    document["images"].append({"id": 1, "file_name": "b.jpg"})
    with pytest.raises(HogdetError, match="two images have the id 1"):
        read_dataset(make(tmp_path, {"x.json": document}))


@pytest.mark.parametrize(
    "line",
    [
        "1.0 0.5 0.5 0.5 0.25",
        "1,0.5,0.5,0.5,0.25",
        "1, 0.5, 0.5, 0.5, 0.25",
        "1\t0,5\t0,5\t0,5\t0,25",
        "1 0.5 0.5 0.5 0.25 0.93",
        "1 0.25 0.375 0.75 0.5 0.5 0.625",
        "1 0.25 0.5 0.5 0.375 0.75 0.5 0.5 0.625",
        "1 0.25 0.5 0.5 0.375 0.75 0.5 0.5 0.625 0.93",
        "1 0.5 0.5 0.5 0.25 0.1 0.1 2 0 0 0",
    ],
)
def test_yolo_lines_are_decided_one_by_one(line):
    boxes = [(number, shape.box) for number, shape in yolo.parse(f"0 0.5 0.5 1 1\n\n{line}")]
    assert boxes == [(0, (0, 0, 1, 1)), (1, (0.25, 0.375, 0.75, 0.625))]


def test_yolo_pose_files_keep_their_box(tmp_path):
    config = "names: [cat, dog]\nkpt_shape: [1, 2]\n"
    make(tmp_path, {"a.txt": YOLO.replace("\n", " 0.9 0.9\n"), "data.yaml": config})
    assert boxes_of(read_dataset(tmp_path)) == BOXES


def test_yolo_overhang_is_accepted_and_pixels_are_not(tmp_path):
    make(tmp_path, {"a.txt": "0 0.5 0.5 1.0371 1"})
    assert boxes_of(read_dataset(tmp_path)) == [("0", [0, 0, 80, 40])]
    with pytest.raises(HogdetError, match=r"a\.txt: line 3 holds 20, which must be pixels"):
        read_dataset(make(tmp_path, {"a.txt": YOLO + "0 20 15 20 20"}))


@pytest.mark.parametrize(
    "files",
    [
        {"data.yaml": "names: [no, dog]"},
        {"data.yaml": "names:\n  1: dog\n  0: no"},
        {"data.yaml": "path: /gone\ntrain: images/one\nnames: [no, dog]"},
        {"data.yaml": "train: C:\\old\\images\\one\nnames: [no, dog]"},
        {"data.yaml": "train: list.txt\nnames: [no, dog]", "list.txt": "/old/images/one/a.jpg"},
        {"labels/one/classes.txt": "no\ndog\n"},
        {"obj.names": "no\ndog"},
    ],
)
def test_yolo_class_names_in_every_form(tmp_path, files):
    make(tmp_path, files | {"labels/one/a.txt": YOLO}, ["images/one/a.jpg"])
    expected = [("no", BOXES[0][1]), BOXES[1]]
    for path in (tmp_path, tmp_path / "labels", *tmp_path.glob("*.yaml")):
        assert boxes_of(read_dataset(path)) == expected


def test_imglab_ignore_negative_left_and_parts(tmp_path):
    text = IMGLAB.replace("left='10'", "left='-5' ignore='1'")
    make(tmp_path, {"x.xml": text.replace("</box>", "<part name='eye' x='1' y='2'/></box>")})
    dataset = read_dataset(tmp_path)
    assert boxes_of(dataset) == [("cat", [0, 5, 15, 25]), BOXES[1]]
    assert dataset.images[0].ignore.tolist() == [True, False]


def test_cvat_turned_shapes_and_tracks(tmp_path):
    text = """<annotations><image name="a.jpg"><tag label="day"/><points label="x" points="1,2"/>
    <box label="a" xtl="10" ytl="15" xbr="30" ybr="25" rotation="90"/>
    <ellipse label="b" cx="20" cy="20" rx="10" ry="5" rotation="90"/>
    <mask label="c" left="1" top="2" width="3" height="4" rle="12"/></image>
    <track label="d"><box frame="7" outside="0" xtl="1" ytl="2" xbr="3" ybr="4"/>
    <box frame="8" outside="1" xtl="1" ytl="2" xbr="3" ybr="4"/></track></annotations>"""
    dataset = read_dataset(make(tmp_path, {"x.xml": text}, ["a.jpg", "images/frame_000007.PNG"]))
    turned = [15, 10, 25, 30]
    assert boxes_of(dataset) == [("a", turned), ("b", turned), ("c", [1, 2, 4, 6])]
    assert boxes_of(dataset, 1) == [("d", [1, 2, 3, 4])]
    assert list(dataset.noted_places.values()) == [["points on line 1"]]


def test_labelme_circles_groups_and_an_embedded_image(tmp_path):
    picture = (make(tmp_path / "elsewhere", {}) / "a.jpg").read_bytes()
    document = labelme() | {"imageData": base64.b64encode(picture).decode()}
    document["shapes"] = [
        {"label": "cat", "shape_type": "circle", "points": [[20, 15], [26, 23]]},
        {"label": "dog", "group_id": 1, "points": [[40, 10], [45, 10], [45, 20]]},
        {"label": "dog", "group_id": 1, "points": [[60, 10], [70, 10], [70, 30]]},
        {"label": "nose", "shape_type": "point", "points": [[1, 1]]},
    ]
    dataset = read_dataset(make(tmp_path / "set", {"a.json": json.dumps(document)}, []))
    assert boxes_of(dataset) == BOXES and dataset.images[0].pixels().shape == (40, 80, 3)


def test_a_pascal_file_that_was_cut_short_is_an_error(tmp_path):
    with pytest.raises(HogdetError, match="announces 2 objects but has 1"):
        read_dataset(make(tmp_path, {"a.txt": PASCAL[: PASCAL.rindex("Bounding")]}))


@pytest.mark.parametrize(
    "text",
    [
        "My boxes\n\n" + CSV.replace(",", ";").replace(";5;", ";5,0;") + ";;;;;\n",
        CSV.replace(",", "\t"),
        "Label,X,Y,Width,Height,Image\ncat,10,5,20,20,a.jpg\ndog,40,10,30,20,a.jpg",
        "image,x1,y1,x2,y2,name\na.jpg,10,5,30,25,cat\na.jpg,40,10,70,30,dog",
        "file,x0,y0,x1,y1,class\na,.125,.125,.375,.625,cat\na,.5,.25,.875,.75,dog",
        "file,class,x_center,y_center,w,h\na.jpg,cat,20,15,20,20\na.jpg,dog,55,20,30,20",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    assert boxes_of(read_dataset(make(tmp_path, {"x.csv": text}))) == BOXES


def test_csv_backgrounds_and_an_ambiguous_number(tmp_path):
    dataset = read_dataset(make(tmp_path, {"x.csv": CSV + "b.jpg,,,,,\n"}, ["a.jpg", "b.jpg"]))
    assert (names_of(dataset), boxes_of(dataset, 1)) == (["a.jpg", "b.jpg"], [])
    with pytest.raises(HogdetError, match="'1,070' on line 3 may be decimals or thousands"):
        read_dataset(make(tmp_path, {"x.csv": CSV.replace("70", '"1,070"')}))


@pytest.mark.parametrize(
    "box", ['"1,040",1,"1,230.25",9', '1.040,1,"1.230,25",9', "1 040,1,1\xa0230.25,9"]
)
def test_csv_thousands(tmp_path, box):
    make(tmp_path, {"x.csv": f"file,xmin,ymin,xmax,ymax\na.jpg,{box}"}, size=(1300, 10))
    assert boxes_of(read_dataset(tmp_path)) == [("object", [1040, 1, 1230.25, 9])]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("菠咕夫拘", "utf-8"), ("°C", "utf-8"), ("éé", "utf-8"), ("vélo", "cp1252")],
)
def test_short_texts_are_decoded_rightly(tmp_path, name, encoding):
    make(tmp_path, {"a.txt": YOLO, "classes.txt": f"{name}\ndog".encode(encoding)})
    assert read_dataset(tmp_path).class_names == (name, "dog")


@pytest.mark.parametrize("name", ["Pascal VOC", "LabelMe", "YOLO"])
def test_an_empty_file_is_background(tmp_path, name):
    empty = next(iter(SAMPLES[name])).replace("a", "b")
    dataset = read_dataset(make(tmp_path, SAMPLES[name] | {empty: ""}, ["a.jpg", "b.jpg"]))
    assert (dataset.origin, boxes_of(dataset, 0), boxes_of(dataset, 1)) == (name, BOXES, [])


def test_a_name_with_a_line_break_keeps_the_summary_to_its_lines(tmp_path):
    dataset = read_dataset(make(tmp_path, {"x.csv": CSV + '"b\nc.jpg",cat,1,1,9,9'}))
    assert dataset.notes == ("skipped labels whose image is missing: b c.jpg",)
