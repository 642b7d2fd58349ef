"""Several sets as one. Classes pair by name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hogdet.core.boxes import nearest
from hogdet.datasets.dataset import Dataset, LabelledImage
from hogdet.datasets.drafts import Notes
from hogdet.datasets.repair import note_similar_classes

_SAME_OBJECT = 0.7
"""Two sets' boxes of one class on one image are one object from this IoU up."""


def merge(sets: Sequence[Dataset], titles: Sequence[str]) -> Dataset:
    """Each set's title goes before its images' names and its notes' places."""
    if len(sets) == 1:
        return sets[0]
    if len(set(titles)) < len(titles):
        titles = [f"{title} {number}" for number, title in enumerate(titles, 1)]
    oriented = any(dataset.oriented for dataset in sets)
    sets = [dataset.with_orientation(oriented) for dataset in sets]
    names = list(dict.fromkeys(name for dataset in sets for name in dataset.class_names))
    notes = Notes()
    images: dict[object, LabelledImage] = {}
    for dataset, title in zip(sets, titles, strict=True):
        for what, places in dataset.noted_places.items():
            for place in places:
                notes.add(what, f"{title}: {place}")
        new_id = np.array([names.index(name) for name in dataset.class_names], np.int64)
        for image in dataset.images:
            image = replace(image, name=f"{title}/{image.name}", class_id=new_id[image.class_id])
            key = image.source.resolve() if isinstance(image.source, Path) else len(images)
            if key in images:
                notes.add("joined the labels of an image that is in two sets", image.name)
                image = _joined(images[key], image)
            images[key] = image
    note_similar_classes(names, notes)
    unlabelled = {
        source.resolve() if isinstance(source, Path) else -id(source): source
        for dataset in sets
        for source in dataset.unlabelled
    }
    return Dataset(
        tuple(images.values()),
        tuple(names),
        crops=all(dataset.crops for dataset in sets),
        notes=notes.lines(),
        noted_places=notes.places,
        unlabelled=tuple(source for key, source in unlabelled.items() if key not in images),
        origin="; ".join(
            f"{title}: {dataset.origin or 'from memory'}"
            for dataset, title in zip(sets, titles, strict=True)
        ),
    )


def _joined(first: LabelledImage, second: LabelledImage) -> LabelledImage:
    """Kept apart, each copy would teach that the other's objects are background."""
    new = np.ones(len(second.boxes), bool)
    old, added = (each.boxes if each.corners is None else each.corners for each in (first, second))
    for class_id in np.unique(second.class_id):
        rows = second.class_id == class_id
        _, overlap = nearest(added[rows], old[first.class_id == class_id])
        new[rows] = overlap < _SAME_OBJECT
    stated = [image.complete for image in (first, second) if image.complete is not None]
    return replace(
        first,
        boxes=np.concatenate([first.boxes, second.boxes[new]]),
        class_id=np.concatenate([first.class_id, second.class_id[new]]),
        ignore=np.concatenate([first.ignore, second.ignore[new]]),
        complete=any(stated) if stated else None,
        rejected=np.concatenate([first.rejected, second.rejected]),
        confidence=None,
        corners=None if first.corners is None else np.concatenate([old, added[new]]),
    )
