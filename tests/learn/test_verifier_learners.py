import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from hogdet.learn.calibration import fit_calibration
from hogdet.learn.kernel import GaussianKernel
from hogdet.learn.network import Lessons, Network
from hogdet.learn.ridge import fit_ridge
from hogdet.learn.subspace import principal_subspace


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype("f4")


@pytest.mark.parametrize("shape", [(40, 100), (300, 20)])
def test_ridge_agrees_with_scikit_learn_and_ignores_each_fold(shape):
    features, targets, folds = normal(*shape), normal(shape[0], 4, seed=1), np.arange(shape[0]) % 2
    without_first, _, whole = fit_ridge(features, targets, 0.5, folds, 2, threads=1)
    alpha = 0.5 * features.var(axis=0).sum()
    peer = Ridge(alpha).fit(features, targets)
    np.testing.assert_allclose(whole, np.column_stack([peer.coef_, peer.intercept_]), atol=3e-3)
    centred = (features - features.mean(0))[1::2], (targets - targets.mean(0))[1::2]
    np.testing.assert_allclose(
        without_first[:, :-1], Ridge(alpha, fit_intercept=False).fit(*centred).coef_, atol=3e-3
    )


def test_calibration_recovers_each_class_s_sigmoid():
    random = np.random.default_rng(0)
    scores, classes = random.normal(size=20000), random.integers(2, size=20000)
    right = random.random(20000) < 1 / (1 + np.exp(-np.where(classes, 4 * scores - 1, 2 * scores)))
    fitted = fit_calibration(scores, right, np.ones(20000), classes, 2)
    np.testing.assert_allclose([fitted.slopes, fitted.intercepts], [[2, 4], [0, -1]], atol=0.15)


def test_separable_scores_are_not_called_certain():
    scores = np.array([-1.2, -1, -0.9, 0.8, 1.1])
    probability = fit_calibration(scores, scores > 0, np.ones(5)).probability(scores)
    assert ((probability > 0.5) == (scores > 0)).all()
    assert probability.max() < 0.9


def test_nystrom_features_reproduce_the_kernel():
    landmarks = normal(150, 10)
    kernel = GaussianKernel.around(landmarks)
    features = kernel(landmarks) @ kernel.nystrom()
    np.testing.assert_allclose(
        features @ features.T, rbf_kernel(landmarks, gamma=kernel.gamma), atol=5e-3
    )


def test_the_subspace_holds_low_rank_samples_even_with_repeats():
    samples = normal(200, 10) @ normal(10, 300, seed=1)
    basis = principal_subspace(samples, 80, threads=2)
    np.testing.assert_allclose(samples @ basis.T @ basis, samples, atol=0.05)


def test_the_network_learns_what_no_line_can():
    inputs = normal(2000, 2) / 2
    inside = inputs[:, 0] * inputs[:, 1] > 0
    offsets = np.abs(inputs[:, [0, 1, 0, 1]]) / 4
    network = Network(2, 32, 1, steps=400, seed=0)
    network.train(
        Lessons(inputs, inside[:, None].astype("f4"), offsets, np.ones((2000, 2), "f4")),
        np.arange(1500),
        until=1,
    )
    outputs = network(inputs[1500:])
    assert np.mean((outputs[:, 0] > 0) == inside[1500:]) > 0.93
    assert np.abs(outputs[:, 1:] - offsets[1500:]).mean() < 0.02
