"""Label Studio's JSON and JSON-MIN: tasks whose regions are in percent of their image or video."""

import bisect
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from hogdet.core import documents
from hogdet.datasets import outlines, parsing
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import ANY_CLASS, Mark, Skipped
from hogdet.datasets.frames import take_frames
from hogdet.datasets.names import portable, short_reference
from hogdet.datasets.outlines import Outline
from hogdet.media.images import is_image
from hogdet.media.video import VIDEO_SUFFIXES

_SERVER = re.compile(r".*?/data/(upload/(\d+/)?|local-files/?\?d=)")
_REGION_KEYS = {"x", "points", "rle", "sequence", "vertices"}
_PLACE_KEYS = "x", "y", "width", "height", "rotation"
_USUAL_RATE = 24
"""It counts frames at this rate, whatever the video's own, unless the project sets another."""

Region = dict[str, Any]


class Annotation(NamedTuple):
    rank: tuple[bool, str]
    """Whether it is marked as ground truth, and when it was made."""
    regions: list[Region]


def read(path: Path, document: Any, into: Collector) -> bool:
    tasks = document if isinstance(document, list) else [document]
    if not (tasks and isinstance(tasks[0], dict) and _is_task(tasks[0])):
        return False
    found: dict[str, list[Annotation]] = defaultdict(list)
    fields: dict[str, set[str]] = defaultdict(set)
    drawn_on = set()
    for task in tasks:
        if "task" in task and "result" in task:  # As it is synchronised to cloud storage.
            task = task["task"] | {"annotations": [task]}
        media = _media(task.get("data", task))
        for field, names in media.items():
            for name in names:
                fields[name].add(field)
                found.setdefault(name, [])
        for annotation in _annotations(task):
            homes = [_home(region, media) for region in annotation.regions]
            drawn_on |= {field for field, _ in homes}
            for name in {name for names in media.values() for name in names}:
                own = zip(annotation.regions, homes, strict=True)
                regions = [region for region, (_, home) in own if home == name]
                found[name].append(Annotation(annotation.rank, regions))

    for name, annotations in found.items():
        if drawn_on and not drawn_on & fields[name]:  # A thumbnail, say, and no background.
            continue
        if not annotations:
            into.note(path, "skipped a task that nobody has annotated", short_reference(name))
            continue
        if annotations[1:]:
            into.note(path, "used only the last of a task's annotations", short_reference(name))
        regions = max(reversed(annotations), key=lambda each: each.rank).regions
        if _is_video(name) or any("sequence" in region for region in regions):
            _add_video(path, name, regions, into)
        else:
            into.add(path, name, [_mark(region, name) for region in regions], relative=True)
    return True


def _is_task(task: dict[str, Any]) -> bool:
    full = isinstance(task.get("data"), dict) and task.keys() & {"annotations", "completions"}
    return bool(full) or "annotation_id" in task or {"task", "result"} <= task.keys()


def _is_video(name: str) -> bool:
    return portable(name).suffix.lower() in VIDEO_SUFFIXES


def _media(data: dict[str, Any]) -> dict[str, list[str]]:
    """The pictures or videos in each field. The project's settings choose the fields' names."""
    found = {}
    for field, value in data.items():
        texts = value if isinstance(value, list) else [value]
        plain = (unquote(_SERVER.sub("", t)).partition("?")[0] for t in texts if isinstance(t, str))
        if names := [name for name in plain if is_image(portable(name)) or _is_video(name)]:
            found[field] = names
    return found or {"image": [str(data.get("image") or data.get("video", ""))]}


def _home(region: Region, media: dict[str, list[str]]) -> tuple[str, str]:
    """The field and the picture that a region is on.

    The export names only the picture's tag in the project's settings, which people name after
    its field.
    """
    tag = str(region.get("to_name", ""))
    fields = [f for f in media if all(map(_is_video, media[f])) == ("sequence" in region)]
    fields = fields or list(media)
    for likely in (
        fields,
        [field for field in fields if field == tag],
        [field for field in fields if _words(field) <= _words(tag)],
        [field for field in fields if (_words(field) & _words(tag)) - {"image", "img"}],
        [field for field in fields if field == "image" and not re.search(r"\d", tag)],
    ):
        if len(likely) == 1:
            names = media[likely[0]]
            index = region.get("item_index", 0 if len(names) == 1 else None)
            if index is not None:
                return likely[0], names[index]
    raise ValueError(
        f"a task has several pictures ({', '.join(fields)}), and nothing says which {tag!r} is on. "
        f"Export full JSON, with each Image tag named as its field is"
    )


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)}


def _annotations(task: dict[str, Any]) -> Iterator[Annotation]:
    """Those that were finished."""
    parts: list[tuple[Region, object]]
    if "annotation_id" in task:  # The short export keeps each tool's name, but not its picture's.
        tools = ((tool, value) for tool, value in task.items() if isinstance(value, list))
        parts = [
            ({"to_name": tool} | part, _place(part))
            for tool, value in tools
            for part in value
            if isinstance(part, dict) and _REGION_KEYS & part.keys()
        ]
        if task["annotation_id"]:
            yield Annotation((False, str(task.get("created_at") or "")), _joined(parts))
        return
    for annotation in task.get("annotations") or task.get("completions") or []:
        if not (annotation.get("was_cancelled") or annotation.get("skipped")):
            results = [result for result in annotation["result"] if "value" in result]
            parts = [(each | each["value"], each.get("id") or i) for i, each in enumerate(results)]
            rank = bool(annotation.get("ground_truth")), str(annotation.get("created_at") or "")
            yield Annotation(rank, _joined(parts))


def _place(region: Region) -> str:
    return repr([region.get(key) for key in (*_PLACE_KEYS, "points", "rle", "sequence")])


def _joined(parts: list[tuple[Region, Any]]) -> list[Region]:
    """A shape and its class are separate results where the project has a tool for each."""
    regions: dict[object, Region] = defaultdict(dict)
    for part, key in parts:
        regions[key] |= part
    return [region for region in regions.values() if _REGION_KEYS & region.keys()]


def _add_video(path: Path, name: str, tracks: list[Region], into: Collector) -> None:
    video = into.finder.video(name)
    if video is None:
        into.add(path, name, [])
        return
    tracks = [track for track in tracks if track.get("sequence")]
    keys = [sorted(track["sequence"], key=lambda key: key["frame"]) for track in tracks]
    rates = (key["frame"] / key["time"] for own in keys for key in own if key.get("time"))
    rate = next(rates, _USUAL_RATE)
    # Whoever stops drawing may not have watched the rest.
    last = max(
        (math.inf if own[-1].get("enabled") else own[-1]["frame"] for own in keys), default=0
    )
    for frame in take_frames(video, path, into, seconds=(last - 0.5) / rate if keys else math.inf):
        size = {"original_width": frame.size[0], "original_height": frame.size[1]}
        places = (_between_keys(own, frame.time * rate + 1) for own in keys)
        regions = [track | size | at for track, at in zip(tracks, places, strict=True) if at]
        into.add(path, frame.path, [_mark(region, name) for region in regions], relative=True)


def _between_keys(keys: list[Region], frame: float) -> Region | None:
    """Where a box is at a frame, counted from 1. A key frame that is not enabled ends it."""
    after = bisect.bisect(keys, round(frame), key=lambda key: key["frame"])
    if not after:
        return None
    start, end = keys[after - 1], keys[min(after, len(keys) - 1)]
    if not start.get("enabled", True):
        if start["frame"] < round(frame):
            return None
        end = start
    share = 0 if end is start else max(frame - start["frame"], 0) / (end["frame"] - start["frame"])
    first, second = (parsing.numbers({"rotation": 0} | key, *_PLACE_KEYS) for key in (start, end))
    second[4] = first[4] + (second[4] - first[4] + 180) % 360 - 180  # The shorter way round.
    return {k: a + share * (b - a) for k, a, b in zip(_PLACE_KEYS, first, second, strict=True)}


def _mark(region: Region, image: str) -> Mark:
    keys = [key for key in region if key.endswith("labels")] + ["taxonomy", "choices"]
    name = next((region[key][0] for key in keys if region.get(key)), None)
    if isinstance(name, list):  # The way down a taxonomy, or through nested choices.
        name = name[-1]
    outline = _outline(region)
    if outline is None:
        known = ANY_CLASS if name is None else parsing.class_name(name)
        return Skipped(known, short_reference(image))
    return outline.label(parsing.class_name(name))


def _outline(region: Region) -> Outline | None:
    """In fractions. Turns happen in pixels, so they need the image's shape."""
    size = parsing.declared_size(region.get("original_width"), region.get("original_height"))
    degrees = documents.number(region.get("rotation") or 0, "rotation")
    if degrees and size is None:
        raise ValueError("a turned region has no original_width and original_height")
    width, height = size or (1, 1)

    def pixels(*keys: str) -> list[float]:
        across, down = parsing.numbers(region, *keys)
        return [across * width / 100, down * height / 100]

    if "height" in region:
        x, y = pixels("x", "y")
        box = parsing.from_corner_and_size(x, y, *pixels("width", "height"))
        outline = outlines.turned(box, degrees, pivot=(x, y))
    elif "radiusX" in region:
        (x, y), (across, down) = pixels("x", "y"), pixels("radiusX", "radiusY")
        outline = outlines.ellipse(x, y, across, down, degrees)
    elif region.get("points"):
        points = [documents.number(v, "a point") / 100 for point in region["points"] for v in point]
        return outlines.polygon(points)
    else:
        return None
    (x0, y0, x1, y1), drawn, is_turned = outline
    fractions = None if drawn is None else drawn / (width, height)
    return Outline((x0 / width, y0 / height, x1 / width, y1 / height), fractions, is_turned)
