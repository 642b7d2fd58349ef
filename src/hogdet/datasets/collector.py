"""Gathers what the label files of one set say, before any is preferred to another."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hogdet.datasets.drafts import Corners, Draft, Label, Mark, Skipped
from hogdet.datasets.finder import ImageFinder, Lead
from hogdet.datasets.splits import Split


@dataclass(eq=False)
class Claim:
    """What one label file says of one image."""

    label_file: Path
    reference: str
    """The image's name in that file."""
    lead: Lead | None
    draft: Draft
    """Its source is the label file until the image is settled."""
    splits: frozenset[Split | None]
    """Empty where the file does not say."""
    predicted: bool
    """A detector made these labels, and not a person."""
    downloaded: bool = False
    """The labelling page made this file as a copy of a set's labels, for another program."""
    format: str = ""


class Collector:
    """Each format's reader is handed one, and adds its images and classes to it."""

    def __init__(
        self,
        root: Path,
        wanted: Split,
        chosen_file: Path | None = None,
        oriented: bool | None = None,
    ) -> None:
        self.root = root
        self.wanted = wanted
        self.chosen_file = chosen_file
        """The label file that the user pointed at."""
        self.oriented = oriented
        """Whether turned boxes are wanted, even of polygons. None leaves it to the labels."""
        self.finder = ImageFinder(root)
        self.claims: list[Claim] = []
        self.classes: dict[Path, Collection[str]] = {}
        """The classes that each file declares, in their order."""
        self.remarks: dict[Path, list[tuple[str, str]]] = defaultdict(list)
        """Notes on each file, for the summary if that file is used."""
        self.listed: dict[Path, set[Split | None]] = defaultdict(set)
        """The splits in which a data.yaml or a list of images puts each image."""
        self.configured: dict[Path, set[Split | None]] = defaultdict(set)
        """For a folder with a data.yaml, the splits whose images that file decides."""
        self.supporting: set[Path] = set()
        """Files that serve the labels without being labels, such as the video of their frames."""
        self.folder_settings: dict[Path, Any] = {}
        """For a reader to keep what holds for a whole folder."""

    def declare(self, label_file: Path, class_names: Collection[str]) -> None:
        self.classes[label_file] = class_names

    def note(self, label_file: Path, what: str, where: object) -> None:
        self.remarks[label_file].append((what, str(where)))

    def add(
        self,
        label_file: Path,
        image: Lead | Path | str,
        marks: Sequence[Mark],
        size: tuple[float, float] | None = None,
        *,
        relative: bool = False,
        splits: Iterable[Split | None] = (),
        predicted: bool = False,
        downloaded: bool = False,
        complete: bool | None = None,
        rejected: Iterable[Corners] = (),
    ) -> None:
        """Adds an image that has been found (a lead or a path), or that the file names (text)."""
        if isinstance(image, str):
            reference, lead = image, self.finder.named(image, label_file)
        elif isinstance(image, Path):
            reference, lead = str(image), Lead([image], image, None)
        else:
            reference, lead = str(image.wanted), image
        labels = [mark for mark in marks if isinstance(mark, Label)]
        skipped = [mark for mark in marks if isinstance(mark, Skipped)]
        draft = Draft(label_file, labels, size, relative, complete, list(rejected), skipped)
        self.claims.append(
            Claim(label_file, reference, lead, draft, frozenset(splits), predicted, downloaded)
        )
