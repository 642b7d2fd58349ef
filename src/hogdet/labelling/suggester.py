"""A detector in the page's terms, and the suggestions that several make together."""

from dataclasses import dataclass, field
from typing import Literal

from hogdet.datasets.formats.page import Classes
from hogdet.datasets.formats.page.identity import Stamp, stamp
from hogdet.detector import Detector
from hogdet.labelling.suggestions import LEAST_CONFIDENCE, Suggestion, suggestions_in
from hogdet.labelling.workspace import Workspace
from hogdet.media.images import read_image

MOST_REMEMBERED = 500


@dataclass(eq=False)
class Suggester:
    detector: Detector
    class_ids: list[int]
    """The workspace's id for each of the detector's classes."""
    kind: Literal["given", "trained", "quick"]
    finished: frozenset[str] = frozenset()
    """The finished pictures that it learned from, if that is known."""
    score: float | None = None
    """AP50 on those of them that it had not yet learned from."""
    self_trained: bool = False
    """Whether it also learned from the pictures that have no labels."""
    _found: dict[tuple[str, Stamp], list[Suggestion]] = field(default_factory=dict)

    def knows(self, table: Classes) -> set[int]:
        return {each for each in map(table.resolve, self.class_ids) if each is not None}

    def find(self, workspace: Workspace, name: str) -> list[Suggestion]:
        path = workspace.path(name)
        key = name, stamp(path)
        if (found := self._found.get(key)) is None:
            detections = self.detector.detect(read_image(path), min_confidence=LEAST_CONFIDENCE)
            found = suggestions_in(detections, self.class_ids)
            if len(self._found) >= MOST_REMEMBERED:
                self._found = {}
            self._found[key] = found
        return found


def find_with(
    models: list[Suggester], workspace: Workspace, name: str, taken: set[int] | None = None
) -> list[Suggestion]:
    """Each class that is not `taken` from the first model that knows it, best first."""
    table, taken = workspace.table, set(taken or ())
    found: list[Suggestion] = []
    for model in models:
        if own := model.knows(table) - taken:
            found += current(model.find(workspace, name), table, own)
            taken |= own
    return sorted(found, key=lambda each: -each.confidence)


def current(found: list[Suggestion], table: Classes, wanted: set[int]) -> list[Suggestion]:
    """In the classes that they count as now, and only in those that are wanted."""
    resolved = ((each, table.resolve(each.class_id)) for each in found)
    return [each._replace(class_id=i) for each, i in resolved if i is not None and i in wanted]
