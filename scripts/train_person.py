"""Train the bundled person model.

python scripts/train_person.py CHECKOUTS out/detr.jsonl src/hogdet/models/person.hogdet
"""

from dataclasses import replace

from photo_sources import Photo
from photo_training import Example, Library, command_line, searching_from, trained

import hogdet
from hogdet.storage.model_file import BUNDLED

LEAST_HEIGHT, SEARCHED_FROM, SEARCHED_IN_SMALL_IMAGES = 40.0, 85.0, 45.0
THRESHOLD, MOST_COVERED = 0.6, 0.8  # Training's own let a part of a person count as another.
FLOOR, PROMISING = -2.0, -1.0  # For a first and a second look. Lower ones only cost time.
OWN_LABELS = "coco", "lobbies", "classroom", "indonesia"


def labelled(library: Library, photo: Photo) -> Example:
    """A box holds what can be seen of a person, as COCO's do."""
    boxes, classes = photo.labels()
    if photo.source == "indonesia":
        boxes = boxes[classes == "3"]
    example = Example(photo, boxes) if photo.source in OWN_LABELS else Example(photo)
    example = example.completed(*library.found(photo, "person"))
    # These boxes also hold groups, statues and toys.
    return example.ignoring(boxes) if photo.source == "open_people" else example


def all_examples(library: Library) -> list[Example]:
    everyday = library.seen("coco", "open_people", "voc", "masks", "fddb", "inria", "riders")
    others = library.seen("pets", "open_cars", "open_vehicles", "bangladesh")[::2]
    others += library.photos("lobbies", 200) + library.photos("classroom", 15)
    examples = [labelled(library, photo) for photo in everyday + others]
    again = [each for each in examples if each.photo.source == "inria"]
    return examples + again + [Example(photo) for photo in library.photos("inria_empty", 200)]


def settled(detector: hogdet.Detector) -> hogdet.Detector:
    """It searches the sizes that `pedestrian` does."""
    model = searching_from(detector, SEARCHED_FROM).with_threshold(THRESHOLD).model
    proposer = replace(model.proposer, least_in_small_images=SEARCHED_IN_SMALL_IMAGES, floor=FLOOR)
    suppression = replace(model.suppression, cover=MOST_COVERED)
    verifier = replace(model.verifier, promising=PROMISING)
    return hogdet.Detector(
        replace(model, proposer=proposer, verifier=verifier, suppression=suppression)
    )


def final_model(examples: list[Example]) -> hogdet.Detector:
    settings = {"starter": BUNDLED / "pedestrian.hogdet", "context": 1.3, "verifier_cell": 6}
    settings |= {
        "rotation": 0,
        "effort": 4,
        "weight_decay": 0.03,
    }  # Five times as long is no better.
    return settled(trained(examples, "person", LEAST_HEIGHT, **settings))


if __name__ == "__main__":
    library, output = command_line(__doc__)
    final_model(all_examples(library)).save(output)
