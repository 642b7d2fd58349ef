"""Which part of a set (train, valid or test) a file's path says it belongs to."""

import re
from collections.abc import Iterable
from typing import Literal

Split = Literal["train", "valid", "test"]

PREFERENCES: dict[Split, tuple[Split | None, ...]] = {
    "train": ("train", None, "valid", "test"),
    "valid": ("valid", "test", None, "train"),
    "test": ("test", "valid", None, "train"),
}
"""What to use for each purpose, best first. None is files that are in no split."""

_WORDS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "trainval": "train",
    "val": "valid",
    "valid": "valid",
    "validation": "valid",
    "test": "test",
    "testing": "test",
}


def split_of(names: Iterable[str]) -> Split | None:
    """The split named by the last of these folder or file names to name one."""
    words = re.findall(r"[^\W\d_]+", " ".join(names).lower())
    return next((_WORDS[word] for word in reversed(words) if word in _WORDS), None)


def is_split_name(name: str) -> bool:
    """Whether a name is a split and nothing more, as train, Test and val2017 are."""
    return name.lower().rstrip("0123456789") in _WORDS
