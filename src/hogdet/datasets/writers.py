"""A writer for each label format. One gives a single file's bytes, or writes a file an image."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from lxml import etree

from hogdet.core import documents, turned
from hogdet.core.tables import csv_bytes, excel_mark
from hogdet.datasets import parsing, yolo_folder
from hogdet.datasets.dataset import LabelledImage
from hogdet.datasets.finder import shared_length
from hogdet.datasets.formats.coco import TURNED
from hogdet.datasets.output_folder import OutputFolder

Images = Iterable[LabelledImage]

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Object(NamedTuple):
    class_id: int
    ignore: bool
    confidence: float | None
    box: list[float]
    is_turned: bool
    corners: list[float]
    """x and y four times, clockwise from what was the top left before it was turned."""
    measures: list[float]
    """The centre's x and y, and the width and height before a turn of the last, in degrees."""


def _objects(image: LabelledImage) -> Iterator[_Object]:
    measures = turned.measures(image.boxes if image.corners is None else image.corners)
    # By the lesser turn, so that an upright box has none.
    standing = np.abs(measures[:, 4]) > 45
    measures[standing, 2:4] = measures[standing, 3:1:-1]
    measures[standing, 4] -= np.copysign(90, measures[standing, 4])
    corners = turned.from_measures(measures).reshape(-1, 8)
    for index, box in enumerate(image.boxes.tolist()):
        yield _Object(
            int(image.class_id[index]),
            bool(image.ignore[index]),
            None if image.confidence is None else round(float(image.confidence[index]), 4),
            box,
            image.corners is not None,
            corners[index].tolist(),
            measures[index].tolist(),
        )


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(value, 2) + 0.0 for value in values]  # Adding 0 takes the sign from -0.


def coco(images: Images, names: list[str], folder: OutputFolder) -> Iterator[bytes]:
    """Annotations stream out. The short entries of the images wait until the end."""
    categories = [{"id": i, "name": name} for i, name in enumerate(names, 1)]
    yield f'{{"info": {{}}, "licenses": [], "categories": {json.dumps(categories)},\n'.encode()
    yield b'"annotations": ['
    files: list[tuple[Path, tuple[int, int]]] = []
    count = 0
    for image in images:
        files.append((folder.image_file(image), image.size))
        for each in _objects(image):
            count += 1
            x0, y0, x1, y1 = each.box
            annotation: dict[str, Any] = {
                "id": count,
                "image_id": len(files),
                "category_id": each.class_id + 1,
                "bbox": _rounded((x0, y0, x1 - x0, y1 - y0)),
                "area": round(each.measures[2] * each.measures[3], 2),
                "iscrowd": int(each.ignore),
                "segmentation": [],
            }
            if each.is_turned:
                annotation |= {
                    "segmentation": [_rounded(each.corners)],
                    "attributes": {TURNED: True},
                }
            if each.confidence is not None:
                annotation["score"] = each.confidence
            yield _entry(annotation, count)

    # Other programs take file_name from the images' folder; `path` lets us find them from here.
    shared = shared_length([path.parent.parts for path, _ in files])
    yield b'],\n"images": ['
    for number, (path, (width, height)) in enumerate(files, 1):
        entry = {"id": number, "file_name": "/".join(path.parts[shared:])}
        yield _entry(
            entry | {"width": width, "height": height, "path": folder.route_to(path)}, number
        )
    yield b"]}\n"


def label_studio(images: Images, names: list[str], folder: OutputFolder) -> Iterator[bytes]:
    """Tasks for its template of boxes, whose tags are named image and label."""
    yield b"["
    for number, image in enumerate(images, 1):
        width, height = image.size
        results = []
        for each in _objects(image):
            (x, y), (across, down, degrees) = each.corners[:2], each.measures[2:]
            place = {
                "x": x / width,
                "y": y / height,
                "width": across / width,
                "height": down / height,
            }
            value: dict[str, Any] = {key: round(100 * share, 6) for key, share in place.items()}
            value |= {
                "rotation": round(degrees, 4) % 360,
                "rectanglelabels": [names[each.class_id]],
            }
            result = {"type": "rectanglelabels", "from_name": "label", "to_name": "image"}
            size = {"original_width": width, "original_height": height}
            score = {} if each.confidence is None else {"score": each.confidence}
            results += [{**result, **size, **score, "value": value}] * (not each.ignore)
        route = quote(folder.route_to(folder.image_file(image)), errors="surrogateescape")
        kind = "annotations" if image.confidence is None else "predictions"
        task = {"data": {"image": f"/data/local-files/?d={route}"}, "annotations": []}
        yield _entry(task | {kind: [{"result": results}]}, number)
    yield b"]\n"


def _entry(entry: object, number: int) -> bytes:
    return ("," * (number > 1) + "\n" + json.dumps(entry)).encode()


def csv(images: Images, names: list[str], folder: OutputFolder) -> Iterator[bytes]:
    """The header depends on all the rows, so they wait until the end."""
    rows: list[dict[str, object]] = []
    header = dict.fromkeys(["filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax"])
    header["ignore"] = None
    for image in images:
        start = [folder.route_to(folder.image_file(image)), *image.size]
        header |= {"confidence": None} if image.confidence is not None else {}
        header |= {f"{axis}{n}": None for n in "1234" for axis in "xy" if image.corners is not None}
        for each in _objects(image):
            cells = [*start, names[each.class_id], *_rounded(each.box), int(each.ignore)]
            corners = zip(
                (f"{a}{n}" for n in "1234" for a in "xy"), _rounded(each.corners), strict=True
            )
            rows.append(
                dict(zip(header, cells, strict=False), confidence=each.confidence) | dict(corners)
            )
        rows += [dict(zip(header, start, strict=False))] * (not len(image.boxes))
    text = csv_bytes(chain([header], (map(row.get, header) for row in rows)))
    yield excel_mark(text) + text


def cvat(images: Images, names: list[str], folder: OutputFolder) -> Iterator[bytes]:
    """CVAT for images 1.1. It matches the images of a task by their names."""
    root, files, meta = etree.Element("annotations"), [], {}
    _fill(root, {"version": 1.1, "meta": {"task": {"labels": {}}}})
    for name in names:
        _fill(root.findall("meta/task/labels")[0], {"label": {"name": name}})
    for number, image in enumerate(images):
        files.append(folder.image_file(image))
        entry = _child(root, "image", id=number, name="", width=image.size[0], height=image.size[1])
        meta = {} if image.confidence is None else {"source": parsing.DETECTIONS}
        for each in _objects(image):
            box = _rounded(parsing.from_centre(*each.measures[:4]))
            place = dict(zip(("xtl", "ytl", "xbr", "ybr"), box, strict=True))
            if degrees := round(each.measures[4], 2) % 360:
                place["rotation"] = round(degrees, 2)
            shape = _child(entry, "box", label=names[each.class_id], occluded=0, **place)
            if each.ignore:
                _child(shape, "attribute", name="ignore").text = "true"
    _fill(root.findall("meta")[0], meta)
    shared = shared_length([path.parent.parts for path in files])
    for entry, path in zip(root.iterfind("image"), files, strict=True):
        entry.set("name", _xml_text("/".join(path.parts[shared:])))
    yield etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True)


def yolo(images: Images, names: list[str], folder: OutputFolder) -> None:
    images = iter(images)
    first = list(islice(images, 1))  # A search that fails at once leaves nothing behind.
    numbers = yolo_folder.class_numbers(folder.path, names)
    labels: dict[Path, Path] = {}
    try:
        for image in chain(first, images):
            lines = (
                f"{numbers[each.class_id]} {_yolo_fractions(each, *image.size)}\n"
                for each in _objects(image)
                if not each.ignore
            )
            if path := folder.paired_file(image):
                folder.write(f"{path.stem}.txt", "".join(lines).encode())
                labels[path] = folder.path / f"{path.stem}.txt"
    finally:  # An interrupted run's labels are marked as a detector's too.
        predicted = any(image.confidence is not None for image in first)
        yolo_folder.write_config(folder.path, labels, predicted=predicted)


def _yolo_fractions(each: _Object, width: int, height: int) -> str:
    pairs = np.reshape(each.corners if each.is_turned else each.measures[:4], (-1, 2))
    fractions = pairs / (width, height)
    if each.is_turned:  # Ultralytics drops an image if a corner is outside it.
        fractions = fractions.clip(0, 1)
    return " ".join(f"{value:.6f}" for value in fractions.flat)


def dota(images: Images, names: list[str], folder: OutputFolder) -> None:
    words = [parsing.class_name(name).replace(" ", "-") for name in names]  # As in small-vehicle.
    for image in images:
        source = "hogdet" if image.confidence is None else parsing.DETECTIONS
        lines = [f"imagesource:{source}", "gsd:null"]
        for each in _objects(image):
            corners = " ".join(map(str, _rounded(each.corners)))
            lines.append(f"{corners} {words[each.class_id]} {each.ignore:d}")
        if path := folder.paired_file(image):
            folder.write(f"{path.stem}.txt", "\n".join([*lines, ""]).encode(errors="replace"))


def voc(images: Images, names: list[str], folder: OutputFolder) -> None:
    for image in images:
        path = folder.paired_file(image)
        if path is None:
            continue
        root = etree.Element("annotation")
        size = {"width": image.size[0], "height": image.size[1], "depth": 3}
        _fill(root, {"filename": path.name, "path": folder.route_to(path), "size": size})
        if image.confidence is not None:
            _fill(root, {"source": {"annotation": parsing.DETECTIONS}})
        for each in _objects(image):
            x0, y0, x1, y1 = map(round, each.box)  # Many readers accept only whole numbers.
            bounds = {
                "xmin": x0 + 1,
                "ymin": y0 + 1,
                "xmax": max(x1, x0 + 1),
                "ymax": max(y1, y0 + 1),
            }
            fields = {"name": names[each.class_id], "pose": "Unspecified", "truncated": 0}
            fields |= {"difficult": int(each.ignore), "bndbox": bounds}
            if each.is_turned:  # As roLabelImg has it. Other programs take the upright box.
                box = dict(zip(("cx", "cy", "w", "h"), _rounded(each.measures[:4]), strict=True))
                box["angle"] = round(math.radians(each.measures[4] % 180), 6)
                fields |= {"type": "robndbox", "robndbox": box}
            _fill(root, {"object": fields})
        folder.write(f"{path.stem}.xml", etree.tostring(root, encoding="utf-8", pretty_print=True))


def _fill(parent: documents.Element, fields: dict[str, Any]) -> None:
    for tag, value in fields.items():
        child = etree.SubElement(parent, tag)
        if isinstance(value, dict):
            _fill(child, value)
        else:
            child.text = _xml_text(value)


def _child(parent: documents.Element, tag: str, **attributes: object) -> documents.Element:
    return etree.SubElement(parent, tag, {key: _xml_text(v) for key, v in attributes.items()})


def _xml_text(value: object) -> str:
    return _NOT_IN_XML.sub("\ufffd", str(value))
