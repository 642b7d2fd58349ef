"""Train with default settings on each set, score on its test part, and print the tables.

python benchmarks/accuracy.py DATA [GROUP...] [--starters FOLDER]

The bundled starter has learned from the training images of nearly all of these sets. To judge it on
objects that it has never seen, give the FOLDER that holds the two starters of learning.py.
"""

import argparse
import dataclasses
import resource
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from derived import DERIVED
from sets import VARIED, starter_without
from timing import best_times

import hogdet
from hogdet.datasets import read_dataset
from hogdet.evaluation.matching import match

CLASSIC = {
    "faces": ("faces/training.xml", "faces/test.json"),
    "cars": ("cars/train", "cars/test.json"),
    "meters": ("meters/train", "meters/test.json"),
    "chess": ("chess/train/_annotations.coco.json", "chess/test/_annotations.coco.json"),
    "blood": ("blood/train", "blood/test.json"),
}
Starter = Callable[[str], bool | Path]


def table(*headings: str) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "| --- " * len(headings) + "|")


def row(name: str, figures, digits: str) -> None:
    cells = (f"{figure:.{places}f}" for figure, places in zip(figures, digits, strict=True))
    print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


def timed_training(data, starter: bool | Path, seed: int) -> tuple[hogdet.Detector, float]:
    start = time.perf_counter()
    detector = hogdet.train(
        data, recipe=hogdet.Recipe(starter=starter), unlabelled="skip", seed=seed
    )
    return detector, time.perf_counter() - start


def speed_beside_opencv(detector: hogdet.Detector, test: hogdet.Dataset) -> float:
    """On one core, against OpenCV's default scan for people in the same pixels."""
    cv2.setNumThreads(1)
    peer, images = cv2.HOGDescriptor(), [each.pixels().copy() for each in test.images[::8]]
    peer.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    ours, theirs = best_times(
        lambda: [detector.detect(image, threads=1) for image in images],
        lambda: [peer.detectMultiScale(image) for image in images],
        turns=2,
    )
    return theirs / ours


def varied(data: Path, starter: Starter, seed: int) -> None:
    table("Set", "AP50", "F1", "Calibration error", "Training, s", "Speed, times OpenCV's",
          "AP50 from 10 images", "Training on 10, s")  # fmt: skip
    rows = []
    for name in VARIED:
        whole = read_dataset(data / f"varied/{name}/train.json", unlabelled="skip")
        test = read_dataset(data / f"varied/{name}/test.json", split="test")
        spread = np.linspace(0, len(whole) - 1, 10).round().astype(int)
        ten = dataclasses.replace(whole, images=tuple(whole.images[i] for i in spread))
        detector, seconds = timed_training(whole, starter(name), seed)
        small, small_seconds = timed_training(ten, starter(name), seed)
        result = detector.evaluate(test)
        rows.append((
            100 * result.ap50, 100 * result.f1, result.calibration_error, seconds,
            speed_beside_opencv(detector, test), 100 * small.evaluate(test).ap50, small_seconds,
        ))  # fmt: skip
        row(name, rows[-1], "1131111")
    means = np.mean(rows, axis=0)
    means[4] = np.exp(np.log(rows)[:, 4].mean())
    row("Mean, geometric for speed", means, "1131111")
    row("Median", np.median(rows, axis=0), "1131111")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


def others(sets: dict, starter: Starter, seed: int) -> None:
    table("Set", "AP50", "AP", "F1", "Calibration error", "Training, s")
    for name, make in sets.items():
        train, test = make()
        detector, seconds = timed_training(train, starter(name), seed)
        result = detector.evaluate(test)
        figures = (*(100 * each for each in (result.ap50, result.ap, result.f1)),)
        row(name, (*figures, result.calibration_error, seconds), "11131")


def people(data: Path) -> None:
    table("The bundled pedestrian model", "Miss rate", "AP50", "AP", "F1", "Calibration error")
    for name, least in (("min_size=85", 85), ("default sizes", None)):
        result = hogdet.load("pedestrian").evaluate(data / "people/test.json", min_size=least)
        figures = (100 * each for each in (result.miss_rate, result.ap50, result.ap, result.f1))
        row(name, (*figures, result.calibration_error), "11113")


def find(data: Path, starter: Starter, seed: int) -> None:
    """Three random objects of the commonest class, in each of the ten most crowded test images."""
    table("Set", "F1 on the other objects of the class")
    random, means = np.random.default_rng(seed), []
    for name in ("apples", "bolts", "traffic", "thermal"):
        images, scores = read_dataset(data / f"varied/{name}/test.json").images, []
        for image in sorted(
            images, key=lambda each: -np.bincount(each.class_id, minlength=1).max()
        )[:10]:
            boxes = image.boxes[image.class_id == np.bincount(image.class_id).argmax()]
            given = random.permutation(len(boxes)) < 3
            examples = hogdet.Dataset.from_arrays(
                [image.pixels()], [boxes[given]], complete=[False]
            )
            detector = hogdet.Detector.from_examples(examples, starter=starter(name), seed=seed)
            outcomes = match(detector.detect(image.source).xyxy, boxes, given, 0.5)
            right, wrong = np.sum(outcomes >= 0), np.sum(outcomes == -1)
            scores.append(200 * right / (right + wrong + len(boxes) - 3))
        means.append(np.mean(scores))
        row(name, means[-1:], "1")
    row("Mean", [np.mean(means)], "1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("groups", nargs="*", help="varied, classic, people, find or derived")
    parser.add_argument("--starters", type=Path, metavar="FOLDER")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data, seed = options.data, options.seed

    def starter(name: str) -> bool | Path:
        return starter_without(name, options.starters) if options.starters else True

    classic = {name: lambda two=two: [data / each for each in two] for name, two in CLASSIC.items()}
    derived = {name: lambda make=make: make(data) for name, make in DERIVED.items()}
    groups = {
        "varied": lambda: varied(data, starter, seed),
        "classic": lambda: others(classic, starter, seed),
        "people": lambda: people(data),
        "find": lambda: find(data, starter, seed),
        "derived": lambda: others(derived, starter, seed),
    }
    hogdet.train(data / CLASSIC["faces"][0])  # So that no set's time includes compiling.
    for name in options.groups or list(groups)[:4]:
        groups[name]()


if __name__ == "__main__":
    main()
