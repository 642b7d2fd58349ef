"""A step of training beside PyTorch, if that is installed, and `find` beside template matching."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from timing import Case

import hogdet
from hogdet.core.threads import kernels_on, serial_blas
from hogdet.datasets import read_dataset
from hogdet.kernels.network.inputs import DEPTH
from hogdet.learn.backprop import Backprop
from hogdet.learn.layers import random_layers
from hogdet.learn.optimiser import Optimiser
from hogdet.training.networks.starter import VERIFIER
from hogdet.training.networks.verifier import BATCH

SHAPES = *VERIFIER, (1, 1, 0, 16)


def our_step(batch: np.ndarray, threads: int, *, update: bool):
    layers = random_layers(DEPTH, SHAPES, np.random.default_rng(0))
    network, optimiser = Backprop(layers, batch, 12), Optimiser(layers)

    def step() -> None:
        with kernels_on(threads):
            gradients = network.backward(network.forward(batch))
            if update:
                optimiser.step(gradients, 0.0)

    return step


def torch_step(batch: np.ndarray, threads: int, optimiser_name: str | None):
    import torch

    torch.set_num_threads(threads)
    layers, depth = [], DEPTH
    for size, stride, padding, outputs in SHAPES:
        layers += [torch.nn.Conv2d(depth, outputs, size, stride, padding), torch.nn.ReLU()]
        depth = outputs
    layout = torch.channels_last  # Its faster one.
    network = torch.nn.Sequential(*layers[:-1]).to(memory_format=layout)
    inputs = torch.from_numpy(batch).swapaxes(1, 2).contiguous(memory_format=layout)
    optimiser = optimiser_name and getattr(torch.optim, optimiser_name)(network.parameters(), 0.0)

    def step() -> None:
        network.zero_grad()
        network(inputs).square().sum().backward()
        if optimiser:
            optimiser.step()

    return step


def cases(data: Path, threads: int) -> Iterator[Case]:
    if find_spec("torch"):
        batch = np.random.default_rng(0).standard_normal((BATCH, 12, DEPTH, 12), np.float32)
        with serial_blas():
            ours, theirs = our_step(batch, threads, update=False), torch_step(batch, threads, None)
            yield "verifier, forwards and backwards", ours, "PyTorch", theirs, 2
            ours, theirs = (
                our_step(batch, threads, update=True),
                torch_step(batch, threads, "AdamW"),
            )
            yield "verifier, a whole step with Muon", ours, "PyTorch with AdamW", theirs, 2

    cv2.setNumThreads(threads)
    for name in ("apples", "bolts"):
        images = read_dataset(data / f"varied/{name}/test.json").images
        image = max(images, key=lambda each: np.count_nonzero(each.class_id == 0))
        pixels, boxes = image.pixels().copy(), image.boxes[image.class_id == 0][:3]
        crops = [pixels[y0:y1, x0:x1] for x0, y0, x1, y1 in boxes.astype(int)]

        def match(pixels=pixels, crops=crops) -> None:
            for crop in crops:
                cv2.matchTemplate(pixels, crop, cv2.TM_CCOEFF_NORMED)

        ours = partial(hogdet.find, pixels, boxes, threads=threads)
        yield "find, {}x{}".format(*image.size), ours, "matchTemplate at one size", match, 1
