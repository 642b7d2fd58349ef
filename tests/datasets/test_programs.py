"""What each labelling program writes beyond plain boxes."""

import csv
import io
import json

import av
import numpy as np
import pytest
from label_samples import (
    BOXES,
    DOTA,
    KITTI,
    YOLO,
    boxes_of,
    coco,
    createml,
    datumaro,
    label_studio,
    make,
    names_of,
    via,
    voc,
)

from hogdet import HogdetError
from hogdet.datasets import frames, read_dataset
from hogdet.datasets.formats import mot, yolo

CAT, DOG = BOXES
WIDE = [("cat", [10, 15, 30, 25])]
TALL = [("cat", [15, 10, 25, 30])]


def read(folder, files, images=("a.jpg",), **options):
    return read_dataset(make(folder, files, images), **options)


def test_cvats_rotation_wherever_it_is_kept(tmp_path):
    document = coco(WIDE)
    document["annotations"][0]["attributes"] = {"occluded": False, "rotation": 90.0}
    attribute = "<attribute><name>rotation</name><value>90.0</value></attribute>"
    points = "<polygon><pt><x>10</x><y>15</y></pt><pt><x>30</x><y>25</y></pt></polygon>"
    item = f"<name>cat</name>{points}<attributes>kind=a, rotation=90.0</attributes>"
    for number, files in enumerate(
        [
            {"x.json": document},
            {"a.xml": voc(WIDE, inside=f"<attributes>{attribute}</attributes>")},
            {"a.xml": f"<annotation><object>{item}</object></annotation>"},
        ]
    ):
        assert boxes_of(read(tmp_path / str(number), files)) == TALL
    assert boxes_of(read(tmp_path / "d", {"x.json": datumaro(rotation=90)}), 0)[1] == (
        "dog",
        [45, 5, 65, 35],
    )


TRACKS = """<annotations><meta><task><start_frame>0</start_frame><stop_frame>2</stop_frame><labels>
<label><name>cat</name></label><label><name>pose</name><type>skeleton</type></label>
<label><name>1</name><type>points</type><parent>pose</parent></label></labels></task></meta>
<track label="cat"><box frame="1" outside="0" xtl="10" ytl="5" xbr="30" ybr="25"/>
<box frame="2" outside="1" xtl="10" ytl="5" xbr="30" ybr="25"/></track>
<track label="pose"><skeleton frame="0"><points label="1" points="1,2"/></skeleton></track>
<track label="pose"><track label="1"><points frame="0" points="1,2"/></track></track>
</annotations>"""


def test_cvat_video_keeps_frames_without_boxes_and_passes_over_skeletons(tmp_path):
    images = [f"images/frame_{number:06d}.PNG" for number in range(4)]
    dataset = read(tmp_path, {"annotations.xml": TRACKS}, images)
    assert (names_of(dataset), dataset.class_names) == (images[:3], ("cat",))
    assert [boxes_of(dataset, i) for i in range(3)] == [[], [CAT], []]
    assert "skeleton" in dataset.summary() and images[3] in dataset.summary()


def film(path, count):
    """Each frame's brightness is 20 times its number."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 25, width=80, height=40)
        for number in range(count):
            pixels = np.full((40, 80, 3), 20 * number, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode(None))


@pytest.mark.parametrize("files", [{"x.xml": TRACKS}, {"gt.txt": "2,1,11,6,20,20,1,-1,-1,-1"}])
def test_frames_are_taken_from_a_video(tmp_path, files):
    film(tmp_path / "clip.mp4", 5)
    dataset = read(tmp_path, files, [])
    (image,) = (image for image in dataset.images if len(image.boxes))
    assert image.boxes.tolist() == [CAT[1]] and abs(image.pixels().mean() - 20) < 5
    assert "/" not in image.name


def test_a_long_video_is_thinned(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MOST_FRAMES", 3)
    film(tmp_path / "clip.mp4", 6)
    dataset = read(tmp_path, {"gt.txt": "".join(f"{n},1,{n},6,20,20\n" for n in range(1, 7))}, [])
    assert [image.boxes[0, 0] for image in dataset.images] == [0, 2, 4]
    assert dataset.notes == ("used one frame in 2 of a long video: clip.mp4",)


def test_motchallenge_as_it_is_distributed(tmp_path):
    truth = "1,1,11,6,20,20,1,1,0.9\n1,2,41,11,30,20,0,7,1\n3,1,11,6,20,20,1,1,0\n"
    files, images = {}, []
    for sequence in ("train/MOT17-02", "train/MOT17-04"):
        files |= {f"{sequence}/gt/gt.txt": truth, f"{sequence}/det/det.txt": "1,-1,1,1,9,9,0.5"}
        images += [f"{sequence}/img1/{number:06d}.jpg" for number in (1, 2, 3)]
    dataset = read(tmp_path, files, images)
    assert (names_of(dataset), dataset.class_names) == (images, ("pedestrian",))
    assert [image.ignore.tolist() for image in dataset.images[:3]] == [[False, True], [], [True]]
    assert dataset.images[0].boxes.tolist() == [CAT[1], DOG[1]]
    assert "det.txt" in dataset.summary()
    assert len(read_dataset(tmp_path / "train/MOT17-02/gt/gt.txt")) == 3


@pytest.mark.parametrize("line", ["7, 3, 11, 6, 20, 20, 0.5, -1, -1, -1", "7;3;11;6;20;20;0,5"])
def test_mot_rows_keep_their_track(line):
    (row,) = mot.parse(line)
    assert row == (7, 3, (10, 5, 30, 25), 0.5, None, None)
    with pytest.raises(ValueError, match="line 2"):
        list(mot.parse("1,1,1,1,1,1\n1,1,1"))


def test_label_studio_turns_about_the_top_left_corner(tmp_path):
    tasks = label_studio([("cat", [25, 10, 45, 20])])
    results = tasks[0]["annotations"][0]["result"]
    results[0]["value"]["rotation"] = 90
    size = {"original_width": 80, "original_height": 40}
    results += [
        size | {"id": "b", "value": {"x": 50, "y": 50, "radiusX": 12.5, "radiusY": 12.5}},
        {"id": "b", "value": {"labels": ["ball"]}},
        size | {"value": {"points": [[50, 25], [87.5, 50], [60, 75]], "polygonlabels": ["dog"]}},
        {"id": "c", "value": {"choices": ["daylight"]}},
        {"type": "relation", "from_id": "a", "to_id": "b"},
    ]
    assert boxes_of(read(tmp_path, {"x.json": tasks})) == [*TALL, ("ball", [30, 15, 50, 25]), DOG]


def test_label_studio_tasks_that_nobody_finished_are_not_background(tmp_path):
    (done,) = label_studio()
    tasks = [
        done,
        {"data": {"image": "b.jpg"}, "annotations": [], "predictions": done["annotations"]},
        {"data": {"image": "c.jpg"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"data": {"image": "d.jpg"}, "annotations": [{"result": []}]},
    ]
    dataset = read(tmp_path, {"x.json": tasks}, ["a.jpg", "b.jpg", "c.jpg", "d.jpg"])
    assert names_of(dataset) == ["a.jpg", "d.jpg"]
    assert "annotated: b.jpg; c.jpg" in dataset.summary()


@pytest.mark.parametrize(
    "image",
    [
        "/data/upload/3/5e7f09c4-my_cat_1.jpg",
        "/data/local-files/?d=home/me/photos/my%20cat%20%281%29.jpg",
        "https://example.org/photos/my%20cat%20(1).jpg?signature=1",
    ],
)
def test_label_studios_names_lead_back_to_the_photo(tmp_path, image):
    dataset = read(tmp_path, {"x.json": label_studio(image=image)}, ["photos/my cat (1).jpg"])
    assert (boxes_of(dataset), dataset.notes) == (BOXES, ())


def test_label_studios_short_json(tmp_path):
    results = label_studio()[0]["annotations"][0]["result"]
    task = {"image": "a.jpg", "label": [each["value"] for each in results], "annotation_id": 1}
    assert boxes_of(read(tmp_path, {"x.json": [task]})) == BOXES


@pytest.mark.parametrize("stem", ["5e7f09c4-a", "0a1b2c3d__5e7f09c4-a", "0a1b2c3d__photos%5Ca"])
def test_label_studios_yolo_export(tmp_path, stem):
    files = {f"labels/{stem}.txt": YOLO, "classes.txt": "cat\ndog", "notes.json": {"info": {}}}
    dataset = read(tmp_path, files, ["images/a.jpg"])
    assert (boxes_of(dataset), dataset.notes) == (BOXES, ())


def test_via_projects_shapes_and_attributes(tmp_path):
    shapes = [
        {"name": "circle", "cx": 20, "cy": 15, "r": 10},
        {"name": "polygon", "all_points_x": [40, 70, 50], "all_points_y": [10, 20, 30]},
        {"name": "ellipse", "cx": 20, "cy": 20, "rx": 10, "ry": 5, "theta": np.pi / 2},
    ]
    chosen = [{"1": True, "2": False}, "2", "1"]
    regions = {
        str(i): {"shape_attributes": shape, "region_attributes": {"pet": pet, "notes": str(shape)}}
        for i, (shape, pet) in enumerate(zip(shapes, chosen, strict=True))
    }
    project = {
        "_via_img_metadata": {"a": {"filename": "a.jpg", "regions": regions}},
        "_via_attributes": {"region": {"pet": {"options": {"1": "cat", "2": "dog"}}}},
    }
    assert boxes_of(read(tmp_path, {"x.json": project})) == BOXES + TALL


def test_via_3(tmp_path):
    project = {
        "attribute": {"1": {"aname": "class", "options": {"0": "cat", "1": "dog"}}},
        "file": {"4": {"fname": "a.jpg"}},
        "view": {"9": {"fid_list": [4]}},
        "metadata": {
            "9_a": {"vid": "9", "xy": [2, 10, 5, 20, 20], "av": {"1": "0"}},
            "9_b": {"vid": "9", "xy": [7, 40, 10, 70, 20, 50, 30], "av": {"1": "1"}},
        },
    }
    assert boxes_of(read(tmp_path, {"x.json": project})) == BOXES


def test_vias_csv(tmp_path):
    text = io.StringIO()
    rows = [["a.jpg", *map(json.dumps, each.values())] for each in via()["a.jpg1831"]["regions"]]
    header = ["#filename", "region_shape_attributes", "region_attributes"]
    csv.writer(text).writerows([header, *rows, ["b.jpg", "{}", "{}"]])
    dataset = read(tmp_path, {"x.csv": text.getvalue()}, ["a.jpg", "b.jpg"])
    assert (boxes_of(dataset, 0), boxes_of(dataset, 1)) == (BOXES, [])


def test_createml_as_apple_spells_it(tmp_path):
    assert boxes_of(read(tmp_path, {"x.json": createml("imagefilename", "annotation")})) == BOXES


def test_kitti_as_it_is_distributed(tmp_path):
    region = "DontCare -1 -1 -10 1 2 9 9 -1 -1 -1 -1000 -1000 -1000 -10\n"
    files = {"training/label_2/0.txt": KITTI + region, "training/calib/0.txt": "P0:" + " 1.0" * 12}
    images = ["training/image_2/0.png", "training/image_3/0.png", "testing/image_2/0.png"]
    dataset = read(tmp_path, files, images)
    assert (names_of(dataset), dataset.class_names) == (images[:1], ("cat", "dog"))
    assert dataset.images[0].ignore.tolist() == [False, False, True]


def test_dota_difficult_objects_commas_and_backgrounds(tmp_path):
    text = DOTA.replace("dog 0", "dog 1").replace(" ", ", ")
    files = {"labelTxt/a.txt": text, "labelTxt/b.txt": "imagesource:camera\ngsd:null\n"}
    make(tmp_path, files, ["images/a.png", "images/b.png"])
    for path in (tmp_path, tmp_path / "labelTxt"):
        dataset = read_dataset(path)
        assert (boxes_of(dataset, 0), boxes_of(dataset, 1)) == (BOXES, [])
        assert dataset.images[0].ignore.tolist() == [False, True]


@pytest.mark.parametrize("name", ["info.dat", "pos.txt"])
def test_opencvs_lists(tmp_path, name):
    text = "positive/b.jpg 0\npositive/my a.jpg  2  10 5 20 20   40 10 30 20\n"
    images = ["positive/b.jpg", "positive/my a.jpg", "sky/c.jpg", "negative/d.jpg"]
    dataset = read(tmp_path, {name: text, "bg.txt": "sky/c.jpg\n"}, images)
    found = {image.name: image.boxes.tolist() for image in dataset.images}
    assert found == {name: [] for name in images} | {images[1]: [CAT[1], DOG[1]]}
    assert not dataset.crops
    with pytest.raises(HogdetError, match="line 3 announces 2 boxes in 4 numbers"):
        read(tmp_path, {name: text + "positive/b.jpg 2 1 1 9 9"})


@pytest.mark.parametrize(
    "text",
    [
        "cat,10,5,20,20,a.jpg,80,40\ndog,40,10,30,20,a.jpg,80,40",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,20,10,40,40,a.jpg,160,80\ndog,80,20,60,40,a.jpg,160,80",
        "a.jpg,10,5,30,25,cat\na.jpg,40,10,70,30,dog",
        "image,labels,x1,y1,x2,y2,x3,y3,x4,y4\n"
        "a.jpg,cat,10,5,30,9,30,25,10,20\na.jpg,dog,55,10,70,20,55,30,40,20",
        "file,Tier,annotator,type,xmin,ymin,xmax,ymax\n"
        "a.jpg,cat,A,rect,10,5,30,25\na.jpg,dog,B,rect,40,10,70,30",
        "file,class,xmin,ymin,xmax,ymax,width,height\n"
        "a.jpg,cat,10,5,30,25,20,20\na.jpg,dog,40,10,70,30,30,20",
    ],
    ids=["MakeSense", "resized", "RetinaNet", "four corners", "another word", "the box's size"],
)
def test_tables_of_other_programs(tmp_path, text):
    dataset = read(tmp_path, {"x.csv": text})
    assert boxes_of(dataset) == BOXES and "kept boxes" not in dataset.summary()


@pytest.mark.parametrize("empty", ["b.jpg,,,,,", "b.jpg"])
def test_a_row_with_no_box_is_background_in_a_table_with_no_header(tmp_path, empty):
    dataset = read(
        tmp_path, {"x.csv": f"My labels\n{empty}\na.jpg,10,5,30,25,cat"}, ("a.jpg", "b.jpg")
    )
    assert {each.name: len(each.boxes) for each in dataset.images} == {"a.jpg": 1, "b.jpg": 0}


def test_a_class_column_is_never_passed_over_in_silence(tmp_path):
    text = "file,{},xmin,ymin,xmax,ymax\na.jpg,{},10,5,30,25\na.jpg,{},40,10,70,30"
    with pytest.raises(HogdetError, match="'Tier' or 'Farbe' may hold the class"):
        read(tmp_path, {"x.csv": text.format("Tier,Farbe", "cat,red", "dog,grey")})
    assert "'Tier' in x.csv" in read(tmp_path, {"x.csv": text.format("Tier", 1, 2)}).summary()


def test_fractions_that_are_all_whole(tmp_path):
    text = "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax\na,cat,1,0,1,0,1"
    assert boxes_of(read(tmp_path, {"x.csv": text})) == [("cat", [0, 0, 80, 40])]


@pytest.mark.parametrize("ending", ["0.91 1", "0.91 27", "27"])
def test_yolo_with_a_score_and_a_track(ending):
    ((number, shape),) = yolo.parse(f"0 .5 .5 1 1 {ending}")
    assert (number, shape.box) == (0, (0, 0, 1, 1))


@pytest.mark.parametrize(
    ("text", "split", "expected"),
    [
        ("train: images/a\nval: images/b\nnc: 1", "train", "a.jpg"),
        ("train: images/a\nvalidation: images/b\nnames: [part]", "valid", "b.jpg"),
        ("path: {}/v2\ntrain: images/a\nval: images/a\nnames: [part]", "train", "c.jpg"),
        ("path: v2\ntrain: images/a\nval: images/a\nnames: [part]", "train", "c.jpg"),
    ],
)
def test_the_keys_of_a_data_yaml(tmp_path, text, split, expected):
    stems = ["images/a/a", "images/b/b", "v2/images/a/c"]
    labels = {f"{stem.replace('images', 'labels')}.txt": YOLO for stem in stems}
    make(tmp_path, labels | {"data.yaml": text.format(tmp_path)}, [f"{s}.jpg" for s in stems])
    for path in (tmp_path, tmp_path / "data.yaml"):
        assert [image.source.name for image in read_dataset(path, split=split).images] == [expected]


@pytest.mark.parametrize(
    ("image", "label", "written"),
    [("café.jpg", "猫", "猫"), ("Bo's nuts & bolts.jpg", "<5", "<5"), ("a.jpg", "R&D", "R&amp;D")],
)
def test_imglab_declares_latin_1_writes_utf_8_and_escapes_nothing(tmp_path, image, label, written):
    box = f"<box top='5' left='10' width='20' height='20'><label>{written}</label></box>"
    text = (
        "<?xml version='1.0' encoding='ISO-8859-1'?>\n<?xml-stylesheet href='a.xsl'?>\n"
        f"<dataset><images><image file='{image}' width='80'>{box}</image></images></dataset>"
    )
    dataset = read(tmp_path, {"x.xml": text}, [image])
    assert (names_of(dataset), boxes_of(dataset)) == ([image], [(label, CAT[1])])


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "cat 10 5 30 25"},
        {"a.txt": "684,8,273,116,0,0,0,0"},
        {"a.txt": "0 10 5 30 25"},
        {"x.json": {"boxes": []}},
        {"x.xlsx": "PK"},
    ],
)
def test_a_file_in_no_known_format_is_called_that(tmp_path, files):
    (name,) = files
    for path in (make(tmp_path, files), tmp_path / name):
        with pytest.raises(HogdetError, match=f"{name}: it is in no known label format") as error:
            read_dataset(path)
        assert "YOLO" not in str(error.value)


def test_an_object_with_pieces_and_a_box_is_one_object(tmp_path):
    """Datumaro and CVAT keep a COCO object as its polygons and its box, in one group."""
    pieces = [10, 5, 15, 5, 15, 25], [25, 5, 30, 5, 30, 25]
    document = datumaro()
    cat, dog = (shapes := document["items"][0]["annotations"])
    shapes += [{"type": "polygon", "label_id": 0, "points": each, "group": 7} for each in pieces]
    cat["group"] = dog["group"] = 7
    assert boxes_of(read(tmp_path / "with", {"x.json": document})) == BOXES
    shapes.remove(cat)
    assert boxes_of(read(tmp_path / "without", {"x.json": document})) == [DOG, CAT]
    polygons = "".join(
        f'<polygon label="cat" group_id="7" points="{str(each)[1:-1]}"/>' for each in pieces
    )
    xml = f'<annotations><image name="a.jpg">{polygons}</image></annotations>'
    assert boxes_of(read(tmp_path / "cvat", {"x.xml": xml})) == [CAT]


def test_several_boxes_in_a_group_are_several_objects(tmp_path):
    document = datumaro()
    for shape in document["items"][0]["annotations"]:
        shape |= {"group": 1, "label_id": None}
    assert boxes_of(read(tmp_path, {"x.json": document})) == [("object", box) for _, box in BOXES]


@pytest.mark.parametrize("name", ["is_crowd", "IsCrowd", "ignored"])
def test_a_crowd_is_ignored_however_it_is_spelled(tmp_path, name):
    shape = f'<box xtl="1" ytl="1" xbr="9" ybr="9"><attribute name="{name}">true</attribute></box>'
    xml = f'<annotations><image name="a.jpg">{shape}</image></annotations>'
    for number, files in enumerate([{"x.json": datumaro(**{name: True})}, {"x.xml": xml}]):
        assert read(tmp_path / str(number), files).images[0].ignore.all()


def test_a_box_that_is_merely_occluded_in_cvat_is_an_object_in_its_mot_export(tmp_path):
    rows = "1,1,10,5,20,20,1,1,0.0\n1,2,40,10,30,20,0,1,1.0\n"
    dataset = read(tmp_path, {"gt/gt.txt": rows, "gt/labels.txt": "nut"}, ["img1/000001.png"])
    assert dataset.images[0].ignore.tolist() == [False, True]


@pytest.mark.parametrize(
    ("pattern", "numbers", "frame", "expected"),
    [
        ("out{}", range(1, 13), 2, 2),
        ("cam2_{}_rgb", [0, 1, 9, 10], 10, 9),
        ("DSC_{}", range(98, 103), 3, 100),
        ("out{}", [5, 10, 15], 10, 10),
    ],
)
def test_mot_frames_follow_the_numbers_in_their_names(tmp_path, pattern, numbers, frame, expected):
    images = [f"img1/{pattern.format(number)}.png" for number in numbers]
    dataset = read(tmp_path, {"gt/gt.txt": f"{frame},1,11,11,20,20,1,1,1\n"}, images)
    (name,) = (image.name for image in dataset.images if len(image.boxes))
    assert name == f"img1/{pattern.format(expected)}.png"


@pytest.mark.parametrize("cell", ["", "nan", "inf", "x", '"1,102"'])
def test_a_bad_mot_cell_is_named(cell):
    with pytest.raises(ValueError, match=r"(value 3|102.) on line 1"):
        list(mot.parse(f"1,1,{cell},20,30,60,1,1,1"))


@pytest.mark.parametrize("line", ['1,1,"1,102.5",2,3,6', "1;1;1.102,5;2;3;6;;", "1 1 1102,5 2 3 6"])
def test_mot_numbers_as_spreadsheets_write_them(line):
    assert next(mot.parse(line, first_pixel=0)).corners == (1102.5, 2, 1105.5, 8)


def test_a_mot_files_other_numbers_show_what_a_point_means():
    (row,) = mot.parse("1;1;1.020;2,5;3;6", first_pixel=0)
    assert row.corners[0] == 1020 and next(mot.parse("1 1 1.020 2 3 6", 0)).corners[0] == 1.02


def test_dota_corners_may_have_exponents(tmp_path):
    text = "1e1 5 3.0E+1 5 30 25 +10 25 cat 0\n40 1.4e-14 70 1.4e-14 70 30 40 30 2euro 0\n"
    assert boxes_of(read(tmp_path, {"a.txt": text})) == [CAT, ("2euro", [40, 0, 70, 30])]


def test_a_null_label_from_via_is_no_class_called_none(tmp_path):
    document = via()
    (entry,) = document.values()
    attributes = entry["regions"][1]["region_attributes"]
    attributes |= dict.fromkeys(attributes)
    assert read(tmp_path, {"x.json": document}).class_names == ("cat", "object")
