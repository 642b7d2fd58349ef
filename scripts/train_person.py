"""Train the bundled person model.

python scripts/train_person.py CHECKOUTS out/detr.jsonl src/hogdet/models/person.hogdet
"""

from photo_sources import Photo
from photo_training import Example, Library, command_line, trained

import hogdet
from hogdet.storage.model_file import BUNDLED

LEAST_HEIGHT = 40.0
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


def final_model(examples: list[Example]) -> hogdet.Detector:
    settings = {"starter": BUNDLED / "pedestrian.hogdet", "context": 1.3, "verifier_cell": 6}
    return trained(examples, "person", LEAST_HEIGHT, rotation=0, effort=4, **settings)


if __name__ == "__main__":
    library, output = command_line(__doc__)
    final_model(all_examples(library)).save(output)
