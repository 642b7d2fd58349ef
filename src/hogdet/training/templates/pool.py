"""One template's training samples, within a fixed amount of memory."""

import numpy as np

from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.learn.logistic import fit_logistic
from hogdet.learn.svm import LinearFit, fit_svm
from hogdet.training.data.views import BACKGROUND, Views
from hogdet.training.recipe import TemplateRecipe

COST = 0.3  # C, times the features' total variance.


class Pool:
    """Rows are the positives, then the random negatives, then the mined ones, which come and go."""

    def __init__(
        self, length: int, capacity: int, positives: int, folds: Ints, recipe: TemplateRecipe
    ) -> None:
        self.recipe = recipe
        self.positives, self.sampled, self.count = positives, len(folds), len(folds)
        capacity = max(capacity, self.sampled + 100)
        # Pages that are never written take no memory.
        self._features = np.empty((capacity, length), np.float32)
        self._folds = np.resize(folds, capacity)
        self._alpha = np.zeros(capacity)
        self._images, self._boxes = np.zeros(capacity, int), np.zeros((capacity, 4))
        self._cost = recipe.cost

    @property
    def features(self) -> Floats:
        return self._features[: self.count]

    @property
    def folds(self) -> Ints:
        return self._folds[: self.count]

    @property
    def room(self) -> int:
        return len(self._features) - self.count

    @property
    def mined(self) -> Views:
        """Where the mined negatives were found."""
        rows = slice(self.sampled, self.count)
        images, boxes = self._images[rows], self._boxes[rows]
        mirrored = boxes[:, 2] < boxes[:, 0]
        boxes = np.where(mirrored[:, None], boxes[:, [2, 1, 0, 3]], boxes)
        return Views.upright(images.copy(), boxes, BACKGROUND).mirror(mirrored)

    def add_negatives(self, features: Floats, folds: Ints, image: int, boxes: Boxes) -> None:
        """Add as many as there is room for. A box that was seen in a mirror has x1 < x0."""
        features, folds, boxes = features[: self.room], folds[: self.room], boxes[: self.room]
        rows = slice(self.count, self.count + len(features))
        self._features[rows], self._folds[rows], self._alpha[rows] = features, folds, 0
        self._images[rows], self._boxes[rows] = image, boxes
        self.count += len(features)

    def make_room(self, wanted: int, fit: LinearFit) -> None:
        """Drop the mined negatives that score lowest, moving later rows into their places."""
        dropped = min(wanted - self.room, self.count - self.sampled)
        if dropped > 0:
            scores = self.features[self.sampled :] @ fit.weights
            leaving = self.sampled + np.argsort(scores, kind="stable")[:dropped]
            self.count -= dropped
            holes, movers = (
                leaving[leaving < self.count],
                np.setdiff1d(self.count + np.arange(dropped), leaving),
            )
            for column in (self._features, self._folds, self._alpha, self._images, self._boxes):
                column[holes] = column[movers]

    def fit(self, without_fold: int | None = None, *, rough: bool = False) -> LinearFit:
        """Fit the recipe's linear learner, starting from the last fit on all folds."""
        recipe = self.recipe
        positive = np.arange(self.count) < self.positives
        used = self.folds != without_fold
        if not (used[positive].any() and used[~positive].any()):
            used[:] = True
        signs = np.where(positive, 1, -1)
        if recipe.learner == "logistic":
            return fit_logistic(
                self.features[used], signs[used], rate=recipe.rate, iterations=recipe.iterations,
                settle=recipe.settle, activation=recipe.activation,
            )  # fmt: skip
        fit = fit_svm(
            self.features,
            signs,
            self._costs(positive) * used,
            alpha=self._alpha[: self.count],
            squared=recipe.learner == "squared-svm",
            tolerance=0.5 if rough else 0.2,
        )
        if without_fold is None:
            self._alpha[: self.count] = fit.alpha
        return fit

    def _costs(self, positive: Flags) -> Floats:
        """Unless the recipe gives C, scale it to the features' spread."""
        if self._cost is None:
            sample = self._features[: self.sampled : self.sampled // 200 + 1]
            self._cost = COST / max(float(sample.var(axis=0).sum()), 1e-6)
        return self._cost * np.where(positive, self.recipe.positive_weight, 1)
