"""The public detector: a model with its everyday operations, and the two ways to get one."""

import dataclasses
import html
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.core.boxes import region_inside
from hogdet.core.detections import Detections
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.core.settings import check, within
from hogdet.core.threads import Progress, kernels_on, parallel_map, reporting, thread_count
from hogdet.detection.candidates import with_angles
from hogdet.detection.model import Model
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.search import Search
from hogdet.media.images import ImageSource, is_one_array, read_image, read_reduced
from hogdet.storage.model_file import BUNDLED, fingerprint, read_model, write_model

if TYPE_CHECKING:
    from hogdet.datasets.reading import Data, Unlabelled
    from hogdet.evaluation import CropEvaluation, Evaluation
    from hogdet.training import Cache
    from hogdet.training.recipe import Recipe

READY_MODELS = "person", "pedestrian", "face", "plate", "vehicle"
CROPS_A_BATCH = 24


class Detector:
    """Finds objects. It never changes, so threads and processes can share one."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @staticmethod
    def from_examples(
        data: "Data",
        *,
        rotation: float | None = None,
        starter: bool | StrPath = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> "Detector":
        """Learn in a fraction of a second from a few boxes. The other objects need no label.

        rotation: how many degrees objects may turn, either way. By default, the examples tell.
        """
        from hogdet.datasets import read_dataset
        from hogdet.training.recipe import NetworkRecipe
        from hogdet.training.trainer import train_from_examples
        from hogdet.training.workers import Workers

        workers = Workers(thread_count(threads))
        return Detector(
            train_from_examples(
                read_dataset(data), NetworkRecipe(rotation=rotation, starter=starter), seed, workers
            )
        )

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.model.class_names

    @property
    def threshold(self) -> float:
        """The least confidence that `detect` reports by default."""
        return self.model.threshold

    @property
    def size_range(self) -> tuple[float, float]:
        """The least and greatest box heights that `detect` looks for by default."""
        return self.model.size_range

    @property
    def fingerprint(self) -> str:
        """Equal for two detectors only if they hold the same model."""
        return fingerprint(self.model)

    def sizes_searched(self, width: int, height: int) -> tuple[float, float]:
        """The least and greatest box heights that `detect` looks for in an image of this size."""
        return self.model.least_height(width, height), self.size_range[1]

    def with_threshold(self, threshold: float) -> "Detector":
        """A detector that reports from this confidence by default, also once it is saved."""
        check("threshold", threshold, within(0.0, 1.0))
        summary = self.model.summary and (
            f"{self.model.summary}\nThe threshold was then changed to {threshold:.2f}"
        )
        return Detector(
            dataclasses.replace(self.model, threshold=float(threshold), summary=summary)
        )

    def detect(
        self,
        image: ImageSource,
        *,
        min_confidence: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        region: Sequence[float] | None = None,
        bgr: bool = False,
        threads: int | None = None,
    ) -> Detections:
        """Find the objects in a file, its bytes, a Pillow image or an RGB array, best first.

        min_confidence: filters the result and never changes the search. 0 gives the whole curve.
        min_size, max_size: the box heights to look for, in pixels, or the longer sides if the
            objects may stand as well as lie. Time goes as 1 / min_size².
        region: x0, y0, x1, y1 of the part to search. Boxes still refer to the whole image.
        bgr: the array's channels are in OpenCV's order.
        """
        search = Search(min_size, max_size, region, min_confidence)
        # Splitting the channels can reverse them at no cost.
        reverse = bgr and isinstance(image, np.ndarray) and image.shape[2:] == (3,)

        def spare_detail(width: int, height: int) -> float:
            """How many times smaller the image could be, and still show the smallest object."""
            left, top, right, bottom = region_inside(region, width, height)
            least: float = search.scope(self.model.sizes, (right - left, bottom - top)).least
            return least / self.model.rows_needed

        reduced = read_reduced(image, spare_detail, bgr=bgr and not reverse)
        inside = region_inside(region, *reduced.size)
        pixels, corner = reduced.part(inside)
        with kernels_on(thread_count(threads)):
            pyramid = Pyramid(pixels, reverse=reverse, shrunk=reduced.step)
            found = self.model.search(pyramid, search)
        if region is not None or reduced.step > 1:
            xyxy = np.clip(np.add(found.xyxy, corner * 2), inside[:2] * 2, inside[2:] * 2)
            corners = None if found.corners is None else found.corners + corner
            found = dataclasses.replace(found, xyxy=xyxy, corners=corners, image_size=reduced.size)
        return found

    def detect_many(self, sources: Any, **options: Any) -> Iterator[Any]:
        """Detect in many images, in order. See `hogdet.batch.detect_many`."""
        from hogdet.batch import detect_many

        return detect_many(self, sources, **options)

    def detect_video(self, source: Any, **options: Any) -> Iterator[Any]:
        """Detect in each frame of a video. See `hogdet.batch.detect_video`."""
        from hogdet.batch import detect_video

        return detect_video(self, source, **options)

    def track(self, source: Any, **options: Any) -> Iterator[Any]:
        """Follow and count the objects in a video. See `hogdet.tracking.track_video`."""
        from hogdet.tracking import track_video

        return track_video(self, source, **options)

    def embed(self, image: ImageSource, found: Detections, *, threads: int | None = None) -> Floats:
        """A row for each detection that says how it looks to the verifier, if there is one."""
        with kernels_on(thread_count(threads)):
            rows = self.model.embed(Pyramid(read_image(image)), with_angles(found.boxes))
        return np.zeros((len(found), 0)) if rows is None else rows

    def classify(
        self, crops: Iterable[ImageSource], *, bgr: bool = False, threads: int | None = None
    ) -> Floats:
        """The probability that each crop shows the object, for a model of one class."""
        if isinstance(crops, str) or not isinstance(crops, Iterable) or is_one_array(crops):
            raise HogdetError("classify takes a list of crops; for one, write classify([crop])")
        if len(self.class_names) != 1:
            raise HogdetError(
                f"classify needs a model of one class, not {len(self.class_names)}; use detect"
            )

        def pyramid_of(crop: ImageSource) -> Pyramid:
            pixels = read_image(crop, bgr=bgr)
            if pixels.size == 0:
                raise HogdetError(
                    f"a crop of shape {pixels.shape} has no pixels; check the box it was cut with"
                )
            return Pyramid(pixels)

        def score(batch: list[ImageSource]) -> Floats:
            return self.model.score_crops(list(map(pyramid_of, batch)))

        crops, threads = list(crops), thread_count(threads)
        size = min(CROPS_A_BATCH, len(crops) // threads + 1)
        batches = [crops[start : start + size] for start in range(0, len(crops), size)]
        scores = np.concatenate([np.zeros(0), *parallel_map(score, batches, threads)])
        return self.model.crop_calibration.probability(scores)

    def evaluate(
        self,
        data: "Data",
        *,
        min_confidence: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> "Evaluation | CropEvaluation":
        """Score the detector on labelled images, or on folders of positive and negative crops."""
        from hogdet.batch.per_window import evaluate_on_crops
        from hogdet.datasets import read_dataset
        from hogdet.evaluation import evaluate_detections

        Search(min_size, max_size, min_confidence=min_confidence)  # Checks them before any work.
        truth = read_dataset(data, split="test", oriented=self.model.oriented or None)
        if truth.crops and min_confidence is not None:
            raise HogdetError("crops are judged at probability 0.5; leave out min_confidence")
        if truth.crops:
            return evaluate_on_crops(self.model, truth, threads, progress)

        def detect(source: ImageSource) -> Detections:
            pixels = read_image(source)  # The page that was labelled, as training reads it.
            return self.detect(
                pixels, min_confidence=0, min_size=min_size, max_size=max_size, threads=1
            )

        sources = [image.source for image in truth.images]
        found = parallel_map(
            reporting(detect, progress, "Detecting", len(sources)), sources, threads
        )
        threshold = self.threshold if min_confidence is None else min_confidence
        return evaluate_detections(found, truth, threshold)

    def save(self, path: StrPath) -> None:
        """Write the model to one file. It replaces an earlier model whole, and no other file."""
        write_model(self.model, path)

    def summary(self) -> str:
        """What the model was trained on, what it looks for, and how well it scored."""
        return self.model.summary or repr(self)

    def __repr__(self) -> str:
        least, greatest = self.size_range
        sizes = f"from {least:.0f}" if greatest == math.inf else f"{least:.0f} to {greatest:.0f}"
        way = "tall or wide" if self.model.either_way else "tall"
        return (
            f"<Detector of {', '.join(self.class_names)}: {sizes} pixels "
            f"{way}, confidence {self.threshold:.2f} or more>"
        )

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.summary())}</pre>"


def train(
    data: "Data",
    *,
    recipe: "Recipe | StrPath | None" = None,
    complete: bool | None = None,
    unlabelled: "Unlabelled" = "learn",
    oriented: bool | None = None,
    negatives: StrPath | Iterable[ImageSource] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    cache: "Cache | None" = None,
) -> Detector:
    """Learn a detector from labelled images, or from folders of positive and negative crops.

    data: a label file, a folder, a zip file or a `Dataset`, or a list of these.
    recipe: a built-in's name, a TOML file or a `Recipe`. By default, all comes from the data.
    complete: whether every object in the images is labelled. By default, the data tells.
    unlabelled: whether to "learn" from images that have no labels too, to "skip" them, or to take
        them for "background".
    oriented: whether boxes have an angle. By default, they do if the labels' boxes are turned.
    negatives: a folder or a list of further images that hold no object.
    seed: the same one gives the same model, with any number of threads.
    progress: called with a stage's name, the steps done and their total. An exception
        that it raises cancels the training.
    cache: keeps the decoded images for the next training that is given it.
    """
    from hogdet.datasets import read_backgrounds, read_dataset
    from hogdet.training.recipe import TemplateRecipe, read_recipe
    from hogdet.training.trainer import train_model
    from hogdet.training.workers import Workers

    check("seed", seed, within(0, 2**63))
    recipe, threads = read_recipe(recipe), thread_count(threads)
    if oriented and isinstance(recipe, TemplateRecipe):
        raise HogdetError(
            "templates find only upright boxes; for turned ones, use the default recipe"
        )
    dataset = read_dataset(data, unlabelled=unlabelled, oriented=oriented)
    if negatives is not None:
        notes = list(dataset.notes)
        images = dataset.images + read_backgrounds(negatives, notes)
        dataset = dataclasses.replace(dataset, images=images, notes=tuple(notes))
    if complete is not None:
        recipe = dataclasses.replace(recipe, complete=complete)
    return Detector(train_model(dataset, recipe, seed, Workers(threads, progress), cache))


def find(
    image: ImageSource,
    like: Iterable[Any],
    *,
    name: str = "object",
    rotation: float | None = None,
    bgr: bool = False,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> Detections:
    """Find everything in a picture that is like some examples, including those themselves.

    like: boxes in this picture, as x0, y0, x1, y1 or as four corners; or crops, as paths or arrays.
    name: what to call the class.
    rotation: how many degrees objects may turn, either way. By default, the examples tell.
    options: as for `Detector.detect`.
    """
    from hogdet.training.examples.reading import read_examples

    pixels = read_image(image, bgr=bgr)
    examples = read_examples(pixels, like, name, bgr=bgr, seed=seed)
    detector = Detector.from_examples(examples, rotation=rotation, seed=seed, threads=threads)
    return detector.detect(pixels, threads=threads, **options)


def load(model: StrPath) -> Detector:
    """Open a model file, hogdet's or OpenCV's, or a bundled model by name, such as "person"."""
    names = ", ".join(READY_MODELS)
    if not isinstance(model, str | os.PathLike):
        raise HogdetError(f"load takes a model file's path or one of {names}, not {model!r}")
    path = BUNDLED / f"{model}.hogdet" if model in READY_MODELS else Path(model)
    if not path.is_file():
        raise HogdetError(
            f"{model}: no such model file; make one with `hogdet train`, or use one of {names}"
        )
    try:
        return Detector(read_model(path))
    except HogdetError:
        from hogdet.storage.opencv.models import is_opencv_file, read_opencv_model

        if not is_opencv_file(path):
            raise
    return Detector(read_opencv_model(path))
