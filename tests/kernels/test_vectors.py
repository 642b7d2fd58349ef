import os
import subprocess
import sys

import numpy as np
import pytest

from hogdet.kernels.vectors import (
    LANES,
    Variable,
    apart,
    constant,
    fma,
    join,
    kernel,
    loop,
    maximum,
    minimum,
    pair_products,
    steps,
    when,
    where,
)

OPERATIONS = {
    "arithmetic": (lambda a, b: (a + b) * a - 3 * b, lambda a, b: (a + b) * a - 3 * b),
    "extremes": (
        lambda a, b: maximum(a, b) - minimum(a, 5),
        lambda a, b: np.maximum(a, b) - np.minimum(a, 5),
    ),
    "choice": (lambda a, b: where(~(a < b), a, 7), lambda a, b: np.where(a >= b, a, 7)),
    "reversal": (lambda a, b: a[::-1], lambda a, b: a[::-1]),
    "joining": (lambda a, b: join(a[:4], b[:4]), lambda a, b: np.r_[a[:4], b[:4]]),
    "sum": (lambda a, b: a.sum() + b, lambda a, b: a.sum(dtype=a.dtype) + b),
    "look-up": (
        lambda a, b: a[b.astype(np.int32) & 7],
        lambda a, b: a[b.astype(np.int32) & 7],
    ),
}


@kernel
def apply(first, second, result, *, operation, dtype):
    result[0] = OPERATIONS[operation][0](first.load(0, lanes=8), second.load(0, lanes=8))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_operations_agree_with_numpy(operation, dtype):
    first, second = np.random.default_rng(0).integers(-120, 120, (2, 8)).astype(dtype)
    result = np.empty(8, dtype)
    apply(first, second, result, operation=operation, dtype=dtype)
    np.testing.assert_array_equal(result, OPERATIONS[operation][1](first, second))


@pytest.mark.parametrize("family", ["arm", "x86"])
def test_pairs_of_bytes_multiply_and_add_on_any_processor(monkeypatch, family):
    monkeypatch.setattr("hogdet.kernels.vectors.products.FAMILY", family)

    @kernel
    def multiply(unsigned, signed, result, *, family):
        result[0] = pair_products(unsigned.load(0, lanes=32), signed.load(0, lanes=32))

    random, result = np.random.default_rng(0), np.empty(16, np.int16)
    first, signed = random.integers(1, 256, 16), random.integers(-128, 128, 32, np.int8)
    unsigned, signed[:4] = np.c_[first, 256 - first].ravel(), (-128, -128, 127, 127)
    multiply(unsigned.astype(np.uint8), signed, result, family=family)
    np.testing.assert_array_equal(result, (unsigned * signed).reshape(16, 2).sum(axis=1))


def test_a_function_compiled_apart_gets_every_kind_of_argument():
    @apart
    def fill(places, vector, repeats):
        target, start = places
        for each in range(repeats):
            target[each, start] = vector

    @kernel
    def copy(source, target, start):
        fill((target, start), source.load(0, lanes=2), 2)

    target = np.zeros((3, 4))
    copy(np.array([1.5, -2]), target[::-1], 1)
    assert target.tolist() == [[0] * 4, [0, 1.5, -2, 0], [0, 1.5, -2, 0]]


@kernel
def scale(source, target, factor):
    for x in steps(source.shape[0], LANES):
        target[x] = fma(source.load(x), factor.astype(np.float32), 1)


@pytest.mark.parametrize("extra", [0, 1, LANES - 1, 3 * LANES])
def test_steps_cover_an_array_and_nothing_else(extra):
    source, guarded = np.arange(LANES + extra, dtype="f4"), np.full(LANES + extra + 64, -1, "f4")
    scale(source, guarded[32:-32], 2.0)
    np.testing.assert_array_equal(guarded, np.pad(2 * source + 1, 32, constant_values=-1))


def test_read_only_arrays_are_taken_and_gaps_are_refused():
    source, target = np.ones(4 * LANES, "f4"), np.zeros(4 * LANES, "f4")
    source.flags.writeable = False
    scale(source, target, 2.0)
    assert (target == 3).all()
    with pytest.raises(ValueError, match="contiguous"):
        scale(source[::2], target, 2.0)


def test_stored_code_runs_and_raises_without_the_rest_of_numba(tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys, numpy, pytest\n"
        "from hogdet.kernels.vectors import kernel, zeros\n"
        "@kernel\n"
        "def first(values):\n"
        "    with zeros('i8', values[0]):\n"
        "        pass\n"
        "    return values[0]\n"
        "pytest.raises(MemoryError, first, numpy.array([1 << 58]))\n"
        "print(first(numpy.array([7])), 'numba.np.arraymath' in sys.modules)\n"
    )
    command = [sys.executable, tmp_path / "script.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert runs == ["7 True\n", "7 False\n"]


def test_variables_loops_and_branches():
    @kernel
    def sum_of_odd(numbers):
        running = Variable(constant(0, np.int64))
        for index in loop(numbers.shape[0]):
            with when((numbers[index] & 1).equals(1)):
                running.value += numbers[index]
        return running.value

    assert sum_of_odd(np.arange(10)) == 25
    assert sum_of_odd(np.arange(0)) == 0


def test_mixing_types_is_an_error_while_tracing():
    @kernel
    def mixed(small, large):
        large[0] = small[0] + large[0]

    with pytest.raises(TypeError, match="mixed types"):
        mixed(np.zeros(1, "f4"), np.zeros(1))


def test_bounds_are_checked_on_request(monkeypatch):
    monkeypatch.setattr("numba.config.BOUNDSCHECK", 1)

    @kernel
    def copy_vector(source, target, start):
        target[0] = source.load(start)

    source, target = np.ones((2, LANES), "f4")
    copy_vector(source, target, 0)
    with pytest.raises(IndexError):
        copy_vector(source, target, 1)
