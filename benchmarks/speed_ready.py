"""The ready models as a user runs them, beside dlib's face detector and OpenCV's for people."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import dlib
from speed_detector import SIZES, on_each, opencv_person, street_scenes
from timing import Case

import hogdet
import hogdet.dlib
from hogdet.datasets import read_dataset

TARGETS = {"person": 12, "vehicle": 12, "plate": 20}


def cases(data: Path, threads: int) -> Iterator[Case]:
    cv2.setNumThreads(threads)
    photos = [image.pixels().copy() for image in read_dataset(data / "faces/test.json").images]
    ours, theirs = (
        on_each(each.get_frontal_face_detector(), photos, upsample_num_times=1)
        for each in (hogdet.dlib, dlib)
    )
    yield f"face, {len(photos)} photographs at dlib's sizes", ours, "dlib", theirs, 20

    scenes = street_scenes(data, SIZES["640x480"], 8)
    theirs = on_each(opencv_person().detectMultiScale, scenes)
    for name, target in TARGETS.items():
        ours = on_each(hogdet.load(name).detect, scenes, threads=threads)
        yield f"{name}, {len(scenes)} scenes of 640x480", ours, "OpenCV", theirs, target
