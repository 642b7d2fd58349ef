"""Pascal VOC: an XML file for each image. Pixels count from 1, and both ends are included."""

from pathlib import Path

from hogdet.datasets import parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Label
from hogdet.datasets.parsing import Element

NAME = "Pascal VOC"


def recognises(document: Element) -> bool:
    return document.tag == "annotation"


def read(path: Path, document: Element, into: Collector) -> None:
    labels = []
    for item in document.iterfind("object"):
        box = item.find("bndbox")
        if box is None:
            into.notes.add("skipped an object with no bndbox", path.name)
            continue
        x0, y0, x1, y1 = (
            parsing.number(box.findtext(tag), f"<{tag}> near line {box.sourceline}")
            for tag in ("xmin", "ymin", "xmax", "ymax")
        )
        # Only the lower end moves, also where they are swapped. A mere click stays empty.
        corners = (x0 - (x0 < x1), y0 - (y0 < y1), x1 - (x1 < x0), y1 - (y1 < y0))
        name = parsing.class_name(item.findtext("name"))
        labels.append(Label(name, corners, parsing.flag(item.findtext("difficult"))))
    reference = document.findtext("path") or document.findtext("filename") or ""
    filename = document.findtext("filename") or ""
    size = parsing.declared_size(document.findtext("size/width"), document.findtext("size/height"))
    into.add(path, into.finder.paired(path, filename) or reference, labels, size)
