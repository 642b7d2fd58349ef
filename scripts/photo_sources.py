"""The public photos that the bundled models learn from, and are scored on.

Each source is a folder of a GitHub repository. The scripts take one folder that holds a checkout
of each, under the repository's name; src/hogdet/models/README.md gives the commits and terms.
"""

import json
import re
import xml.etree.ElementTree as xml
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

OPEN_LICENCES = 4, 5, 7  # COCO's numbers for Attribution, ShareAlike and no known restrictions.


class Source(NamedTuple):
    folder: str
    aspect: float | None = None
    """The usual width over height of its photos, before they were stretched to squares."""
    skip: str = "$^"
    """Matches the paths to leave out."""


SOURCES = {
    "coco": Source("coco_yolo/coco/images"),
    "open_people": Source("EdgeAi/datasets/person/train", 1.3),
    # Leaves out sheared copies, COCO's photos, broadcasts and stock photos.
    "lobbies": Source(
        "Person-Tracker/Capston2-11",
        1.4,
        r"11/train/|/(000000|youtube-|frame_|17051|standing)|_pp_",
    ),
    "osie": Source("predicting-human-gaze-beyond-pixels/data/stimuli"),
    "riders": Source("Pruning_for_yolov4/VOCdevkit/VOC2007", 1.3),
    "classroom": Source("BAV_classroom_monitoring_CV/Dataset for Detection", 16 / 9),
    "fddb": Source("pyxml/JPEGImages"),
    "masks": Source("face-mask-detector/dataset/images", skip="1482202839575"),
    "bangladesh": Source("Autonome-Fahrzeugszenen-Segmentierung/traffic_data", skip="oversampled"),
    "indonesia": Source("Level2-FSD/yolov9_custom_object_detection/Highway-Object-Detection-40"),
    "bridges": Source("Transport-system-Academic-main-project/yolov8", 1.5),
    "motorways": Source("object_detected/datasets/car", 16 / 9),
    "manaus": Source("intelligent_transportation_system_ModelML/datasets/Manaus_traffic-4"),
    "open_cars": Source("YoloV8VehicleDataset/ambulances-cars-dataset"),
    "open_vehicles": Source("object_detected/datasets/Vehicles", 1.4),
    "vietnam": Source("Car_Detection/Dataset/BienSoXe"),
    "mixed_plates": Source("Data-Model-Scan-Plat-Nomor-Kendaraan-Tensor-Flow", 1.4),
    "romania": Source("license-plate-dataset/dataset"),
    "open_plates": Source("LicensePlateDetection/Lp", 1.4),
    "turkey": Source("TrainingLocaleVSCTargheAuto/License-Plates-Detection-9", 1.3),
    "voc": Source("ImageClassification/JPEGImages"),
    "pets": Source("CatDogDetection/Cat and Dog detection using YOLOV5"),
    "snacks": Source("Retail_opencv/Dataset"),
    "boards": Source("IoTKITs-dataset/valid"),
    "inria": Source("inria/train/scenes"),
    "inria_empty": Source("inria/train/background"),
}


class Photo(NamedTuple):
    source: str
    path: Path

    @property
    def key(self) -> str:
        return f"{self.source}/{self.path.name}"

    def picture(self) -> Image.Image:
        picture = ImageOps.exif_transpose(Image.open(self.path)).convert("RGB")
        aspect = SOURCES[self.source].aspect
        if aspect and picture.width == picture.height:
            size = round(picture.width * aspect**0.5), round(picture.height / aspect**0.5)
            return picture.resize(size, Image.Resampling.BICUBIC)
        return picture

    def labels(self) -> tuple[np.ndarray, np.ndarray]:
        """The source's own boxes, as shares of the width and height, and their classes as text."""
        rows = list(_labels(self.path))
        return np.reshape([row[1] for row in rows], (-1, 4)), np.array(
            [row[0] for row in rows], str
        )


def photos(checkouts: Path, source: str, most: int | None = None) -> list[Photo]:
    """Each original once: an export's altered copies share a name, and are in its `train`."""
    folder, _, skip = SOURCES[source]
    paths = sorted((checkouts / folder).rglob("*"), key=lambda path: ("train" in path.parts, path))
    originals: dict[str, Path] = {}
    for path in paths:
        if path.suffix in (".jpg", ".jpeg", ".png") and not re.search(skip, path.as_posix()):
            originals.setdefault(path.name.partition(".rf.")[0], path)
    if source == "coco":
        listed = json.loads((checkouts / "Fork-of-Team-TimSort/captions_val2017.json").read_bytes())
        names = {each["file_name"] for each in listed["images"] if each["license"] in OPEN_LICENCES}
        originals = {name: path for name, path in originals.items() if name in names}
    if not originals:
        raise SystemExit(f"{checkouts / folder} holds no photos")
    paths = [originals[name] for name in sorted(originals)]
    spread = np.linspace(0, len(paths) - 1, min(most or len(paths), len(paths))).astype(int)
    return [Photo(source, paths[index]) for index in spread]


def _labels(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    def beside(folder: str, suffix: str) -> Path:
        return Path(re.sub(r"(.*)/(JPEGI|i)mages/", rf"\1/{folder}/", path.as_posix())).with_suffix(
            suffix
        )

    for file in filter(Path.exists, [path.with_suffix(".txt"), beside("labels", ".txt")]):
        for name, *numbers in filter(None, map(str.split, file.read_text().splitlines())):
            points = np.array(numbers, float).reshape(-1, 2)
            if len(points) == 2:  # A centre and a size, and not a polygon.
                points = points[0] + points[1] * [[-0.5], [0.5]]
            yield name, np.r_[points.min(axis=0), points.max(axis=0)]
    for file in filter(Path.exists, [beside("Annotations", ".xml"), beside("annots", ".xml")]):
        for each in xml.parse(file).iter("object"):
            box = [each.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")]
            yield each.findtext("name"), np.array(box, float) / (Image.open(path).size * 2)
    yield from _coco_labels(path.with_name("_annotations.coco.json")).get(path.name, [])


@cache
def _coco_labels(file: Path) -> dict[str, list[tuple[str, np.ndarray]]]:
    if not file.exists():
        return {}
    coco, labels = json.loads(file.read_bytes()), {}
    images = {each["id"]: each for each in coco["images"]}
    names = {each["id"]: each["name"] for each in coco["categories"]}
    for each in coco["annotations"]:
        (x, y, width, height), image = map(float, each["bbox"]), images[each["image_id"]]
        box = np.divide([x, y, x + width, y + height], [image["width"], image["height"]] * 2)
        labels.setdefault(image["file_name"], []).append((names[each["category_id"]], box))
    return labels
