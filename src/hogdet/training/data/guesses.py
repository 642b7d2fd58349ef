"""What a model finds where nobody has drawn a box must not be learned as background."""

from dataclasses import replace

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Flags
from hogdet.core.detections import Detections
from hogdet.datasets import LabelledImage
from hogdet.training.data.images import BACKGROUND_OVERLAP, outlines_in, with_guesses

POSSIBLE, LIKELY = 0.3, 0.7  # Confidences: what is no background, and what is an object.


def is_guessed(image: LabelledImage) -> Flags:
    """Training gives people's boxes no confidence, or 1, and its own guesses less."""
    return np.zeros(len(image.boxes), bool) if image.confidence is None else image.confidence < 1


def without_guesses(image: LabelledImage) -> LabelledImage:
    own = ~is_guessed(image)
    return replace(
        image,
        boxes=image.boxes[own],
        corners=None if image.corners is None else image.corners[own],
        class_id=image.class_id[own],
        ignore=image.ignore[own],
        confidence=None,
    )


def with_finds(image: LabelledImage, found: Detections, likely: float = LIKELY) -> LabelledImage:
    """In place of earlier guesses: labels if they are likely, and ignore regions if possible."""
    image = without_guesses(image)
    on_label = geometry.nearest(found.boxes, outlines_in(image))[1] >= BACKGROUND_OVERLAP
    rejected = geometry.nearest(found.xyxy, image.rejected)[1] >= BACKGROUND_OVERLAP
    found = found[~on_label & ~rejected & (found.confidence >= POSSIBLE)]
    confidence = np.minimum(found.confidence, 0.999)
    return with_guesses(image, found.boxes, found.class_id, confidence < likely, confidence)
