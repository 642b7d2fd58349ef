from dataclasses import replace

import numpy as np
import pytest
import supervision

from hogdet import Detections
from hogdet.core import turned

FOUND = Detections(
    np.array([[1.0, 2, 3, 4], [5, 6, 7, 8]]),
    np.array([0.9, 0.5]),
    np.array([2.0, 0]),
    np.array([1, 0]),
    ("cat", "dog"),
    (10, 10),
)


def test_the_columns_hold_plain_values_also_when_empty():
    assert FOUND[0].to_dict() == {
        **{"x0": [1.0], "y0": [2.0], "x1": [3.0], "y1": [4.0]},
        **{"confidence": [0.9], "class_id": [1], "class_name": ["dog"]},
    }
    assert FOUND[:0].to_dict() == {name: [] for name in FOUND.to_dict()}


def test_track_ids_follow_their_rows():
    assert replace(FOUND, track_id=np.array([7, 3]))[1].to_dict()["track_id"] == [3]


def test_supervision_gets_a_copy_that_its_annotators_take():
    theirs = replace(FOUND, track_id=np.array([7, 3])).to_supervision()
    assert (theirs["class_name"].tolist(), theirs.tracker_id.tolist()) == (["dog", "cat"], [7, 3])
    assert supervision.BoxAnnotator().annotate(np.zeros((10, 10, 3), np.uint8), theirs).any()
    assert not np.shares_memory(theirs.xyxy, FOUND.xyxy)
    assert len(FOUND[:0].to_supervision()) == 0


def test_supervision_draws_our_turned_boxes():
    diamonds = np.array([[(5.0, 0), (9, 4), (5, 8), (1, 4)]] * 2)
    theirs = FOUND.with_boxes(diamonds).to_supervision()
    annotator = supervision.OrientedBoxAnnotator(thickness=1)
    drawn = annotator.annotate(np.zeros((10, 10, 3), np.uint8), theirs).any(axis=2)
    assert drawn[2, 7] and not drawn[0, 1]


def test_turned_boxes_are_measured_and_follow_their_rows():
    corners = turned.from_measures(np.array([[5.0, 5, 4, 2, 90], [9, 5, 6, 2, 0]]))
    found = FOUND.with_boxes(corners)
    assert found.xyxy == pytest.approx(np.array([[4, 3, 6, 7], [6, 4, 10, 6]]))
    columns = found.scaled_to((20, 20))[1].to_dict()
    assert [columns[key] for key in ("x1", "length", "width", "angle")] == [[20], [12], [4], [0]]
    assert FOUND.corners is None
    assert found[:0].angle.shape == (0,)
