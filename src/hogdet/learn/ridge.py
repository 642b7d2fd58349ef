"""Ridge regression."""

import numpy as np

from hogdet.arrays import Floats


def fit_ridge(features: Floats, targets: Floats, penalty: float) -> Floats:
    """Least squares, as float32 (targets, features + 1) with the intercept last.

    `penalty` weighs the squared weights, in units of the features' total variance, so that it
    means the same for any descriptor.
    """
    feature_mean, target_mean = features.mean(axis=0), targets.mean(axis=0)
    centred, residuals = features - feature_mean, (targets - target_mean).astype(np.float32)
    count, length = centred.shape
    # Both forms give the same weights; solve the smaller system.
    gram = centred @ centred.T if count < length else centred.T @ centred
    gram[np.diag_indices_from(gram)] += penalty * np.trace(gram) / count + 1e-6
    if count < length:
        weights = centred.T @ np.linalg.solve(gram, residuals)
    else:
        weights = np.linalg.solve(gram, centred.T @ residuals)
    return np.column_stack([weights.T, target_mean - feature_mean @ weights]).astype(np.float32, "C")
