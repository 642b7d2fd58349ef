"""A Gaussian-kernel machine small enough to run in real time.

An exact one keeps thousands of long support vectors. This one keeps a set of landmarks, which all
lie in the few directions along which the samples vary most, so a sample is projected once and then
compared with short vectors. Whitening its similarities to the landmarks (the Nyström map; Williams
and Seeger 2001) gives features on which a linear SVM acts as a kernel SVM.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hogdet.arrays import Floats, Ints
from hogdet.learn.blocks import multiply
from hogdet.learn.products import products
from hogdet.tune import T


@dataclass(frozen=True, eq=False)
class KernelMap:
    """exp(-gamma * |sample - landmark|²) for each landmark. All arrays are float32."""

    centre: Floats
    basis: Floats
    """(directions, features), orthonormal."""
    landmarks: Floats
    """(landmarks, directions), measured from the centre."""
    gamma: float

    @cached_property
    def _landmark_squares(self) -> Floats:
        return _squares(self.landmarks)

    def __call__(self, samples: Floats) -> Floats:
        centred = samples - self.centre
        projected = products(centred, self.basis)
        exponents = products(projected, self.landmarks)
        exponents *= 2
        exponents -= self._landmark_squares
        exponents -= _squares(centred if T("fullnorm", 0) else projected)[:, None]
        exponents *= self.gamma
        return np.exp(exponents, out=exponents)

    def whitening(self) -> Floats:
        """The matrix that takes similarities to Nyström features."""
        squares = self._landmark_squares
        among = np.exp(self.gamma * (2 * self.landmarks @ self.landmarks.T - squares - squares[:, None]))
        among[np.diag_indices_from(among)] += 1e-3
        return _inverse_of_lower(np.linalg.cholesky(among)).T.astype(np.float32)


def fit_kernel_map(
    samples: Floats,
    typical: Ints,
    landmarks: Ints,
    directions: int,
    gamma: float | None,
    threads: int,
) -> KernelMap:
    """The `typical` rows decide the directions. By default, gamma suits the landmarks' spread."""
    centre = samples[typical].mean(axis=0)
    basis = _principal_subspace(samples[typical] - centre, directions, threads)
    projected = multiply(samples[landmarks] - centre, basis.T, threads)
    spread = max(2 * float(projected.var(axis=0).sum()), 1e-6)  # The mean squared distance.
    return KernelMap(centre, basis, projected, gamma or T("gamma", 1.0) / spread)


def _principal_subspace(centred: Floats, count: int, threads: int) -> Floats:
    """Orthonormal rows that span nearly the `count` leading principal directions.

    Subspace iteration, started from some of the samples. Distances do not depend on which basis
    of the subspace is used, so there is no need for eigenvectors.
    """
    basis = _orthonormal(centred[np.linspace(0, len(centred) - 1, min(count, *centred.shape)).astype(int)])
    for _ in range(T("power", 2) if len(centred) > count else 0):
        coordinates = _orthonormal(multiply(centred, basis.T, threads).T)
        basis = _orthonormal(multiply(centred.T, coordinates.T, threads).T)
    return np.ascontiguousarray(basis)


def _orthonormal(rows: Floats) -> Floats:
    gram = (rows @ rows.T).astype(np.float64)
    # The ridge shrinks a row that repeats the others to nothing, in place of dividing by zero.
    gram[np.diag_indices_from(gram)] += 1e-4 * gram.diagonal().mean() + 1e-12
    return _inverse_of_lower(np.linalg.cholesky(gram)).astype(np.float32) @ rows


def _inverse_of_lower(lower: Floats) -> Floats:
    """By halves, which is several times quicker than an inverse that ignores the zeros."""
    half = len(lower) // 2
    if half < 32:
        return np.linalg.inv(lower)
    inverse = np.zeros_like(lower)
    first = inverse[:half, :half] = _inverse_of_lower(lower[:half, :half])
    second = inverse[half:, half:] = _inverse_of_lower(lower[half:, half:])
    inverse[half:, :half] = -second @ lower[half:, :half] @ first
    return inverse


def _squares(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares
