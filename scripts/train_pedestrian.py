"""Train the bundled pedestrian model on INRIA Person.

python scripts/find_unlabelled_people.py DATA out/people.json
python scripts/train_pedestrian.py DATA out/people.json src/hogdet/models/pedestrian.hogdet
"""

import argparse
import io
import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import hogdet
from hogdet.core import boxes as geometry
from hogdet.datasets import LabelledImage, read_dataset

LEAST_HEIGHT, LEAST_IN_SMALL_IMAGES = 85.0, 45.0
DISTANT_HEIGHTS, DISTANT_EVERY = (50, 110), 4
RECIPE = hogdet.Recipe(
    effort=3,
    weight_decay=0.08,
    context=1.3,
    verifier_cell=6,
    mirror=True,
    rotation=9,
    folds=8,
    memory_mb=5000,
)


def with_unlabelled_ignored(image: LabelledImage, people: list) -> LabelledImage:
    """Whole people are no background. Hidden ones stay so, or any dark clutter would pass."""
    found = np.reshape(people, (-1, 4))
    found = found[geometry.nearest(found, image.boxes)[1] < 0.5]
    others = np.concatenate([found, image.boxes])
    hidden = geometry.covered(found, others) * ~np.eye(len(found), len(others), dtype=bool)
    width, height = geometry.sizes(found).T
    found = found[
        (hidden.max(axis=1, initial=0) < 0.35) & (width > height / 4.5) & (width < height / 2)
    ]
    return replace(
        image,
        boxes=np.concatenate([image.boxes, found]),
        class_id=np.append(image.class_id, np.zeros(len(found), int)),
        ignore=np.append(image.ignore, np.ones(len(found), bool)),
    )


def distant(image: LabelledImage, random: np.random.Generator) -> LabelledImage:
    """A small, compressed copy, in which people look as they do to a security camera."""
    height = np.median(geometry.sizes(image.boxes[~image.ignore])[:, 1])
    scale = min(random.uniform(*DISTANT_HEIGHTS) / height, 1)
    size, file = tuple(round(side * scale) for side in image.size), io.BytesIO()
    picture = Image.fromarray(image.pixels().squeeze()).resize(size, Image.Resampling.BILINEAR)
    picture.save(file, "JPEG", quality=int(random.integers(40, 90)))
    boxes = image.boxes * np.tile(np.divide(size, image.size), 2)
    return replace(image, source=np.asarray(Image.open(file)), size=size, boxes=boxes)


def prepared(dataset: hogdet.Dataset, people: dict[str, list]) -> hogdet.Dataset:
    """A copy follows its scene, so that they are usually held out together."""
    images, random = [], np.random.default_rng(0)
    for index, image in enumerate(dataset.images):
        images.append(with_unlabelled_ignored(image, people.get(image.source.name, [])))
        if len(image.boxes) and index % DISTANT_EVERY == 0:
            images.append(distant(images[-1], random))
    return replace(dataset, images=tuple(images))


def trained(dataset: hogdet.Dataset, threads: int | None) -> hogdet.Detector:
    model = hogdet.train(dataset, recipe=RECIPE, complete=True, threads=threads).model
    proposer = replace(
        model.proposer,
        size_range=(LEAST_HEIGHT, math.inf),
        least_in_small_images=LEAST_IN_SMALL_IMAGES,
        floor=-2.5,  # A proposer that has learned for this long hardly ever scores a person lower.
    )
    summary = model.summary.replace(
        f"from {model.proposer.size_range[0]:.0f} pixels tall",
        f"from {LEAST_HEIGHT:.0f} pixels tall, or {LEAST_IN_SMALL_IMAGES:.0f} in small images",
    )
    return hogdet.Detector(replace(model, proposer=proposer, summary=summary))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("people", type=Path, help="the output of find_unlabelled_people.py")
    parser.add_argument("output", type=Path)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    dataset = read_dataset(options.data / "people/train.json")
    detector = trained(prepared(dataset, json.loads(options.people.read_bytes())), options.threads)
    print(detector.summary())
    detector.save(options.output)


if __name__ == "__main__":
    main()
