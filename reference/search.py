"""hogdet's own detector: one network proposes boxes on the HOG pyramid, and another judges them.

A `model` is any object with the fields of hogdet's own, such as `hogdet.load("person").model`.
This is its search at the default sizes, for upright boxes.
"""

import numpy as np

from reference.fhog import fhog
from reference.network import forward
from reference.nms import iou, nms
from reference.pyramid import crop

CELL, STRIDE = 4, 8  # A level's pixels to a HOG cell, and to a position.
CENTRES = np.repeat([0.08, 0.14, 0.17, 0], [18, 9, 4, 3])
GAINS = np.array([8] * 31 + [5, 12, 12])


def search(image: np.ndarray, model) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boxes, confidences and classes, best first."""
    height, width, _ = image.shape
    proposer = model.proposer
    least = max(proposer.least_in_small_images, np.sqrt(width * height) / proposer.small_image)
    least = min(least, proposer.size_range[0])

    boxes, scores = propose(image, proposer, least)
    boxes, scores = shortlist(boxes, scores, model.verifier.shortlist, width * height, least)
    boxes, scores, classes = verify(image, model.verifier, boxes, scores)
    boxes, scores, classes = suppress(boxes, scores, classes, model.suppression, (width, height))
    slopes, intercepts = np.array([model.calibration.slopes, model.calibration.intercepts])
    confidences = sigmoid(slopes[classes] * scores + intercepts[classes])
    order = np.argsort(-confidences)
    return boxes[order], confidences[order], classes[order]


def propose(image: np.ndarray, proposer, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Each position of each level says whether an object of the level's size is centred there."""
    size, (narrow, typical, wide) = np.array(image.shape[1::-1]), proposer.aspects
    side, reach = proposer.object_size, proposer.reach
    step = max(least * np.sqrt(narrow) * reach / side, 1 / proposer.most_enlargement)
    largest = reach * min(np.sqrt(size.prod()), proposer.size_range[1] * np.sqrt(wide))
    boxes, scores = [np.zeros((0, 4))], [np.zeros(0)]
    while step * side <= largest:
        pixel = step * typical ** np.array([0.25, -0.25])  # Typical objects become half as oblong.
        count = np.maximum(np.ceil(size / pixel / STRIDE), proposer.smallest_level).astype(int)
        level = around(size / 2, count * STRIDE * pixel)
        outputs = run(proposer.layers, crop(image, level, *count * STRIDE), CELL, (0, 0))
        rows, columns = np.nonzero(outputs[..., 0] >= proposer.floor)
        squares = around(level[:2] + (np.c_[columns, rows] + 0.5) * STRIDE * pixel, side * pixel)
        boxes.append(moved(squares, outputs[rows, columns, 1:], proposer.largest_offset))
        scores.append(outputs[rows, columns, 0])
        step *= proposer.level_ratio
    return np.concatenate(boxes), np.concatenate(scores)


def shortlist(boxes, scores, rule, area: float, least: float) -> tuple[np.ndarray, np.ndarray]:
    """So many unsure proposals for the image, and a few more for each likely object."""
    looks = rule.looks_an_image + rule.budget * area / max(least, rule.least_height) ** 2 / 100
    best = np.argsort(-scores)[: int(rule.hits_a_look * (looks + np.sum(scores > rule.likely)))]
    kept, boxes = vote(boxes[best], scores[best], rule.overlap, rule.voting_overlap)
    scores = scores[best][kept]
    most = int(looks + rule.looks_an_object * sigmoid(scores).sum())
    return boxes[:most], scores[:most]


def verify(image: np.ndarray, verifier, proposals: np.ndarray, first_scores: np.ndarray):
    """Look at each proposal, and at a promising one again where its box has moved to."""
    found = []
    for box, first_score in zip(proposals, first_scores, strict=True):
        scores, box = look(image, verifier, box, mirror=False)
        if verifier.second_look != "none" and scores.max() > verifier.promising:
            again, better = look(image, verifier, box, mirror=verifier.second_look == "mirrored")
            scores += verifier.second_weight * (again - scores)
            box += verifier.second_weight * (better - box)
        for each in np.flatnonzero((scores == scores.max()) | (scores > verifier.runner_up)):
            found.append([*box, scores[each] + verifier.proposer_weight * first_score, each])
    found = np.reshape(found, (-1, 6))
    return found[:, :4], found[:, 4], found[:, 5].astype(int)


def look(image: np.ndarray, verifier, box: np.ndarray, mirror: bool) -> tuple[np.ndarray, ...]:
    """The log odds of each class, and a better box."""
    size, growth = box[2:] - box[:2], np.divide(verifier.window.size, verifier.window.object_size)
    squarer = (size[::-1] / size) ** (verifier.squaring / 2)
    sides = size * np.maximum(squarer, min(verifier.clearance / growth[0], 1)) * growth
    view = around((box[:2] + box[2:]) / 2, sides * (-1 if mirror else 1, 1))
    # The crop no longer shows the box's shape and size, so the network is told them.
    limits = np.log(verifier.size_limits)
    scale = np.clip(np.log(size).mean(), *limits) - limits.mean()
    extras = np.log(size[0] / size[1]), verifier.size_gain * scale
    pixels = crop(image, view, *verifier.window.size)
    logits, offsets = np.split(run(verifier.layers, pixels, verifier.cell, extras)[0, 0], [-4])
    offsets[0] *= -1 if mirror else 1
    rivals = 1 + np.exp(logits).sum() - np.exp(logits)  # The background's logit is 0.
    return logits - np.log(rivals), moved(box, offsets, verifier.largest_offset)


def suppress(boxes, scores, classes, rule, size: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """One box of each class for each object. One that clashes with a better box stays unsure."""
    boxes = np.clip(boxes, 0, size * 2)
    heights = np.clip(boxes[:, 3] - boxes[:, 1], *rule.size_limits)
    scores = scores + rule.size_weight * np.log(heights / rule.size_limits[1])
    apart = 1e5 * classes[:, None]  # Boxes of different classes then never meet.
    kept, boxes = vote(boxes + apart, scores, rule.overlap, rule.voting_overlap)
    boxes, scores, classes = boxes - apart[kept], scores[kept], classes[kept]
    lowered = -np.logaddexp(-scores, -rule.second_guess)  # A smooth minimum.
    firsts = nms(boxes, scores, classes, rule.class_overlap, rule.cover)
    lowered[firsts] = scores[firsts]
    return boxes, lowered, classes


def vote(boxes, scores, overlap: float, voting_overlap: float) -> tuple[np.ndarray, np.ndarray]:
    """NMS, in which each winner becomes the mean of the close boxes that it removes."""
    kept, waiting, voted = nms(boxes, scores, overlap=overlap), np.ones(len(boxes), bool), []
    for winner in kept:
        overlaps = iou(boxes[winner], boxes)
        voters = waiting & (overlaps > max(overlap, voting_overlap))
        votes = (1 + (scores[winner] - scores[voters]) / 4) ** -4  # About exp(-difference).
        voted.append(np.average(boxes[voters], axis=0, weights=votes))
        waiting &= overlaps <= overlap
    return kept, np.reshape(voted, (-1, 4))


def run(layers, pixels: np.ndarray, cell: int, extras: tuple[float, float]) -> np.ndarray:
    """A network sees HOG with colour, scaled to a spread near 1, and two constant planes."""
    grid = (fhog(pixels, cell, colour=True) - CENTRES) * GAINS
    grid = np.dstack([grid, np.broadcast_to(extras, (*grid.shape[:2], 2))])
    return forward(
        grid, [(each.weights, each.biases, each.stride, each.padding) for each in layers]
    )


def moved(boxes: np.ndarray, offsets: np.ndarray, limit: float) -> np.ndarray:
    """Offsets are a shift, in the box's own sides, and the log of their growth."""
    offsets, size = np.clip(offsets, -limit, limit), boxes[..., 2:] - boxes[..., :2]
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2 + offsets[..., :2] * size
    return around(centres, size * np.exp(offsets[..., 2:]))


def around(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))
