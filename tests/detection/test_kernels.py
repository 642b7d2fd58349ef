import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hogdet.core import boxes as geometry
from hogdet.detection.offsets import moved, offsets_to
from hogdet.detection.window import Window
from hogdet.kernels.candidates import table_of
from hogdet.kernels.linear.products import products
from hogdet.kernels.nms import greedy_nms
from hogdet.kernels.scan.correlate import window_scores
from hogdet.kernels.search.stages import write_verdicts
from hogdet.kernels.vectors import kernel, loop
from reference import scan
from reference.nms import nms


def within_guards(values):
    """The same values amid NaN, so that one stray read spoils a result."""
    return np.pad(values.astype("f4"), 17, constant_values=np.nan)[(slice(17, -17),) * values.ndim]


@kernel
def correlate(grid, weights, bias, result):
    with window_scores(grid, *result.shape, weights, bias) as scores:
        for y in loop(result.shape[0]):
            for x in loop(result.shape[1]):
                result[y, x] = scores[y, x]


@pytest.mark.parametrize("template", [(1, 1), (2, 9), (3, 2), (4, 4), (7, 3), (11, 5), (23, 2)])
@pytest.mark.parametrize("spare", [(0, 0), (7, 7), (8, 16), (20, 37)])
def test_window_scores_are_dot_products(template, spare):
    random = np.random.default_rng(0)
    weights = random.normal(size=(*template, 5))
    grid = random.normal(size=(template[0] + spare[0], 5, template[1] + spare[1]))
    plain = scan.window_scores(grid.transpose(0, 2, 1), weights, 0.5)
    ours = np.empty(plain.shape, "f4")
    correlate(within_guards(grid), within_guards(weights.T.copy()), 0.5, ours)
    np.testing.assert_allclose(ours, plain, atol=1e-3)


def test_offsets_move_boxes_to_their_targets_within_a_limit():
    boxes, targets = (
        np.array([[10.0, 20, 30, 60]] * 2),
        np.array([[0, 30, 30, 50], [90, 0, 110, 400]]),
    )
    offsets = offsets_to(boxes, targets)
    np.testing.assert_allclose(moved(boxes, offsets), targets, atol=1e-9)
    np.testing.assert_allclose(
        offsets_to(boxes, moved(boxes, offsets, 0.7)), offsets.clip(-0.7, 0.7), atol=1e-9
    )


@pytest.mark.parametrize(
    ("framing", "height"), [("context", 80**0.2 * 20**0.8), ("inside", 20), ("letterbox", 40)]
)
def test_a_box_is_framed_about_its_centre(framing, height):
    frame = Window((32, 48), (16.0, 32.0), framing).frame(np.array([[10, 10, 50, 30]]))
    np.testing.assert_allclose(geometry.centres(frame), [[30, 20]])
    np.testing.assert_allclose(geometry.sizes(frame), [[height / 2, height]])


@pytest.mark.parametrize("classes", [1, 5])
def test_class_scores_are_log_odds(classes):
    logits = np.random.default_rng(0).normal(0, 3, (20, classes))
    shares = np.exp(logits) / (1 + np.exp(logits).sum(axis=1, keepdims=True))
    outputs, scores = np.pad(logits, [(0, 0), (0, 4)]).astype("f4"), np.empty_like(logits)
    write_verdicts(outputs, 1.0, 0, table_of(np.zeros((20, 4))), scores, turned=False)
    np.testing.assert_allclose(scores, np.log(shares / (1 - shares)), atol=1e-5)


@given(st.integers(0, 9), st.integers(1, 70), st.integers(1, 50))
def test_products_are_a_matrix_product(count, length, outputs):
    random = np.random.default_rng(0)
    samples, weights = random.normal(size=(count, length)), random.normal(size=(outputs, length))
    np.testing.assert_allclose(
        products(within_guards(samples), within_guards(weights)), samples @ weights.T, atol=1e-4
    )


@given(st.integers(0, 1000), st.sampled_from([150, 600]), st.floats(0.2, 0.7), st.floats(0.6, 1.0))
def test_nms_agrees_with_the_plain_version(seed, count, overlap, cover):
    random = np.random.default_rng(seed)
    sizes = np.exp(random.uniform(2, 5, (count, 2)))
    boxes = geometry.around(random.uniform(-50, 3 * count, (count, 2)), sizes)
    scores, classes = random.random(count), random.integers(2, size=count)
    kept, _ = greedy_nms(boxes, scores, classes, overlap, cover, False)
    assert kept.tolist() == nms(boxes, scores, classes, overlap, cover).tolist()
    apart = boxes + 1e4 * classes[:, None]
    kept, _ = greedy_nms(boxes, scores, classes, overlap, cover, True)
    assert kept.tolist() == nms(apart, scores, classes, overlap, cover).tolist()


def test_equal_boxes_vote_for_their_mean():
    boxes = np.array([[0.0, 0, 100, 100], [10, 0, 110, 100], [300, 0, 400, 100]])
    _, voted = greedy_nms(boxes, np.array([1.0, 1.0, 0.5]), np.zeros(3, int), 0.4, 1.0, False)
    np.testing.assert_allclose(voted, [[5, 0, 105, 100], [300, 0, 400, 100]])
