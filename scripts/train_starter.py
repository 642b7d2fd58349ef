"""Train the starter: both networks, from scratch, on many kinds of object at once.

python scripts/train_starter.py DATA GENERAL CHECKOUTS out/detr.jsonl OUTPUT [--without SET...]

Besides each box's class, the verifier learns whether it fits an object of any class, and what a
teacher makes of it. The outputs for the first and last are then dropped. GENERAL is what
benchmarks/sample_sets.py writes. Only the sets' training images are used.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from drawn_objects import drawn_objects
from photo_training import DOUBTFUL, MOST_PIXELS, SURE, Library, shrunk
from PIL import Image
from teacher import TARGETS, Teacher, patch_features

import hogdet
from hogdet.core import boxes as geometry
from hogdet.core.threads import kernels_on, serial_blas, thread_count
from hogdet.datasets import read_dataset
from hogdet.learn.calibration import sigmoid
from hogdet.learn.layers import Convolution
from hogdet.training.data.cache import Cache
from hogdet.training.networks import verifier as verifiers
from hogdet.training.networks.descent import Minibatches, train_layers
from hogdet.training.networks.rounds import NetworkLearner
from hogdet.training.networks.trainer import prepare
from hogdet.training.plan import make_plan
from hogdet.training.workers import Workers

VARIED = "apples", "aquarium", "bolts", "cells", "money", "qr", "safety", "thermal", "traffic"
SETS = {name: f"varied/{name}/train.json" for name in VARIED} | {
    "chess": "chess/train/_annotations.coco.json",
    "blood": "blood/train",
}
MOST_IMAGES = {"chess": 50, "blood": 50}  # Their pictures are much alike.
EVERYDAY = {"coco": 1, "open_people": 2, "open_cars": 3, "open_vehicles": 3}  # Every so-manieth.
TEACHER_WEIGHT = 0.1


def read_set(path: Path, name: str) -> hogdet.Dataset:
    """With class names of its own, so that two sets' cars are not one class."""
    dataset = read_dataset(path, unlabelled="skip")
    step = len(dataset) // MOST_IMAGES.get(name, len(dataset))
    names = tuple(f"{name}: {each}" for each in dataset.class_names)
    return replace(dataset, images=dataset.images[::step], class_names=names)


def everyday_photos(library: Library) -> hogdet.Dataset:
    """DETR knows 80 classes, so these labels are partial."""
    pictures, boxes, names, ignore = [], [], [], []
    for photo in (each for name, step in EVERYDAY.items() for each in library.seen(name)[::step]):
        rows = [row for row in library.rows(photo) if row[1] > DOUBTFUL]
        pictures.append(np.asarray(picture := shrunk(photo.picture(), MOST_PIXELS)))
        boxes.append(np.reshape([row[2:] for row in rows], (-1, 4)) * (picture.size * 2))
        names.append([row[0] for row in rows])
        ignore.append([row[1] < SURE for row in rows])
    return hogdet.Dataset.from_arrays(pictures, boxes, names, ignore=ignore, complete=False)


def with_teacher(samples: Minibatches, teacher: Teacher) -> Minibatches:
    """For outputs that start with the teacher's targets and a logit for any object."""
    views = samples.views
    targets, trust = teacher.targets(views)
    shared = np.minimum(views.frame[:, 2:], views.truth[:, 2:])
    shared = (shared - np.maximum(views.frame[:, :2], views.truth[:, :2])).clip(0).prod(axis=1)
    overlap = shared / (geometry.areas(views.frame) + geometry.areas(views.truth) - shared)
    fit = verifiers.fit_of(overlap) * (views.class_id >= 0)

    def gradient(rows: slice, outputs: np.ndarray) -> np.ndarray:
        flat, own = outputs[:, 0, 0], samples.gradient(rows, outputs[..., TARGETS + 1 :])[:, 0, 0]
        taught = TEACHER_WEIGHT * trust[rows, None] * (flat[:, :TARGETS] - targets[rows])
        anything = (sigmoid(flat[:, TARGETS]) - fit[rows]) * own.any(axis=1)
        return np.column_stack([taught, 0.5 * anything, own])[:, None, None]

    return samples._replace(gradient=gradient)


def trained(learner: NetworkLearner, teacher: Teacher) -> hogdet.Detector:
    """A detector of objects of any class."""
    examples, verifier = learner.training_set(), learner.model.verifier
    learner.learn_to_propose(examples, 0.1)
    proposals = learner.learn_to_propose(examples, 0.7)
    draw = verifiers.sampler(verifier, examples, proposals, learner.random, learner.workers)
    *hidden, last = verifier.layers
    more = TARGETS + 1, 0
    last = Convolution(np.pad(last.weights, [(0, 0)] * 3 + [more]), np.pad(last.biases, more))
    *hidden, last = train_layers(
        (*hidden, last),
        lambda count: with_teacher(draw(count), teacher),
        (verifiers.BATCH, verifier.window.size[0], verifier.cell),
        learner.schedule("Training the verifier", 1),
        learner.random,
        learner.workers,
    )
    kept = [TARGETS, -4, -3, -2, -1]
    last = Convolution(last.weights[..., kept].copy(), last.biases[kept])
    verifier = replace(verifier, layers=(*hidden, last))
    summary = "A start for training, which has learned from many kinds of object."
    return hogdet.Detector(
        replace(learner.model, class_names=("object",), verifier=verifier, summary=summary)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "general", "checkouts", "labels", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--without", nargs="*", default=[], help="sets to judge it on")
    parser.add_argument("--effort", type=float, default=18)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    paths = {name: options.data / path for name, path in SETS.items()}
    paths |= {path.parent.name: path for path in sorted(options.general.glob("*/train.json"))}
    sets = [read_set(path, name) for name, path in paths.items() if name not in options.without]
    scraps = [image.pixels().squeeze() for each in sets for image in each.images[::5]]
    sets.append(everyday_photos(Library(options.checkouts, options.labels)))
    drawn = drawn_objects([Image.fromarray(each).convert("RGB") for each in scraps])

    recipe = hogdet.Recipe(
        starter=False,
        weight_decay=0.03,
        effort=options.effort,
        mirror=True,
        rotation=5,
        verifier_cell=4,
        memory_mb=8000,
    )
    random, workers = np.random.default_rng(0), Workers(thread_count(options.threads))
    with serial_blas(), kernels_on(workers.threads):
        images = prepare(read_dataset([*sets, drawn]), recipe, Cache(), workers)
        real, kept = images.dataset.images[: -len(drawn)], options.labels.with_name("teacher")
        teacher = Teacher([patch_features(each.pixels(), kept) for each in real], images.sizes)
        plan = make_plan(images, recipe, random, workers)
        trained(NetworkLearner(images, recipe, plan, random, workers), teacher).save(options.output)


if __name__ == "__main__":
    main()
