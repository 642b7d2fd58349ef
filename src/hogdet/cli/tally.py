"""What a search prints: the boxes of each result, and a summary at the end."""

import math
import time
from collections import Counter

from hogdet.batch.group import DetectorGroup
from hogdet.batch.results import Result
from hogdet.cli import terminal
from hogdet.core.words import counted
from hogdet.detector import Detector


class Tally:
    def __init__(self) -> None:
        self.searched: Counter[str] = Counter()
        self.classes: Counter[str] = Counter()
        self.image_sizes: set[tuple[int, int]] = set()
        self.failures = 0
        self.verdicts: Counter[bool] = Counter()
        self.upright = False
        self.began = time.perf_counter()

    def add(self, result: Result) -> None:
        if result.detections is None:
            terminal.error(str(result.error))
            self.failures += 1
        else:
            part = "page" if result.time is None else "frame"
            self.searched["image" if result.frame is None else part] += 1
            self.classes.update(result.detections.class_name.tolist())
            self.image_sizes.add(result.detections.image_size)
            self.upright |= len(result.detections) > 0 and result.detections.corners is None
        if (verdict := result.verdict) and verdict.passed is not None:
            self.verdicts[verdict.passed] += 1
            if not verdict.passed:
                terminal.say(f"FAIL {_place(result)}: {'; '.join(verdict.reasons)}")

    def summary(
        self, detector: Detector | DetectorGroup, min_size: float | None, max_size: float | None
    ) -> str:
        seconds = time.perf_counter() - self.began
        inputs = " and ".join(counted(count, of) for of, count in self.searched.items())
        failed = f" {counted(self.failures, 'input')} failed." if self.failures else ""
        summary = f"Found {_listed(self.classes)} in {inputs} ({seconds:.1f} s).{failed}"
        if self.verdicts:
            summary += f" Inspection: {self.verdicts[True]} passed, {self.verdicts[False]} failed."
        if self.classes:
            return summary
        lower, upper = zip(
            *(detector.sizes_searched(*size) for size in self.image_sizes), strict=True
        )
        least = sorted({round(min_size or each) for each in (min(lower), max(lower))})
        start = str(least[0]) if len(least) == 1 else f"{least[0]} (in some images {least[1]})"
        if math.isinf(greatest := max_size or max(upper)):
            return f"{summary}\nSearched for objects from {start} pixels; see --min-size."
        return (
            f"{summary}\nSearched for objects from {start} to {greatest:.0f} pixels; "
            "see --min-size and --max-size."
        )


def describe(result: Result) -> None:
    found = result.detections
    if found is None or (result.time is not None and not len(found)):
        return
    lines = [f"{_place(result)}: {_listed(Counter(found.class_name.tolist()))}"]
    if result.verdict and result.verdict.zones:
        lines[0] += "; " + ", ".join(f"{name}: {n}" for name, n in result.verdict.zones.items())
    shapes = [""] * len(found)
    if found.corners is not None:
        shape = "  {:.1f} x {:.1f} at {:z.0f} degrees".format
        shapes = [*map(shape, found.length, found.width, found.angle)]
    rows = zip(found.class_name, found.confidence, found.xyxy, shapes, strict=True)
    for name, confidence, box, measures in rows:
        edges = ",".join(f"{edge:.0f}" for edge in box)
        lines.append(f"  {confidence:.2f}  {name}  {edges}{measures}")
    terminal.output("\n".join(lines))


def _place(result: Result) -> str:
    if result.time is not None:
        return f"{result.source}, frame {result.frame} at {result.time:.2f} s"
    return result.source if result.frame is None else f"{result.source}, page {result.frame}"


def _listed(classes: Counter[str]) -> str:
    """A class's name may be in any language, so it is never made plural."""
    if not classes:
        return "nothing"
    objects = counted(classes.total(), "object")
    if len(classes) > 1:
        return f"{objects} ({', '.join(f'{name}: {n}' for name, n in classes.most_common())})"
    (name,) = classes
    return objects if name == "object" else f"{objects} ({name})"
