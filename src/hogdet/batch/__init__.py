"""A detector over many images or a video: results in order, as they come, in bounded memory."""

from hogdet.batch.cluster import Cluster
from hogdet.batch.images import detect_many
from hogdet.batch.results import Result
from hogdet.batch.video import detect_video

__all__ = ["Cluster", "Result", "detect_many", "detect_video"]
