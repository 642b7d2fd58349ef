"""The benchmark's sets, and the part of one that a run learns from and is scored on."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from hogdet import Dataset
from hogdet.datasets import LabelledImage, read_dataset

# A starter is trained without each half. The first five of each are the varied sets.
HALVES = (
    ("apples", "bolts", "money", "safety", "thermal",
     "boards", "cones", "craters", "fruit", "pets", "sprays", "tops"),
    ("aquarium", "cells", "qr", "tables", "traffic",
     "cartons", "gym", "moon", "particles", "ships", "snacks", "tomatoes", "toys"),
)  # fmt: skip
ALL, VARIED = sorted(HALVES[0] + HALVES[1]), sorted(HALVES[0][:5] + HALVES[1][:5])
# Only these have boxes enough in a picture to leave some out.
CROWDED = ("apples", "aquarium", "bolts", "cells", "craters", "money",
           "moon", "particles", "safety", "thermal", "tomatoes", "traffic")  # fmt: skip
RUNS = 12


def half_with(name: str) -> tuple[str, ...]:
    return HALVES[name in HALVES[1]]


def folder_of(name: str, data: Path, general: Path) -> Path:
    return (data / "varied" if name in VARIED else general) / name


def starter_without(name: str, folder: Path) -> Path:
    return folder / f"without-{half_with(name)[0]}.hogdet"


def read_parts(folder: Path, validation: bool) -> tuple[Dataset, Dataset]:
    """To learn from, and to score on. Validation takes a third of the training images, in runs."""
    train = read_dataset(folder / "train.json", unlabelled="skip")
    if not validation:
        return train, read_dataset(folder / "test.json", split="test")
    scored = np.arange(len(train)) * RUNS // len(train) % 3 == 1
    return only(train, np.flatnonzero(~scored)), only(train, np.flatnonzero(scored))


def only(dataset: Dataset, indices) -> Dataset:
    return replace(dataset, images=tuple(dataset.images[index] for index in indices))


def spread(total: int, count: int, seed: int) -> np.ndarray:
    """Evenly spaced indices. Each seed starts elsewhere."""
    places = np.linspace(0, total - 1, min(count, total)).round().astype(int)
    return np.sort((places + 3 * seed) % total)


def with_some_boxes(dataset: Dataset, share: float, seed: int) -> Dataset:
    """A random share of each image's boxes, and at least one."""
    random = np.random.default_rng(seed)

    def thinned(image: LabelledImage) -> LabelledImage:
        count = len(image.boxes)
        kept = random.permutation(count) < max(math.floor(share * count + random.random()), 1)
        return with_boxes(image, kept)

    return replace(dataset, images=tuple(map(thinned, dataset.images)))


def with_one_class(dataset: Dataset, class_id: int) -> Dataset:
    """The other classes become look-alikes in the background, of labels that are complete."""
    images = (with_boxes(image, image.class_id == class_id) for image in dataset.images)
    return replace(
        dataset,
        images=tuple(replace(image, class_id=0 * image.class_id) for image in images),
        class_names=(dataset.class_names[class_id],),
    )


def with_boxes(image: LabelledImage, kept: np.ndarray) -> LabelledImage:
    return replace(
        image, boxes=image.boxes[kept], class_id=image.class_id[kept], ignore=image.ignore[kept]
    )
