import tracemalloc

import motmetrics
import numpy as np
import pytest

from hogdet import HogdetError
from hogdet.core.boxes import iou
from hogdet.evaluation.tracks import TrackTable, evaluate_track_files, evaluate_tracks


def files(tmp_path, found, truth):
    for name, rows in (("found.txt", found), ("gt.txt", truth)):
        (tmp_path / name).write_text("\n".join(rows))
    return tmp_path / "found.txt", tmp_path / "gt.txt"


def test_a_case_worked_by_hand(tmp_path):
    truth = [f"{frame},7,10,10,20,40,1,-1,-1,-1" for frame in range(1, 6)]
    found = ["1,1,10,10,20,40", "2,1,11,10,20,40", "4,2,10,10,20,40", "5,2,90,10,20,40"]
    result = evaluate_track_files(*files(tmp_path, found, truth))
    assert (result.misses, result.false_alarms, result.switches) == (2, 1, 1)
    assert (result.mota, result.idf1) == pytest.approx((1 / 5, 4 / 9))
    assert evaluate_track_files(*files(tmp_path, [], truth)).mota == 0


def test_boxes_on_distractors_are_forgiven_and_those_on_cars_are_not(tmp_path):
    truth = ["1,1,1,1,9,9,1,1,1", "1,2,21,1,9,9,0,7,1", "1,3,41,1,9,9,0,3,1"]
    result = evaluate_track_files(*files(tmp_path, truth, truth))
    assert (result.true_boxes, result.matches, result.false_alarms) == (1, 1, 1)


def test_detections_without_identities_are_refused(tmp_path):
    with pytest.raises(HogdetError, match=r"found\.txt: frame 1 has 2 boxes with the id -1"):
        evaluate_track_files(*files(tmp_path, ["1,-1,1,1,9,9"] * 2, ["1,1,1,1,9,9"]))


@pytest.mark.parametrize("seed", range(8))
def test_figures_agree_with_motmetrics(seed):
    random = np.random.default_rng(seed)
    corners = (random.uniform(0, 300, (6, 2)) + random.normal(0, 3, (40, 6, 2)).cumsum(0)).reshape(
        -1, 2
    )
    truth = TrackTable(np.arange(240) // 6, np.arange(240) % 6, np.c_[corners, corners + 40])
    swapped = (truth.track_id + truth.frame // random.integers(8, 30)) % 7
    found = TrackTable(truth.frame, swapped, truth.xyxy + random.normal(0, 5, (240, 4)))
    truth, found = (each.select(random.random(240) < 0.85) for each in (truth, found))

    events = motmetrics.MOTAccumulator(auto_id=True)
    for frame in range(40):
        true, seen = truth.select(truth.frame == frame), found.select(found.frame == frame)
        overlap = iou(true.xyxy, seen.xyxy)
        events.update(true.track_id, seen.track_id, np.where(overlap >= 0.5, 1 - overlap, np.nan))
    theirs = motmetrics.metrics.create().compute(events, metrics=["mota", "idf1", "num_switches"])
    ours = evaluate_tracks(found, truth)
    assert [ours.mota, ours.idf1, ours.switches] == pytest.approx(theirs.iloc[0].tolist())


def test_scoring_many_short_tracks_takes_little_memory():
    ids = np.repeat(np.arange(3000), 2)
    frames, left = ids // 4 * 2 + np.tile([0, 1], 3000), ids % 4 * 100.0
    table = TrackTable(frames, ids, np.column_stack([left, left, left + 50, left + 50]))
    tracemalloc.start()
    try:
        assert evaluate_tracks(table, table).idf1 == 1
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("cell", ["", "nan", "inf", "left"])
def test_a_bad_cell_is_named(tmp_path, cell):
    truth = ["1,1,5,20,30,60,1,1,1", f"2,1,{cell},20,30,60,1,1,1"]
    with pytest.raises(HogdetError, match=r"gt\.txt: .*line 2"):
        evaluate_track_files(*files(tmp_path, truth[:1], truth))


def test_cvats_truth_counts_pixels_from_0(tmp_path):
    paths = files(tmp_path, ["1,1,15,12,16,16,0.9,-1,-1,-1"], ["1,1,10,10,16,16,1,1,1.0"])
    assert evaluate_track_files(*paths).matches == 0
    (tmp_path / "labels.txt").write_text("ant")
    assert evaluate_track_files(*paths).matches == 1
