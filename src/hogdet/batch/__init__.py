"""A detector over many images or a video: results in order, as they come, in bounded memory."""

from hogdet.batch.cluster import Cluster
from hogdet.batch.group import DetectorGroup
from hogdet.batch.images import detect_many
from hogdet.batch.inspection import Inspection, Verdict
from hogdet.batch.results import Result
from hogdet.batch.video import detect_video

__all__ = [
    "Cluster",
    "DetectorGroup",
    "Inspection",
    "Result",
    "Verdict",
    "detect_many",
    "detect_video",
]
