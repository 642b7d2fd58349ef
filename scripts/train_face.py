"""Train the bundled face model.

    python scripts/train_face.py CHECKOUTS out/detr.jsonl src/hogdet/models/face.hogdet

Only two sources label faces. A first model learns from those and finds the faces in everyday
photos, and the bundled one learns from all of them.
"""

import numpy as np
from photo_sources import Photo
from photo_training import Example, Library, command_line, found_by, trained

import hogdet
from hogdet.core import boxes as geometry

LEAST_HEIGHT = 16.0
# A face runs from hairline to chin. One source's boxes start at the crown, the other's at the brow.
TOP_MOVES = {"fddb": 0.15, "masks": -0.12}
FDDB_TO_LEARN = 2400  # The rest are for scoring.
THRESHOLD = 0.85  # Training's own suits photos that hold faces, and many hold none.
SURE, LIKELY, DOUBTFUL = 0.85, 0.3, 0.15


def labelled(photo: Photo) -> Example:
    boxes = photo.labels()[0]
    boxes[:, 1] += TOP_MOVES[photo.source] * geometry.sizes(boxes)[:, 1]
    return Example(photo, boxes)


def with_labels(library: Library) -> list[Example]:
    masks = [photo for photo in library.photos("masks") if "test" not in photo.path.parts]
    return [labelled(photo) for photo in library.photos("fddb")[:FDDB_TO_LEARN] + masks]


def faceless(library: Library) -> list[Example]:
    """Animals, wheels and print are what a face is most easily mistaken in."""
    seen = library.seen("pets", "voc", "open_cars", "open_vehicles")
    empty = [photo for photo in seen if not len(library.found(photo, "person")[0])]
    empty += library.photos("inria_empty", 400) + library.photos("boards", 40)
    return [Example(photo) for photo in empty]


def among_people(library: Library, first: hogdet.Detector, photo: Photo) -> Example:
    """A face must be on a person, and may be less sure if it is where their head should be."""
    people, certainty = library.found(photo, "person")
    found, confidence = found_by(first, photo)
    sure, face = people[certainty > 0.9], geometry.sizes(found)[:, None]
    on_head = (
        (geometry.covered(found, sure) > 0.8)
        & (found[:, 1:2] - sure[:, 1] < 0.7 * face[..., 1])
        & (face[..., 0] > 0.15 * geometry.sizes(sure)[:, 0])
    ).any(axis=1)
    if photo.source in ("coco", "open_people"):
        people = np.vstack([people, photo.labels()[0]])
    on_person = geometry.covered(found, people).max(axis=1, initial=0) > 0.7
    confidence = np.where(on_head & (confidence > LIKELY), 1, confidence)
    example = Example(photo).completed(found[on_person], confidence[on_person], SURE, DOUBTFUL)
    # A head on which no face was found may still show one.
    heads = people.copy()
    heads[:, 3] = heads[:, 1] + geometry.sizes(people).min(axis=1)
    faces = geometry.covered(example.boxes, heads).max(axis=0, initial=0) > 0.7
    return example.ignoring(heads[~faces])


def first_model(library: Library) -> hogdet.Detector:
    examples = with_labels(library)
    examples += faceless(library)[::3]
    return trained(examples, "face", LEAST_HEIGHT, rotation=15, effort=2, weight_decay=0.04)


def all_examples(library: Library, first: hogdet.Detector) -> list[Example]:
    examples = [
        each.completed(*found_by(first, each.photo), SURE, DOUBTFUL)
        for each in with_labels(library)
    ]
    examples += examples[FDDB_TO_LEARN:]  # Crowds and masks are scarce. These copies are spoiled.
    everyday = library.seen("coco", "open_people", "riders", "inria")
    examples += [among_people(library, first, photo) for photo in everyday]
    return examples + faceless(library)


def final_model(examples: list[Example]) -> hogdet.Detector:
    detector = trained(examples, "face", LEAST_HEIGHT, rotation=25, effort=22, weight_decay=0.04)
    return detector.with_threshold(THRESHOLD)


if __name__ == "__main__":
    library, output = command_line(__doc__)
    final_model(all_examples(library, first_model(library))).save(output)
