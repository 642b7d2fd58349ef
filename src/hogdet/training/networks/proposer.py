"""Train the proposal network, on small patches of the pyramid's levels."""

import dataclasses
import math

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints
from hogdet.detection.networks.proposer import CELL, STRIDE, ProposalNetwork
from hogdet.detection.offsets import offsets_to, rotated
from hogdet.detection.window import Window
from hogdet.learn.calibration import sigmoid
from hogdet.training.data.views import BACKGROUND, Views, cut_all, rows_by_image, turned_ellipses
from hogdet.training.networks.descent import Minibatches, Schedule, offset_gradient, train_layers
from hogdet.training.networks.training_set import TrainingSet, Weighted
from hogdet.training.workers import Workers

BATCH, PATCH = 16, 80
OBJECT_SHARE, HARD_SHARE = 0.6, 0.25  # Of the patches. The rest lie anywhere.
# A position's distance from an object is 1 at this share of the object's sides, or this many
# pixels, or this many octaves. The target is 1 up to NEAR, and falls to 0 at FAR.
SIDE_SHARE, LEAST_PIXELS, OCTAVES = 0.3, 6.0, 0.5
NEAR, FAR = 0.7, 1.35

_WINDOW = Window((PATCH, PATCH), (PATCH, PATCH))
_SIDE = PATCH // STRIDE
_POSITIONS = (np.indices((_SIDE, _SIDE))[::-1].reshape(2, -1).T + 0.5) * STRIDE - PATCH / 2


def train_proposer(
    network: ProposalNetwork,
    training_set: TrainingSet,
    mistakes: Weighted,
    schedule: Schedule,
    random: np.random.Generator,
    workers: Workers,
) -> ProposalNetwork:
    def draw(count: int) -> Minibatches:
        patches = _patches(network, training_set, mistakes, count, random)
        heat, offsets, known = _targets(network, training_set, patches)

        most = training_set.most_pull[patches.image]

        def gradient(rows: slice, outputs: Floats) -> Floats:
            flat = outputs.reshape(len(outputs), _SIDE**2, -1)
            errors = (sigmoid(flat[..., 0]) - heat[rows]) * known[rows]
            errors = np.minimum(errors, most[rows, None])
            boxed = np.where(heat[rows] > 0, heat[rows] + 0.2, 0) * known[rows]
            moves = offset_gradient(flat[..., 1:], offsets[rows], boxed)
            return np.dstack([errors, moves]).reshape(outputs.shape)

        crops = cut_all(training_set.images, patches, _WINDOW, workers)
        return Minibatches(patches, crops, np.zeros((count, 2)), gradient)

    layers = train_layers(
        network.layers, draw, (BATCH, PATCH, CELL), schedule, random, workers, 4 + network.oriented
    )
    return dataclasses.replace(network, layers=layers)


def _patches(
    network: ProposalNetwork,
    training_set: TrainingSet,
    mistakes: Weighted,
    count: int,
    random: np.random.Generator,
) -> Views:
    """Patches that hold an object, a hard negative or nothing in particular, at about its level."""
    finest = network.finest_step(min(network.size_range[0], network.least_in_small_images))
    objects = training_set.objects.draw(round(OBJECT_SHARE * count), random)
    hard = mistakes.draw(round(HARD_SHARE * count), random)
    rest = count - len(objects) - len(hard)
    anywhere = training_set.anywhere(rest, finest * network.object_size, random)
    image = np.concatenate([training_set.objects.image[objects], mistakes.image[hard], anywhere[0]])
    boxes = np.concatenate([training_set.objects.boxes[objects], mistakes.boxes[hard], anywhere[1]])

    steps = np.sqrt(geometry.areas(boxes)) / network.object_size
    steps = np.maximum(steps, finest) * 2 ** random.uniform(-0.5, 0.5, count)
    squeeze = random.normal(0, 0.06, (count, 2 - network.oriented))  # It would change an angle.
    pixel = steps[:, None] * network.stretch * np.exp(squeeze)
    centres = geometry.centres(boxes) + pixel * PATCH * random.uniform(-0.38, 0.38, (count, 2))
    views = Views.upright(image, geometry.around(centres, pixel * PATCH), BACKGROUND)
    angle, mirrored = training_set.symmetry.draw(count, random)
    return dataclasses.replace(views, angle=angle, mirrored=mirrored)[random.permutation(count)]


def _targets(
    network: ProposalNetwork, training_set: TrainingSet, patches: Views
) -> tuple[Floats, Floats, Flags]:
    """For each position of each patch: the target, the offsets, and whether the labels tell."""
    pixel = geometry.sizes(patches.frame) / PATCH
    patch, boxes, ignore = _boxes_in(training_set, patches)
    boxes[:, :4] /= np.tile(pixel[patch], 2)
    sizes, apart = geometry.sizes(boxes), _POSITIONS - geometry.centres(boxes)[:, None]
    apart = np.abs(rotated(apart, -boxes[:, 4:]) if network.oriented else apart)

    known = training_set.covers(patches, _POSITIONS * pixel[:, None])
    region, position = np.nonzero(
        (apart[ignore] < sizes[ignore, None] / 2 + STRIDE / 2).all(axis=2)
    )
    known[patch[ignore][region], position] = False

    octaves = np.log2(np.sqrt(sizes.prod(axis=1)) / network.object_size)
    # The finest level must also do for the objects that are smaller still.
    finest = network.finest_step(min(network.size_range[0], network.least_in_small_images))
    is_finest = np.sqrt(pixel.prod(axis=1))[patch] < finest * math.sqrt(network.level_ratio)
    octaves = np.where(is_finest & (octaves < 0), octaves / 3, octaves)
    near = np.flatnonzero(~ignore & (np.abs(octaves) < FAR * OCTAVES))
    apart = apart[near] / np.maximum(SIDE_SHARE * sizes[near, None], LEAST_PIXELS)
    distances = np.maximum(apart.max(axis=2), np.abs(octaves[near, None]) / OCTAVES)

    # Each position learns the object that is nearest to it.
    row, position = np.nonzero(distances < FAR)
    order = np.argsort((distances + 0.1 * apart.sum(axis=2))[row, position], kind="stable")
    _, first = np.unique((patch[near][row] * _SIDE**2 + position)[order], return_index=True)
    row, position = row[order[first]], position[order[first]]
    place = patch[near][row], position
    heat, offsets = (
        np.zeros(known.shape, np.float32),
        np.zeros((*known.shape, boxes.shape[1]), np.float32),
    )
    heat[place] = np.minimum((FAR - distances[row, position]) / (FAR - NEAR), 1)
    squares = geometry.around(_POSITIONS[position], np.full((len(row), 2), network.object_size))
    offsets[place] = offsets_to(squares, _unskewed(boxes[near][row]))
    return heat, offsets, known


def _unskewed(boxes: Boxes) -> Boxes:
    """Turned boxes as the network tells of them: an upright box of that area, and a skew."""
    if boxes.shape[1] == 4:
        return boxes
    (length, width), twice = np.log(geometry.sizes(boxes)).T, 2 * boxes[:, 4]
    oblong = (length - width) / 2
    sides = np.exp((length + width)[:, None] / 2 + np.outer(oblong * np.cos(twice), (1, -1)))
    return np.column_stack(
        [geometry.around(geometry.centres(boxes), sides), oblong * np.sin(twice)]
    )


def _boxes_in(training_set: TrainingSet, patches: Views) -> tuple[Ints, Floats, Flags]:
    """Each labelled box that reaches into a patch: which patch, the box as seen there, and whether
    it is an ignore region.
    """
    reach = geometry.sizes(patches.frame).max(axis=1, keepdims=True) * (1.2, 1.2)
    areas, parts = geometry.around(patches.pivot, reach), []
    for rows in rows_by_image(patches.image):
        image = training_set.images[index := patches.image[rows[0]]]
        row, box = np.nonzero(geometry.intersections(areas[rows], image.boxes))
        slant = training_set.images.slants(index)[box] if training_set.is_slanted else 0.0 * box
        parts.append((rows[row], training_set.images.boxes[index][box], image.ignore[box], slant))
    patch, boxes, ignore, slant = map(np.concatenate, zip(*parts, strict=True))
    own = patches[patch]
    boxes[:, :4] -= np.tile(own.pivot, 2)
    if training_set.images.oriented:
        level = geometry.around(rotated(geometry.centres(boxes), -own.angle), geometry.sizes(boxes))
        boxes = np.column_stack([level, boxes[:, 4] - own.angle])
    else:
        boxes = turned_ellipses(boxes, own.angle, slant)
    return patch, dataclasses.replace(own, truth=boxes).mirror(own.mirrored).truth, ignore
