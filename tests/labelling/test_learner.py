import threading

import numpy as np
import pytest
from labelling_browsers import eventually
from labelling_fakes import SQUARES, SquareDetector, opened, write_picture, write_yolo
from PIL import Image
from scenes import labelled_set

from hogdet import HogdetError
from hogdet.core.boxes import iou
from hogdet.datasets import read_dataset
from hogdet.datasets.formats.page import Box, Sheet
from hogdet.labelling import Learner, choice
from hogdet.labelling.suggestions import Suggestion, unanswered


@pytest.fixture
def workspace(folder):
    return opened(folder)


def finish(workspace, names):
    for name in names:
        workspace.edit(f"{name}.png", {"x": Box(SQUARES[0], 0)}, complete=True)


def places(offer):
    return [each.corners for each in offer.suggestions]


def test_one_box_brings_the_rest_and_a_rejection_teaches(workspace, fits):
    learner = fits.learner(workspace)
    assert places(learner.suggest("a.png")) == []
    workspace.edit("a.png", {"x": Box(SQUARES[0], 0)})
    assert places(learner.suggest("a.png")) == SQUARES[1:]
    assert places(learner.suggest("b.png")) == SQUARES
    assert len(fits.quick) == 1

    workspace.edit("a.png", {"y": Box(SQUARES[2], 0, "rejected")})
    assert places(learner.suggest("a.png")) == [SQUARES[1], SQUARES[3]]
    (image,) = fits.quick[-1].images
    assert (image.complete, len(image.boxes)) == (False, 1)
    assert image.rejected.tolist() == [list(SQUARES[2])]


def test_training_takes_over_at_three_pictures_and_only_follows_changes(workspace, fits):
    learner = fits.learner(workspace)
    finish(workspace, "ab")
    assert not learner.step()
    finish(workspace, "c")
    assert learner.step()
    assert not learner.step()
    finish(workspace, "d")
    learner.step()
    assert (len(learner.trained.finished), learner.trained.score) == (4, 0.4)
    assert places(learner.suggest("e.png")) == SQUARES
    assert not fits.quick


def test_a_new_class_goes_to_the_quick_learner(workspace, fits):
    learner = fits.learner(workspace)
    finish(workspace, "abc")
    learner.step()
    workspace.name_class("unused")
    workspace.edit("d.png", {"x": Box(SQUARES[0], workspace.name_class("nut"))})
    learner.suggest("d.png")
    assert [(len(dataset), dataset.class_names) for dataset in fits.quick] == [(1, ("nut",))]


def test_boxes_under_review_do_not_change_with_the_model(workspace, fits):
    thresholds = iter([0.1, 0.2])
    learner = Learner(
        workspace, train=lambda data, _: SquareDetector(("object",), threshold=next(thresholds))
    )
    finish(workspace, "abc")
    learner.step()
    learner.suggest("e.png")
    finish(workspace, "d")
    learner.step()
    assert learner.suggest("e.png", same_model=True).threshold == 0.1
    assert learner.suggest("e.png").threshold == 0.2


def test_an_offer_under_review_gains_only_what_can_move_nothing(workspace, fits):
    learner = fits.learner(workspace)

    def after(key, box):
        workspace.edit("a.png", {key: box})
        offer = learner.suggest("a.png", same_model=True)
        return [(each.corners, each.class_id) for each in offer.suggestions], len(fits.quick)

    learner.suggest("a.png")
    rest = [(square, 0) for square in SQUARES[1:]]
    assert after("x", Box(SQUARES[0], 0)) == (rest, 1)
    assert after("y", Box((0, 0, 9, 9), 0)) == (rest, 1)
    assert after("z", Box(SQUARES[1], 0, "rejected")) == (rest[1:], 1)
    assert after("n", Box((9, 9, 20, 20), workspace.name_class("nut"))) == (
        [rest[1], rest[2]],
        2,
    )
    assert [each.class_id for each in learner.suggest("a.png").suggestions] == [1, 1]


def test_unlabelled_pictures_are_learned_last_and_give_way_to_a_change(workspace, fits):
    def train(dataset, progress):
        if dataset.unlabelled and not workspace.sheet("d.png").boxes:
            finish(workspace, "d")
            progress("Learning", 0, 1)
        return fits.train(dataset, progress)

    finish(workspace, "abc")
    learner = Learner(workspace, from_examples=fits.from_examples, train=train)
    thread = threading.Thread(target=learner.run)
    thread.start()
    try:
        eventually(lambda: bool(learner.trained and learner.trained.self_trained))
    finally:
        learner.stop()
        thread.join()
    assert [(len(data), len(data.unlabelled)) for data in fits.full] == [(3, 0), (4, 0), (4, 1)]


def test_a_given_model_serves_until_it_is_beaten(workspace, fits):
    learner = fits.learner(workspace, SquareDetector(("object",), ap50=0.35))
    assert places(learner.suggest("a.png")) == SQUARES
    finish(workspace, "abc")
    learner.step()
    assert learner.given
    finish(workspace, "d")
    learner.step()
    assert not learner.given


def test_the_next_picture_is_the_least_sure_that_can_be_read(folder, fits):
    write_picture(folder / "f.png", [0.5, 0.45, 0.6])
    write_picture(folder / "g.png", [1, 1, 1, 1])
    (folder / "h.png").write_text("damaged")
    workspace = opened(folder)
    learner = fits.learner(workspace)
    finish(workspace, "abc")
    learner.step()
    assert learner.next_picture() == "f.png"
    finish(workspace, "def")
    assert learner.next_picture() == "g.png"
    assert learner.next_picture(after="g.png") is None


def test_unranked_pictures_come_from_all_over_the_folder():
    assert "".join(choice.spread_out(list("abcdefghi"), list("bcdefghi"))) == "iecgbdfh"


def test_the_test_split_is_not_learned(folder, fits):
    for split, names in (("train", "abc"), ("test", "d")):
        rows = "".join(f"{name}.png,nut,1,2,30,40\n" for name in names)
        (folder / f"{split}.csv").write_text("filename,class,xmin,ymin,xmax,ymax\n" + rows)
    workspace = opened(folder)
    fits.learner(workspace).step()
    assert [image.name for image in fits.full[0].images] == ["a.png", "b.png", "c.png"]


def test_a_split_that_is_opened_by_itself_is_learned(tmp_path, fits):
    write_yolo(tmp_path, {"train/a": [0], "val/b": [0]}, ["nut"])
    workspace = opened(tmp_path / "images" / "val")
    workspace.edit("b.png", {"x": Box(SQUARES[1], 0)})
    assert places(fits.learner(workspace).suggest("b.png")) == SQUARES[2:]
    assert len(read_dataset(workspace.folder, split="test").images[0].boxes) == 2
    assert [image.name for image in read_dataset(tmp_path).images] == ["images/train/a.png"]


def test_a_failed_training_is_told_and_not_repeated(workspace):
    def train(dataset, progress):
        raise HogdetError("the boxes are too small")

    learner = Learner(workspace, train=train)
    finish(workspace, "abc")
    assert (learner.step(), learner.step()) == (True, False)
    with pytest.raises(HogdetError, match="too small"):
        learner.detector()


def test_training_blocks_nothing_and_can_be_stopped(workspace, fits):
    began = threading.Event()

    def train_for_ever(dataset, progress):
        while not threading.Event().wait(0.001):
            progress("Learning", 0, 1)
            began.set()

    learner = Learner(workspace, from_examples=fits.from_examples, train=train_for_ever)
    finish(workspace, "abc")
    thread = threading.Thread(target=learner.step, daemon=True)
    thread.start()
    assert began.wait(30)
    finish(workspace, "d")
    assert places(learner.suggest(learner.next_picture())) == SQUARES
    learner.stop()
    thread.join(30)
    assert not thread.is_alive()


def test_the_real_learners_find_kites(tmp_path):
    scenes = labelled_set(4).images
    for number, scene in enumerate(scenes):
        Image.fromarray(scene.pixels()).save(tmp_path / f"{number}.png")
    workspace = opened(tmp_path)
    learner = Learner(workspace)

    def found(number):
        suggestions, threshold = learner.suggest(f"{number}.png")
        sure = np.array([each.corners for each in suggestions if each.confidence >= threshold])
        return (iou(scenes[number].boxes, sure).max(axis=1) > 0.5).tolist()

    workspace.edit("0.png", {"0": Box(tuple(map(round, scenes[0].boxes[0])), 0)})
    assert found(0) == [False, True, True, True]
    for number, scene in enumerate(scenes[:3]):
        boxes = {str(key): Box(tuple(box), 0) for key, box in enumerate(scene.boxes)}
        workspace.edit(f"{number}.png", boxes, complete=True)
    learner.step()
    assert all(found(3))
    assert learner.trained.score > 0.8
    assert Learner(workspace).trained.detector.fingerprint == learner.trained.detector.fingerprint


def test_a_place_is_suggested_once_and_never_in_an_ignore_region():
    best, second_class = Suggestion(SQUARES[0], 0, 0.9), Suggestion(SQUARES[0], 1, 0.6)
    nested, ignored = Suggestion((50, 40, 80, 60), 1, 0.5), Suggestion(SQUARES[1], 0, 0.5)
    sheet = Sheet({"x": Box((150, 0, 400, 300), 0, "ignore")})
    assert unanswered([best, second_class, nested, ignored], sheet) == [best, nested]
