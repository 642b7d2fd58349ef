import numpy as np
from scenes import labelled_set

from hogdet import Detections
from hogdet.batch import DetectorGroup
from hogdet.core import turned


def test_each_detector_keeps_its_own_threshold(kites):
    photo = labelled_set(1).images[0].pixels()
    strict, lax = kites.with_threshold(1), kites.with_threshold(0.001)
    alone = lax.detect(photo)
    assert len(alone) > len(strict.detect(photo))
    for group in ([strict, lax], [lax, lax]):
        assert np.array_equal(DetectorGroup(group).detect(photo).xyxy, alone.xyxy)


def test_turned_and_upright_boxes_merge_best_first(kites):
    def one(box, confidence):
        sure = np.array([confidence])
        return Detections(np.array([box], float), sure, sure, np.array([0]), ("kite",), (99, 99))

    slanted = turned.from_measures(np.array([[50.0, 50, 40, 4, 45]]))
    parts = [one([35, 35, 65, 65], 0.6), one([0, 0, 1, 1], 0.9).with_boxes(slanted)]
    merged = DetectorGroup([kites, kites]).merge(parts)
    assert (merged.confidence.tolist(), merged.length.round().tolist()) == ([0.9, 0.6], [40, 30])
