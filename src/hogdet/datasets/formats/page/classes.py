"""The page's classes. Each keeps its id for ever, so no change to them rewrites a box."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hogdet.datasets import parsing
from hogdet.datasets.drafts import DEFAULT_CLASS


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...] = ()
    """By id, with those that were merged or deleted."""
    merged: Mapping[int, int | None] = field(default_factory=dict)
    """The class that each of those went into. None if it was deleted."""
    outside: Mapping[str, int] = field(default_factory=dict)
    """The id for each name that label files or a given model use."""

    @staticmethod
    def from_json(saved: Any) -> "Classes":
        names = tuple(map(parsing.class_name, saved["class_names"]))
        numbers = {name: class_id for class_id, name in enumerate(names) if name.isdecimal()}
        classes = Classes(names, outside=saved.get("outside", numbers))  # Version 1 has only names.
        if not set(classes.outside.values()) <= set(range(len(names))):
            raise ValueError("it lists too few class names")
        for class_id, into in saved.get("merged", {}).items():
            classes = classes.merging(int(class_id), into)
        return classes

    def to_json(self) -> dict[str, Any]:
        return {"class_names": self.names, "merged": self.merged, "outside": self.outside}

    @cached_property
    def live(self) -> dict[int, str]:
        return {i: name for i, name in enumerate(self.names) if i not in self.merged}

    def listed(self, used: Collection[int]) -> dict[int, str]:
        """Those for other programs: not the stand-in, if others were used in its place."""
        unwanted = {self.id_of(DEFAULT_CLASS)} - {*used, *self.outside.values()}
        return {i: name for i, name in self.live.items() if i not in unwanted} or self.live

    def id_of(self, name: str) -> int | None:
        return next((i for i, own in self.live.items() if own == name), None)

    def resolve(self, class_id: int | None) -> int | None:
        """What a box of this class now counts as."""
        while class_id is not None and class_id in self.merged:
            class_id = self.merged[class_id]
        return class_id

    def naming(self, name: str, class_id: int | None = None) -> "Classes":
        """With a class renamed or, if there is no `class_id`, added."""
        if self.id_of(name) is not None:
            if class_id not in (None, self.id_of(name)):
                raise ValueError(f"there is a class named {name} already; merge them instead")
            return self
        if class_id is not None and class_id not in self.live:
            raise ValueError(f"there is no class {class_id}")
        place = len(self.names) if class_id is None else class_id
        return replace(self, names=(*self.names[:place], name, *self.names[place + 1 :]))

    def merging(self, class_id: int, into: int | None) -> "Classes":
        """With a class merged into another, deleted (None) or brought back (itself)."""
        if not {class_id, into} <= {*range(len(self.names)), None}:
            raise ValueError("there is no such class")
        merged = {key: value for key, value in self.merged.items() if key != class_id}
        apart = replace(self, merged=merged)
        if into == class_id:
            if self.id_of(self.names[class_id]) not in (None, class_id):
                raise ValueError(f"another class is now named {self.names[class_id]}")
            return apart
        if apart.resolve(into) == class_id:
            raise ValueError("those two classes are merged already")
        return replace(self, merged=merged | {class_id: into})

    def including(self, names: Sequence[str], *, numbered: bool = False) -> "Classes":
        """With the classes of some label files, or of a model.

        numbered: the files hold positions in this list, which were the names until there was one.
        """
        classes = self
        for number, name in enumerate(names):
            outside, earlier = dict(classes.outside), str(number)
            if name in outside:
                continue
            was_bare = numbered and earlier in outside and earlier not in names
            if was_bare and classes.id_of(name) in (None, outside[earlier]):
                outside[name] = outside.pop(earlier)
                if classes.live.get(outside[name]) == earlier:
                    classes = classes.naming(name, outside[name])
            else:
                classes = classes.naming(name)
                outside[name] = next(i for i, own in classes.live.items() if own == name)
            classes = replace(classes, outside=outside)
        return classes
