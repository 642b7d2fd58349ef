"""Which candidates are like the examples: learn, take in the surest finds, and learn again."""

from typing import NamedTuple

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.kernels.nms import greedy_nms
from hogdet.learn.discriminant import fit_discriminant
from hogdet.learn.svm import fit_svm
from hogdet.training.data.images import Images
from hogdet.training.examples.copies import copies_among
from hogdet.training.examples.features import Described

ROUNDS, SHRINKAGE, MOST_BACKGROUND = 3, 30.0, 500
FIRST_SUSPECTS = 60  # So many of the best proposals are not background to begin with.
FIND_SHARE, REJECTED_COPIES = 0.5, 8  # How much a find counts, and a box that was rejected.
PROPOSER_WEIGHT = 0.05
OVERLAP, COVER = 0.35, 0.7
LEAST_LIKENESS = 0.3  # For a match. Likeness is 0 for background and 1 for a typical object.
MOST_COMPARED = 100
SURE, SUSPECT = 0.27, -0.05  # Above that: finds to learn from, and what is no background.
LEAST_TYPICAL = 0.3  # Of an example's likeness to itself. So a lone object matches nothing.


class Matches(NamedTuple):
    weights: Floats
    bias: float
    """With PROPOSER_WEIGHT times the first stage's score, these give a box's excess likeness."""
    excess: Floats
    """Above 0 for a match. These are of the candidates on no label, after suppression."""


def find_matches(
    images: Images, candidates: Described, class_id: int, examples: Floats, others: Floats
) -> Matches:
    """`examples` are the features of a class's objects, and `others` those of other classes'."""
    count, features = len(candidates.scores), candidates.features
    # Side by side, the images are one, in which no two images' boxes meet.
    shift = 2.0 * images.sizes.max() * np.array([1, 0, 1, 0])
    boxes, rejected = np.split(candidates.boxes + np.outer(candidates.image, shift), [count])
    objects = images.objects.boxes + np.outer(images.objects.image, shift)
    apart = ~_on(boxes, objects[images.objects.class_id == class_id], 0.3)
    complete = np.array([bool(image.complete) for image in images.dataset.images])
    unknown = apart & ~complete[candidates.image[:count]] & ~_on(boxes, objects, 0.5)
    unknown = np.flatnonzero(unknown & ~_on(boxes, rejected, 0.5))

    def best(scores: Floats) -> Ints:
        kept, _ = greedy_nms(boxes[unknown], scores[unknown], 0 * unknown, OVERLAP, COVER, False)
        return unknown[kept]

    known = np.concatenate([others, features[count:].repeat(REJECTED_COPIES, axis=0)])
    suspects, finds = best(candidates.scores)[:FIRST_SUSPECTS], np.zeros(0, int)
    for done in range(ROUNDS):
        clear = apart & ~_on(boxes, boxes[suspects], 0.5)
        background = np.concatenate([features[:count][clear if clear.sum() > 10 else apart], known])
        background = background if len(background) else np.zeros_like(examples)
        shares = np.repeat([1, FIND_SHARE], [len(examples), len(finds)]).astype(np.float32)
        weights, centre, left_out, alone = fit_discriminant(
            np.concatenate([examples, features[finds]]),
            shares,
            background[:: len(background) // MOST_BACKGROUND + 1],
            SHRINKAGE,
        )
        scores = (features[:count] - centre) @ weights
        scores[finds] = left_out[len(examples) :]

        # What an object scores: the examples when left out, and the best of the rest.
        own, itself = left_out[: len(examples)], max(float(alone[: len(examples)].mean()), 1e-6)
        seen = [*own[: len(own) * (len(shares) > 1)], *np.sort(scores[unknown])[-1:]]
        typical = max(float(np.mean(seen or [itself])), LEAST_TYPICAL * itself)
        excess = scores / typical + PROPOSER_WEIGHT * candidates.scores - LEAST_LIKENESS
        rows = best(excess)
        finds, suspects = rows[excess[rows] > SURE][: 2 + 3 * 2**done], rows[excess[rows] > SUSPECT]

    compared = suspects[:MOST_COMPARED]
    same, different = copies_among(
        images, class_id, candidates.image[compared], candidates.boxes[compared]
    )
    if not different.any() and len(rejected):
        nearness = [_distances(features[compared], each) for each in (examples, features[count:])]
        different = nearness[1] < nearness[0]
        same = ~different & (excess[compared] > 0)
    if different.any():
        alike = _on(boxes, boxes[compared[same]], 0.75) | ~apart & _on(boxes, objects, 0.75)
        unlike = _on(boxes, boxes[compared[different]], 0.6)
        weights, bias = _separate(
            features[:count][alike], features[:count][unlike], background, examples
        )
        excess = features[:count] @ weights + bias + PROPOSER_WEIGHT * candidates.scores
        return Matches(weights, bias, excess[best(excess)])
    bias = -float(weights @ centre) / typical - LEAST_LIKENESS
    return Matches(weights / typical, bias, excess[rows])


def _distances(features: Floats, others: Floats) -> Floats:
    """From each row to the nearest of the others, squared, and less the row's own square."""
    nearest: Floats = ((others**2).sum(axis=1) - 2 * features @ others.T).min(axis=1)
    return nearest


def _separate(
    copies: Floats, similar: Floats, background: Floats, examples: Floats
) -> tuple[Floats, float]:
    """Now that both sides are known, an SVM can find the fine differences between them."""
    features = np.concatenate([examples, copies, similar, background])
    signs = np.where(np.arange(len(features)) < len(examples) + len(copies), 1, -1)
    fit = fit_svm(features, signs, 100 / float(features.var(axis=0).sum()))
    return fit.weights * (1 - LEAST_LIKENESS), fit.bias * (1 - LEAST_LIKENESS)


def _on(boxes: Boxes, others: Boxes, overlap: float) -> Flags:
    return geometry.nearest(boxes, others)[1] >= overlap
