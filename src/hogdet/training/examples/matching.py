"""Labels for the objects that nobody has labelled: the proposals that are like the examples.

The starter's features are the judge, since a network that was trained on the examples alone would
learn by heart which objects have a label.
"""

from dataclasses import replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core import turned
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.detection.candidates import Candidates, outlines
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.nms import nms
from hogdet.learn.discriminant import fit_discriminant
from hogdet.training.data.images import Images, with_guesses
from hogdet.training.data.poses import Symmetry
from hogdet.training.examples.copies import copies_among
from hogdet.training.examples.features import (
    Described,
    describe,
    describe_examples,
    describe_proposals,
)

ROUNDS, SHRINKAGE, MOST_BACKGROUND = 3, 100.0, 500
FIND_SHARE = 0.5  # How much a find counts, beside an example.
PROPOSER_WEIGHT = 0.05
OVERLAP, COVER = 0.35, 0.7
# Likeness is 0 for background and 1 for a typical object.
POSSIBLE, LIKELY, SURE = 0.3, 0.5, 0.7
LEAST_TYPICAL = 0.3  # Of an example's likeness to itself. So a lone object matches nothing.


def with_matches(
    images: Images,
    model: NetworkModel,
    symmetry: Symmetry,
    random: np.random.Generator,
) -> Images:
    """Likely matches become labels, possible ones ignore regions, and all else background.

    Objects that turn are often missed, so their pictures stay partly labelled.
    """
    starter, (image, objects, class_id) = model.verifier, images.objects
    seen = describe_proposals(model, images, random)
    examples = describe_examples(starter, images, symmetry, random)
    # Side by side, the images are one, in which no two images' boxes meet.
    shift = 2.0 * images.sizes.max() * images.level(np.array([[1, 0, 1, 0]]))[0]
    boxes = seen.boxes + np.outer(seen.image, shift)
    refused = [
        images.level(each.rejected) + index * shift
        for index, each in enumerate(images.dataset.images)
    ]
    objects, rejected = objects + np.outer(image, shift), np.concatenate(refused)
    closed = np.array([bool(each.complete) for each in images.dataset.images])[seen.image]
    is_open = ~closed & ~_on(boxes, objects, 0.3) & ~_on(boxes, rejected, 0.5)

    likeness = np.zeros((len(boxes), len(images.dataset.class_names)))
    unlike = np.zeros(len(boxes), bool)
    for each in np.unique(class_id).tolist():
        apart = ~_on(boxes, objects[class_id == each], 0.3)
        own = _likeness(seen, boxes, examples[class_id == each], apart, is_open)
        rows = _best(boxes, own, is_open & (own > POSSIBLE))
        same, different = copies_among(images, each, seen.image[rows], seen.boxes[rows])
        if not different.any() and len(rejected):
            owner = np.repeat(np.arange(len(images)), list(map(len, refused)))
            wrong = describe(starter, images, owner, rejected - np.outer(owner, shift))
            nearest = [
                _distances(seen.features[rows], x) for x in (wrong, examples[class_id == each])
            ]
            different = nearest[0] < nearest[1]
        own[rows[same]] = np.maximum(own[rows[same]], 1)
        own[_on(boxes, boxes[rows[different]], OVERLAP)] = 0
        likeness[:, each], unlike[rows[different]] = own, True

    best = likeness.max(axis=1)
    rows = _best(boxes, best, is_open & (best > POSSIBLE))
    found = Candidates.of(seen.boxes, best, likeness.argmax(axis=1))
    result = []
    for index, old in enumerate(images.dataset.images):
        new = found.select(rows[seen.image[rows] == index])
        lookalikes = seen.boxes[unlike & (best <= POSSIBLE) & (seen.image == index)]
        old = with_guesses(
            old, outlines(new.boxes), new.class_id, new.scores < LIKELY, new.scores.clip(0, 0.99)
        )
        rejected = np.concatenate([old.rejected, turned.enclosing(outlines(lookalikes))])
        result.append(
            replace(old, rejected=rejected, complete=bool(old.complete) or not symmetry.turns)
        )
    return images.changed(result)


def _likeness(
    seen: Described, boxes: Boxes, examples: Floats, apart: Flags, is_open: Flags
) -> Floats:
    """Tell the examples from random boxes, take in the surest finds, and learn again."""
    background, finds = seen.is_random & apart, np.zeros(0, int)
    for _ in range(ROUNDS):
        others = seen.features[background] if background.any() else np.zeros_like(examples)
        shares = np.repeat([1, FIND_SHARE], [len(examples), len(finds)]).astype(np.float32)
        weights, centre, left_out, alone = fit_discriminant(
            np.concatenate([examples, seen.features[finds]]),
            shares,
            others[:: len(others) // MOST_BACKGROUND + 1],
            SHRINKAGE,
        )
        scores = (seen.features - centre) @ weights
        scores[finds] = left_out[len(examples) :]

        # What an object scores: the examples when left out, and the best of the rest.
        own, itself = left_out[: len(examples)], max(float(alone[: len(examples)].mean()), 1e-6)
        usual = [*own[: len(own) * (len(shares) > 1)], *np.sort(scores[is_open])[-1:]]
        typical = max(float(np.mean(usual or [itself])), LEAST_TYPICAL * itself)
        likeness: Floats = scores / typical + PROPOSER_WEIGHT * seen.scores
        suspects = _best(boxes, likeness, is_open & (likeness > POSSIBLE))
        finds = suspects[likeness[suspects] > SURE]
        background = apart & (seen.is_random | ~_on(boxes, boxes[suspects], 0.5))
    return likeness


def _best(boxes: Boxes, scores: Floats, chosen: Flags) -> Ints:
    rows = np.flatnonzero(chosen)
    return nms(Candidates(boxes[rows], scores[rows], 0 * rows, rows), OVERLAP, COVER).source


def _distances(features: Floats, others: Floats) -> Floats:
    """From each row to the nearest of the others, squared, and less the row's own square."""
    nearest: Floats = ((others**2).sum(axis=1) - 2 * features @ others.T).min(axis=1)
    return nearest


def _on(boxes: Boxes, others: Boxes, overlap: float) -> Flags:
    return geometry.nearest(outlines(boxes), outlines(others))[1] >= overlap
