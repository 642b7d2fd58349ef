"""Label Studio's exports of tasks with several annotations, pictures or tools, and of video."""

import numpy as np
import pytest
from fakes import write_video
from label_samples import boxes_of, make

from hogdet import HogdetError
from hogdet.core import turned
from hogdet.datasets import read_dataset


def box(x, **more):
    return {"x": x, "y": 10, "width": 20, "height": 20, "rotation": 0} | more


def task(data, results):
    return {"data": data, "annotations": [{"result": results}]}


def lefts(folder, tasks, images):
    dataset = read_dataset(make(folder, {"x.json": tasks}, images, size=(100, 100)))
    return {image.name: image.boxes[:, 0].round().tolist() for image in dataset.images}


@pytest.mark.parametrize("days", [(1, 2), (2, 1)])
def test_the_latest_annotation_is_used_in_whatever_order_they_come(tmp_path, days):
    dates = [{"created_at": f"2025-03-0{day}T10:00:00.000000Z"} for day in days]
    short = [
        {"image": "/data/upload/1/0a1b2c3d-a.png", "annotation_id": day, "label": [box(day)]} | date
        for day, date in zip(days, dates, strict=True)
    ]
    annotations = [{"result": [{"value": row["label"][0]}]} | row for row in short]
    for tasks in (short, [{"data": {"image": "a.png"}, "annotations": annotations}]):
        assert lefts(tmp_path, tasks, ["a.png"]) == {"a.png": [2]}


@pytest.mark.parametrize(
    ("data", "homes"),
    [
        ({"left": "a.png", "right": "b.png"}, [{"to_name": "left"}, {"to_name": "right"}]),
        ({"image1": "a.png", "image2": "b.png"}, [{"to_name": "img-1"}, {"to_name": "img-2"}]),
        ({"pages": ["a.png", "b.png"]}, [{"item_index": 0}, {"item_index": 1}]),
    ],
)
def test_boxes_stay_on_their_own_picture_of_a_task(tmp_path, data, homes):
    results = [home | {"value": box(x)} for home, x in zip(homes, (10, 60), strict=True)]
    found = lefts(tmp_path, [task(data, results)], ["a.png", "b.png"])
    assert found == {"a.png": [10], "b.png": [60]}


def test_a_picture_that_is_only_shown_is_no_background(tmp_path):
    tasks = [task({"guide": "b.png", "image": "a.png"}, [{"to_name": "img", "value": box(10)}])]
    assert lefts(tmp_path, tasks, ["a.png", "b.png"]) == {"a.png": [10]}


def test_a_box_that_may_be_on_either_picture_is_an_error(tmp_path):
    tasks = [task({"before": "a.png", "after": "b.png"}, [{"to_name": "view", "value": box(10)}])]
    with pytest.raises(HogdetError, match="nothing says which 'view' is on"):
        lefts(tmp_path, tasks, ["a.png", "b.png"])


def test_a_class_is_the_leaf_of_a_taxonomy(tmp_path):
    results = [
        {"id": name, "value": box(x, **more)}
        for name, x in (("nut", 10), ("bolt", 60))
        for more in ({}, {"taxonomy": [["parts", name]]})
    ]
    make(tmp_path, {"x.json": [task({"image": "a.jpg"}, results)]})
    assert [name for name, _ in boxes_of(read_dataset(tmp_path))] == ["nut", "bolt"]


def read_video(folder, keys, rate):
    """Two seconds at ten frames a second, of 100x50. A key frame is (frame, enabled, box)."""
    write_video(folder / "clip.mkv", range(0, 2000, 100), size=(100, 50))
    sequence = [at | {"frame": n, "enabled": on, "time": n / rate} for n, on, at in keys]
    result = {"type": "videorectangle", "value": {"sequence": sequence, "labels": ["part"]}}
    tasks = [task({"video": "/data/upload/1/0a1b2c3d-clip.mkv"}, [result])]
    return read_dataset(make(folder, {"x.json": tasks}, []))


@pytest.mark.parametrize("rate", [10, 24, 30])
def test_a_videos_boxes_move_between_key_frames_at_the_projects_own_rate(tmp_path, rate):
    dataset = read_video(tmp_path, [(1, True, box(10)), (1 + rate, False, box(50))], rate)
    assert dataset.class_names == ("part",)
    boxes = np.concatenate([image.boxes for image in dataset.images])
    assert boxes == pytest.approx(np.array([[x, 5, x + 20, 15] for x in range(10, 51, 4)]))


def test_a_videos_box_is_absent_until_its_next_key_frame_and_then_stays(tmp_path):
    keys = [
        (3, False, box(10)),
        (15, True, box(30, rotation=350)),
        (17, True, box(30, rotation=30)),
    ]
    images = read_video(tmp_path, keys, 10).images
    assert [len(image.boxes) for image in images] == [0, 0, 1] + [0] * 11 + [1] * 6
    angles = [turned.measures(image.corners)[0, 4] for image in images[14:]]
    assert angles == pytest.approx([-10, 10, 30, 30, 30, 30])
