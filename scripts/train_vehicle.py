"""Train the bundled vehicle model.

python scripts/train_vehicle.py CHECKOUTS out/detr.jsonl src/hogdet/models/vehicle.hogdet
"""

from dataclasses import replace

import numpy as np
from photo_sources import Photo
from photo_training import (
    NO_BOXES,
    VEHICLES,
    Example,
    Library,
    command_line,
    searching_from,
    trained,
)

import hogdet

LEAST_HEIGHT, SEARCHED_FROM = 20.0, 30.0
THRESHOLD = 0.5  # Training's own gives many false alarms away from roads.
FLOOR = -3.3  # Of the proposals. Lower ones only cost time.
# The sources whose own boxes are kept, and their classes that are no vehicle, or hold a rider.
OTHER_CLASSES = {
    "bangladesh": ["17"],
    "indonesia": ["3"],
    "manaus": ["0", "2", "3"],
    "motorways": [],
    "open_vehicles": [],
}


def labelled(library: Library, photo: Photo) -> Example:
    boxes = NO_BOXES
    if photo.source in OTHER_CLASSES:
        boxes, classes = photo.labels()
        boxes = boxes[~np.isin(classes, OTHER_CLASSES[photo.source])]
    return Example(photo, boxes).completed(*library.found(photo, *VEHICLES))


def all_examples(library: Library) -> list[Example]:
    streets = library.seen("bangladesh", "indonesia", "bridges", "motorways", "riders", "inria")
    streets += library.photos("bangladesh", 1200) + library.photos("indonesia", 1200)
    everyday = library.seen("open_cars", "open_vehicles", "voc")
    everyday += library.seen("coco", "pets") + library.seen("open_people")[::2]
    return [labelled(library, photo) for photo in dict.fromkeys(streets + everyday)]


def final_model(examples: list[Example]) -> hogdet.Detector:
    settings = {"rotation": 4, "effort": 20, "weight_decay": 0.03, "context": 1.35}
    detector = trained(examples, "vehicle", LEAST_HEIGHT, **settings)
    model = searching_from(detector, SEARCHED_FROM).with_threshold(THRESHOLD).model
    return hogdet.Detector(replace(model, proposer=replace(model.proposer, floor=FLOOR)))


if __name__ == "__main__":
    library, output = command_line(__doc__)
    final_model(all_examples(library)).save(output)
