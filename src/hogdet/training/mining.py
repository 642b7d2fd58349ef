"""Hard-negative mining: scan the training images, and learn from the mistakes."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from hogdet.arrays import Boxes, Floats
from hogdet.detection.model import Scanner
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.scan import scan_tile
from hogdet.detection.tiles import plan_tiles
from hogdet.training.scenes import Scenes

Mistakes = tuple[Floats, Boxes]
"""The features and the boxes of background windows, worst first."""


def find_mistakes(
    scenes: Scenes, index: int, scanner: Scanner, most: int, *, peaks: bool, shared: bool, mirror: bool = False
) -> list[Mistakes]:
    """For each template, up to `most` background windows of one image that reach its floor.

    Unless templates are `shared` among classes, another class's object is background too.
    An image with no boxes can also be scanned in a `mirror`.
    """
    pyramid = scenes.pyramid(index)
    pyramids = [pyramid, Pyramid(pyramid.octave(0)[..., ::-1].copy())] if mirror else [pyramid]
    found: list[list[tuple[Floats, Boxes, Floats]]] = [[] for _ in scanner.templates]
    bars = np.full(len(found), -np.inf)  # What a window must beat to be among the worst so far.
    for side, tile in product(pyramids, plan_tiles(scanner, pyramid.width, pyramid.height)):
        for hits in scan_tile(scanner, side, tile, peaks=peaks):
            chosen = np.flatnonzero(hits.scores > bars[hits.index])
            if len(chosen) and len(scenes.images[index].boxes):
                of_class = None if shared else hits.template.class_id
                chosen = chosen[scenes.is_clear(index, hits.boxes[chosen], of_class)]
            if len(chosen):
                chosen = chosen[np.argsort(-hits.scores[chosen], kind="stable")[:most]]
                kept = found[hits.index]
                kept.append((hits.features(chosen), hits.boxes[chosen], hits.scores[chosen]))
                if sum(len(scores) for *_, scores in kept) > 2 * most:
                    kept[:] = [_worst(kept, most)]
                    bars[hits.index] = kept[0][2][-1]
    nothing = np.zeros((0, 1), np.float32), np.zeros((0, 4))
    return [_worst(kept, most)[:2] if kept else nothing for kept in found]


def _worst(parts: Sequence[tuple[Floats, Boxes, Floats]], most: int) -> tuple[Floats, Boxes, Floats]:
    features, boxes, scores = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-scores, kind="stable")[:most]
    return features[order], boxes[order], scores[order]
