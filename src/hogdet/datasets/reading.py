"""From a path to a `Dataset`: recognises the layout and the format, and picks the split."""

import os
from dataclasses import replace
from pathlib import Path

from hogdet.datasets import parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.dataset import Dataset, LabelledImage, assemble
from hogdet.datasets.drafts import Draft, Notes
from hogdet.datasets.formats import coco, crops, imglab, voc
from hogdet.datasets.splits import PREFERENCES, Split, split_of
from hogdet.errors import HogdetError
from hogdet.files import StrPath
from hogdet.media.images import list_images

_FORMATS = {".json": (parsing.load_json, (coco,)), ".xml": (parsing.load_xml, (voc, imglab))}


def read_dataset(data: StrPath | Dataset, *, split: Split = "train") -> Dataset:
    if isinstance(data, Dataset):
        return data
    path = Path(os.path.abspath(data))
    if not path.exists():
        raise HogdetError(f"{data}: there is no such file or folder; check the path")
    into = Collector(path if path.is_dir() else path.parent, split)
    files = into.finder.files if path.is_dir() else [path]
    depth = len(into.finder.root.parts)
    for part in PREFERENCES[split]:
        chosen = [f for f in files if split_of(f.parts[depth:]) == part]
        found = ""
        for suffix, (load, formats) in _FORMATS.items():
            for file in chosen:
                if file.suffix.lower() == suffix:
                    with parsing.explained(file):
                        document = load(file)
                        for form in formats:
                            if form.recognises(document):
                                form.read(file, document, into)
                                found = form.NAME
            if found:
                break
        if found or crops.read(chosen, into):
            dataset = assemble(
                into.drafts.values(),
                into.notes,
                class_names=into.class_names,
                root=into.finder.root,
            )
            return replace(dataset, crops=not found, origin=found or crops.NAME)
    raise HogdetError(f"{data}: found no labels")


def read_backgrounds(folder: StrPath) -> tuple[LabelledImage, ...]:
    return assemble([Draft(path) for path in list_images(folder)], Notes()).images
