import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from hogdet.core import turned
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.datasets.dataset import Dataset, LabelledImage
from hogdet.evaluation import evaluate_detections
from hogdet.evaluation.matching import FALSE_ALARM, IGNORED, match


def as_boxes(boxes):
    return np.array(boxes, float).reshape(-1, 4)


def labelled(boxes, class_id=0, ignore=False):
    count = len(boxes)
    ids, flags = np.full(count, class_id), np.full(count, ignore)
    return LabelledImage("image", None, (500, 500), as_boxes(boxes), ids, flags)


def detected(boxes, confidence, class_id=0, names=("thing",)):
    confidence = np.array(confidence, float)
    ids = np.full(len(boxes), class_id)
    return Detections(as_boxes(boxes), confidence, confidence, ids, names, (500, 500))


def from_xywh(records):
    boxes = as_boxes([record["bbox"] for record in records])
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def to_xywh(box):
    return [*box[:2], *(box[2:] - box[:2])]


A, B, C = [0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10]


def test_a_true_box_is_found_once_and_an_ignore_region_any_number_of_times():
    truth = as_boxes([A, [20, 0, 60, 10]])
    matches = match(as_boxes([A, A, B, C, [0, 20, 9, 29]]), truth, np.array([False, True]))
    assert matches.tolist() == [0, FALSE_ALARM, IGNORED, IGNORED, FALSE_ALARM]


def test_a_case_worked_by_hand():
    found = [detected([A, C, B], [0.95, 0.65, 0.35])]
    result = evaluate_detections(found, Dataset((labelled([A, B]),), ("thing",)), 0.5)
    assert (result.precision, result.recall, result.f1) == (0.5, 0.5, 0.5)
    assert result.ap50 == result.ap == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert result.miss_rate == pytest.approx((0.5**8 * 0.25) ** (1 / 9))
    assert result.calibration_error == pytest.approx((0.05 + 0.65 + 0.65) / 3)
    assert json.loads(json.dumps(result.to_dict()))["classes"]["thing"]["false_alarms"] == 1
    assert "found 1 of 2" in repr(result)


def test_counts_are_judged_for_each_image_and_class_outside_ignore_regions():
    names = "cat", "dog"
    images = labelled([A, B], [0, 1]), labelled([A, B], 0, [False, True]), labelled([A])
    found = [
        detected([A, B], [0.9, 0.9], 0, names),  # a cat too many and a dog too few
        detected([C, B, A], [0.9, 0.9, 0.4], 0, names),  # the right number, in the wrong place
        detected([], [], 0, names),
    ]
    result = evaluate_detections(found, Dataset(images, names), 0.5)
    assert (result.count_error, result.counted_exactly) == (3 / 4, 1 / 3)
    assert result.to_dict()["classes"]["dog"]["counted_exactly"] == 2 / 3


@pytest.mark.parametrize("seed", range(4))
def test_average_precision_agrees_with_pycocotools(seed):
    random = np.random.default_rng(seed)
    names = ("a", "b", "never labelled")
    images, found, annotations, results = [], [], [], []
    for image_id in range(6):
        corners = random.uniform(0, 150, (12, 2))
        boxes = np.hstack([corners, corners + random.uniform(20, 60, (12, 2))])
        images.append(labelled(boxes, random.integers(2, size=12), random.random(12) < 0.2))
        count = random.choice([0, 15, 400])
        guesses = boxes[random.integers(12, size=count)] + random.normal(0, 3, (count, 4))
        scores = random.random(count).round(2)
        found.append(detected(guesses, scores, random.integers(3, size=count), names))
        for box, class_id, crowd in zip(boxes, images[-1].class_id, images[-1].ignore, strict=True):
            record = {"image_id": image_id, "category_id": class_id, "bbox": to_xywh(box)}
            annotations.append({**record, "id": len(annotations) + 1, "area": 1, "iscrowd": crowd})
        for box, class_id, score in zip(guesses, found[-1].class_id, scores, strict=True):
            record = {"image_id": image_id, "category_id": class_id, "bbox": to_xywh(box)}
            results.append({**record, "score": score})
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(6)],
        "categories": [{"id": number} for number in range(3)],
        "annotations": annotations,
    }
    coco.createIndex()
    peer = COCOeval(coco, coco.loadRes(results), "bbox")
    peer.evaluate(), peer.accumulate(), peer.summarize()
    ours = evaluate_detections(found, Dataset(tuple(images), names), 0.5)
    assert [ours.ap, ours.ap50] == pytest.approx(peer.stats[:2], abs=1e-9)


def test_acf_gets_its_known_miss_rate(shared_data):
    truth = json.loads((shared_data / "people/test.json").read_bytes())
    results = json.loads((shared_data / "people/acf_detections.json").read_bytes())
    images, found = [], []
    for image in truth["images"]:
        objects = [each for each in truth["annotations"] if each["image_id"] == image["id"]]
        boxes = [each for each in results if each["image_id"] == image["id"]]
        images.append(labelled(from_xywh(objects)))
        found.append(detected(from_xywh(boxes), [box["score"] for box in boxes]))
    result = evaluate_detections(found, Dataset(tuple(images), ("person",)), 0)
    assert result.miss_rate == pytest.approx(0.1758, abs=5e-5)
    assert result.ap50 == pytest.approx(0.8781, abs=5e-5)


@pytest.mark.parametrize(("width", "miss_rate"), [(25, 0), (200, 1)])
def test_only_standing_shapes_are_forgiven_their_width(width, miss_rate):
    truth = Dataset((labelled([[-width / 2, 0, width / 2, 100]]),), ("thing",))
    result = evaluate_detections([detected([[-30, 0, 30, 100]], [0.9])], truth, 0.5)
    assert result.miss_rate == pytest.approx(miss_rate, abs=1e-9)
    assert result.ap50 == 0


def test_turned_overlap_counts_only_where_both_sides_are_turned():
    true = turned.from_measures(np.array([[100.0, 100, 100, 20, 45], [300, 100, 100, 20, 89]]))
    seen = turned.from_measures(np.array([[100.0, 100, 100, 20, -45], [300, 100, 95, 22, -89]]))
    upright = labelled(turned.enclosing(true)), detected(turned.enclosing(seen), [0.9, 0.8])

    def score(image, found):
        return evaluate_detections([found], Dataset((image,), ("thing",)), 0.5)

    image, found = replace(upright[0], corners=true), upright[1].with_boxes(seen)
    assert score(image, found).recall == 0.5
    assert list(score(image, found).measuring.values()) == pytest.approx([0.05, 0.1, 2])
    assert score(image, upright[1]).recall == score(upright[0], found).recall == 1
    assert score(replace(image, corners=turned.corners(image.boxes)), found).recall == 1


def test_thousands_of_objects_in_one_image_all_count():
    corners = np.mgrid[0:1000:20, 0:1000:20].reshape(2, -1).T
    boxes = np.hstack([corners, corners + 10])
    found = [detected(boxes, np.linspace(1, 0.6, len(boxes)))]
    result = evaluate_detections(found, Dataset((labelled(boxes),), ("thing",)), 0.5)
    assert (result.ap50, result.f1) == (1, 1)


def test_classes_pair_by_name_and_a_lone_class_with_any_other():
    truth = Dataset((labelled([A, B], [0, 1]),), ("cat", "dog"))
    swapped = detected([A, B], [0.9, 0.8], [1, 0], ("dog", "cat"))
    assert evaluate_detections([swapped], truth, 0.5).f1 == 1
    partial = evaluate_detections([detected([B], [0.9], names=("dog",))], truth, 0.5)
    assert (partial.per_class["dog"].ap50, partial.ap50) == (1, 0.5)
    lone = Dataset((labelled([A]),), ("cat",))
    assert evaluate_detections([detected([A], [0.9])], lone, 0.5).f1 == 1
    with pytest.raises(HogdetError, match="finds 'thing' but the labels name 'cat', 'dog'"):
        evaluate_detections([detected([A], [0.9])], truth, 0.5)


def test_backgrounds_alone_count_false_alarms_and_claim_no_ap():
    result = evaluate_detections([detected([A], [0.9])], Dataset((labelled([]),), ()), 0.5)
    assert (result.to_dict()["false_alarms"], result.to_dict()["ap50"]) == (1, None)


def test_scoring_does_not_import_numba():
    check = "import sys, hogdet.evaluation; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
