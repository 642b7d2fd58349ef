"""Which of the labelled pictures a learner is given."""

from collections.abc import Iterable, Set
from pathlib import Path
from typing import NamedTuple

from hogdet.datasets import Dataset
from hogdet.labelling.workspace import Workspace


class Examples(NamedTuple):
    """Pictures at one moment. Two are equal only if a learner would see no difference."""

    revisions: dict[str, int]
    classes: dict[int, str]
    """Those that have an example, by id."""
    finished: frozenset[str]

    def ids_of(self, class_names: Iterable[str]) -> list[int]:
        by_name = {name: class_id for class_id, name in self.classes.items()}
        return [by_name[name] for name in class_names]

    def dataset(self, workspace: Workspace) -> Dataset | None:
        dataset = workspace.dataset(self.revisions, self.classes) if self.classes else None
        return dataset if dataset and any(len(image.boxes) for image in dataset.images) else None


def trainable(workspace: Workspace) -> list[str]:
    """The labelled pictures outside any validation or test split, the last to change first."""
    usable = (name for name in workspace.labelled() if name not in workspace.problems)
    return [name for name in usable if not workspace.is_kept_back(name)]


def finished(workspace: Workspace) -> set[str]:
    return {name for name in trainable(workspace) if workspace.sheet(name).complete is not False}


def unlabelled(workspace: Workspace) -> tuple[Path, ...]:
    with workspace.lock:
        blank = (name for name in workspace.unfinished() if workspace.sheet(name).is_blank)
        return tuple(workspace.folder / name for name in blank if not workspace.is_kept_back(name))


def latest(workspace: Workspace, most: int, apart_from: Set[int] | None = None) -> Examples:
    """The last few to change, and any others that show a class which those do not.

    apart_from: takes only pictures with an object of some other class than these.
    """
    revisions: dict[str, int] = {}
    seen: set[int] = set()
    with workspace.lock:
        for name in trainable(workspace):
            classes = {box.class_id for box in workspace.sheet(name).objects}
            if apart_from is not None and classes <= apart_from:
                continue
            if len(revisions) < most or classes - seen:
                revisions[name] = workspace.changed_at[name]
                seen |= classes
        done = frozenset(name for name in revisions if workspace.sheet(name).complete is not False)
        return Examples(revisions, {i: workspace.table.names[i] for i in sorted(seen)}, done)
