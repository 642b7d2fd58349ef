"""Crop folders: each positive is one object, edge to edge, and no negative holds one."""

from pathlib import Path

from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import DEFAULT_CLASS, Label
from hogdet.media.images import is_image

NAME = "crop folders"

POSITIVE = frozenset({"positive", "positives", "pos", "crops"})
NEGATIVE = frozenset({"negative", "negatives", "neg", "background", "backgrounds"})


def read(files: list[Path], into: Collector) -> bool:
    """Adds the crops among these files, and says whether there were any."""
    depth = len(into.finder.root.parts) - 1
    positives, negatives = [], []
    for path in filter(is_image, files):
        folders = [name.lower() for name in path.parts[depth:-1]]
        kinds = [name in POSITIVE for name in folders if name in POSITIVE | NEGATIVE]
        if kinds:
            (positives if kinds[-1] else negatives).append(path)
    if not positives:
        return False
    for path in positives:
        into.add(path, path, [Label(DEFAULT_CLASS, (0, 0, 1, 1))], relative=True)
    for path in negatives:
        into.add(path, path, [])
    return True
