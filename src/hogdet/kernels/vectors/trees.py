"""Arguments that come in tuples, within tuples."""

from collections.abc import Callable
from typing import Any


def leaves(tree: tuple[Any, ...]) -> list[Any]:
    found = []
    for each in tree:
        found += leaves(each) if isinstance(each, tuple) else [each]
    return found


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    """The same tuples, named ones included, with each leaf replaced."""
    if not isinstance(tree, tuple):
        return function(tree)
    return getattr(tree, "_make", tuple)([map_leaves(function, each) for each in tree])
