"""The VGG Image Annotator: its exports as JSON and CSV, and its projects, in versions 1 to 3."""

import json
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from hogdet.core import documents
from hogdet.datasets import outlines, parsing
from hogdet.datasets.classes import class_of_each
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Mark, Skipped
from hogdet.datasets.formats import table
from hogdet.datasets.names import short_reference

Region = tuple[dict[str, Any], dict[str, Any]]
"""A shape, and the attributes that the project defines."""

_VERSION_3_SHAPES = {
    2: ("rect", "x", "y", "width", "height"),
    3: ("circle", "cx", "cy", "r"),
    4: ("ellipse", "cx", "cy", "rx", "ry"),
}
_VERSION_3_POLYGONS = (7, 8)


def read(path: Path, document: Any, into: Collector) -> bool:
    if not isinstance(document, dict):
        return False
    if {"file", "view", "metadata"} <= document.keys():
        _add(path, _version_3(document), into)
        return True
    entries = list(document.get("_via_img_metadata", document).values())
    if not (
        entries and isinstance(entries[0], dict) and {"filename", "regions"} <= set(entries[0])
    ):
        return False
    defined = document.get("_via_attributes", {}).get("region", {})
    images: dict[str, list[Region]] = defaultdict(list)
    for entry in entries:
        regions = entry["regions"]
        images[str(entry["filename"])] += [
            (region["shape_attributes"], _worded(region.get("region_attributes") or {}, defined))
            for region in (regions.values() if isinstance(regions, dict) else regions)
        ]
    _add(path, images, into)
    return True


def read_table(path: Path, text: str, into: Collector) -> bool:
    found = table.find(text, lambda keys: {"filename", "regionshapeattributes"} <= set(keys))
    if found is None:
        return False
    images: dict[str, list[Region]] = defaultdict(list)
    for line, cells in found.rows.items():
        row = dict(zip(found.keys, cells, strict=True))
        try:
            shape = json.loads(row["regionshapeattributes"] or "{}")
            attributes = json.loads(row.get("regionattributes") or "{}")
        except ValueError as error:
            raise ValueError(f"the region on line {line} is not JSON") from error
        images[row["filename"]] += [(shape, _worded(attributes, {}))] if shape else []
    _add(path, images, into)
    return True


def _version_3(project: dict[str, Any]) -> dict[str, list[Region]]:
    images: dict[str, list[Region]] = {str(file["fname"]): [] for file in project["file"].values()}
    defined = project.get("attribute", {})
    for entry in project["metadata"].values():
        if entry.get("xy"):
            kind, *values = entry["xy"]
            shape = {"name": "shape"}
            if kind in _VERSION_3_SHAPES:
                name, *keys = _VERSION_3_SHAPES[kind]
                shape = {"name": name, **dict(zip(keys, values, strict=False))}
            elif kind in _VERSION_3_POLYGONS:
                points = {"all_points_x": values[::2], "all_points_y": values[1::2]}
                shape = {"name": "polygon", **points}
            worded = _worded(entry.get("av") or {}, defined)
            attributes = {defined[key]["aname"]: value for key, value in worded.items()}
            file = project["file"][str(project["view"][str(entry["vid"])]["fid_list"][0])]
            images[str(file["fname"])].append((shape, attributes))
    return images


def _worded(attributes: dict[str, Any], defined: dict[str, Any]) -> dict[str, str]:
    """A checkbox gives its ticked options. An option that is a mere number gives its wording."""
    worded = {}
    for key, value in attributes.items():
        if isinstance(value, dict):
            value = [each for each in value if value[each]]
        chosen = [str(v) for v in (value if isinstance(value, list) else [value]) if v is not None]
        options = defined.get(key, {}).get("options") or {}
        words = ((each.isdigit() and options.get(each)) or each for each in chosen)
        worded[key] = " ".join(words).strip()
    return worded


def _add(path: Path, images: dict[str, list[Region]], into: Collector) -> None:
    boxes = [(image, attributes) for image in images for _, attributes in images[image]]
    names = iter(class_of_each(boxes, path, into))
    for image, regions in images.items():
        marks: list[Mark] = []
        for (shape, attributes), name in zip(regions, names, strict=False):
            if outline := _outline(shape):
                marks.append(outline.label(name, outlines.is_ignored(attributes)))
            else:
                marks.append(Skipped(name, f"{shape['name']} on {short_reference(image)}"))
        into.add(path, image, marks)


def _outline(shape: dict[str, Any]) -> outlines.Outline | None:
    match shape["name"]:
        case "rect":
            values = parsing.numbers(shape, "x", "y", "width", "height")
            return outlines.Outline(parsing.from_corner_and_size(*values))
        case "circle":
            return outlines.ellipse(*parsing.numbers(shape, "cx", "cy", "r", "r"))
        case "ellipse":
            degrees = math.degrees(documents.number(shape.get("theta", 0), "theta"))
            x, y, across, down = parsing.numbers(shape, "cx", "cy", "rx", "ry")
            return outlines.ellipse(x, y, across, down, degrees)
        case "polygon" if shape["all_points_x"]:
            points = zip(shape["all_points_x"], shape["all_points_y"], strict=True)
            return outlines.polygon([documents.number(v, "a point") for p in points for v in p])
    return None
