"""Gradient descent on fresh samples, for either network."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hogdet.core.arrays import Floats, Planes
from hogdet.kernels.network.inputs import COLOUR, FEATURES, network_inputs
from hogdet.kernels.network.product import BLOCK
from hogdet.learn.backprop import Backprop
from hogdet.learn.layers import Convolution
from hogdet.learn.optimiser import Optimiser
from hogdet.training.data.views import Views
from hogdet.training.workers import Workers

# A gain brings offsets to the scale of logits, so that both shape the hidden layers. The five of a
# turned box are for measuring, so smaller errors count.
OFFSET_GAINS = {4: 5.0, 5: 12.0}
OFFSET_WEIGHT = 0.5
WARM_UP = 0.05  # The share of the steps over which the learning rate rises. It then falls to 0.
GREY_SHARE = 0.05  # So that a colour model also works on grey images.
COLOUR_GAIN, BRIGHTNESS, COLOUR_CAST = 0.2, 0.35, 0.2  # Deviations, in the inputs' units.
ODD_LIGHT_SHARE, ODD_LIGHT = 0.2, 6.0  # Some samples get a cast so many times as strong.
MOST_DRAWN, SAMPLES_A_VISIT = 150 * 2**20, 4  # The first is in bytes of crops.


class Minibatches(NamedTuple):
    views: Views
    crops: Planes
    extras: Floats
    gradient: Callable[[slice, Floats], Floats]
    """From some rows and the network's outputs for them, to the loss's gradient there."""
    occluded: float = 0.0
    """The share of them to cover in part."""


class Schedule(NamedTuple):
    stage: str
    steps: int
    rate: float
    weight_decay: float
    images: float
    """How many the samples come from, or infinity if each visit must decode one."""


def train_layers(
    layers: Sequence[Convolution],
    draw: Callable[[int], Minibatches],
    batch_shape: tuple[int, int, int],
    schedule: Schedule,
    random: np.random.Generator,
    workers: Workers,
    offsets: int = 4,
) -> tuple[Convolution, ...]:
    """Train a copy of the layers, on batches of so many crops, pixels a side and pixels a cell.

    Their outputs end with so many `offsets`.
    """
    (batch, side, cell), steps, outputs = batch_shape, schedule.steps, len(layers[-1].biases)
    layers = for_training(layers, offsets)
    optimiser, network = Optimiser(layers, schedule.weight_decay), None
    # Drawing often lets the samples follow what the network gets wrong, but visits every image.
    each = max(48, SAMPLES_A_VISIT * schedule.images / batch)
    each = int(min(each, -(-steps // 4), MOST_DRAWN // (3 * batch * side**2)))
    for step in range(steps):
        if step % each == 0:
            samples = draw(min(each, steps - step) * batch)
        rows = slice(step % each * batch, (step % each + 1) * batch)
        inputs = network_inputs(cell, samples.crops[rows], samples.extras[rows])
        _jitter_colour(inputs[:, :, COLOUR, : side // cell], random)
        _occlude(inputs, side // cell, samples.occluded, random)
        network = network or Backprop(layers, inputs, side // cell)
        results = network.forward(inputs)
        gradient = np.zeros_like(results)
        gradient[..., :outputs] = samples.gradient(rows, results[..., :outputs])
        rate = schedule.rate * min((step + 1) / (WARM_UP * steps), 1 - step / steps)
        optimiser.step(network.backward(gradient), rate)
        if workers.progress:
            workers.progress(schedule.stage, step + 1, steps)
    return _for_detection(layers, outputs, offsets)


def offset_gradient(outputs: Floats, offsets: Floats, weights: Floats) -> Floats:
    """The gradient of the smooth L1 loss, which a few wrong labels cannot sway."""
    gradient: Floats = np.clip(outputs - OFFSET_GAINS[offsets.shape[-1]] * offsets, -1, 1)
    return gradient * (OFFSET_WEIGHT * weights[..., None])


def _jitter_colour(colour: Floats, random: np.random.Generator) -> None:
    """Change the lighting. HOG itself would hardly change, so only the colour planes need to."""
    noise = random.standard_normal((len(colour), 1, 5, 1), np.float32)
    colour *= np.exp(COLOUR_GAIN * noise[:, :, [3, 4, 4]])
    noise[random.random(len(colour)) < ODD_LIGHT_SHARE, :, 1:3] *= ODD_LIGHT
    colour += noise[:, :, :3] * np.array([[BRIGHTNESS], [COLOUR_CAST], [COLOUR_CAST]], np.float32)
    colour[random.random(len(colour)) < GREY_SHARE, :, 1:] = 0


def _occlude(inputs: Floats, side: int, share: float, random: np.random.Generator) -> None:
    """Cover a part of some samples with the same part of another."""
    samples = np.flatnonzero(random.random(len(inputs)) < share)
    near = random.integers(-3, side - 1, (len(samples), 2))
    far = near + random.integers(3, 8, near.shape)
    for sample, top, left, bottom, right in np.c_[samples, np.maximum(near, 0), far].tolist():
        part = slice(top, bottom), slice(FEATURES), slice(left, right)
        inputs[sample][part] = inputs[sample - 1][part]


def _offset_gains(outputs: int, offsets: int) -> Floats:
    return np.array([1] * (outputs - offsets) + [OFFSET_GAINS[offsets]] * offsets, np.float32)


def for_training(layers: Sequence[Convolution], offsets: int) -> list[Convolution]:
    """Copies, with the last layer's offsets scaled up and its outputs filling whole blocks."""
    *hidden, last = layers
    gains = _offset_gains(len(last.biases), offsets)
    spare = 0, -len(gains) % BLOCK
    last = Convolution(
        np.pad(last.weights * gains, [(0, 0)] * 3 + [spare]), np.pad(last.biases * gains, spare)
    )
    return [_converted(each, np.copy) for each in (*hidden, last)]


def _for_detection(
    layers: Sequence[Convolution], outputs: int, offsets: int
) -> tuple[Convolution, ...]:
    """The inverse. Half precision is enough from here on, and halves the model's file."""
    *hidden, last = layers
    gains = _offset_gains(outputs, offsets)
    last = Convolution(last.weights[..., :outputs] / gains, last.biases[:outputs] / gains)
    return tuple(
        _converted(each, lambda array: array.astype(np.float16).astype(np.float32))
        for each in (*hidden, last)
    )


def _converted(layer: Convolution, convert: Callable[[Floats], Floats]) -> Convolution:
    return dataclasses.replace(layer, weights=convert(layer.weights), biases=convert(layer.biases))
