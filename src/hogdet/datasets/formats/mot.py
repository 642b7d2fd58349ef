"""MOTChallenge: one text file for a video, with a row for each object in each frame.

A row is frame, track, left, top, width, height, confidence, and then either a class and a
visibility or three world coordinates. Frames and pixels count from 1.
"""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hogdet.core import documents
from hogdet.core.files import list_files
from hogdet.datasets import parsing
from hogdet.datasets.classes import classes_in
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import ANY_CLASS, DEFAULT_CLASS, Corners, Label
from hogdet.datasets.frames import numbered_frames, video_frames

_CLASSES = {
    1: "pedestrian",
    2: "person on vehicle",
    3: "car",
    4: "bicycle",
    5: "motorbike",
    6: "non-motorised vehicle",
    7: "static person",
    8: "distractor",
    9: "occluder",
    10: "occluder on the ground",
    11: "full occluder",
    12: "reflection",
    13: "crowd",
}


class Row(NamedTuple):
    frame: int
    """Counted from 1."""
    track_id: int
    """-1 in a file of detections."""
    corners: Corners
    confidence: float = 1.0
    """In ground truth, 0 marks a box that is not scored."""
    class_id: int | None = None
    visibility: float | None = None


def read(path: Path, text: str, into: Collector) -> bool:
    """Reads a sequence: gt/gt.txt beside the frames in img1/, or gt.txt beside them or a video."""
    sequence = path.parent.parent if path.parent.name.lower() == "gt" else path.parent
    named_so = re.search(r"(?<![a-z])gt(?![a-z])|ground.?truth", path.stem.lower())
    if not (named_so or sequence != path.parent or path == into.chosen_file):
        return False
    _, first = next(parsing.lines(text), (0, ""))
    words = _cells(first)
    starts_as_a_row = 6 <= len(words) <= 10 and all(
        re.fullmatch(r"-?\d+(\.0*)?", w) for w in words[:2]
    )
    if not starts_as_a_row or into.finder.paired(path):
        return False
    listed = classes_in(path.parent)  # See `is_cvats`.
    rows = list(parse(text, first_pixel=0 if listed else 1))
    names = {number + 1: name for number, name in listed.names.items()} if listed else _CLASSES
    labels = defaultdict(list)
    for row in rows:
        name = DEFAULT_CLASS if row.class_id is None else names.get(row.class_id, str(row.class_id))
        ignore = row.confidence == 0 or (row.visibility == 0 and not listed)
        labels[row.frame].append(Label(ANY_CLASS if ignore else name, row.corners, ignore))

    files = list_files(next(filter(Path.is_dir, [sequence / "img1", sequence / "img", sequence])))
    first_frame = 0 if 0 in labels else 1
    if frames := numbered_frames(files, first_frame, labels):
        numbers = frames.keys() | labels.keys()
    else:
        frames = video_frames(files, first_frame, max(labels), path, into)
        numbers = set(frames or labels)
    for number in sorted(numbers):
        if number in frames:
            into.add(path, frames[number], labels[number])
        else:
            into.add(path, f"frame {number} of {path.name}", labels[number])
    return True


def is_cvats(path: Path) -> bool:
    """CVAT lists the classes beside it, counts pixels from 0, and gives "occluded" visibility 0."""
    return classes_in(path.parent) is not None


def parse(text: str, first_pixel: int = 1) -> Iterator[Row]:
    """The rows, with corners counted from 0. A bad line is a ValueError that names it."""
    lines = [(number, line, _cells(line)) for number, line in parsing.lines(text)]
    cells = [cell for *_, words in lines for cell in words]
    is_plain = not re.search(r"[,\s]", "".join(cells))
    mark = None if is_plain else parsing.decimal_mark_of(cells, ",")
    for number, line, words in lines:
        if not words:
            continue
        words = words if is_plain else [parsing.plain_number(word, mark, number) for word in words]
        values = [_number(word, f"value {i} on line {number}") for i, word in enumerate(words, 1)]
        if not (6 <= len(values) <= 10 and values[0].is_integer() and values[1].is_integer()):
            raise ValueError(f"line {number} is {line!r:.60}, not 'frame,id,left,top,width,height'")
        frame, track_id, left, top, width, height, *rest = values
        corners = parsing.from_corner_and_size(left - first_pixel, top - first_pixel, width, height)
        row = Row(int(frame), int(track_id), corners, rest[0] if rest else 1.0)
        if len(rest) in (2, 3) and rest[1] >= 0:
            row = row._replace(class_id=int(rest[1]), visibility=rest[2] if rest[2:] else None)
        yield row


def _cells(line: str) -> list[str]:
    """An empty cell keeps its place, or the values after it would change their meaning."""
    line = line.partition(" #")[0]
    delimiter = next((each for each in ";\t" if each in line), ",")
    if len(re.findall(r"[^\s,;] +(?=[^\s,;])", line)) >= 5:
        return line.split()
    cells = next(csv.reader([line[:1000]], delimiter=delimiter, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _number(cell: str, what: str) -> float:
    value = documents.number(cell or None, what)
    if not math.isfinite(value):
        raise ValueError(f"{what} is {cell!r}, not a number")
    return value
