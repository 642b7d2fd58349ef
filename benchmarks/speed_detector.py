"""Detection and training, each beside its peer. The harness times what the generators yield."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from xml.sax.saxutils import quoteattr

import av
import cv2
import dlib
import numpy as np
from PIL import Image, ImageOps
from timing import Case

import hogdet
from hogdet.datasets import read_dataset
from hogdet.media.images import list_images, read_image

SCRATCH = tempfile.TemporaryDirectory()
SIZES = {"640x480": (640, 480), "1080p": (1920, 1080)}


@cache
def fast_person(data: Path) -> hogdet.Detector:
    return hogdet.train(data / "people/train.json", recipe="fast")


def opencv_person() -> cv2.HOGDescriptor:
    descriptor = cv2.HOGDescriptor()
    descriptor.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    return descriptor


def street_scenes(data: Path, size: tuple[int, int], count: int) -> list[np.ndarray]:
    """Test scenes at even intervals, each cut to the frame's shape so that nobody is squashed."""
    files = list_images(data / "people/test/scenes")
    chosen = files[len(files) // count // 2 :: len(files) // count][:count]
    return [np.asarray(ImageOps.fit(Image.open(file).convert("RGB"), size)) for file in chosen]


def on_each(function, images, **options):
    return lambda: [function(image, **options) for image in images]


def dlib_train(labels: Path, threads: int, cost: float):
    options = dlib.simple_object_detector_training_options()
    options.C, options.num_threads, options.add_left_right_image_flips = cost, threads, True
    output = str(Path(SCRATCH.name) / "dlib.svm")
    dlib.train_simple_object_detector(str(labels), output, options)
    return dlib.simple_object_detector(output)


def detection(data: Path, threads: int) -> Iterator[Case]:
    cv2.setNumThreads(threads)
    peer = opencv_person().detectMultiScale
    for recipe, detector, target in (
        ("pedestrian", hogdet.load("pedestrian"), 30 if threads == 1 else 22),
        ("person, fast", fast_person(data), 20),
    ):
        for name, size in SIZES.items():
            scenes = street_scenes(data, size, 8 if size[0] < 1000 else 3)
            ours = on_each(detector.detect, scenes, min_size=96, threads=threads)
            yield (
                f"{recipe}, {len(scenes)} scenes of {name}",
                ours,
                "OpenCV",
                on_each(peer, scenes),
                40 if (recipe, name) == ("pedestrian", "1080p") else target,
            )

    scenes = street_scenes(data, SIZES["640x480"], 40)
    ours = on_each(hogdet.load("pedestrian").detect, scenes, min_size=96, threads=threads)
    yield "pedestrian, 40 scenes of 640x480", ours, "OpenCV", on_each(peer, scenes), 10

    crops = [scene[200:328, 300:364].copy() for scene in scenes] * 25
    theirs = on_each(opencv_person().detect, crops)
    for recipe, detector in (
        ("pedestrian", hogdet.load("pedestrian")),
        ("fast", fast_person(data)),
    ):
        ours = partial(detector.classify, crops, threads=threads)
        yield f"classify, {recipe}, 1000 crops", ours, "OpenCV", theirs, 1

    if threads == 1:
        labels = data / "faces/training.xml"
        photos = [image.pixels().copy() for image in read_dataset(data / "faces/test.json").images]
        ours = on_each(hogdet.train(labels).detect, photos, min_size=35, threads=1)
        theirs = on_each(dlib_train(labels, 1, 5), photos, upsample_num_times=1)
        yield f"faces, {len(photos)} photographs", ours, "dlib", theirs, 6
    else:
        for name, size in SIZES.items():
            many, one = (
                on_each(
                    hogdet.load("pedestrian").detect,
                    street_scenes(data, size, 3),
                    min_size=96,
                    threads=count,
                )
                for count in (threads, 1)
            )
            yield f"pedestrian, one {name} image at a time", many, "one thread", one, 0.85 * threads


def _pawns(data: Path, count: int) -> Path:
    """An imglab file of chess photographs with white pawns as the one class."""
    chess, lines = read_dataset(data / "chess/train"), []
    for image in chess.images:
        boxes = image.boxes[image.class_id == chess.class_names.index("white-pawn")]
        if len(boxes) and len(lines) < count:
            rows = np.column_stack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).round().astype(int)
            tags = "".join(
                f"<box left='{x}' top='{y}' width='{w}' height='{h}'/>" for x, y, w, h in rows
            )
            lines.append(
                f"<image file={quoteattr(str(Path(image.source).resolve()))}>{tags}</image>"
            )
    path = Path(SCRATCH.name) / f"pawns{count}.xml"
    path.write_text(f"<dataset><images>{''.join(lines)}</images></dataset>", "utf-8")
    return path


def training(data: Path, threads: int) -> Iterator[Case]:
    if threads == 1:
        return
    # dlib gets slower as C grows, and its default, 1, already finds these objects.
    for name, labels, cost in (
        ("faces", data / "faces/training.xml", 1),
        ("20 photographs of pawns", _pawns(data, 20), 1),
        ("100 photographs of pawns", _pawns(data, 100), 1),
    ):
        ours = partial(hogdet.train, labels, threads=threads)
        yield (
            f"training, {name}",
            ours,
            f"dlib, C = {cost}",
            partial(dlib_train, labels, threads, cost),
            5,
        )


def _python(*arguments: object, **environment: str):
    command = [sys.executable, *map(str, arguments)]
    return partial(
        subprocess.run, command, check=True, capture_output=True, env=os.environ | environment
    )


def command_line(data: Path, threads: int) -> Iterator[Case]:
    folder, detector = data / "people/test/scenes", hogdet.load("pedestrian")
    files, numba = list_images(folder), _python("-c", "import numba")
    detect = ["-m", "hogdet", "detect", "--model", "pedestrian", "--json", "-"]
    yield "hogdet --help", _python("-m", "hogdet", "--help"), "import numba", numba, 1
    yield "hogdet detect, one picture", _python(*detect, files[20]), "import numba", numba, 0.25

    def first_run() -> None:
        with tempfile.TemporaryDirectory() as empty:
            _python(*detect, files[20], NUMBA_CACHE_DIR=empty)()

    yield "the same, compiling first", first_run, "import numba", numba, None

    model = Path(SCRATCH.name) / "faces.hogdet"
    train = ["-m", "hogdet", "train", data / "faces/training.xml", "-o", model]

    def first_training() -> None:
        with tempfile.TemporaryDirectory() as empty:
            _python(*train, NUMBA_CACHE_DIR=empty)()

    yield "hogdet train, faces, compiling first", first_training, "warm", _python(*train), None
    photo = read_dataset(data / "faces/test.json").images[0]
    like = ",".join(map(str, photo.boxes[0]))
    find = _python("-m", "hogdet", "find", photo.source, "--like", like)
    yield "hogdet find, one picture", find, "import numba", numba, None

    # Long enough that start-up, which is included, is a small part.
    video = Path(SCRATCH.name) / "street.avi"
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter_fourcc(*"XVID"), 25, (640, 480))
    for scene in street_scenes(data, (640, 480), 100):
        for shift in range(15):
            writer.write(np.roll(scene[..., ::-1], shift, axis=1))
    writer.release()
    folders = [folder, data / "people/train/scenes"]
    files = [file for each in folders for file in list_images(each)]

    def one_by_one(images) -> None:
        for image in images:
            detector.detect(image, threads=1)

    def frames() -> Iterator[np.ndarray]:
        with av.open(str(video)) as container:
            yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(video=0))

    peer, target = "decoding + detection, one thread", threads / 1.15
    yield (
        f"hogdet detect, {len(files)} JPEGs",
        _python(*detect, *folders),
        peer,
        lambda: one_by_one(map(read_image, files)),
        target,
    )
    yield (
        "hogdet detect, 1500 frames",
        _python(*detect, video),
        peer,
        lambda: one_by_one(frames()),
        target,
    )
