"""COCO: one JSON file of images, categories and annotations, joined by ids."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from hogdet.datasets import parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Label

NAME = "COCO"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and "annotations" in document


def read(path: Path, document: Any, into: Collector) -> None:
    categories = {_key(category["id"]): category for category in document.get("categories") or ()}
    names = {key: parsing.class_name(category.get("name")) for key, category in categories.items()}
    images = {_key(image["id"]): image for image in document["images"]}
    if len(images) < len(document["images"]):
        raise ValueError("two images have the same id, so their boxes cannot be told apart")

    labels = defaultdict(list)
    used = set()
    for annotation in document["annotations"]:
        where = f"annotation {annotation.get('id', 'with no id')}"
        image, category = _key(annotation["image_id"]), _key(annotation.get("category_id"))
        if image not in images:
            into.notes.add("skipped a box whose image is not listed", where)
        elif not annotation.get("bbox"):
            into.notes.add("skipped an annotation with no bbox", where)
        elif len(annotation["bbox"]) != 4:
            raise ValueError(f"the bbox of {where} is not x, y, width, height")
        else:
            values = (parsing.number(value, f"the bbox of {where}") for value in annotation["bbox"])
            ignore = parsing.flag(annotation.get("iscrowd")) or parsing.flag(
                annotation.get("ignore")
            )
            name = names.get(category, category)
            labels[image].append(Label(name, parsing.from_corner_and_size(*values), ignore))
            used.add(category)

    # Roboflow adds a root category, which may have the same name as a real one.
    parents = {category.get("supercategory") for category in categories.values()}
    into.declare(
        name for key, name in names.items() if key in used or not _is_root(key, categories, parents)
    )
    for key, image in images.items():
        size = parsing.declared_size(image.get("width"), image.get("height"))
        into.add(path, str(image["file_name"]), labels[key], size)


def _is_root(key: str, categories: dict[str, Any], parents: set[Any]) -> bool:
    name = categories[key].get("name")
    return name in parents and categories[key].get("supercategory") != name


def _key(identifier: Any) -> str:
    """Ids are opaque, but 1, 1.0 and "1" are the same."""
    return str(identifier).removesuffix(".0")
