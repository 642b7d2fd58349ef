"""Gathers what the label files of one set say."""

from collections.abc import Iterable
from pathlib import Path

from hogdet.datasets.drafts import Draft, Label, Notes
from hogdet.datasets.finder import ImageFinder
from hogdet.datasets.splits import Split
from hogdet.errors import HogdetError


class Collector:
    """Each format's reader is handed one, and adds its images and classes to it."""

    def __init__(self, root: Path, split: Split) -> None:
        self.split = split
        self.finder = ImageFinder(root)
        self.notes = Notes()
        self.class_names: dict[str, None] = {}
        """The classes that the files declare, in their order."""
        self.drafts: dict[Path, Draft] = {}
        self._label_files: dict[Path, Path] = {}

    def declare(self, class_names: Iterable[str]) -> None:
        self.class_names.update(dict.fromkeys(class_names))

    def add(
        self,
        label_file: Path,
        image: Path | str,
        labels: list[Label],
        size: tuple[float, float] | None = None,
        *,
        relative: bool = False,
    ) -> None:
        """Adds an image that has been found (a path), or that the label file names (text)."""
        path = image if isinstance(image, Path) else self.finder.named(image, label_file)
        if path is None:
            self.notes.add("skipped labels whose image is missing", image or label_file.name)
            return
        earlier = self._label_files.setdefault(path, label_file)
        if earlier != label_file:
            raise HogdetError(
                f"{path} is labelled in both {earlier} and {label_file}; "
                f"point at the one to use, or move the other away"
            )
        self.drafts.setdefault(path, Draft(path, [], size, relative)).labels.extend(labels)
