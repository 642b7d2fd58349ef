"""What training concludes from the labels: their share, the symmetries, and the folds."""

import numpy as np
import pytest
from PIL import ImageDraw, ImageFont
from scenes import clutter, finished, labelled_set

from hogdet import Dataset, Recipe
from hogdet.detection.candidates import Candidates
from hogdet.detection.nms import Suppression
from hogdet.learn.calibration import fit_calibration, sigmoid
from hogdet.training.calibration import calibrate
from hogdet.training.data.folds import make_folds
from hogdet.training.data.images import Images
from hogdet.training.data.symmetry import find_symmetry
from hogdet.training.held_out import HeldOut
from hogdet.training.labelled_share import estimate_share
from hogdet.training.networks.rounds import LOGIT_PRIOR, NetworkLearner
from hogdet.training.plan import make_plan
from hogdet.training.workers import Workers

GRID = np.array(
    [[x, y, x + 20, y + 20] for x in range(0, 400, 40) for y in range(0, 400, 40)], float
)


def estimate(share, usual_logit, spread):
    """From a detector that is as often right as its logits say."""
    random = np.random.default_rng(0)
    logits = random.normal(usual_logit, spread, (6, len(GRID)))
    labelled = random.random(logits.shape) < share * sigmoid(logits)
    truth = Dataset.from_arrays([np.zeros((400, 400), np.uint8)] * 6, [GRID[on] for on in labelled])
    found = [Candidates.of(GRID, each) for each in logits]
    return estimate_share(HeldOut(list(truth.images), found), Suppression())


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_the_labelled_share_is_the_ceiling_on_precision(share):
    result = estimate(share, 0, 4)
    assert result.partial > 0.99
    assert result.share == pytest.approx(share, abs=0.08)


@pytest.mark.parametrize(("usual_logit", "spread"), [(0, 4), (-3, 2)])
def test_the_false_alarms_of_a_weak_model_are_not_missing_labels(usual_logit, spread):
    assert estimate(1, usual_logit, spread).partial < 0.3


def test_a_lone_picture_is_sooner_taken_for_partial():
    def prior(pictures):
        truth = Dataset.from_arrays([np.zeros((400, 400), np.uint8)] * pictures, [GRID] * pictures)
        nothing = [Candidates.of(GRID[:1], np.array([-9.0]))] * pictures
        return estimate_share(HeldOut(list(truth.images), nothing), Suppression()).partial

    assert (prior(1), prior(10)) == pytest.approx((0.6, 0.375))


def test_calibration_sees_through_missing_labels():
    random = np.random.default_rng(0)
    scores = random.normal(0, 3, 5000)
    marked = random.random(5000) < 0.3 * sigmoid(scores)
    calibration = fit_calibration(scores, marked, np.ones(5000), sure=4, share=0.3)
    places = np.array([-2.0, 0, 2])
    assert calibration.probability(places) == pytest.approx(sigmoid(places), abs=0.07)


def symmetry(dataset):
    return find_symmetry(Images(dataset), Recipe(), np.random.default_rng(0), Workers())


def test_words_that_all_differ_are_not_mirrored():
    random, images, boxes = np.random.default_rng(0), [], []
    words = iter(random.integers(1000, 99999, 30).astype(str))
    for _ in range(10):
        image, font = clutter(random), ImageFont.load_default(random.uniform(24, 44))
        draw = ImageDraw.Draw(image)
        boxes.append([])
        for place in (20, 10), (90, 90), (50, 170):
            word = next(words)
            boxes[-1].append(np.add(draw.textbbox(place, word, font), [-4, -4, 4, 4]).tolist())
            draw.rectangle(boxes[-1][-1], "white")
            draw.text(place, word, "black", font)
        images.append(finished(image))
    assert not symmetry(Dataset.from_arrays(images, boxes)).mirror


@pytest.mark.parametrize(
    ("names", "turn", "mirror", "turns"),
    [
        (["kite"], 0, True, False),
        (["kite"], 180, True, True),
        (["right"], 25, False, False),
        (["right", "left", "cross"], 0, False, False),
    ],
)
def test_only_fair_copies_are_made(names, turn, mirror, turns):
    found = symmetry(labelled_set(8, names, turn=turn))
    assert (found.mirror, found.quarter_turns > 0) == (mirror, turns)


@pytest.mark.parametrize("in_order", [False, True])
def test_adding_an_image_moves_no_other_to_another_fold(in_order):
    names = np.random.default_rng(0).choice(list("abcdefgh"), 60)
    names = np.sort(names) if in_order else names

    def folds(count):
        boxes = [[[2 * index, 0, 125, 125]] for index in range(count)]
        images = [np.zeros((130, 130), np.uint8)] * count
        return make_folds(Images(Dataset.from_arrays(images, boxes, names[:count].tolist())), 4)

    final = folds(60).of_image
    for count in range(20, 60, 3):
        assert folds(count).of_image.tolist() == final[:count].tolist()
    assert all(len(set(final[names == name])) > 1 for name in set(names))


def test_a_few_hopeless_held_out_images_neither_silence_a_network_nor_flood_it(kites):
    images = Images(labelled_set(3))
    plan = make_plan(images, Recipe(), np.random.default_rng(0), Workers())
    wrong = Candidates.of(GRID[:20] / 2, np.linspace(-4, 4, 20))
    held_out = NetworkLearner.judged(HeldOut(list(images.dataset.images), [wrong] * 3))
    model, evaluation = calibrate(images, plan, kites.model, held_out)
    assert evaluation.recall == 0
    doubtful, sure = model.calibration.probability(np.array([-1.0, 5.0]))
    assert doubtful < model.threshold < sure


@pytest.mark.parametrize(("count", "expected"), [(10, 0.3), (20000, sigmoid(-3))])
def test_only_many_held_out_results_outweigh_the_prior_of_a_network(count, expected):
    random = np.random.default_rng(0)
    scores = random.normal(0, 3, count)
    right = random.random(count) < sigmoid(scores - 3)
    calibration = fit_calibration(scores, right, np.ones(count), prior=LOGIT_PRIOR, sure=4)
    assert calibration.probability(np.zeros(1)) == pytest.approx(expected, rel=0.3)
