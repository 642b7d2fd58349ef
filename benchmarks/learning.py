"""How well training does with its defaults on 25 sets: from few images, and with labels missing.

python benchmarks/learning.py DATA GENERAL RESULTS.jsonl [--starters FOLDER] [--seeds 0 1 2] ...

GENERAL is what sample_sets.py writes. Each run is kept in RESULTS and never repeated, so use a new
file for each version of the code, and compare two with --against. Choose settings with
--validation, which reads no test file.

The bundled starter has learned from the training images of all these sets but one. With --starters,
FOLDER holds two, each trained without half of the sets, and every set uses the one that has not
seen it. If one is missing, the message says how to train it.
"""

import argparse
import json
import time
import tomllib
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sets

import hogdet

FIGURES = "AP50", "AP", "F1", "Count error", "Taken for partial, %", "CPU, s"
WORST = np.array([-1, -1, -1, 1, 1, 1])  # Which way each figure is bad.


class Run(NamedTuple):
    name: str
    seed: int
    images: int
    kept: float
    told: bool
    unlabelled: bool
    one_class: bool
    validation: bool
    recipe: str
    starter: bool | str


def unseen_starter(name: str, folder: Path) -> str:
    half, file = sets.half_with(name), sets.starter_without(name, folder)
    if not file.exists():  # Half the data gets about half the effort.
        options = f"{file} --effort 7 --without {' '.join(half)}"
        raise SystemExit(f"Run scripts/train_starter.py DATA GENERAL CHECKOUTS LABELS {options}")
    return str(file)


def prepare(run: Run, folder: Path) -> tuple[hogdet.Dataset, hogdet.Dataset]:
    whole, scored = sets.read_parts(folder, run.validation)
    if run.one_class:
        commonest = np.bincount(np.concatenate([each.class_id for each in whole.images])).argmax()
        whole, scored = (sets.with_one_class(each, commonest) for each in (whole, scored))
    chosen = sets.spread(len(whole), run.images, run.seed)
    train = sets.with_some_boxes(sets.only(whole, chosen), run.kept, run.seed)
    if run.unlabelled:
        rest = np.setdiff1d(range(len(whole)), chosen)
        train = replace(train, unlabelled=tuple(whole.images[index].source for index in rest))
    return train, scored


def measure(run: Run, folder: Path, threads: int | None) -> list[float]:
    train, scored = prepare(run, folder)
    recipe = hogdet.Recipe(starter=run.starter, **tomllib.loads(run.recipe))
    complete, start = run.kept == 1 if run.told else None, time.process_time()
    detector = hogdet.train(train, recipe=recipe, complete=complete, seed=run.seed, threads=threads)
    seconds, result = time.process_time() - start, detector.evaluate(scored, threads=threads)
    partial = "Labels: partial" in detector.summary()
    shares = result.ap50, result.ap, result.f1, result.count_error, partial
    return [*(100 * each for each in shares), seconds]


def read_results(file: Path) -> dict[Run, list[float]]:
    lines = map(json.loads, file.read_text().splitlines() if file.exists() else ())
    return {Run(**line["run"]): line["figures"] for line in lines}


def print_table(title: str, rows: dict[str, np.ndarray]) -> None:
    table = np.array(list(rows.values()))
    summary = {"Mean": table.mean(axis=0), "Worst": WORST * (WORST * table).max(axis=0)}
    print(f"\n| {title} | {' | '.join(FIGURES)} |\n" + "| --- " * (len(FIGURES) + 1) + "|")
    for name, figures in (rows | summary).items():
        print(f"| {name} | " + " | ".join(f"{each:.1f}" for each in figures) + " |", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "general", "results"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--starters", type=Path, metavar="FOLDER")
    parser.add_argument("--against", type=Path, metavar="RESULTS", help="also print the changes")
    parser.add_argument("--sets", nargs="+", choices=sets.ALL)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--images", type=int, default=10, help="how many have labels")
    parser.add_argument("--kept", nargs="+", type=float, default=[1, 0.5, 0.25], help="of boxes")
    parser.add_argument("--told", action="store_true", help="say whether the labels are complete")
    parser.add_argument("--unlabelled", action="store_true", help="give the other images too")
    parser.add_argument("--one-class", action="store_true", help="label only the commonest")
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--recipe", default="", metavar="TOML", help="such as effort=4")
    parser.add_argument("--threads", type=int)
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    results = read_results(options.results)
    others = read_results(options.against) if options.against else {}
    settings = {name: getattr(options, name) for name in Run._fields if name in options}
    for kept in options.kept:
        runs: dict[str, list[Run]] = {}
        names = options.sets or (sets.ALL if kept == 1 else sets.CROWDED)
        for seed, name in product(options.seeds, names):
            starter = not options.starters or unseen_starter(name, options.starters)
            run = Run(**settings | {"name": name, "seed": seed, "kept": kept, "starter": starter})
            runs.setdefault(name, []).append(run)
            if run not in results:
                folder = sets.folder_of(name, options.data, options.general)
                results[run] = measure(run, folder, options.threads)
                with options.results.open("a") as file:
                    print(json.dumps({"run": run._asdict(), "figures": results[run]}), file=file)

        means = {name: np.mean([results[run] for run in own], axis=0) for name, own in runs.items()}
        print_table(f"{kept:.0%} of the boxes", means)
        changes = {
            name: means[name] - np.mean([others[run] for run in own], axis=0)
            for name, own in runs.items()
            if others.keys() >= set(own)
        }
        if changes:
            print_table("Change", changes)


if __name__ == "__main__":
    main()
