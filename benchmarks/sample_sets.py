"""Make a small benchmark set of each of fifteen public ones.

python benchmarks/sample_sets.py CHECKOUTS GENERAL

CHECKOUTS holds a checkout of each GitHub repository below, in a folder of the repository's name.
GENERAL gets a folder for each set, with shrunk images, `train.json` and `test.json`.
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np
from PIL import Image

from hogdet.datasets import LabelledImage, read_dataset

# The repository, its commit, and the folder that holds the data.
SOURCES = {
    "boards": ("DoNguyenAnhTuan/IoTKITs-dataset", "00c3faf9d5", "."),
    "cartons": ("ChrisHan-Dev/box-alignment-ml", "4f3888f2b9", "dataset"),
    "cones": ("7130-7th/cone_cube_detect_test_1.0", "b4b47c80fa", "."),
    "craters": ("Abhinav3499/Crater_Detection", "f9c76b29af", "data"),
    "fruit": ("FajarOC/fruit-detection-yolov8", "36eea2206d", "datasets"),
    "gym": ("RizqullohRayhanUNSD3TI/workout-equipment-dataset", "ad88c1ccae", "."),
    "moon": ("DavidEncrypted/computervision-final-assign", "d04ea8919f", "dataset"),
    "particles": ("CS-433/ml-project-2-andersmaxjohannes", "0dd302993e", "Data"),
    "pets": ("ImtiazAhammad/CatDogDetection", "f0908c6db0", "Cat and Dog detection using YOLOV5"),
    "ships": ("AUMANSH/ships-dataset-yoloversion8", "f8dfd46944", "."),
    "snacks": ("Amalaseeli/Retail_opencv", "20a1b32d96", "Dataset"),
    "sprays": ("sam02425/model_trials", "622140ea4c", "shelf_testing_v4i.yolov8"),
    "tomatoes": ("CodeNBucket/Custom-Tomato-Counter", "cc383c05aa", "dataset"),
    "tops": ("ammarmuflih/AssistX_Assessment", "95888350d8", "Dataset"),
    "toys": ("omeranha/e-parking2407", "82c1b6bf5e", "Hotwheel-2-3"),
}
ONE_CLASS = "boards", "gym", "ships"  # Ten images would not show most of their classes.
MOST_IMAGES, LONGEST_SIDE, RUNS = 150, 640, 12

Original = tuple[LabelledImage, list[str]]


def originals(folder: Path) -> list[Original]:
    """One copy of each labelled photo, with its boxes' classes, in the order of their names."""
    found: dict[str, Original] = {}
    for split in ("test", "valid", "train"):  # The copies in the last are often altered.
        dataset = read_dataset(folder, split=split)
        for image in dataset.images:
            if len(image.boxes):
                classes = [dataset.class_names[each] for each in image.class_id]
                found.setdefault(Path(image.name).name.partition(".rf.")[0], (image, classes))
    return [found[name] for name in sorted(found, key=_with_padded_numbers)]


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def write(photos: list[Original], names: list[str], folder: Path, split: str) -> None:
    (folder / split).mkdir(parents=True, exist_ok=True)
    images, boxes = [], []
    for index, (image, classes) in enumerate(photos):
        picture, file = Image.fromarray(image.pixels().squeeze()), f"{split}/{index:03}.jpg"
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        picture.save(folder / file, quality=92)
        images.append({"id": index, "file_name": file})
        corners = image.boxes * np.tile(np.divide(picture.size, image.size), 2)
        for (x0, y0, x1, y1), name in zip(corners.round(1).tolist(), classes, strict=True):
            box = [x0, y0, x1 - x0, y1 - y0]
            boxes.append({"image_id": index, "category_id": names.index(name), "bbox": box})
    categories = [{"id": index, "name": name} for index, name in enumerate(names)]
    coco = {"images": images, "annotations": boxes, "categories": categories}
    (folder / f"{split}.json").write_text(json.dumps(coco))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("general", type=Path)
    options = parser.parse_args()
    for name, (repository, _, folder) in SOURCES.items():
        photos = originals(options.checkouts / Path(repository).name / folder)
        spread = np.linspace(0, len(photos) - 1, min(len(photos), MOST_IMAGES)).round()
        photos = [photos[int(index)] for index in spread]
        if name in ONE_CLASS:
            photos = [(image, [name] * len(classes)) for image, classes in photos]
        names = sorted({each for _, classes in photos for each in classes})
        # Neighbouring files are often neighbouring frames, so whole runs are kept for the test.
        is_test = np.arange(len(photos)) * RUNS // len(photos) % 3 == 1
        for split, chosen in (("train", ~is_test), ("test", is_test)):
            write([photos[i] for i in np.flatnonzero(chosen)], names, options.general / name, split)
        print(f"{name}: {len(photos)} photos of {', '.join(names)}", flush=True)


if __name__ == "__main__":
    main()
