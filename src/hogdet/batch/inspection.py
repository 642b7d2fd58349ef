"""Counts in the zones of a picture, and whether it holds what it should."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hogdet.core import turned
from hogdet.core.arrays import Flags
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.places import Places, read_places


@dataclass(frozen=True)
class Verdict:
    """What an inspection made of one picture."""

    zones: dict[str, int]
    """How many objects each zone holds."""
    passed: bool | None
    """None if nothing was expected."""
    reasons: tuple[str, ...]
    failed_zones: frozenset[str]

    def __str__(self) -> str:
        return {None: "", True: "pass", False: "fail"}[self.passed]


class _Rule(NamedTuple):
    name: str
    zone: str | None
    class_name: str | None
    least: float
    most: float

    def complaint(self, count: int) -> str:
        wanted = f"{self.least:.0f}"
        if self.most > self.least:
            wanted += " or more" if self.most == math.inf else f" to {self.most:.0f}"
        if self.zone and not self.class_name and not count:
            return f"{self.zone} is empty, expected {wanted}"
        return f"{self.name or 'objects'}: found {count}, expected {wanted}"


class Inspection:
    """Judges pictures by their detections. An object is in each zone that holds its centre.

    zones: a mapping from names to the x, y of three or more corners.
    expect: a mapping to a count, or to the least and the greatest. A key is a class, a zone,
        "zone:class", or "" for all the objects.
    """

    def __init__(
        self,
        class_names: Sequence[str],
        zones: Places = (),
        expect: Mapping[str, int | tuple[float, float]] | None = None,
    ) -> None:
        self.class_names = tuple(class_names)
        self.zones = read_places((), zones)[1]
        self.rules = [self._rule(*each) for each in (expect or {}).items()]

    def inside(self, found: Detections) -> dict[str, Flags]:
        """For each zone, which objects are in it."""
        centres = turned.measures(found.boxes)[:, :2]
        return {zone.name: zone.contains(centres) for zone in self.zones}

    def judge(self, found: Detections) -> Verdict:
        inside = self.inside(found)
        # In a picture of another size, a zone that should be empty would pass unseen.
        faults: list[tuple[str | None, str]] = [
            (zone.name, f"{zone.name} lies outside the picture")
            for zone in self.zones
            if self.rules and (np.min(zone.points, axis=0) >= found.image_size).any()
        ]
        for rule in self.rules:
            counted = found if rule.zone is None else found[inside[rule.zone]]
            if rule.class_name is not None:
                counted = counted[counted.class_name == rule.class_name]
            if not rule.least <= len(counted) <= rule.most:
                faults.append((rule.zone, rule.complaint(len(counted))))
        return Verdict(
            {name: int(flags.sum()) for name, flags in inside.items()},
            not faults if self.rules else None,
            tuple(reason for _, reason in faults),
            frozenset(zone for zone, _ in faults if zone),
        )

    def _rule(self, name: str, count: int | tuple[float, float]) -> _Rule:
        zones = [zone.name for zone in self.zones]
        meanings = [
            (zone, class_name)
            for zone in (None, *zones)
            for class_name in (None, *self.class_names)
            if name == ":".join(filter(None, (zone, class_name)))
        ]
        if not meanings:
            raise HogdetError(
                f"cannot expect {name!r}: name a class ({', '.join(self.class_names)}), "
                f"a zone ({', '.join(zones) or 'none is given'}) or ZONE:CLASS"
            )
        if len(meanings) > 1:
            raise HogdetError(f"{name!r} names both a zone and a class; rename the zone")
        try:
            least, most = np.broadcast_to(np.array(count, float), 2).tolist()
        except (TypeError, ValueError):
            least = most = math.nan
        if not 0 <= least <= most:
            raise HogdetError(
                f"cannot expect {count!r} of {name!r}: give a count, or the least and the greatest"
            )
        return _Rule(name, *meanings[0], least, most)
