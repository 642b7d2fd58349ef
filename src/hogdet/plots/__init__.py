"""Pictures, each returned as a Pillow image."""

from hogdet.plots.boxes import draw_detections, draw_labels

__all__ = ["draw_detections", "draw_labels"]
