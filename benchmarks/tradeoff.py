"""Plot miss rate against time on the people set, for hogdet's recipes and the peers.

python benchmarks/tradeoff.py DATA docs/tradeoff.png
"""

import sys
import time
from functools import partial
from pathlib import Path

import cv2
from matplotlib.figure import Figure
from opencv_people import WHOLE_CURVE, find_people
from speed_detector import fast_person, opencv_person

import hogdet
import hogdet.opencv
from hogdet.datasets import read_dataset
from hogdet.evaluation import evaluate_detections


def main(data: Path, output: str) -> None:
    test = read_dataset(data / "people/test.json", split="test")
    images = [image.pixels() for image in test.images]
    ours = {
        "hogdet default": hogdet.load("pedestrian"),
        "hogdet fast": fast_person(data),
        "hogdet dalal-triggs": hogdet.train(data / "people/train", recipe="dalal-triggs"),
    }
    detectors = {
        name: lambda pixels, each=each: each.detect(
            pixels, min_confidence=0, min_size=96, threads=1
        )
        for name, each in ours.items()
    }
    drop_in = hogdet.opencv.HOGDescriptor()
    drop_in.setSVMDetector(hogdet.opencv.HOGDescriptor.getDefaultPeopleDetector())
    for name, hog in (("hogdet.opencv", drop_in), ("OpenCV", opencv_person())):
        detectors[name] = partial(find_people, hog, margin=16, **WHOLE_CURVE)
    hogdet.opencv.setNumThreads(1)
    cv2.setNumThreads(1)

    axes = Figure(figsize=(6.4, 4), layout="constrained").subplots()
    for name, detect in detectors.items():
        detect(images[0])
        start = time.perf_counter()
        found = list(map(detect, images))
        milliseconds = 1000 * (time.perf_counter() - start) / len(images)
        missed = 100 * evaluate_detections(found, test, 0.5).miss_rate
        print(f"| {name} | {missed:.1f} | {milliseconds:.1f} |")
        axes.plot(milliseconds, missed, "o", color="tab:blue" if "hogdet" in name else "tab:red")
        axes.annotate(name, (milliseconds, missed), (0, 7), textcoords="offset points", ha="center")
    axes.set(
        xscale="log",
        xlabel="milliseconds an image, one core",
        ylabel="log-average miss rate, %",
        ylim=(0, 60),
    )
    axes.margins(x=0.15)
    axes.grid(alpha=0.3, which="both")
    axes.figure.savefig(output, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
