"""Datumaro, which CVAT exports: a JSON file for each split, with items and their shapes."""

from pathlib import Path
from typing import Any

from hogdet.core import documents
from hogdet.datasets import outlines, parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Mark, Skipped
from hogdet.datasets.names import short_reference


def read(path: Path, document: Any, into: Collector) -> bool:
    if not (isinstance(document, dict) and {"categories", "items"} <= document.keys()):
        return False
    classes = document["categories"].get("label", {}).get("labels", [])
    names = {str(i): parsing.class_name(entry["name"]) for i, entry in enumerate(classes)}
    for item in document["items"]:
        image = str(item.get("image", {}).get("path") or item["id"])
        marks = []
        for shape in item.get("annotations", []):
            if shape["type"] not in ("label", "caption"):
                number = shape.get("label_id")
                key = "" if number is None else str(number).removesuffix(".0")
                mark = _mark(shape, parsing.class_name(names.get(key, key)), image)
                marks.append((shape.get("group") or None, mark))
        into.add(path, image, outlines.grouped(marks))
    return True


def _mark(shape: Any, name: str, image: str) -> Mark:
    key = {"bbox": "bbox", "polygon": "points", "ellipse": "points"}.get(shape["type"])
    if key is None:
        return Skipped(name, f"{shape['type']} on {short_reference(image)}")
    values = [documents.number(value, f"a shape's {key}") for value in shape[key]]
    attributes = shape.get("attributes") or {}
    if key == "bbox":
        outline = outlines.Outline(parsing.from_corner_and_size(*values))
    elif shape["type"] == "ellipse":  # The corners of its box, before it is turned.
        x0, y0, x1, y1 = values
        degrees = documents.number(attributes.get("rotation", 0), "rotation")
        outline = outlines.ellipse(
            (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2, degrees
        )
        attributes = attributes | {"rotation": 0}
    else:
        outline = outlines.polygon(values)
    return outlines.with_attributes(name, outline, attributes)
