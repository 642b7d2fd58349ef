"""Train the bundled number plate model.

    python scripts/train_plate.py CHECKOUTS out/detr.jsonl src/hogdet/models/plate.hogdet

A first model learns from the sources that label plates, and finds those of the other vehicles.
The bundled one learns from all of them.
"""

import numpy as np
from drawn_plates import PAINTS, with_drawn_plate
from photo_sources import Photo
from photo_training import (
    VEHICLES,
    Example,
    Library,
    command_line,
    found_by,
    searching_from,
    stretched,
    trained,
)
from PIL import Image, ImageOps

import hogdet
from hogdet.core import boxes as geometry

LEAST_HEIGHT = 10.0
SEARCHED_FROM = 19.0  # For a square plate. A level goes by area, and so finds wide ones less tall.
SOURCES = {"vietnam": 657, "mixed_plates": 762, "romania": 400, "open_plates": 350}
SURE, DOUBTFUL = 0.8, 0.1
REPAINTED_SHARE, DRAWN_SHARE, OBLIQUE_SHARE, CLOSE_SHARE = 0.2, 0.35, 0.3, 0.08


def labelled(photo: Photo) -> Example:
    boxes, classes = photo.labels()
    return Example(photo, boxes[np.isin(classes, ["0", "Plat", "license-plate"])])


def repainted(picture: Image.Image, plates: np.ndarray, random: np.random.Generator) -> Image.Image:
    for plate in plates[random.random(len(plates)) < REPAINTED_SHARE]:
        # A box's rim holds a little of the vehicle, whose paint must not mark the plate out.
        inner = geometry.around(geometry.centres(plate[None]), 0.94 * geometry.sizes(plate[None]))
        box = inner[0].round().astype(int).tolist()
        grey = ImageOps.autocontrast(picture.crop(box).convert("L"), cutoff=3)
        painted = ImageOps.colorize(grey, *PAINTS[random.integers(len(PAINTS))])
        picture.paste(painted.point((np.arange(768) % 256 * random.uniform(0.6, 1)).tolist()), box)
    return picture


def oblique(
    picture: Image.Image, plates: np.ndarray, random: np.random.Generator
) -> tuple[Image.Image, np.ndarray]:
    """Narrower and slanting, as a vehicle's front looks from one side."""
    narrow, slope = random.uniform(0.55, 0.9), random.uniform(-0.5, 0.5)
    pivot = narrow * geometry.centres(plates)[0, 0]
    size, back = (round(narrow * picture.width), picture.height), (-slope, 1, slope * pivot)
    picture = picture.transform(size, Image.AFFINE, (1 / narrow, 0, 0, *back), Image.BICUBIC)
    plates = plates * [narrow, 1, narrow, 1]
    plates[:, 1::2] += np.sort(slope * (plates[:, ::2] - pivot))
    return picture, plates


def varied(
    picture: Image.Image, plates: np.ndarray, random: np.random.Generator
) -> tuple[Image.Image, np.ndarray]:
    picture, (width, height) = repainted(picture, plates, random), geometry.sizes(plates)[0]
    # Only a wide box is sure to hold a level plate, whose corners are then known.
    if width > 1.8 * height > 14 and random.random() < DRAWN_SHARE:
        plates[0] = with_drawn_plate(picture, plates[0], random)
    if width > 2 * height and random.random() < OBLIQUE_SHARE:
        picture, plates = oblique(picture, plates, random)
    if len(plates) == 1 and width > 60 and random.random() < CLOSE_SHARE:
        part = (plates[0] + width * random.uniform(0.03, 0.3, 4) * [-1, -1, 1, 1]).round()
        picture, plates = picture.crop(part.tolist()), plates - np.tile(part[:2], 2)
    return stretched(picture, plates, random)


def with_labels(library: Library) -> list[Example]:
    examples = [labelled(photo) for each in SOURCES.items() for photo in library.photos(*each)]
    return [each for each in examples if len(each.boxes)]


def plateless(library: Library) -> list[Example]:
    """Print, signs and windows are what a plate is most easily mistaken in."""
    seen = library.seen("open_people", "coco")
    empty = [photo for photo in seen if not len(library.found(photo, *VEHICLES)[0])][::2]
    empty += library.photos("snacks", 60) + library.photos("boards", 80)
    return [Example(photo) for photo in empty]


def on_vehicles(library: Library, first: hogdet.Detector, photo: Photo) -> Example:
    """A plate must be on a vehicle, and a small part of it."""
    vehicles = library.found(photo, *VEHICLES)[0]
    found, confidence = found_by(first, photo)
    on = geometry.covered(found, vehicles) > 0.8
    small = geometry.areas(found)[:, None] < 0.1 * geometry.areas(vehicles)
    kept = (on & small).any(axis=1)
    return Example(photo).completed(found[kept], confidence[kept], SURE, DOUBTFUL)


def first_model(library: Library) -> hogdet.Detector:
    examples = with_labels(library) + plateless(library)[::3]
    return trained(examples, "plate", LEAST_HEIGHT, varied, rotation=8, effort=2, weight_decay=0.08)


def all_examples(library: Library, first: hogdet.Detector) -> list[Example]:
    examples = [
        each.completed(*found_by(first, each.photo), 0.95, 0.3) for each in with_labels(library)
    ]
    streets = library.seen(
        "open_cars", "open_vehicles", "voc", "bangladesh", "indonesia", "bridges"
    )
    found = [on_vehicles(library, first, photo) for photo in streets]
    again = [each for each in examples if each.photo.source != "romania"]
    return examples + again + 2 * [each for each in found if len(each.boxes)] + plateless(library)


def final_model(examples: list[Example]) -> hogdet.Detector:
    settings = {"rotation": 12, "effort": 12, "weight_decay": 0.08}
    detector = trained(examples, "plate", LEAST_HEIGHT, varied, **settings)
    return searching_from(detector, SEARCHED_FROM)


if __name__ == "__main__":
    library, output = command_line(__doc__)
    final_model(all_examples(library, first_model(library))).save(output)
