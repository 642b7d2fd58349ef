"""The drop-ins and the HOG family, each beside its peer. The harness times what `cases` yields."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import hogpp
import numpy as np
import skimage.feature
from timing import Case

import hogdet.opencv
import hogdet.skimage
from hogdet import HOG, CircularHOG, IntegralHOG
from hogdet.media.images import list_images

VARIANTS = [
    *({"colour": each} for each in ("grey", "lab", "luv", "xyz")),
    *({"gamma": each} for each in ("sqrt", "log")),
    *({"smoothing": each} for each in (0.5, 3.0)),
    *({"mask": each} for each in ("uncentred", "cubic", "diagonal", "sobel")),
    *({"vote": each} for each in ("sqrt", "square", "clipped", "binary")),
    *({"norm": each} for each in ("L2", "L1", "L1-sqrt", "none")),
    {"signed": True},
    {"signed": True, "bins": 18},
    {"interpolate": False},
    {"gaussian": 0.0},
    {"cell": 6, "block": 3},
    {"step": 4},
]


def cases(data: Path, threads: int) -> Iterator[Case]:
    """A target is the least allowed ratio of the peer's time to ours."""
    hogdet.opencv.setNumThreads(threads)  # OpenCV follows.
    scene = cv2.imread(str(list_images(data / "people" / "test" / "scenes")[20]))
    small, large = (cv2.resize(scene, size) for size in ((640, 480), (1920, 1080)))
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    yield from _opencv(small, large, grey)

    for kind, image, options in (
        ("grey uint8", grey, {}),
        ("grey float64", grey / 255, {}),
        ("colour uint8", small, {"channel_axis": -1}),
        ("colour float64", small / 255, {"channel_axis": -1}),
    ):
        ours, peer = (
            partial(each.hog, image, **options) for each in (hogdet.skimage, skimage.feature)
        )
        yield f"skimage.hog, 640x480 {kind}", ours, "scikit-image", peer, 30

    yield from _descriptors(small, large, threads)


def variant_cases(data: Path, threads: int) -> Iterator[Case]:
    """Each option beside the default HOG, with which it should be within 3x for its output."""
    image = cv2.resize(
        cv2.imread(str(list_images(data / "people" / "test" / "scenes")[20])), (640, 480)
    )
    default = partial(HOG().map, image)
    for settings in VARIANTS:
        variant = partial(HOG(**settings).map, image)
        growth = max(1, variant().size / default().size)
        yield f"HOG {settings}", variant, "HOG()", default, 1 / (3 * growth)
    yield "CircularHOG", partial(CircularHOG().map, image), "HOG()", default, None


def _opencv(small: np.ndarray, large: np.ndarray, grey: np.ndarray) -> Iterator[Case]:
    both = hogdet.opencv.HOGDescriptor(), cv2.HOGDescriptor()
    for each in both:
        each.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    for name, call, image, options, target in (
        ("640x480", "detectMultiScale", small, {}, 8),
        ("1080p", "detectMultiScale", large, {}, 8),
        ("640x480, winStride 4", "detectMultiScale", small, {"winStride": (4, 4)}, 4),
        ("640x480 grey", "detectMultiScale", grey, {}, 4),
        ("640x480 dense", "compute", small, {}, 4),
        ("one 64x128 crop", "compute", small[200:328, 300:364].copy(), {}, 2.5),
    ):
        ours, peer = (partial(getattr(each, call), image, **options) for each in both)
        yield f"opencv {call}, {name}", ours, "OpenCV", peer, target


def _descriptors(small: np.ndarray, large: np.ndarray, threads: int) -> Iterator[Case]:
    random = np.random.default_rng(0)
    corners = random.integers(0, (1080 - 128, 1920 - 64), (10_000, 2))
    crops = [large[y : y + 128, x : x + 64].copy() for y, x in corners]
    compute = cv2.HOGDescriptor().compute
    ours = partial(HOG.like_opencv().transform, crops, threads=threads)
    yield "HOG.transform, 10,000 crops", ours, "OpenCV", lambda: list(map(compute, crops)), 3

    # hogpp's cells have a fixed size, so the boxes all hold 3x3 cells of 16x32 pixels.
    corners = random.integers(0, (640 - 48, 480 - 96), (10_000, 2))
    size = np.full_like(corners, (48, 96))
    boxes, regions = (
        np.hstack([corners, corners + size]),
        np.hstack([corners[:, ::-1], size[:, ::-1]]),
    )
    theirs = hogpp.IntegralHOGDescriptor(
        n_bins=8, cell_size=(32, 16), block_size=(96, 48), block_stride=(96, 48), block_norm="l2"
    )

    def peer(regions: list[list[int]] = regions.tolist()) -> object:  # noqa: B008
        theirs.compute(small)
        return theirs(regions)

    yield (
        "IntegralHOG, 10,000 boxes",
        partial(IntegralHOG().describe, small, boxes),
        "hogpp",
        peer,
        2,
    )
