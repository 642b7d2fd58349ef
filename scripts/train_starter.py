"""Train the starter: both networks, from scratch, on many kinds of object at once.

python scripts/train_starter.py DATA src/hogdet/models/starter.hogdet [--without SET...]

Only sets whose terms allow it are used, and only their training images. The bundled starter is
trained without --general, which made it no better on four sets that it had not seen.
"""

import argparse
import dataclasses
from pathlib import Path

from drawn_objects import drawn_objects
from PIL import Image

import hogdet
from hogdet.datasets import read_dataset

VARIED = "apples", "aquarium", "bolts", "cells", "money", "qr", "safety", "thermal", "traffic"
SETS = {name: f"varied/{name}/train.json" for name in VARIED} | {
    "chess": "chess/train/_annotations.coco.json",
    "blood": "blood/train",
}
MOST_IMAGES = {"chess": 50, "blood": 50}  # Their pictures are much alike.


def read_set(path: Path, name: str) -> hogdet.Dataset:
    """With class names of its own, so that two sets' cars are not one class."""
    dataset = read_dataset(path)
    step = len(dataset) // MOST_IMAGES.get(name, len(dataset))
    names = tuple(f"{name}: {each}" for each in dataset.class_names)
    return dataclasses.replace(dataset, images=dataset.images[::step], class_names=names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--general", type=Path, help="more sets, from benchmarks/sample_sets.py")
    parser.add_argument("--without", nargs="*", default=[], help="sets to judge it on")
    parser.add_argument("--effort", type=float, default=14)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    paths = {name: options.data / path for name, path in SETS.items()}
    if options.general:
        paths |= {path.parent.name: path for path in sorted(options.general.glob("*/train.json"))}
    sets = [read_set(path, name) for name, path in paths.items() if name not in options.without]
    photos = [image.pixels().squeeze() for each in sets for image in each.images[::5]]
    sets.append(drawn_objects([Image.fromarray(photo).convert("RGB") for photo in photos]))
    recipe = hogdet.Recipe(
        starter=False, effort=options.effort, mirror=True, rotation=5, folds=20, memory_mb=4000
    )
    detector = hogdet.train(sets, recipe=recipe, complete=True, threads=options.threads)
    print(detector.summary())
    detector.save(options.output)


if __name__ == "__main__":
    main()
