"""Pascal VOC: an XML file for each image. Pixels count from 1, and both ends are included.

The XML of the LabelMe web tool differs only in having polygons, and is read here too.
"""

import math
import re
from pathlib import Path

from hogdet.core import documents
from hogdet.core.documents import Element
from hogdet.datasets import outlines, parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Mark, Skipped


def read(path: Path, document: Element, into: Collector) -> bool:
    if document.tag != "annotation":
        return False
    marks: list[Mark] = []
    for item in document.iterfind("object"):
        box, points = item.find("bndbox"), _points(item)
        if parsing.flag(item.findtext("deleted")):
            continue
        name = parsing.class_name(item.findtext("name"))
        turned = item.find("robndbox")
        if turned is not None:  # As roLabelImg writes it.
            *values, angle = _numbers(turned, "cx", "cy", "w", "h", "angle")
            outline = outlines.turned(parsing.from_centre(*values), math.degrees(angle))
        elif box is not None:
            corners = parsing.from_inclusive(*_numbers(box, "xmin", "ymin", "xmax", "ymax"))
            outline = outlines.Outline(corners, outlines.polygon(points).points if points else None)
        elif points:
            outline = outlines.polygon(points)
        else:
            marks.append(Skipped(name, path.name, "skipped an object with no bndbox"))
            continue
        marks.append(outlines.with_attributes(name, outline, _attributes(item)))

    filename = document.findtext("filename") or ""
    image = (
        into.finder.paired(path, filename)
        or into.finder.named(document.findtext("path") or filename, path)
        or filename
    )
    size = parsing.declared_size(document.findtext("size/width"), document.findtext("size/height"))
    predicted = document.findtext("source/annotation") == parsing.DETECTIONS
    into.add(path, image, marks, size, predicted=predicted)
    return True


def _points(item: Element) -> list[float]:
    """LabelMe's polygon has a <pt> for each point, and Roboflow's has <x1>, <y1>, <x2>, ..."""
    tags = (each for each in item.iterfind("polygon/*") if re.fullmatch(r"[xy]\d+", str(each.tag)))
    points = [documents.number(tag.text, f"a point on line {tag.sourceline}") for tag in tags]
    return points or [v for point in item.iterfind("polygon/pt") for v in _numbers(point, "x", "y")]


def _attributes(item: Element) -> dict[str | None, str | None]:
    """CVAT writes them as elements in VOC, and as "rotation=30.0, ..." in LabelMe's XML."""
    found = dict(re.findall(r"(\w+)=([^,]*)", item.findtext("attributes") or ""))
    for attribute in item.iterfind("attributes/attribute"):
        found[attribute.findtext("name")] = attribute.findtext("value")
    return found | {"difficult": item.findtext("difficult") or found.get("difficult")}


def _numbers(parent: Element, *tags: str) -> list[float]:
    return [
        documents.number(parent.findtext(tag), f"<{tag}> near line {parent.sourceline}")
        for tag in tags
    ]
