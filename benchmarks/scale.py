"""Time and peak memory as images, pixels and boxes grow tenfold. Each run has its own process.

python benchmarks/scale.py DATA
"""

import dataclasses
import multiprocessing
import resource
import sys
import time
from pathlib import Path

import numpy as np

import hogdet
from hogdet.datasets import read_dataset


def train_on_images(data: Path, count: int):
    people = read_dataset(data / "people/train.json")
    order = np.resize(np.random.default_rng(0).permutation(len(people)), count)
    chosen = dataclasses.replace(people, images=tuple(people.images[index] for index in order))
    return lambda: hogdet.train(chosen)


def train_on_boxes(data: Path, tiles: int):
    """One image, made of copies of a chess board that has 32 pieces on it."""
    board = max(read_dataset(data / "chess/train").images, key=lambda image: len(image.boxes))
    shifts = [
        np.tile((x * board.size[0], y * board.size[1]), 2)
        for y in range(tiles // 5)
        for x in range(5)
    ]
    boxes = np.concatenate([board.boxes + shift for shift in shifts])
    dataset = hogdet.Dataset.from_arrays([np.tile(board.pixels(), (tiles // 5, 5, 1))], [boxes])
    return lambda: hogdet.train(dataset)


def detect_in_megapixels(data: Path, megapixels: int):
    scene = read_dataset(data / "people/test.json").images[0].pixels()
    side = int(1000 * megapixels**0.5)
    image = scene[np.arange(side) % scene.shape[0]][:, np.arange(side) % scene.shape[1]].copy()
    detector = hogdet.load("pedestrian")
    detector.detect(scene)
    return lambda: detector.detect(image)


def measure(prepare, data: Path, size: int) -> str:
    work = prepare(data, size)
    start = time.perf_counter()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    name = prepare.__name__.replace("_", " ")
    return f"| {name} | {size:,} | {time.perf_counter() - start:.2f} | {peak:.2f} |"


if __name__ == "__main__":
    print("| Work | Size | Seconds | Peak GB |\n| --- | --- | --- | --- |")
    runs = {
        detect_in_megapixels: (1, 10, 100),
        train_on_boxes: (5, 50),
        train_on_images: (100, 1000, 10000),
    }
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for prepare, sizes in runs.items():
            for size in sizes:
                print(pool.apply(measure, (prepare, Path(sys.argv[1]), size)), flush=True)
