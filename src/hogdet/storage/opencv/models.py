"""OpenCV's HOG detectors as hogdet models, and the reverse."""

import dataclasses
import math
import os
import tempfile
from pathlib import Path

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.core.documents import explained
from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.core.output_kinds import OPENCV_EXPORT
from hogdet.detection.model import Model
from hogdet.detection.templates.model import MARGIN, TemplateModel
from hogdet.detection.templates.sliding_window import SlidingWindow, Template
from hogdet.detection.window import Window
from hogdet.features.hog import HOG
from hogdet.features.oriented import down_and_across
from hogdet.learn.calibration import MARGIN_SLOPE, Calibration
from hogdet.storage.model_file import read_model, write_model
from hogdet.storage.opencv.files import Node, numbers, read_node, storage_format, write_node
from hogdet.storage.opencv.hog import DEFAULT_SETTINGS, HogSettings, hog_from_node, hog_to_node
from hogdet.storage.opencv.svm import svm_from_node
from hogdet.storage.validation import check_model

UNMINED_CALIBRATION = Calibration((MARGIN_SLOPE,), (-1.5,))
"""An SVM that has only seen crops passes much background, so a hit must score 0.5."""

LARGEST_SCALE = 64.0

OWN_MODEL = "hogdetModel"
"""An entry that OpenCV passes over: hogdet's own file, a number for each byte.

OpenCV's entries have no room for the object's place in the window, its name, or the threshold.
"""

OPENCV_ALLOWS = {
    "convention": ("opencv",),
    "colour": ("rgb", "grey"),
    "gamma": ("none", "sqrt"),
    "smoothing": (0,),
    "mask": ("centred",),
    "vote": ("magnitude",),
    "interpolate": (True,),
    "norm": ("L2-Hys",),
}


def is_opencv_file(path: StrPath) -> bool:
    with explained(Path(path)):
        return storage_format(path) is not None


def read_opencv_model(path: StrPath) -> Model:
    """A saved `HOGDescriptor` with its detector, or a linear `ml.SVM`.

    An SVM's file has no HOG settings, so it must be for those of `cv2.HOGDescriptor()`. As in the
    tutorials that save one, it sees grey pixels, with crops letterboxed onto its window.
    """
    with explained(Path(path)):
        node = read_node(path)
        if bare_svm := "support_vectors" in node:
            settings, detector = DEFAULT_SETTINGS, svm_from_node(node).detector()
        elif "winSize" not in node:
            raise HogdetError(f"{path}: this OpenCV file holds neither a HOGDescriptor nor an SVM")
        else:
            settings, detector = hog_from_node(node)
            if own := _own_model(node, settings, detector):
                return own
    if not len(detector):
        raise HogdetError(f"{path}: it has no SVMDetector; call setSVMDetector before saving it")
    if bare_svm and len(detector) != math.prod(settings.shape) + 1:
        raise HogdetError(
            f"{path}: this SVM has {len(detector) - 1} weights, where the default HOG has "
            f"{math.prod(settings.shape)}; give it to a HOGDescriptor with the right settings by "
            "setSVMDetector, and save that"
        )
    size = settings.winSize
    length, (columns, rows) = math.prod(settings.shape), settings.shape[:2]
    weights = _swap_xy(detector[:length].reshape(settings.shape)).reshape(rows, columns, -1)
    bias = float(detector[length:].sum())
    window = (
        Window(size, _extent(weights), "letterbox") if bare_svm else Window(size, size, "inside")
    )
    heights = window.object_size[1], LARGEST_SCALE * window.object_size[1]
    template = Template(window, np.ascontiguousarray(weights), bias, heights)
    descriptor = settings.descriptor("grey" if bare_svm else "rgb")
    sliding_window = SlidingWindow(descriptor, (template,), scales_per_octave=8.0)
    calibration = UNMINED_CALIBRATION if bare_svm else MARGIN
    model = TemplateModel.uncalibrated(sliding_window, calibration=calibration, window_crops=True)
    check_model(model)
    return model


def _own_model(node: Node, settings: HogSettings, detector: Floats) -> Model | None:
    """The model that was exported, unless OpenCV's entries have been edited since."""
    if OWN_MODEL not in node:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, OWN_MODEL)).write_bytes(numbers(node[OWN_MODEL]).astype("u1").data)
        try:
            model = read_model(file)
        except HogdetError as error:
            raise ValueError(str(error).removeprefix(f"{folder}{os.sep}")) from error
    exported, weights = _as_opencv(model)
    return model if exported == settings and np.array_equal(weights, detector) else None


def _extent(weights: Floats) -> tuple[float, float]:
    """The size of the object, since the grey of a letterbox gets no weight.

    It is that of the even box with the same spread as the weights' energy.
    """
    energy = np.square(weights, dtype=float).sum(axis=2) + 1e-30

    def side(profile: Floats, step: int, most: int) -> float:
        offsets = (np.arange(len(profile)) - (len(profile) - 1) / 2) * step
        return float(np.clip(np.sqrt(12 * np.average(offsets**2, weights=profile)), most / 4, most))

    (across, down), (wide, tall) = DEFAULT_SETTINGS.blockStride, DEFAULT_SETTINGS.winSize
    return side(energy.sum(axis=0), across, wide), side(energy.sum(axis=1), down, tall)


def _as_opencv(model: Model) -> tuple[HogSettings, Floats]:
    if obstacles := _obstacles(model):
        raise HogdetError(
            f"OpenCV cannot run this model: {'; '.join(obstacles)}. Export networks with --to c, "
            "or train one linear template on HOG.like_opencv(), with the recipe in docs/drop-ins.md"
        )
    assert isinstance(model, TemplateModel)
    hog, template = model.sliding_window.descriptor, model.templates[0]
    assert isinstance(hog, HOG)
    window = template.window
    settings = HogSettings(
        window.size,
        hog.footprint[::-1],
        hog.stride[::-1],
        down_and_across(hog.cell)[::-1],
        hog.bins,
        winSigma=(hog.gaussian or 1e4) * sum(hog.footprint) / 2,
        L2HysThreshold=hog.clip,
        gammaCorrection=hog.gamma == "sqrt",
        signedGradient=hog.signed,
    )
    shape = *template.weights.shape[:2], *settings.cells[::-1], hog.bins
    weights = _swap_xy(template.weights.reshape(shape))
    return settings, np.append(weights, template.bias).astype(np.float32)


def export_opencv(model: Model, path: StrPath) -> list[str]:
    """Write a file for `cv2.HOGDescriptor`, and return notes on what its user must do."""
    node = hog_to_node(*_as_opencv(model))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, OWN_MODEL)
        write_model(dataclasses.replace(model, average_gradient=None), file)
        node[OWN_MODEL] = np.fromfile(file, np.uint8)
    write_node(path, "", node, OPENCV_EXPORT)

    assert isinstance(model, TemplateModel)
    template, notes = model.templates[0], []
    window = template.window
    if getattr(model.sliding_window.descriptor, "colour", None) == "grey":
        notes.append("Give OpenCV grey images: the model was trained on them.")
    if window.object_size != window.size:
        wide, tall = np.divide(window.object_size, window.size)
        notes.append(
            f"OpenCV reports whole windows; the object is the middle {wide:.0%} by {tall:.0%}."
        )
    if template.refiner is not None:
        notes.append("OpenCV does not refine boxes, so they will fit less closely.")
    return notes


def _swap_xy(weights: Floats) -> Floats:
    """OpenCV lists blocks, and the cells in them, column by column; hogdet row by row."""
    return weights.transpose(1, 0, 3, 2, 4)


def _obstacles(model: Model) -> list[str]:
    if not isinstance(model, TemplateModel):
        return ["it is made of networks, with a verifier"]
    hog, templates = model.sliding_window.descriptor, model.templates
    found = []
    if isinstance(hog, HOG):
        wrong = [key for key, allowed in OPENCV_ALLOWS.items() if getattr(hog, key) not in allowed]
        found += [f"its HOG has {key}={getattr(hog, key)!r}" for key in wrong]
    else:
        found.append(f"its features are {type(hog).__name__}")
    if model.verifier is not None:
        found.append("it has a verifier")
    if len(templates) > 1:
        found.append(f"it has {len(templates)} templates")
    if templates[0].window.stretch != 1:
        found.append("it stretches the image")
    return found
