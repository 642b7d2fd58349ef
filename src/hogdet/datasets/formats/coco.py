"""COCO: one JSON file of images, categories and annotations, joined by ids."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from hogdet.core import documents
from hogdet.datasets import outlines, parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Mark, Skipped

TURNED = "turned_box"
"""The attribute by which our own export marks a segmentation as a turned box's corners."""
DOWNLOADED = {"description": "Downloaded from hogdet's labelling page"}
"""The `info` of such a file, which gives way to the labels that it was copied from."""


def read(path: Path, document: Any, into: Collector) -> bool:
    if not (isinstance(document, dict) and {"images", "annotations"} <= document.keys()):
        return False
    annotations = document["annotations"]
    if annotations and not any({"bbox", "segmentation"} & set(each) for each in annotations):
        return False  # Captions, say.
    categories = _by_id(document.get("categories") or [], "categories")
    images = _by_id(document["images"], "images")
    names = {key: parsing.class_name(entry.get("name", key)) for key, entry in categories.items()}

    marks = defaultdict(list)
    used = set()
    for annotation in annotations:
        where = f"annotation {annotation.get('id', 'with no id')}"
        image, category = _key(annotation["image_id"]), _key(annotation["category_id"])
        if image not in images:
            into.note(path, "skipped a box whose image is not listed", where)
            continue
        if category not in names:
            into.note(path, parsing.UNLISTED_CLASS, category)
        marks[image].append(_mark(annotation, names.setdefault(category, category), where, into))
        used.add(category)

    # Roboflow adds an empty root category, which may have the same name as a real one.
    parents = {entry.get("supercategory") for entry in categories.values()}
    classes = [
        names[key]
        for key, entry in categories.items()
        if key in used or entry.get("name") not in parents - {entry.get("supercategory")}
    ]
    into.declare(path, classes)
    predicted = any(each.get("score", 1) != 1 for each in annotations)
    downloaded = document.get("info") == DOWNLOADED
    for key, entry in images.items():
        size = parsing.declared_size(entry.get("width"), entry.get("height"))
        beside = path.parent / str(entry.get("path", ""))  # As our own export gives it.
        found = into.finder.existing(beside) or str(entry["file_name"])
        into.add(path, found, marks[key], size, predicted=predicted, downloaded=downloaded)
    return True


def _mark(annotation: Any, name: str, where: str, into: Collector) -> Mark:
    box, pieces = annotation.get("bbox"), annotation.get("segmentation")
    given = annotation.get("attributes")
    attributes = given if isinstance(given, dict) else {}
    is_turned = attributes.get(TURNED) is True
    outline = None
    if isinstance(pieces, list) and any(pieces) and (into.oriented or is_turned or not box):
        what = f"a point of {where}"
        points = [documents.number(value, what) for piece in pieces for value in piece]
        outline = outlines.polygon(points, is_turned=is_turned)
    if box:
        if not isinstance(box, list) or len(box) != 4:
            raise ValueError(f"the bbox of {where} is {box!r:.40}, not [x, y, width, height]")
        values = (documents.number(value, f"the bbox of {where}") for value in box)
        corners = parsing.from_corner_and_size(*values)
        outline = outline._replace(box=corners) if outline else outlines.Outline(corners)
    if outline is None:
        return Skipped(name, where, "skipped an annotation with no bbox")
    flags = {key: annotation[key] for key in ("iscrowd", "ignore") if annotation.get(key)}
    return outlines.with_attributes(name, outline, attributes | flags)


def _by_id(entries: list[Any], what: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for entry in entries:
        if found.setdefault(_key(entry["id"]), entry) != entry:
            raise ValueError(f"two {what} have the id {entry['id']!r}")
    return found


def _key(identifier: Any) -> str:
    """Ids are opaque, but 1, 1.0 and "1" are the same."""
    return str(identifier).removesuffix(".0")
