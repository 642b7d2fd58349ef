"""What each constant of training is worth, from ten images of each of the 25 sets.

python benchmarks/ablation.py DATA GENERAL STARTERS [--seeds 0 1]

A seed moves one run by more than most constants do. So every run changes a random half of them at
once, and least squares gives each one's effect from all the runs. No test file is read.
"""

import argparse
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import sets
from learning import FIGURES, Run, measure

RUNS_A_DRAW = 4  # On the same images, whose luck then cancels.
NETWORKS = "training.networks"
CHANGES = {
    "No hard mining": {f"{NETWORKS}.verifier.EASY_WEIGHT": 1.0},
    "No covering": {f"{NETWORKS}.verifier.OCCLUDED_SHARE": 0.0},
    "No tilting": {"training.data.symmetry.TILT": 0.0},
    "A window of 1.85 boxes": {f"{NETWORKS}.plan.CONTEXT": 1.85},
    "Cells of 4 pixels only": {f"{NETWORKS}.plan.LARGE": np.inf},
    "Twice the proposer's steps": {f"{NETWORKS}.rounds.PROPOSER_STEPS": 1.4},
    "Twice the learning rate": {f"{NETWORKS}.rounds.RATE": 0.03},
    "Muon on whole layers": {"learn.optimiser.GROUP": 384},
    "Hidden biases as fast as the last layer": {"learn.optimiser.HIDDEN_BIAS_SHARE": 0.5},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "general", "starters"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    options, random = parser.parse_args(), np.random.default_rng(0)

    changed, results = [], []
    for seed, name in product(options.seeds, sets.ALL):
        starter = str(sets.starter_without(name, options.starters))
        run = Run(name, seed, 10, 1, True, False, False, True, "", starter)
        design = np.array([random.permutation(RUNS_A_DRAW) % 2 for _ in CHANGES]).T
        figures = []
        for row in design:
            with ExitStack() as patches:
                for constants in np.array(list(CHANGES.values()))[row > 0]:
                    for target, value in constants.items():
                        patches.enter_context(patch(f"hogdet.{target}", value))
                figures.append(measure(run, sets.folder_of(name, options.data, options.general), 1))
        changed.append(design - 0.5)
        results.append(figures - np.mean(figures, axis=0))

    inputs, outputs = np.vstack(changed), np.vstack(results)
    effects, squares, *_ = np.linalg.lstsq(inputs, outputs)
    freedom = len(inputs) - len(changed) - len(CHANGES)
    errors = np.sqrt(np.diag(np.linalg.inv(inputs.T @ inputs)) * squares[0] / freedom)
    print(f"| Change | {' | '.join(FIGURES)} | Standard error of AP50 |")
    print("| --- " * (len(FIGURES) + 2) + "|")
    for name, figures in zip(CHANGES, np.column_stack([effects, errors]), strict=True):
        print(f"| {name} | " + " | ".join(f"{each:.1f}" for each in figures) + " |")


if __name__ == "__main__":
    main()
