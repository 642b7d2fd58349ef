"""LabelMe: a JSON file of shapes for each image, which may hold the image itself."""

import base64
import math
from pathlib import Path
from typing import Any

from hogdet.core import documents
from hogdet.datasets import outlines, parsing
from hogdet.datasets.archive import scratch_folder
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import ANY_CLASS, Mark, Skipped
from hogdet.datasets.finder import Lead


def read(path: Path, document: Any, into: Collector) -> bool:
    if not (isinstance(document, dict) and "shapes" in document):
        return False
    marks: list[tuple[str | None, Mark]] = []
    for number, shape in enumerate(document["shapes"], 1):
        name = parsing.class_name(shape.get("label"))
        kind = shape.get("shape_type") or "polygon"
        what = f"a point of shape {number}"
        points = [[documents.number(value, what) for value in point] for point in shape["points"]]
        if kind in ("point", "points", "line", "linestrip") or not points:
            marks.append((None, Skipped(name, f"{path.name} shape {number}")))
            continue
        if kind == "circle":  # The centre, and a point on the rim.
            (x, y), radius = points[0], math.dist(*points)
            points = [[x - radius, y - radius], [x + radius, y + radius]]
        outline = outlines.polygon(points, is_turned=kind in ("rotation", "oriented_rectangle"))
        if kind != "polygon" and not outline.is_turned:
            outline = outlines.Outline(outline.box)
        group = shape.get("group_id") if kind == "polygon" else None
        name = ANY_CLASS if name == "__ignore__" else name
        ignore = name == ANY_CLASS or parsing.flag(shape.get("difficult"))
        marks.append((None if group is None else str(group), outline.label(name, ignore)))

    reference = str(document.get("imagePath") or "")
    image: Lead | Path | None
    image = into.finder.paired(path, reference) or into.finder.named(reference, path)
    if image is None and document.get("imageData"):
        image = scratch_folder() / f"{path.stem}.png"
        image.write_bytes(base64.b64decode(document["imageData"]))
    size = parsing.declared_size(document.get("imageWidth"), document.get("imageHeight"))
    into.add(path, image or reference, outlines.grouped(marks), size)
    return True
