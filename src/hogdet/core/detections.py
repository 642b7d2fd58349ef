"""What a detector finds in one image."""

from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hogdet.core import turned
from hogdet.core.arrays import Boxes, Corners, Flags, Floats, Ints
from hogdet.core.boxes import clip
from hogdet.core.errors import HogdetError

_ROWS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """Parallel arrays, best first. A mask, a slice or indices select some of them."""

    xyxy: Boxes
    """Upright boxes. Around a turned box, this is the enclosing one, cut to the image."""
    confidence: Floats
    """The calibrated probability that the box is right."""
    score: Floats
    """The raw value behind the confidence."""
    class_id: Ints
    names: tuple[str, ...]
    """Every class of the model; `class_id` indexes it."""
    image_size: tuple[int, int]
    """Width and height of the upright image."""
    track_id: Ints | None = None
    """From a tracker: the same number for one object in every frame."""
    corners: Corners | None = None
    """From an oriented model: (count, 4, 2), in order round each box. They may leave the image."""

    @property
    def boxes(self) -> Boxes | Corners:
        """`corners` if there are any, and otherwise `xyxy`."""
        return self.xyxy if self.corners is None else self.corners

    @property
    def length(self) -> Floats:
        """The longer side of each box, in pixels."""
        return turned.measures(self.boxes)[:, 2]

    @property
    def width(self) -> Floats:
        """The shorter side."""
        return turned.measures(self.boxes)[:, 3]

    @property
    def angle(self) -> Floats:
        """Degrees clockwise from the x axis to the longer side: above -90, and up to 90."""
        return turned.measures(self.boxes)[:, 4]

    @property
    def class_name(self) -> NDArray[Any]:
        return np.array(self.names, dtype=str)[self.class_id]

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, chosen: int | slice | Flags | Ints) -> "Detections":
        rows = np.atleast_1d(np.arange(len(self))[chosen])
        return Detections(
            self.xyxy[rows],
            self.confidence[rows],
            self.score[rows],
            self.class_id[rows],
            self.names,
            self.image_size,
            None if self.track_id is None else self.track_id[rows],
            None if self.corners is None else self.corners[rows],
        )

    def with_boxes(self, boxes: Boxes | Corners) -> "Detections":
        """A copy with other boxes of either kind, in which `xyxy` and `corners` agree."""
        if boxes.ndim == 2:
            return replace(self, xyxy=boxes, corners=None)
        return replace(self, xyxy=clip(turned.enclosing(boxes), *self.image_size), corners=boxes)

    def scaled_to(self, image_size: tuple[int, int]) -> "Detections":
        """The same detections in a larger or smaller copy of the image."""
        factors = np.divide(image_size, self.image_size)
        return replace(
            self,
            xyxy=clip(self.xyxy * np.tile(factors, 2), *image_size),
            corners=None if self.corners is None else self.corners * factors,
            image_size=image_size,
        )

    def to_dict(self) -> dict[str, list[Any]]:
        """Columns of plain values: `pandas.DataFrame(found.to_dict())` has a row for each box."""
        columns = {
            **dict(zip(("x0", "y0", "x1", "y1"), self.xyxy.T, strict=True)),
            "confidence": self.confidence,
            "class_id": self.class_id,
            "class_name": self.class_name,
            "track_id": self.track_id,
        }
        if self.corners is not None:
            columns |= {"length": self.length, "width": self.width, "angle": self.angle}
        return {name: values.tolist() for name, values in columns.items() if values is not None}

    def to_supervision(self) -> Any:
        """A copy as a `supervision.Detections`, for that package's annotators and zones."""
        try:
            import supervision
        except ModuleNotFoundError as error:
            raise HogdetError(
                f"to_supervision needs the package {error.name}; run: pip install supervision"
            ) from error
        data = {"class_name": self.class_name}
        if self.corners is not None:
            data["xyxyxyxy"] = self.corners.copy()
        return supervision.Detections(
            xyxy=self.xyxy.copy(),
            confidence=self.confidence.copy(),
            class_id=self.class_id.copy(),
            tracker_id=None if self.track_id is None else self.track_id.copy(),
            data=data,
        )

    def __repr__(self) -> str:
        rows = [f"  {confidence}  {name!r}  [{box}]" for name, confidence, box in self._rows()]
        return "\n".join([self._heading(), *rows])

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>"
            for row in self._rows()
        )
        headings = "<tr><th>class</th><th>confidence</th><th>x0, y0, x1, y1</th></tr>"
        return f"<table><caption>{self._heading()}</caption>{headings}{rows}</table>"

    def _heading(self) -> str:
        width, height = self.image_size
        shown = f", the best {_ROWS_SHOWN} shown" if len(self) > _ROWS_SHOWN else ""
        return f"Detections: {len(self)} in a {width}x{height} image{shown}"

    def _rows(self) -> list[tuple[str, str, str]]:
        best = self[:_ROWS_SHOWN]
        return [
            (str(name), f"{confidence:.3f}", ", ".join(f"{edge:.1f}" for edge in box))
            for name, confidence, box in zip(
                best.class_name, best.confidence, best.xyxy, strict=True
            )
        ]
