"""DOTA: a text file for each image. A line is four corners, a class, and 1 if it is difficult."""

import re
from pathlib import Path

from hogdet.datasets import outlines, parsing
from hogdet.datasets.collector import Collector

_HEADING = re.compile(r"'?(imagesource|gsd|acquisition dates)'?\s*:")
_FLOAT = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_OBJECT = re.compile(rf"((?:{_FLOAT}[\s,]+){{8}})([^\s,].*?)(?:[\s,]+(\d))?")


def read(path: Path, text: str, into: Collector) -> bool:
    _, first = next(parsing.lines(text), (0, ""))
    match = _OBJECT.fullmatch(first)
    # Only its folder tells a class that is a number from YOLO's polygon.
    named = match and not re.match(rf"{_FLOAT}([\s,]|$)", match[2])
    in_own_folder = match and any(part.lower() == "labeltxt" for part in path.parts[-3:-1])
    if not (_HEADING.match(first) or named or in_own_folder):
        return False
    labels = []
    for number, line in parsing.lines(text):
        if match := _OBJECT.fullmatch(line):
            points = [float(word) for word in match[1].replace(",", " ").split()]
            outline = outlines.polygon(points, is_turned=True)
            labels.append(outline.label(parsing.class_name(match[2]), match[3] not in (None, "0")))
        elif not _HEADING.match(line):
            raise ValueError(f"line {number} is {line!r:.60}, not DOTA's four corners and a class")
    into.add(path, into.finder.paired(path) or "", labels, predicted=parsing.DETECTIONS in first)
    return True
