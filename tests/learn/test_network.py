import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import scene_with

from hogdet import FHOG
from hogdet.core import boxes as geometry
from hogdet.core.threads import kernels_on
from hogdet.detection.pyramid import Pyramid
from hogdet.kernels.network import inputs
from hogdet.kernels.network.inference import Network, forward_code, run_on_crops
from hogdet.kernels.network.quantising import quantise
from hogdet.learn import backprop
from hogdet.learn.backprop import Backprop
from hogdet.learn.layers import Convolution, random_layers
from hogdet.learn.optimiser import Optimiser, orthogonalised
from reference.network import forward

SHAPES = (1, 1, 0, 16), (4, 2, 1, 32), (3, 1, 1, 32), (2, 1, 0, 16)
PYRAMID = Pyramid(scene_with([[20, 30, 60, 80], [150, 40, 230, 140]]))


def some_layers(channels, seed=0):
    random = np.random.default_rng(seed)
    layers = random_layers(channels, SHAPES, random)
    for layer in layers:
        layer.biases[:] = random.normal(0, 0.3, layer.biases.shape)
    return layers


def plain(layers):
    return [
        (each.weights.astype(float), each.biases.astype(float), each.stride, each.padding)
        for each in layers
    ]


def run_quantised(layers, cell, crops, size, positions):
    code = forward_code(cell=cell, channels=PYRAMID.channels, turned=False)
    network = Network(*quantise(layers)[:3], code)
    return run_on_crops(network, PYRAMID.octaves, crops, size, positions)


def plain_outputs(batch, layers):
    return np.array([forward(grid.swapaxes(1, 2), layers) for grid in batch])


@settings(max_examples=10)
@given(st.integers(1, 9), st.integers(4, 9), st.integers(4, 9), st.integers(1, 3))
def test_the_forward_pass_agrees_with_the_plain_one(count, rows, columns, threads):
    layers = some_layers(5)
    batch = np.random.default_rng(0).normal(size=(count, rows, 5, 16)).astype("f4")
    with kernels_on(threads):
        ours = Backprop(layers, batch, columns).forward(batch)
    np.testing.assert_allclose(ours, plain_outputs(batch[..., :columns], plain(layers)), atol=0.015)


@pytest.mark.parametrize("count", [1, 25])
def test_every_gradient_agrees_with_finite_differences(count, monkeypatch):
    monkeypatch.setattr(backprop, "_WholeProducts", backprop._Products)
    random, layers = np.random.default_rng(1), some_layers(5)
    batch = random.normal(size=(count, 7, 5, 6)).astype("f4")
    network = Backprop(layers, batch, 6)
    slopes = random.normal(size=network.forward(batch).shape).astype("f4")
    network.backward(slopes)  # What it leaves behind must not reach the next batch.
    gradients = [each for pair in network.backward(slopes) for each in pair]
    exact, grids = plain(layers), batch.astype(float)
    arrays = [each for layer in exact for each in layer[:2]]
    pairs = zip(
        [*arrays, grids], [*gradients, network.input_gradient().swapaxes(2, 3)], strict=True
    )
    for array, gradient in pairs:
        direction = 1e-8 * random.normal(size=array.shape)
        before = (plain_outputs(grids, exact) * slopes).sum()
        array += direction
        change = (plain_outputs(grids, exact) * slopes).sum() - before
        assert change == pytest.approx((gradient * direction).sum(), rel=2e-3)


@pytest.mark.parametrize(("count", "threads"), [(1, 1), (25, 1), (64, 3)])
def test_fixed_point_products_are_nearly_the_exact_ones(count, threads):
    random = np.random.default_rng(0)
    [layer] = random_layers(32, [(4, 2, 0, 48)], random)
    below, upstream = (
        random.normal(size=shape).astype("f4") for shape in [(count, 8, 6, 32), (count, 3, 2, 48)]
    )
    results = []
    for kind in backprop._Products, backprop._WholeProducts:
        above, downstream = np.zeros((count, 5, 4, 48), "f4"), np.zeros_like(below)
        with kernels_on(threads):
            products = kind(layer, below, above, 1)
            products.forward(below, above)
            results.append([above, products.backward(1e-6 * upstream, downstream), downstream])
    for exact, whole in zip(*results, strict=True):
        assert np.linalg.norm(whole - exact) < 0.002 * np.linalg.norm(exact)


def test_no_sum_of_a_fixed_point_product_overflows():
    layer = Convolution(np.ones((4, 4, 64, 16), "f4"), np.zeros(16, "f4"))
    below, above = np.full((2, 4, 4, 64), 3, "f4"), np.zeros((2, 1, 1, 16), "f4")
    backprop._WholeProducts(layer, below, above, 0).forward(below, above)
    np.testing.assert_allclose(above, 3 * 4 * 4 * 64, rtol=1e-5)


@settings(max_examples=10)
@given(st.integers(1, 7), st.integers(4, 23), st.integers(4, 23), st.sampled_from([4, 6]))
def test_fixed_point_numbers_give_nearly_the_exact_outputs(count, rows, columns, cell):
    random, layers = np.random.default_rng(0), some_layers(inputs.DEPTH)
    boxes = geometry.around(random.uniform(0, 250, (count, 2)), random.uniform(20, 150, (count, 2)))
    extras, size = random.normal(size=(count, 2)), (columns * cell, rows * cell)
    grids = FHOG(cell, colour=True).grids(PYRAMID.cut(boxes, *size[::-1]))
    scaled = (grids - np.c_[list(inputs.CENTRES)]) * np.c_[list(inputs.GAINS)]
    planes = np.broadcast_to(extras[:, None, :, None], (count, rows, 2, columns))
    exact = plain_outputs(np.concatenate([scaled, planes], axis=2), plain(layers)).reshape(-1, 16)
    crops = np.c_[boxes, np.zeros(count), extras]
    ours = run_quantised(layers, cell, crops, size, len(exact) // count)
    np.testing.assert_allclose(ours.reshape(-1, 16), exact, atol=0.04)


def test_no_sum_overflows_when_every_activation_is_at_the_ceiling():
    first = Convolution(np.zeros((1, 1, inputs.DEPTH, 64), "f4"), np.full(64, 99, "f4"))
    second = Convolution(np.ones((8, 8, 64, 1), "f4"), np.zeros(1, "f4"))
    outputs = run_quantised([first, second], 4, np.array([[0.0, 0, 50, 50, 0, 0, 0]]), (32, 32), 1)
    assert outputs[0, 0, 0] == pytest.approx(32 * 8 * 8 * 64, rel=0.01)


@pytest.mark.parametrize(("columns", "groups"), [(16, 1), (48, 3), (96, 3)])
def test_orthogonalising_evens_out_the_singular_values_of_each_group(columns, groups):
    random = np.random.default_rng(0)
    matrix = (random.normal(size=(200, columns)) * np.geomspace(1, 0.03, columns)).astype("f4")
    result = orthogonalised(matrix)
    for before, after in zip(np.hsplit(matrix, groups), np.hsplit(result, groups), strict=True):
        left, _, right = np.linalg.svd(before, full_matrices=False)
        assert left.T @ after @ right.T == pytest.approx(np.eye(len(right)), abs=0.35)


def test_a_network_learns_what_no_line_can():
    random, layers = np.random.default_rng(0), some_layers(2)
    optimiser, network, right = Optimiser(layers), None, []
    for _ in range(150):
        signs = random.choice([-1, 1], (32, 1, 2, 1))
        batch = (signs + random.normal(0, 0.3, (32, 4, 2, 4))).astype("f4")
        network = network or Backprop(layers, batch, 4)
        outputs, wanted = network.forward(batch), signs.prod(axis=2, keepdims=True)
        right.append(np.mean(np.sign(outputs) == wanted))
        optimiser.step(network.backward((outputs - wanted).astype("f4")), 0.02)
    assert right[0] < 0.7 < 0.98 < right[-1]
