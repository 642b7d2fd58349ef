"""Train with default settings on each set, score on its test part, and print a table.

python benchmarks/accuracy.py DATA [SET...] [--recipe NAME]
"""

import argparse
import dataclasses
import time
from pathlib import Path

from derived import DERIVED

import hogdet
from hogdet.datasets import read_dataset

SETS = {
    "faces": ("faces/training.xml", "faces/test.json"),
    "cars": ("cars/train", "cars/test.json"),
    "meters": ("meters/train", "meters/test.json"),
    "chess": ("chess/train/_annotations.coco.json", "chess/test/_annotations.coco.json"),
    "blood": ("blood/train", "blood/test.json"),
    "people": ("people/train.json", "people/test.json"),
}


def earlier_stages(detector: hogdet.Detector) -> dict[str, hogdet.Detector]:
    """The detector with its later stages taken off, to show what each adds."""
    model = detector.model
    plain = dataclasses.replace(model.fusion, size_weight=0.0)
    templates = tuple(dataclasses.replace(each, refiner=None) for each in model.scanner.templates)
    once = dataclasses.replace(model.verifier, second_look="none")
    changes = {
        "templates": {
            "verifier": None,
            "scanner": dataclasses.replace(model.scanner, templates=templates),
        },
        "+ refinement": {"verifier": None},
        "+ verifier": {"verifier": once},
        "+ second look": {},
    }
    stages = {
        name: dataclasses.replace(model, fusion=plain, **change) for name, change in changes.items()
    }
    return {
        name: hogdet.Detector(each) for name, each in (stages | {"+ size prior": model}).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=", ".join([*SETS, *DERIVED]))
    parser.add_argument("--recipe")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stages", action="store_true", help="take the bundled model apart")
    options = parser.parse_args()

    if options.stages:
        test = read_dataset(options.data / SETS["people"][1], split="test")
        images = tuple(dataclasses.replace(each, source=each.pixels()) for each in test.images)
        print("| Stage | Miss rate | AP50 | AP | ms an image |\n| --- | --- | --- | --- | --- |")
        for name, detector in earlier_stages(hogdet.load("person")).items():
            detector.detect(images[0].source)
            start = time.perf_counter()
            result = detector.evaluate(dataclasses.replace(test, images=images), threads=1)
            each = 1000 * (time.perf_counter() - start) / len(images)
            figures = 100 * result.miss_rate, 100 * result.ap50, 100 * result.ap, each
            print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures))
        return

    print("| Set | AP50 | AP | F1 | Miss rate | Calibration error | Training, s |")
    print("| --- " * 7 + "|")
    for name in options.sets or [*SETS, *DERIVED]:
        if name in DERIVED:
            train, test = DERIVED[name](options.data)
        else:
            train, test = (options.data / part for part in SETS[name])
        start = time.perf_counter()
        detector = hogdet.train(train, recipe=options.recipe, seed=options.seed)
        seconds = time.perf_counter() - start
        result = detector.evaluate(test)
        figures = " | ".join(
            f"{100 * each:.1f}" for each in (result.ap50, result.ap, result.f1, result.miss_rate)
        )
        print(
            f"| {name} | {figures} | {result.calibration_error:.3f} | {seconds:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
