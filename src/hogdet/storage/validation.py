"""Checks that a model's parts fit together. Kernels trust shapes, so a file's must be right."""

import math
from collections.abc import Sequence

import numpy as np

from hogdet.core.errors import HogdetError
from hogdet.core.settings import check_settings, one_of, pair_of, within
from hogdet.detection.model import Model
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.networks.verifier import Verifier
from hogdet.detection.templates.dense import DenseVerifier
from hogdet.detection.templates.meanshift import MeanShift
from hogdet.detection.templates.model import TemplateModel
from hogdet.detection.templates.sliding_window import SlidingWindow
from hogdet.detection.window import Window
from hogdet.features.descriptor import Descriptor
from hogdet.kernels.network.inputs import DEPTH
from hogdet.kernels.network.product import BLOCK
from hogdet.learn.kernel import GaussianKernel
from hogdet.learn.layers import Convolution

ANY_SCORE, OFFSET, SLACK = within(-math.inf, math.inf), within(0.0, 10.0), within(1.0, 10.0)


def check_model(model: Model) -> None:
    classes = len(model.class_names)
    check_settings(
        model, threshold=within(0.0, 1.0), crop_margin=pair_of(within(0.0, 0.45)) | one_of(None)
    )
    check_settings(
        model.suppression,
        overlap=within(0.0, 1.0),
        cover=within(0.0, math.inf),
        size_weight=within(0.0, 40.0),
        second_guess=ANY_SCORE,
        voting_overlap=within(0.0, 1.0),
        temperature=within(1e-3, 1e3),
        size_limits=pair_of(within(1e-3, 1e9)),
        class_overlap=within(0.0, 1.0) | one_of(None),
    )
    for calibration, count in ((model.calibration, classes), (model.crop_calibration, 1)):
        lines = np.array([calibration.slopes, calibration.intercepts])
        _expect("calibration", lines.shape == (2, count) and np.isfinite(lines).all())
    _expect(
        "zooms",
        0 < len(model.crop_zooms) < 100 and all(0.1 <= zoom <= 1 for zoom in model.crop_zooms),
    )
    if isinstance(model, NetworkModel):
        _check_networks(model, classes)
    elif isinstance(model, TemplateModel):
        _check_sliding_window(model.sliding_window, classes)
        if isinstance(model.suppression, MeanShift):
            band = within(0.01, 10.0)
            check_settings(model.suppression, bandwidth=band, scale_bandwidth=band, power=band)
        if model.verifier is not None:
            _check_verifier(model.verifier, classes)
            _expect("layers", not model.verifier.oriented)


def _check_sliding_window(sliding_window: SlidingWindow, classes: int) -> None:
    descriptor = sliding_window.descriptor
    check_settings(
        sliding_window,
        scales_per_octave=within(1.0, 64.0),
        steps_per_stride=within(1, min(descriptor.stride)),
        overhang=within(0.0, 0.5),
        size_slack=SLACK,
        most_enlargement=within(1.0, 16.0),
        largest_offset=OFFSET,
    )
    _expect("templates", len(sliding_window.templates) > 0)
    for template in sliding_window.templates:
        shape = _grid_shape(template.window, descriptor)
        check_settings(
            template,
            class_id=within(0, classes - 1),
            bias=within(-1e30, 1e30),
            size_range=pair_of(within(0.0, math.inf)),
        )
        _expect("weights", template.weights.shape == shape)
        _expect(
            "refiner",
            template.refiner is None or template.refiner.shape == (4, math.prod(shape) + 1),
        )


def _check_networks(model: NetworkModel, classes: int) -> None:
    network, verifier = model.proposer, model.verifier
    check_settings(model, hopeless_crop=ANY_SCORE, score_scale=within(1e-3, 1e3))
    _check_verifier(verifier, classes)
    shape = _grid_shape(verifier.window, verifier.descriptor)
    _expect("weights", model.linearised is None or model.linearised.shape == shape)
    check_settings(
        network,
        object_size=within(4.0, 256.0),
        size_range=pair_of(within(0.0, math.inf)),
        least_in_small_images=within(0.0, math.inf),
        small_image=within(1.0, 1e3),
        floor=within(-1e4, 1e4),
        level_ratio=within(1.01, 4.0),
        reach=within(1.0, 4.0),
        most_enlargement=within(1.0, 16.0),
        smallest_level=within(1, 64),
        largest_tile=within(8, 256),
        halo=within(0, 16),
        size_slack=SLACK,
        largest_offset=OFFSET,
    )
    _expect("aspects", all(1e-4 < aspect < 1e4 for aspect in network.aspects))
    for side in (2, 14):  # Each two cells give one position.
        shape = side // 2, side // 2, 5 + verifier.oriented
        _expect("layers", _output_shape(network.layers, side, side) == shape)


def _check_verifier(verifier: Verifier | DenseVerifier, classes: int) -> None:
    share, count, outputs = within(0.0, 1.0), within(0.0, 1e6), classes + 4 + verifier.oriented
    check_settings(
        verifier,
        proposer_weight=within(0.0, 1e3),
        promising=ANY_SCORE,
        second_weight=share,
        largest_offset=OFFSET,
    )
    check_settings(
        verifier.shortlist,
        budget=within(0.0, math.inf),
        least_height=within(1.0, 1e6),
        looks_an_image=count,
        looks_an_object=count,
        overlap=share,
        voting_overlap=share,
        hits_a_look=count,
        likely=ANY_SCORE,
    )
    if isinstance(verifier, Verifier):
        check_settings(
            verifier,
            runner_up=ANY_SCORE,
            squaring=share,
            clearance=within(0.1, 10.0),
            size_limits=pair_of(within(1e-3, 1e9)),
            size_gain=within(0.0, 10.0),
        )
        rows, columns, _ = _grid_shape(verifier.window, verifier.descriptor)
        _expect("layers", len(verifier.layers) > 1)
        _expect("layers", _output_shape(verifier.layers, rows, columns) == (1, 1, outputs))
        return
    length = 1 + sum(math.prod(_grid_shape(verifier.window, each)) for each in verifier.descriptors)
    for layer in verifier.layers:
        if isinstance(layer, GaussianKernel):
            check_settings(layer, gamma=within(0.0, 1e30))
            _expect("kernel", layer.landmarks.shape[1:] == (length,))
            length = len(layer.landmarks)
        else:
            _expect("layers", layer.weights.shape[1:] == (length + 1,))
            length = len(layer.weights)
    _expect("layers", length == outputs)


def _output_shape(layers: Sequence[Convolution], rows: int, columns: int) -> tuple[int, int, int]:
    depth = DEPTH
    for index, layer in enumerate(layers):
        check_settings(layer, stride=within(1, 8), padding=within(0, 8 if index else 0))
        size, (outputs,) = len(layer.weights), layer.biases.shape
        _expect("layers", size > 0 and layer.weights.shape == (size, size, depth, outputs))
        _expect("layers", index == 0 or (depth > 0 and depth % BLOCK == 0))
        rows, columns, depth = layer.output_side(rows), layer.output_side(columns), outputs
        _expect("layers", rows > 0 and columns > 0)
    return rows, columns, depth


def _grid_shape(window: Window, descriptor: Descriptor) -> tuple[int, int, int]:
    check_settings(
        window,
        size=pair_of(within(1, 2048)),
        object_size=pair_of(within(1.0, 4096.0)),
        stretch=within(0.01, 100.0),
    )
    learned = {name: array.shape for name, array in descriptor.learned().items()}
    _expect("descriptor", learned == descriptor.learned_shapes())
    rows, columns = descriptor.grid_shape(*window.size[::-1])
    _expect("window", rows > 0 and columns > 0)
    return rows, columns, descriptor.depth


def _expect(part: str, fits: object) -> None:
    if not fits:
        raise HogdetError(f"the model's parts do not fit together ({part}); train it again")
