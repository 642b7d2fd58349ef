"""Pictures, each returned as a Pillow image."""

from hogdet.plots.blur import blur_detections
from hogdet.plots.boxes import draw_detections, draw_labels
from hogdet.plots.codes import draw_codes, draw_dictionary
from hogdet.plots.crops import crop_detections
from hogdet.plots.model import draw_model
from hogdet.plots.strokes import draw_descriptor

__all__ = [
    "blur_detections",
    "crop_detections",
    "draw_codes",
    "draw_descriptor",
    "draw_detections",
    "draw_dictionary",
    "draw_labels",
    "draw_model",
]
