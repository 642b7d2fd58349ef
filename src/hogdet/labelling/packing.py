"""Labels as the files of a set, with the splits, paths and class numbers that they came with."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import yaml
from PIL import Image

from hogdet.core import documents
from hogdet.core.errors import HogdetError
from hogdet.core.files import OutputNames
from hogdet.datasets import Dataset, LabelledImage, parsing
from hogdet.datasets.export import write_labels
from hogdet.datasets.formats.coco import DOWNLOADED
from hogdet.datasets.formats.page.laying import renumbered
from hogdet.datasets.splits import is_split_name
from hogdet.labelling.imported import PICTURE_FOLDER
from hogdet.labelling.workspace import Workspace

Files = dict[str, bytes | Path]
"""What each file holds, or the picture that it is a copy of."""

_COMMON_PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_LARGEST_NUMBER = 10_000
"""A class named 2024 may be a YOLO number, but a list as long as a part number would be no use."""


def files_of(workspace: Workspace, dataset: Dataset, format: str) -> Files:
    if not dataset.images:
        raise HogdetError("there are no labels yet; finish a picture first")
    splits: dict[str, list[LabelledImage]] = defaultdict(list)
    for image in dataset.images:
        split = workspace.others.splits.get(workspace.folder / image.name, "train")
        splits["val" if split == "valid" else split].append(image)
    if format in ("coco", "csv"):
        return _listed(workspace, splits, dataset.class_names, format)
    if format == "voc":
        return _paired(splits, dataset.class_names, format, "{}" if len(splits) > 1 else "")
    names = _yolo_names(workspace, dataset.class_names)
    for images in splits.values():
        images[:] = (renumbered(image, dataset.class_names, names) for image in images)
    files = _paired(splits, names, format, "images/{}")
    first = "train" if "train" in splits else next(iter(splits))
    config = {split: f"images/{split if split in splits else first}" for split in ("train", "val")}
    config |= {"test": "images/test"} if "test" in splits else {}
    text = yaml.safe_dump(config | {"names": list(names)}, allow_unicode=True, sort_keys=False)
    same = config["train"] == config["val"]
    return files | {
        "data.yaml": ("# Give val other images for a true score.\n" * same + text).encode()
    }


def _listed(
    workspace: Workspace,
    splits: Mapping[str, list[LabelledImage]],
    names: tuple[str, ...],
    format: str,
) -> Files:
    """A file for each split, with paths from the pictures' folder."""
    files: Files = {}
    ids = _coco_ids(workspace, names) if format == "coco" else {}
    for split, images in splits.items():
        written = _written(format, {image.name: image for image in images}, names)
        ((name, content),) = written.items()
        if format == "coco":
            document = json.loads(content) | {"info": DOWNLOADED}
            for entry in document["images"]:
                entry["file_name"] = entry.pop("path")
            for entries, key in (("categories", "id"), ("annotations", "category_id")):
                for entry in document[entries]:
                    entry[key] = ids[entry[key]]
            content = json.dumps(document).encode()
        files[split + PurePosixPath(name).suffix] = content
    return files


def _paired(
    splits: Mapping[str, list[LabelledImage]], names: tuple[str, ...], format: str, top: str
) -> Files:
    """The pictures, each with a label file of its stem. `top` makes a split's folder."""
    folders: dict[PurePosixPath, list[LabelledImage]] = defaultdict(list)
    for split, images in splits.items():
        for image in images:
            *parts, _ = image.name.split("/")
            own = (
                p for p in parts if not (top and (PICTURE_FOLDER.fullmatch(p) or is_split_name(p)))
            )
            folders[PurePosixPath(top.format(split), *own)].append(image)
    files: Files = {}
    for folder, images in folders.items():
        stems, by_name = OutputNames(), {}
        stems.claim("classes")
        for image in images:
            suffix = PurePosixPath(image.name).suffix
            is_common = suffix.lower() in _COMMON_PICTURES
            by_name[stems.claim(image.name) + (suffix if is_common else ".png")] = image
        written = _written(format, by_name, names)
        labels = PurePosixPath("labels", *folder.parts[1:]) if format == "yolo" else folder
        for name, image in by_name.items():
            label = PurePosixPath(name).with_suffix(".txt" if format == "yolo" else ".xml").name
            if label in written:
                files[str(labels / label)] = written[label]
                files[str(folder / name)] = _picture(image)
    return files


def _written(
    format: str, images: Mapping[str, LabelledImage], names: tuple[str, ...]
) -> dict[str, bytes]:
    """The label files for pictures that would lie beside them under these names."""
    with TemporaryDirectory() as temporary:
        top = Path(temporary).resolve()
        placed = [replace(image, source=top / name) for name, image in images.items()]
        write_labels(format, top, placed, names)
        return {file.name: file.read_bytes() for file in top.glob("[!.]*") if file.is_file()}


def _picture(image: LabelledImage) -> bytes | Path:
    if isinstance(image.source, Path) and image.source.suffix.lower() in _COMMON_PICTURES:
        return image.source
    pixels, encoded = image.pixels(), BytesIO()
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(encoded, "PNG")
    return encoded.getvalue()


def _yolo_names(workspace: Workspace, names: tuple[str, ...]) -> tuple[str, ...]:
    """In order of their numbers. Files that had no list of classes keep theirs, gaps and all."""
    outside = workspace.others.class_names
    if not (workspace.others.numbered and all(name.isdecimal() for name in outside)):
        return names
    numbers = _by_own_name(workspace, {name: int(name) for name in outside})
    if max(numbers.values(), default=0) > _LARGEST_NUMBER:
        return names
    taken = {number: name for name, number in numbers.items()}
    count = max(map(int, outside), default=-1) + 1
    spare = (f"{n}" if f"{n}" not in names else f"unused {n}" for n in range(count))
    kept = [taken.get(number, filler) for number, filler in enumerate(spare)]
    return (*kept, *(name for name in names if name not in numbers))


def _coco_ids(workspace: Workspace, names: tuple[str, ...]) -> dict[int, int]:
    """From each class's place, counted from 1, to the id that its COCO file gave it."""
    given: dict[str, int] = {}
    for file in sorted(workspace.others.coco_files):
        with documents.explained(file):
            categories = documents.load_json(file).get("categories") or []
        own = (each for each in categories if isinstance(each["id"], int))
        given = {
            parsing.class_name(each.get("name", each["id"])): each["id"] for each in own
        } | given
    ids = _by_own_name(workspace, given)
    if len(set(ids.values())) < len(ids):  # The files disagree.
        ids, given = {}, {}
    for name in names:
        ids.setdefault(name, max([0, *given.values(), *ids.values()]) + 1)
    return {place: ids[name] for place, name in enumerate(names, 1)}


def _by_own_name(workspace: Workspace, numbers: Mapping[str, int]) -> dict[str, int]:
    """Numbers by the label files' names, as numbers by the names that the classes have now."""
    table = workspace.table
    ids = {table.outside[name]: number for name, number in numbers.items() if name in table.outside}
    return {name: ids[class_id] for class_id, name in table.live.items() if class_id in ids}
