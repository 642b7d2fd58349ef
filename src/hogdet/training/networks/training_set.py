"""The part of the labelled images that a round of training may learn from."""

from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.detection.candidates import Candidates
from hogdet.learn.calibration import sigmoid
from hogdet.training.data.folds import Folds
from hogdet.training.data.guesses import is_guessed
from hogdet.training.data.images import CROWDING, Images
from hogdet.training.data.poses import Symmetry
from hogdet.training.data.views import Views

# Guessed objects are drawn at most so often for each labelled one.
GUESSES_A_LABEL, ROUGH_GUESSES_A_LABEL = 2.0, 0.5


class Weighted(NamedTuple):
    """Boxes in many images, and how often each should be drawn."""

    image: Ints
    boxes: Boxes
    weights: Floats

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        """So many rows, or none if there are none."""
        if not self.weights.any():
            return np.zeros(0, np.int64)
        return random.choice(len(self.image), count, p=self.weights / self.weights.sum())


class TrainingSet:
    def __init__(
        self,
        images: Images,
        symmetry: Symmetry,
        folds: Folds,
        without: int = -1,
        pull: float = 1.0,
        *,
        rough_guesses: bool = False,
    ) -> None:
        """Everything but the fold `without`. Rough guesses teach the verifier no offsets.

        pull: the largest error that a partial picture's background can have, as it may be objects.
        """
        self.images, self.symmetry, self._folds, self._without = images, symmetry, folds, without
        image, boxes, _ = images.objects
        self.rough_guesses = rough_guesses
        guesses = ROUGH_GUESSES_A_LABEL if rough_guesses else GUESSES_A_LABEL
        self.objects = self.weighted(image, boxes, _object_weights(images, guesses))
        partial = [image.complete is False for image in images.dataset.images]
        self.most_pull = np.where(partial, pull, 1)
        """On the background of each image."""
        self.is_slanted = symmetry.rotation > 0 and not images.oriented
        """Whether upright boxes are turned by more than quarters, for which their slant matters."""
        self._taught = np.flatnonzero([folds.in_image(i) != [without] for i in range(len(images))])

    def teaches(self, image: Ints, points: Floats) -> Flags:
        taught: Flags = self._folds.of(image, points) != self._without
        return taught

    def covers(self, views: Views, points: Floats) -> Flags:
        """`teaches`, for as many points in each view's own coordinates."""
        image = views.image.repeat(points.shape[1])
        return self.teaches(image, views.to_image(points).reshape(-1, 2)).reshape(points.shape[:2])

    def weighted(self, image: Ints, boxes: Boxes, weights: Floats) -> Weighted:
        taught = self.teaches(image, geometry.centres(boxes))
        return Weighted(image[taught], boxes[taught], weights[taught])

    def proposed(self, found: dict[int, Candidates]) -> Weighted:
        """Proposals, the likelier ones more often, and the boxes that a person has rejected."""
        rejected = {
            index: Candidates.of(
                self.images.level(image.rejected), np.full(len(image.rejected), np.inf)
            )
            for index, image in enumerate(self.images.dataset.images)
            if len(image.rejected)
        }
        parts = [*found.values(), *rejected.values()]
        image = np.repeat([*found, *rejected], [len(each.scores) for each in parts]).astype(int)
        boxes, scores, *_ = Candidates.join(parts)
        boxes = boxes.reshape(-1, self.objects.boxes.shape[1])
        return self.weighted(image, boxes, np.sqrt(sigmoid(scores)))

    def anywhere(self, count: int, least: float, random: np.random.Generator) -> tuple[Ints, Boxes]:
        """Random squares from that size up. As in a scan, small ones far outnumber large ones."""
        image = random.choice(self._taught, count)
        sizes = self.images.sizes[image]
        sides = np.minimum(least * np.exp(random.exponential(0.7, count)), sizes.min(axis=1))
        centres = sizes * random.random((count, 2))
        return image, self.images.level(geometry.around(centres, np.column_stack([sides, sides])))


def _object_weights(images: Images, guesses_a_label: float) -> Floats:
    """A sparse picture or a rare class gets more than its share, and less than an equal one."""
    image, _, class_id = images.objects
    weights: Floats = np.bincount(image)[image] ** -CROWDING
    weights *= np.bincount(class_id, weights)[class_id] ** -0.5
    guessed = np.concatenate([is_guessed(each)[~each.ignore] for each in images.dataset.images])
    most = guesses_a_label * weights[~guessed].sum()
    weights[guessed] *= most / max(weights[guessed].sum(), most)
    return weights
