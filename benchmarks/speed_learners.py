"""Learners and sparse coding, each beside its peer. The harness times what `cases` yields."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.decomposition import sparse_encode
from sklearn.svm import LinearSVC
from timing import Case

from hogdet import FHOG, HSC
from hogdet.kernels.pixels.planes import to_planes
from hogdet.learn.dictionary import sparse_codes
from hogdet.learn.logistic import fit_logistic
from hogdet.learn.svm import fit_svm
from hogdet.media.images import list_images, read_image


def cases(data: Path, threads: int) -> Iterator[Case]:
    """A target is the least allowed ratio of the peer's time to ours. Ours are all serial."""
    crops, backgrounds = (
        [read_image(path) for path in list_images(data / "people" / "train" / folder)[:count]]
        for folder, count in (("crops", 600), ("background", 120))
    )
    yield from _learners(crops, backgrounds)
    yield from _coding(crops, backgrounds[0])


def _learners(crops: list[np.ndarray], backgrounds: list[np.ndarray]) -> Iterator[Case]:
    random = np.random.default_rng(0)
    windows = [crop[16:-16, 16:-16] for crop in crops]
    for image in backgrounds:
        for y, x in random.integers(np.subtract(image.shape[:2], (127, 63)), size=(40, 2)):
            windows.append(image[y : y + 128, x : x + 64])
    features = FHOG().transform(windows)
    signs = np.where(np.arange(len(windows)) < len(crops), 1, -1)
    size = "{} x {}".format(*features.shape)

    for loss in ("hinge", "squared_hinge"):
        yield (
            f"Linear SVM, {loss.replace('_', ' ')}, {size}",
            partial(fit_svm, features, signs, 0.01, squared=loss != "hinge"),
            "scikit-learn LinearSVC",
            partial(LinearSVC(C=0.01, loss=loss, dual=True, tol=0.1).fit, features, signs),
            None,
        )

    def plain_descent() -> np.ndarray:
        inputs = (features - features.mean(axis=0)) / features.std(axis=0)
        weights, targets = np.zeros(inputs.shape[1], np.float32), np.float32(signs > 0)
        for _ in range(50):
            errors = (1 + np.tanh(inputs @ weights / 2)) / 2 - targets
            weights -= 0.04 * (errors @ inputs) / len(inputs)
        return weights

    ours = partial(fit_logistic, features, signs, iterations=50)
    yield f"Logistic regression, 50 steps, {size}", ours, "NumPy", plain_descent, 1


def _coding(crops: list[np.ndarray], scene: np.ndarray) -> Iterator[Case]:
    descriptor = HSC(atoms=64, patch=5).fit(crops)
    atoms = descriptor.dictionary.reshape(64, 25)
    grey = np.pad(scene[..., 1], ((0, 480), (0, 640)), "symmetric")[:480, :640]
    patches = sliding_window_view(np.pad(np.float32(grey), 2, "edge"), (5, 5)).reshape(-1, 25)
    product = partial(np.matmul, patches, atoms.T, out=np.empty((len(patches), 64), np.float32))
    planes = to_planes(read_image(grey))[None]
    name, peer = "64 atoms of 5x5, 640x480", "NumPy's matrix product alone"
    yield f"HSC coding, {name}", partial(descriptor.codes, planes), peer, product, 0.5
    yield (
        f"HSC coding, pooling and power, {name}",
        partial(descriptor.grids, planes),
        peer,
        product,
        None,
    )

    some = patches[::60] - patches[::60].mean(axis=1, keepdims=True)
    some = some[some.any(axis=1)]
    yield (
        f"Matching pursuit, 4 atoms, {len(some)} patches",
        partial(sparse_codes, some, atoms, 4),
        "scikit-learn sparse_encode",
        partial(sparse_encode, some, atoms, algorithm="omp", n_nonzero_coefs=4),
        None,
    )
