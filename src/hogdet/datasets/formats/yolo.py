"""YOLO: a text file for each image, with a line for each object in fractions of the image."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from hogdet.core import documents
from hogdet.datasets import outlines, parsing
from hogdet.datasets.classes import CLASS_LIST, Classes, classes_near, from_config
from hogdet.datasets.collector import Collector
from hogdet.datasets.finder import Lead, normalised
from hogdet.datasets.names import portable, short_reference
from hogdet.datasets.outlines import Outline
from hogdet.datasets.splits import Split, best_split, split_of
from hogdet.media.images import list_images

HEADING = "# hogdet"
"""How a data.yaml that we wrote begins."""

_LARGEST_FRACTION = 2
"""A box may overhang its image; a value above this can only be in pixels."""
_MOST_SKEW = 0.1
"""How far a fourth corner may lie from a parallelogram's, as a share of the diagonal."""


def read(path: Path, text: str, into: Collector) -> bool:
    """Reads one image's label file."""
    if CLASS_LIST.fullmatch(path.name):
        return False
    lead, lines = into.finder.paired(path), [line for _, line in parsing.lines(text)]
    if lead is None:
        if not (lines and _is_yolo(lines[0])):
            return False
        into.add(path, "", [])
    elif lines and not any(map(_is_yolo, lines)):
        if all(re.fullmatch(r"\d+(\s+[\d.]+){4}", line) for line in lines):
            raise ValueError(
                f"it is in no known label format: line 1 is {lines[0]!r:.50}, which must be "
                f"pixels, and could be corners or a size"
            )
        return False
    else:
        _add(path, text, lead, classes_near(path.parent, lead.candidates[0].parent, into), into)
    return True


def read_config(path: Path, config: Any, into: Collector) -> bool:
    """Reads the split that a data.yaml points to."""
    if not (isinstance(config, dict) and config.keys() & {"names", "nc"}):
        return False
    if _is_our_config(path, config):
        for image in _listed_images(path, config, config.get("train") or [], into):
            into.finder.far_away[path.with_name(f"{image.stem}.txt")] = image.resolve()
        return True
    images = {
        split_of([key]): found
        for key in ("train", "val", "valid", "validation", "test")
        if (found := list(_listed_images(path, config, config.get(key) or [], into)))
    }
    split = best_split(into.wanted, images)
    labelled = {image: into.finder.label_of(image, ".txt") for image in images.get(split, [])}
    for each, listed in images.items():
        for image in listed:
            into.listed[image].add(each)
    classes = from_config(config)
    for image, label_file in labelled.items():
        if label_file:
            into.configured[path.parent].update(images)
            near = classes if classes.names else classes_near(label_file.parent, image.parent, into)
            with documents.explained(label_file):
                text = documents.load_text(label_file)
                _add(
                    label_file, text, image, near._replace(keypoints=classes.keypoints), into, split
                )
    return True


def _is_our_config(path: Path, config: dict[str, Any]) -> bool:
    """Whether it is as `write_labels` left it: it then takes in every label, and divides none."""
    return config.get("train") == config.get("val") and _heading(path).startswith(HEADING)


def is_predicted(path: Path, into: Collector) -> bool:
    """Whether this label file lies where a detector has written its labels."""
    config = path.with_name("data.yaml")
    if config not in into.folder_settings:
        into.folder_settings[config] = parsing.DETECTIONS in _heading(config)
    return path.suffix == ".txt" and into.folder_settings[config]


def parse(text: str, keypoints: bool = False) -> Iterator[tuple[int, Outline]]:
    """The class number and the shape of each line."""
    lines = [(number, line, parsing.words(line)) for number, line in parsing.lines(text)]
    # A tracker adds a score and a whole id. Only a triangle on the image's edge looks the same.
    tracked = all(len(words) == 7 and re.fullmatch(r"[1-9]\d*", words[6]) for *_, words in lines)
    for number, line, words in lines:
        class_id, *values = (documents.number(word, f"a value on line {number}") for word in words)
        if len(values) < 4 or class_id < 0 or not class_id.is_integer():
            raise ValueError(f"line {number} is {line!r:.60}, not 'class x y width height'")
        is_box = len(values) < 6 or tracked or keypoints or _has_visibility_flags(values[4:])
        if not is_box and words[-1].isdigit() and values[-1] > 1:
            values.pop()  # A track's id.
            is_box = len(values) < 6
        values = values[: 4 if is_box else len(values) // 2 * 2]  # An odd last value is a score.
        if max(values) > _LARGEST_FRACTION:
            raise ValueError(
                f"line {number} holds {max(values):g}, which must be pixels; "
                f"YOLO needs fractions of the image's width and height"
            )
        yield int(class_id), Outline(parsing.from_centre(*values)) if is_box else _polygon(values)


def _polygon(values: list[float]) -> Outline:
    """YOLO-OBB and YOLO's polygons are written alike.

    In fractions, a turned box is a parallelogram, unless it was cut at the image's edge.
    """
    outline = outlines.polygon(values)
    if len(values) != 8:
        return outline
    a, b, c, d = (complex(*values[i : i + 2]) for i in range(0, 8, 2))
    is_even = abs(a - b + c - d) <= _MOST_SKEW * (abs(a - c) + abs(b - d)) / 2
    return outline._replace(is_turned=is_even or min(values) <= 0 or max(values) >= 1)


def _is_yolo(line: str) -> bool:
    try:
        class_id, *box = map(float, parsing.words(line)[:5])
    except ValueError:
        return False
    return class_id.is_integer() and len(box) == 4 and not max(box) > _LARGEST_FRACTION


def _heading(config: Path) -> str:
    try:
        with config.open("rb") as file:
            return file.readline(200).decode(errors="replace")
    except OSError:
        return ""


def _add(
    path: Path,
    text: str,
    image: Lead | Path,
    classes: Classes,
    into: Collector,
    split: Split | None = None,
) -> None:
    boxes = parse(text, classes.keypoints)
    labels = [shape.label(classes.name(class_id, path, into)) for class_id, shape in boxes]
    splits, predicted = [split] if split else [], is_predicted(path, into)
    into.add(path, image, labels, relative=True, splits=splits, predicted=predicted)


def _has_visibility_flags(values: list[float]) -> bool:
    """Whether these are keypoints as x, y, visibility, which no polygon looks like."""
    flags = values[2::3]
    return len(values) % 3 == 0 and 2 in flags and set(flags) <= {0, 1, 2}


def _listed_images(path: Path, config: Any, entries: Any, into: Collector) -> Iterator[Path]:
    """The images of a split's entry: folders, or text files that list images."""
    for entry in [entries] if isinstance(entries, str) else entries:
        place = _locate(portable(entry), path.parent, portable(config.get("path") or "."))
        if place is None:
            into.note(path, f"found nothing at a path in {path.name}", short_reference(entry))
        elif place.is_dir():
            yield from list_images(place)
        else:
            into.supporting.add(place)
            for _, line in parsing.lines(documents.load_text(place)):
                if lead := into.finder.named(line, place):
                    yield from lead.nearest()
                else:
                    into.note(path, "skipped a listed image that is missing", short_reference(line))


def _locate(entry: PurePosixPath, here: Path, stated_root: PurePosixPath) -> Path | None:
    """Where it says, or else near the file: `path` is often stale, and Roboflow adds a '..'."""
    parts = [part for part in entry.parts if part not in ("/", "..")]
    tails = [parts[i:] for i in range(1, len(parts)) if split_of(parts[i:]) == split_of(parts)]
    stated, near = here / stated_root / entry, here.joinpath(*parts)
    places = [near, stated] if ".." in entry.parts else [stated, near]
    places += [here / entry, *(here.joinpath(*tail) for tail in tails)]
    return next((normalised(place) for place in places if place.exists()), None)
