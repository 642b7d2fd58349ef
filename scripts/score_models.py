"""Score the bundled models on photos that they have not learned from, for their cards.

    python scripts/score_models.py CHECKOUTS out/detr.jsonl DATA [NAME[=FILE]...]

Objects under 0.85 of the least height that a model is made for are ignore regions.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import train_face
import train_person
import train_plate
import train_vehicle
from photo_training import VEHICLES, Example, Library

import hogdet
from hogdet.core import boxes as geometry
from hogdet.datasets import read_dataset
from hogdet.evaluation.matching import IGNORED, match

Scenes = Iterable[tuple[object, np.ndarray, np.ndarray]]
"""For each photo: its pixels, its boxes, and which of those are ignore regions."""


def of_examples(examples: Iterable[Example], least: float = 0) -> Scenes:
    for photo, objects, ignored in examples:
        picture = photo.picture()
        boxes = np.vstack([objects, ignored]) * (picture.size * 2)
        too_small = geometry.sizes(boxes)[:, 1] < 0.85 * least
        yield picture, boxes, too_small | (np.arange(len(boxes)) >= len(objects))


def of_files(*files: Path) -> Scenes:
    for file in files:
        yield from ((each.pixels(), each.boxes, each.ignore) for each in read_dataset(file).images)


def without(library: Library, *classes: str) -> Scenes:
    photos = [each for each in library.seen("osie") if not len(library.found(each, *classes)[0])]
    return of_examples(map(Example, photos))


def held_out(name: str, library: Library, data: Path) -> Iterator[tuple[str, Scenes]]:
    if name == "face":
        least, faces = train_face.LEAST_HEIGHT, data / "faces"
        news = library.photos("fddb")[train_face.FDDB_TO_LEARN :]
        masks = [photo for photo in library.photos("masks") if "test" in photo.path.parts]
        empty = sorted((data / "people/test/background").iterdir())
        yield "dlib's examples", of_files(faces / "training.xml", faces / "test.json")
        yield "FDDB, other photos", of_examples(map(train_face.labelled, news), least)
        yield "Masks, other photos", of_examples(map(train_face.labelled, masks), least)
        yield "OSIE, nobody", without(library, "person")
        yield "INRIA, nobody", ((file, np.zeros((0, 4)), np.zeros(0, bool)) for file in empty)
    elif name == "plate":
        yield "Turkey", of_examples(map(train_plate.labelled, library.photos("turkey")))
        yield "OSIE, no vehicle", without(library, *VEHICLES)
    elif name == "vehicle":
        for source in ("manaus", "osie"):
            examples = [train_vehicle.labelled(library, each) for each in library.seen(source)]
            yield source, of_examples(examples, train_vehicle.LEAST_HEIGHT)
        yield "traffic", of_files(data / "varied/traffic/test.json")
    else:
        examples = [train_person.labelled(library, each) for each in library.seen("osie")]
        yield "OSIE", of_examples(examples, train_person.LEAST_HEIGHT)
        yield "INRIA", of_files(data / "people/test.json")


def figures(detector: hogdet.Detector, scenes: Scenes, overlap: float) -> str:
    """Photos, objects, AP, and at the model's threshold, recall and false alarms a photo."""
    rows, objects = [], 0
    for picture, boxes, ignore in scenes:
        found = detector.detect(picture, min_confidence=0, threads=1)
        outcomes = match(found.xyxy, boxes, ignore, overlap)
        rows.append(np.column_stack([found.confidence, outcomes >= 0])[outcomes != IGNORED])
        objects += np.count_nonzero(~ignore)
    table = np.vstack(rows)
    confidence, right = table[np.argsort(-table[:, 0])].T
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    reported = confidence >= detector.threshold
    shares = np.maximum.accumulate(precision[::-1])[::-1] @ right, right[reported].sum()
    ap, recall = (f"{100 * share / objects:.1f}" if objects else "" for share in shares)
    alarms = (1 - right[reported]).sum() / len(rows)
    return f"{len(rows)} | {objects} | {ap} | {recall} | {alarms:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("labels", type=Path, help="the output of label_photos.py")
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=["face", "plate", "vehicle", "person"])
    options = parser.parse_args()
    library = Library(options.checkouts, options.labels)
    print("| Model | Scored on | Photos | Objects | AP | Recall | False alarms a photo |")
    print("| --- " * 7 + "|")
    for model in options.models:
        name, _, file = model.partition("=")
        detector, overlap = hogdet.load(file or name), 0.3 if name == "face" else 0.5
        for title, scenes in held_out(name, library, options.data):
            print(f"| {model} | {title} | {figures(detector, scenes, overlap)} |", flush=True)


if __name__ == "__main__":
    main()
