"""dlib's face detector, served by the bundled face model: `import hogdet.dlib as dlib`.

Any other name, such as `shape_predictor`, is taken from the dlib that is installed.
"""

import math
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes
from hogdet.core.settings import check, within
from hogdet.detector import load
from hogdet.media.images import ImageSource

__all__ = ["get_frontal_face_detector"]

LEAST_HEIGHT, LEAST_UPSAMPLED = 64.0, 12.0  # dlib's 80-pixel window finds faces of about the first.
LOGITS_A_SCORE = 3.0  # So that a clear face scores between 1 and 2, as it does in dlib.
# The side of dlib's square and how much lower its centre is, in roots of the model's box's area.
# These are the medians over FDDB's faces, which `scripts/fit_dlib_framing.py` prints.
SIDE, DROP = 0.83, 0.05


class FaceDetector:
    """Has the methods of `dlib.fhog_object_detector` that find objects. Threads can share one."""

    def __init__(self) -> None:
        self._detector = load("face")

    def __call__(self, image: ImageSource, upsample_num_times: int = 0) -> Any:
        """The faces' rectangles, best first. Each upsampling halves the least size of a face."""
        return self.run(image, upsample_num_times)[0]

    def run(
        self, image: ImageSource, upsample_num_times: int = 0, adjust_threshold: float = 0.0
    ) -> tuple[Any, list[float], list[int]]:
        """The faces that score at least `adjust_threshold`, their scores, and a 0 for each.

        A score of 0 is the model's own threshold. dlib's third list tells its five poses apart.
        """
        check("upsample_num_times", upsample_num_times, within(0, 100))
        check("adjust_threshold", adjust_threshold, within(-math.inf, math.inf))
        least = max(LEAST_HEIGHT / 2**upsample_num_times, LEAST_UPSAMPLED)
        found = self._detector.detect(image, min_confidence=0, min_size=least)
        scores = (_logit(found.confidence) - _logit(self._detector.threshold)) / LOGITS_A_SCORE
        scores = scores[scores >= adjust_threshold].tolist()
        return _rectangles(_squares(found.xyxy[: len(scores)])), scores, [0] * len(scores)


def get_frontal_face_detector() -> FaceDetector:
    """A detector to call as dlib's. It also finds faces that are masked or in profile."""
    return FaceDetector()


@dataclass(frozen=True)
class Rectangle:
    """Stands in for `dlib.rectangle` where dlib is not installed. Its edges are inside it."""

    edges: tuple[int, int, int, int]

    def left(self) -> int:
        return self.edges[0]

    def top(self) -> int:
        return self.edges[1]

    def right(self) -> int:
        return self.edges[2]

    def bottom(self) -> int:
        return self.edges[3]

    def width(self) -> int:
        return self.right() - self.left() + 1

    def height(self) -> int:
        return self.bottom() - self.top() + 1

    def area(self) -> int:
        return self.width() * self.height()


def _logit(probability: Any) -> Any:
    held = np.clip(probability, 1e-12, 1 - 1e-12)
    return np.log(held / (1 - held))


def _squares(faces: Boxes) -> Boxes:
    """Framed as dlib's detector frames a face, since its landmark predictors learned from that."""
    size = np.sqrt(geometry.areas(faces))[:, None]
    side = np.round(SIDE * size)
    corner = np.round(geometry.centres(faces) + size * [0, DROP] - side / 2)
    return np.hstack([corner, corner + side - 1])


def _rectangles(squares: Boxes) -> Any:
    rows = squares.astype(int).tolist()
    if find_spec("dlib") is None:
        return [Rectangle(tuple(row)) for row in rows]
    dlib = import_module("dlib")
    return dlib.rectangles([dlib.rectangle(*row) for row in rows])


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if find_spec("dlib") is None:
        raise AttributeError(f"hogdet.dlib takes {name} from dlib, which is not installed")
    return getattr(import_module("dlib"), name)
