"""CVAT's own XML, for images or for the frames of a video."""

import re
from collections import defaultdict
from pathlib import Path

from hogdet.core import documents
from hogdet.core.documents import Element
from hogdet.datasets import outlines, parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Mark, Skipped
from hogdet.datasets.frames import numbered_frames, video_frames
from hogdet.datasets.outlines import Outline
from hogdet.datasets.splits import Split, split_of

_GIVE_NO_BOX = ("skeleton", "points", "polyline", "cuboid", "tag")


def read(path: Path, document: Element, into: Collector) -> bool:
    if document.tag != "annotations":
        return False
    classes = [
        parsing.class_name(label.findtext("name"))
        for label in document.iterfind("meta//label")
        if label.findtext("type") not in _GIVE_NO_BOX and not label.findtext("parent")
    ]
    into.declare(path, classes)
    predicted = document.findtext("meta/source") == parsing.DETECTIONS
    for image in document.iterfind("image"):
        shapes = (shape for shape in image if shape.tag != "tag")
        marks = outlines.grouped((_group(shape), _mark(shape, shape)) for shape in shapes)
        size = parsing.declared_size(image.get("width"), image.get("height"))
        subset, name = image.get("subset", ""), image.get("name", "")
        into.add(
            path, _reference(subset, name), marks, size, splits=_splits(subset), predicted=predicted
        )

    subsets: dict[str, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    for track in document.iterfind("track"):
        frames = subsets[track.get("subset", "")]
        if any(shape.tag in ("skeleton", "track") for shape in track):
            where = f"{parsing.class_name(track.get('label'))} on line {track.sourceline}"
            into.note(path, "skipped a skeleton's track", where)
            continue
        for shape in track:
            if shape.tag != "attribute" and not parsing.flag(shape.get("outside")):
                (frame,) = parsing.attributes(shape, "frame")
                frames[int(frame)].append(_mark(shape, track))
    for subset, frames in subsets.items():
        _add_frames(path, document, subset, frames, into)
    return True


def _add_frames(
    path: Path, document: Element, subset: str, marks: dict[int, list[Mark]], into: Collector
) -> None:
    """The file mentions only frames with shapes. The others that it covers are background."""
    spans = [
        [int(documents.number(part.findtext(tag), tag)) for tag in ("start_frame", "stop_frame")]
        for part in document.iterfind("meta/*[start_frame][stop_frame]")
    ]
    start, stop = spans[0] if spans else (0, None)
    beside = [file for file in into.finder.files if file.is_relative_to(path.parent)]
    named = [file for file in beside if re.fullmatch(r"frame_\d+", file.stem)]
    files = named or [file for file in beside if "images" in file.parts[len(path.parts) - 1 :]]
    frames = numbered_frames([f for f in files if f.parent.name == subset] or files, 0, marks)
    from_video = not frames
    if from_video:
        frames = video_frames(beside, 0, stop or max(marks, default=0), path, into)
    size = parsing.declared_size(
        document.findtext("meta//original_size/width"),
        document.findtext("meta//original_size/height"),
    )
    step = re.search(r"\d+", document.findtext("meta/*/frame_filter") or "")
    covered = {
        number
        for number in frames
        if number in marks
        or (
            (start <= number <= (number if stop is None else stop))
            and not (step and (number - start) % max(int(step[0]), 1))
        )
    }
    for number in sorted(covered if from_video and frames else covered | marks.keys()):
        image = frames.get(number) or _reference(subset, f"frame_{number:06d}")
        into.add(path, image, marks.get(number, []), size, splits=_splits(subset))


def _splits(subset: str) -> list[Split | None]:
    return [split] if (split := split_of([subset])) else []


def _reference(subset: str, name: str) -> str:
    """A project's export keeps each subset's images in a folder of that name."""
    return f"{subset}/{name}" if subset else name


def _group(shape: Element) -> str | None:
    group = shape.get("group_id", "0")
    return None if group == "0" else group


def _mark(shape: Element, owner: Element) -> Mark:
    name, outline = parsing.class_name(owner.get("label")), _outline(shape)
    if outline is None:
        return Skipped(name, f"{shape.tag} on line {shape.sourceline}")
    # A track keeps the attributes that hold in all its frames.
    attributes = (*owner.iterfind("attribute"), *shape.iterfind("attribute"))
    return outline.label(name, outlines.is_ignored({a.get("name"): a.text for a in attributes}))


def _outline(shape: Element) -> Outline | None:
    degrees = documents.number(shape.get("rotation", 0), "rotation")
    if shape.tag == "box":
        x0, y0, x1, y1 = parsing.attributes(shape, "xtl", "ytl", "xbr", "ybr")
        return outlines.turned((x0, y0, x1, y1), degrees)
    if shape.tag == "ellipse":
        x, y, across, down = parsing.attributes(shape, "cx", "cy", "rx", "ry")
        return outlines.ellipse(x, y, across, down, degrees)
    if shape.tag == "mask":
        values = parsing.attributes(shape, "left", "top", "width", "height")
        return Outline(parsing.from_corner_and_size(*values))
    if shape.tag == "polygon":
        where = f"a point on line {shape.sourceline}"
        texts = re.split("[,;]", shape.get("points", ""))
        return outlines.polygon([documents.number(text, where) for text in texts])
    return None
