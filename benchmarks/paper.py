"""Reruns Dalal and Triggs's comparison on INRIA Person, and HSC against 31-d HOG.

    python benchmarks/paper.py DATA [--only TEXT] [--output DIR] [--threads N]

DATA is the original INRIAPerson folder, or holds train/ and test/ (each with crops/ and
background/), train.json and test.json. Results are kept in DIR/results.json as they come, so a
second run does only what is missing. Tables go to standard output, and plots to DIR.
"""

import argparse
import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from unittest.mock import patch

import numpy as np
from paper_rows import (
    ACCURACY,
    ATOMS,
    BY_LIBSVM,
    DICTIONARIES,
    FULL_IMAGES,
    HEADLINES,
    HELD_OUT,
    PATCHES,
    QUICK,
    SEEDS,
    SWEEP,
)
from PIL import Image

import hogdet
from hogdet.core.files import atomic_file, atomic_write
from hogdet.datasets import read_dataset
from hogdet.detection.pyramid import Pyramid
from hogdet.features.descriptor import Descriptor
from hogdet.learn.svm import fit_svm
from hogdet.media.images import list_images, read_image
from hogdet.training.templates.pool import COST

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RATES = np.logspace(-6, -2, 17)  # False positives a window.
HEADLINE_RATE = 8  # The index of 1e-4.
WINDOWS_A_POSITIVE = 8
HARD_WINDOWS_AN_IMAGE = 3
SCENES_A_RUN = 17  # Neighbouring files often show one place, so they are held out together.

Images = Sequence[np.ndarray]
Results = dict[str, dict]


@dataclass
class Split:
    crop_folder: Path
    background_folder: Path
    labels: Path
    name: Literal["train", "test"]

    @cached_property
    def scenes(self) -> hogdet.Dataset:
        """The images that hold people."""
        every = read_dataset(self.labels, split=self.name)
        return replace(every, images=tuple(each for each in every.images if len(each.boxes)))

    @cached_property
    def crops(self) -> Images:
        return [read_image(path) for path in list_images(self.crop_folder)]

    @cached_property
    def unmirrored_crops(self) -> Images:
        """The original training folder has each crop's mirror image too. Training adds those."""
        seen, kept = set(), []
        for crop in self.crops:
            if crop[:, ::-1].tobytes() not in seen:
                seen.add(crop.tobytes())
                kept.append(crop)
        return kept

    @cached_property
    def backgrounds(self) -> Images:
        return [read_image(path) for path in list_images(self.background_folder)]

    def random_windows(self, count: int) -> Images:
        random, windows = np.random.default_rng(0), []
        for index in range(count):
            image = self.backgrounds[index % len(self.backgrounds)]
            y, x = random.integers(np.subtract(image.shape[:2], (127, 63)))
            windows.append(image[y : y + 128, x : x + 64])
        return windows

    def hard_windows(self, detector: hogdet.Detector, threads: int | None) -> Images:
        """The few windows of each background that the detector likes best."""
        eager = replace(
            detector.model, sliding_window=detector.model.sliding_window.with_floor(-2.0)
        )
        detect = partial(hogdet.Detector(eager).detect, min_confidence=0, threads=threads)
        window, windows = eager.templates[0].window, []
        for image in self.backgrounds:
            frames = window.frame(detect(image).xyxy[:HARD_WINDOWS_AN_IMAGE])
            windows.extend(window.cut(Pyramid(image), frames).transpose(0, 2, 3, 1))
        return windows


class Inria:
    def __init__(self, folder: Path, threads: int | None) -> None:
        self.threads = threads
        if (folder / "96X160H96").is_dir():
            train = "96X160H96/Train/pos", "Train/neg", "Train"
            test = "70X134H96/Test/pos", "Test/neg", "Test"
        else:
            train = "train/crops", "train/background", "train.json"
            test = "test/crops", "test/background", "test.json"
        self.train = Split(*(folder / part for part in train), "train")
        self.test = Split(*(folder / part for part in test), "test")

    def per_window(self, recipe: hogdet.Recipe, every: int) -> dict:
        """Train on all the people's crops and every `every`th background."""
        crops = crop_set(self.train.unmirrored_crops, self.train.backgrounds[::every])
        detector = hogdet.train(crops, recipe=recipe, threads=self.threads)
        crops = crop_set(self.test.crops, self.test.backgrounds)
        scored = detector.evaluate(crops, threads=self.threads)
        return {
            "values": detector.model.sliding_window.templates[0].weights.size,
            "windows": scored.window_count,
            "miss": [rounded(scored.miss_rate_at(rate)) for rate in RATES],
        }

    def per_window_by_libsvm(self, recipe: hogdet.Recipe, every: int) -> dict:
        """The same samples and kernel, with scikit-learn's solver in place of ours."""
        with patch("hogdet.training.templates.kernel.fit_kernel_svm", fit_by_libsvm):
            return self.per_window(recipe, every)

    def accuracy(self, recipe: hogdet.Recipe) -> dict:
        """Train and test on bare 64x128 windows, as the logistic-regression post does."""
        people = list(map(central_window, self.train.unmirrored_crops))
        others = self.train.random_windows(WINDOWS_A_POSITIVE * len(people))
        detector = hogdet.train(crop_set(people, others), recipe=recipe, threads=self.threads)
        classify = partial(detector.classify, threads=self.threads)
        people = list(map(central_window, self.test.crops))
        others = self.test.random_windows(WINDOWS_A_POSITIVE * len(people))
        return {
            "values": detector.model.sliding_window.templates[0].weights.size,
            "positives": rounded(np.mean(classify(people) >= 0.5)),
            "negatives": rounded(np.mean(classify(others) < 0.5)),
        }

    @cached_property
    def hard_windows(self) -> tuple[Images, Images]:
        """To train and to test on. HOG chooses them, so that they favour no dictionary."""
        crops = crop_set(self.train.unmirrored_crops, self.train.backgrounds[::4])
        hog = hogdet.train(crops, recipe=replace(QUICK, fusion="greedy"), threads=self.threads)
        return self.train.hard_windows(hog, self.threads), self.test.hard_windows(hog, self.threads)

    def hard_crops(self, descriptor: Descriptor) -> dict:
        """The average precision of a linear SVM that tells people from the hard windows."""
        people = list(map(central_window, self.train.unmirrored_crops))
        people += [person[:, ::-1] for person in people]
        others, test_others = self.hard_windows
        describe = partial(replace(descriptor).fit(people).transform, threads=self.threads)
        features = describe([*people, *others])
        cost = COST / max(features[::30].var(axis=0).sum(), 1e-6)
        fit = fit_svm(features, np.arange(len(features)) < len(people), cost, tolerance=0.2)
        people = list(map(central_window, self.test.crops))
        ranked = np.argsort(describe([*people, *test_others]) @ -fit.weights)
        right = ranked < len(people)
        return {"ap": rounded(np.mean(np.cumsum(right)[right] / (np.flatnonzero(right) + 1)))}

    def full_images(self, recipe: hogdet.Recipe, seed: int) -> dict:
        backgrounds = self.train.backgrounds[::4]
        return self._on_scenes(recipe, self.train.scenes, backgrounds, self.test.scenes, seed)

    def held_out(self, recipe: hogdet.Recipe, half: int) -> dict:
        """Score one half of the training scenes, having trained on the other."""
        scenes, halves = self.train.scenes, ([], [])
        run = min(SCENES_A_RUN, len(scenes.images) // 2)
        for index, image in enumerate(scenes.images):
            halves[index // run % 2 == half].append(image)
        train, test = (replace(scenes, images=tuple(images)) for images in halves)
        return self._on_scenes(recipe, train, self.train.backgrounds[::8], test, seed=0)

    def _on_scenes(
        self,
        recipe: hogdet.Recipe,
        train: hogdet.Dataset,
        backgrounds: Images,
        test: hogdet.Dataset,
        seed: int,
    ) -> dict:
        detector = hogdet.train(
            train, recipe=recipe, negatives=backgrounds, seed=seed, threads=self.threads
        )
        scored = detector.evaluate(test, threads=self.threads)
        return {"ap50": rounded(scored.ap50), "miss": rounded(scored.miss_rate)}


def fit_by_libsvm(gram: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each sample's weight and then the bias, as `fit_kernel_svm` gives them."""
    from sklearn.svm import SVC

    used, weights = np.flatnonzero(costs), np.zeros(len(signs))
    svm = SVC(kernel="precomputed").fit(gram[np.ix_(used, used)], signs[used], costs[used])
    weights[used[svm.support_]] = svm.dual_coef_[0]
    return np.append(weights, svm.intercept_)


def crop_set(positives: Images, negatives: Images) -> hogdet.Dataset:
    boxes = [[(0, 0, crop.shape[1], crop.shape[0])] for crop in positives] + [[]] * len(negatives)
    return replace(hogdet.Dataset.from_arrays([*positives, *negatives], boxes), crops=True)


def central_window(crop: np.ndarray) -> np.ndarray:
    border = (crop.shape[0] - 128) // 2
    return crop[border : border + 128, border : border + 64]


def rounded(share: float | None) -> float | None:
    return None if share is None else round(float(share), 4)


def experiments(inria: Inria) -> Iterator[tuple[str, Callable[[], dict]]]:
    for name, (recipe, _) in HEADLINES.items():
        yield f"headline/{name}", partial(inria.per_window, recipe, every=1)
    for name, (recipe, _) in FULL_IMAGES.items():
        for seed in SEEDS:
            yield f"images/{name}/seed {seed}", partial(inria.full_images, recipe, seed)
    for name, (recipe, _) in HELD_OUT.items():
        for half in range(2):
            yield f"held out/{name}/half {half}", partial(inria.held_out, recipe, half)
    for name, descriptor in DICTIONARIES.items():
        yield f"dictionary/{name}", partial(inria.hard_crops, descriptor)
    for name, (recipe, _) in ACCURACY.items():
        yield f"accuracy/{name}", partial(inria.accuracy, recipe)
    for name, (recipe, _) in (row for group in SWEEP.values() for row in group.items()):
        run = inria.per_window_by_libsvm if name == BY_LIBSVM else inria.per_window
        yield f"sweep/{name}", partial(run, recipe, every=2)


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def tables(results: Results) -> Iterator[str]:
    def table(kind: str, rows: dict, heads: list[str], cells: Callable[[dict], list]) -> str:
        lines = [["", *heads, "Published"], ["---"] * (len(heads) + 2)]
        width = len(heads) + 1 + any(published for _, published in rows.values())
        for name, (_, published) in rows.items():
            if result := results.get(f"{kind}/{name}"):
                lines.append([name, *cells(result), published])
        return markdown([line[:width] for line in lines])

    def miss(result: dict) -> list:
        return [result["values"], percent(result["miss"][HEADLINE_RATE])]

    def change(result: dict) -> list:
        shares = result["miss"][HEADLINE_RATE], baseline
        return [*miss(result), "" if None in shares else f"{100 * (shares[0] - baseline):+z.1f}"]

    baseline = (
        results["sweep/default"]["miss"][HEADLINE_RATE] if "sweep/default" in results else None
    )
    sweep = {name: row for group in SWEEP.values() for name, row in group.items()}
    yield table("headline", HEADLINES, ["Values", "Miss rate, %"], miss)
    yield table("sweep", sweep, ["Values", "Miss rate, %", "Change"], change)
    yield table(
        "accuracy",
        ACCURACY,
        ["Values", "Positives, %", "Negatives, %"],
        lambda result: [
            result["values"],
            percent(result["positives"]),
            percent(result["negatives"]),
        ],
    )
    yield scene_table(results, "images", FULL_IMAGES)
    yield scene_table(results, "held out", HELD_OUT)
    yield dictionary_table(results)


def scene_table(results: Results, kind: str, rows: dict) -> str:
    """The mean of each row's runs, and then each run."""

    def cell(shares: list[float]) -> str:
        return f"{percent(np.mean(shares))} ({', '.join(map(percent, shares))})"

    lines = [["", "AP50", "Log-average miss rate, %"], ["---"] * 3]
    for name in rows:
        if runs := [results[key] for key in sorted(results) if key.startswith(f"{kind}/{name}/")]:
            lines.append([name, *(cell([run[each] for run in runs]) for each in ("ap50", "miss"))])
    return markdown(lines)


def dictionary_table(results: Results) -> str:
    sizes = [*(f"{atoms} atoms" for atoms in ATOMS), "64 atoms, exact"]
    lines = [["", *sizes], ["---"] * (len(sizes) + 1)]
    for name in (f"{side}x{side}" for side in PATCHES):
        rows = [results.get(f"dictionary/{name}, {size}") for size in sizes]
        lines.append([name, *(f"{100 * row['ap']:.2f}" if row else "" for row in rows)])
    return markdown(lines)


def markdown(lines: list[list]) -> str:
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def save_plot(figure: "Figure", path: Path, dpi: int) -> None:
    """With a palette, which keeps the file small."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=dpi)
    picture = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    with atomic_file(path) as file:
        picture.save(file, format="png", optimize=True)


def draw_curves(results: Results, path: Path) -> None:
    """A panel for each group, with the default in all and the paper's 11% as a star."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullFormatter, PercentFormatter

    panels = {"Whole training set": [f"headline/{name}" for name in HEADLINES]}
    for title, group in SWEEP.items():
        panels[title] = [f"sweep/{name}" for name in dict.fromkeys(["default", *group])]
    figure = Figure(figsize=(13, 11), layout="constrained")
    grid = figure.subplots(3, 3, sharex=True, sharey=True)
    for axes, (title, keys) in zip(grid.flat, panels.items(), strict=True):
        for key in filter(results.__contains__, keys):
            style = {"color": "black", "linewidth": 2} if key == keys[0] else {}
            axes.plot(
                RATES, np.array(results[key]["miss"], float), label=key.split("/")[1], **style
            )
        axes.plot(1e-4, 0.11, "k*", label="the paper's default")
        axes.set(title=title, xscale="log", yscale="log", xlim=(1e-6, 1e-2), ylim=(0.01, 0.8))
        axes.set_yticks([0.01, 0.02, 0.05, 0.1, 0.2, 0.5])
        axes.yaxis.set(major_formatter=PercentFormatter(1, 0), minor_formatter=NullFormatter())
        axes.grid(alpha=0.3)
        axes.legend(fontsize=9, loc="lower left")
    figure.supxlabel("False positives a window")
    figure.supylabel("Miss rate")
    save_plot(figure, path, dpi=80)


def draw_dictionaries(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    def precision(name: str) -> float:
        return 100 * results.get(f"dictionary/{name}", {}).get("ap", np.nan)

    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for side in PATCHES:
        precisions = [precision(f"{side}x{side}, {atoms} atoms") for atoms in ATOMS]
        axes.plot(ATOMS, precisions, "o-", label=f"HSC {side}x{side}")
    axes.set(xscale="log", xlabel="Atoms in the dictionary", ylabel="Average precision, %")
    axes.set_xticks(ATOMS, map(str, ATOMS))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    save_plot(figure, path, dpi=100)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="run the rows whose name holds this text")
    parser.add_argument("--output", type=Path, default=Path("out/paper"))
    parser.add_argument("--threads", type=int)
    options = parser.parse_args(arguments)

    stored = options.output / "results.json"
    results = json.loads(stored.read_bytes()) if stored.exists() else {}
    for key, run in experiments(Inria(options.data, options.threads)):
        if options.only in key and key not in results:
            results[key] = run()
            lines = (f"{json.dumps(each)}: {json.dumps(row)}" for each, row in results.items())
            atomic_write(stored, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
            print("finished", key, file=sys.stderr, flush=True)
    print("\n\n".join(tables(results)))
    draw_curves(results, options.output / "det.png")
    draw_dictionaries(results, options.output / "dictionaries.png")


if __name__ == "__main__":
    try:
        main()
    except hogdet.HogdetError as error:
        sys.exit(f"Error: {error}")
