import ctypes as c
import math
import os
import platform
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from exports import assert_prints_what_python_finds, program, run
from PIL import Image
from skimage import data
from typer.testing import CliRunner

import hogdet
from hogdet.cli import app
from hogdet.export import TARGETS, export_c
from hogdet.export.targets import SSE4

pytestmark = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="it needs x86-64 Linux"
)
RGB, BGR, RGBA, BGRA, GREY = range(5)
BAD_ARGUMENT = -1
PHOTO = data.astronaut()[:301, :427]
BOX = np.dtype([("xyxy", "f4", 4), ("confidence", "f4"), ("class_id", "i4"), ("measures", "f4", 5)])
IMAGE = np.dtype([("pixels", "u8"), ("size", "i4", 2), ("stride", "i8"), ("format", "i8")])


@pytest.fixture(scope="module")
def folder(upright, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c") / "an export"
    upright.save(folder.parent / "a.hogdet")
    call = ["export", "--model", str(folder.parent / "a.hogdet"), "--to", "c", "-o", str(folder)]
    assert CliRunner().invoke(app, call).exit_code == 0
    run("make", "-C", folder, "CFLAGS=-std=c99 -Wall -Wextra -pedantic -Werror")
    return folder


@pytest.fixture(scope="module")
def detect(folder):
    library = c.CDLL(folder / "libhogdet.so")

    def detect(pixels, format=RGB, options=(-1, -1, -1, 0, 0, 0, 0), capacity=500, **changes):
        fields = {
            "pixels": pixels.ctypes.data,
            "size": pixels.shape[1::-1],
            "stride": pixels.strides[0],
        }
        image = np.array((*(fields | changes).values(), format), IMAGE)
        handle, boxes, options = c.c_void_p(), np.zeros(501, BOX), np.array(options, float)
        assert library.hogdet_open(c.byref(handle)) == 0
        addresses = (c.c_void_p(each.ctypes.data) for each in (image, options, boxes))
        found = library.hogdet_detect(handle, *addresses, capacity)
        library.hogdet_close(handle)
        assert not boxes["confidence"][max(capacity, 0) :].any()
        return found, boxes[: max(found, 0)]

    return detect


def assert_same(result, found):
    count, boxes = result
    assert count == len(found) > 0
    np.testing.assert_allclose(boxes["xyxy"], found.xyxy, atol=1e-3)
    np.testing.assert_allclose(boxes["confidence"], found.confidence, atol=1e-6)
    np.testing.assert_allclose(
        boxes["measures"][:, 2:].T, [found.length, found.width, found.angle], atol=1e-3
    )


def test_the_example_prints_what_python_finds(folder, upright, pictures):
    assert_prints_what_python_finds([folder / "example"], upright, pictures, cwd="/")
    assert "not a whole binary PPM" in run(folder / "example", folder / "Makefile", status=1)


@pytest.mark.parametrize("processor", ["Nehalem", "Haswell"])
def test_an_older_processor_gets_its_own_code_and_the_same_boxes(
    folder, upright, pictures, processor
):
    command = program("qemu-x86_64"), "-cpu", processor, folder / "example"
    assert_prints_what_python_finds(command, upright, pictures[:1])


def test_a_processor_that_is_too_old_is_told_so(folder, pictures):
    command = program("qemu-x86_64"), "-cpu", "Conroe", folder / "example", pictures[0]
    assert "lacks the instructions" in run(*command, status=1)


def test_arm_finds_the_same_boxes(turning, pictures, tmp_path):
    export_c(turning, tmp_path, target="aarch64-linux", name="parts")
    run("make", "-C", tmp_path, f"CC={program('aarch64-linux-gnu-gcc')}")
    command = program("qemu-aarch64"), "-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"
    assert_prints_what_python_finds([*command, tmp_path / "example"], turning, pictures[:2])


@pytest.mark.skipif(not os.environ.get("HOGDET_OTHER_SYSTEMS"), reason="see make test-systems")
@pytest.mark.parametrize("target", [each for each in TARGETS if "linux" not in each])
def test_other_systems_link_and_windows_runs(upright, pictures, tmp_path, target):
    export_c(upright, tmp_path, target=target)
    run("make", "-C", tmp_path, f"CC={sys.executable} -m ziglang cc -target {target}")
    if target == "x86_64-windows":
        command = program("wine"), (tmp_path / "example").rename(tmp_path / "example.exe")
        assert_prints_what_python_finds(command, upright, pictures)


def test_it_needs_only_libc_and_shows_only_its_interface(folder):
    symbols = run("nm", "-D", "--defined-only", "-j", folder / "libhogdet.so").split()
    assert [each for each in symbols if f"{each}(" not in (folder / "hogdet.h").read_text()] == []
    needed = [
        line for line in run("readelf", "-d", folder / "libhogdet.so").split() if ".so." in line
    ]
    assert set(needed) <= {"[libc.so.6]", "[libm.so.6]"}


def test_the_header_is_c_plus_plus_too(folder):
    run(program("g++"), "-Wall", "-Werror", "-fsyntax-only", "-xc++", folder / "hogdet.h")


def test_every_layout_of_pixels_gives_the_same_boxes(detect, upright):
    expected, alpha = upright.detect(PHOTO), np.full((*PHOTO.shape[:2], 1), 7, np.uint8)
    assert_same(detect(PHOTO), expected)
    assert_same(detect(PHOTO[::-1].copy()[::-1]), expected)
    assert_same(detect(PHOTO[..., ::-1].copy(), BGR), expected)
    assert_same(detect(np.dstack([PHOTO, alpha]), RGBA), expected)
    assert_same(detect(np.dstack([PHOTO[..., ::-1], alpha]), BGRA), expected)
    assert_same(detect(data.camera(), GREY), upright.detect(data.camera()))


@pytest.mark.parametrize(
    "options",
    [
        {"min_confidence": 1e-4},
        {"min_size": 25},
        {"min_size": 100, "max_size": 150},
        {"max_size": 60},
        {"region": (33.5, -20, 300.2, 999)},
    ],
)
def test_the_options_are_those_of_detect(detect, upright, options):
    numbers = [options.get(name, -1) for name in ("min_confidence", "min_size", "max_size")]
    result = detect(PHOTO, options=[*numbers, *options.get("region", [0] * 4)])
    assert_same(result, upright.detect(PHOTO, **options))


def test_a_small_buffer_gets_the_best_and_the_whole_count(detect, upright):
    (count, boxes), expected = detect(PHOTO, capacity=2), upright.detect(PHOTO)
    assert count == len(expected) > 2
    assert_same((2, boxes[:2]), expected[:2])


@pytest.mark.parametrize(
    "wrong",
    [
        {"size": (0, 5)},
        {"size": (5, -1)},
        {"size": (2**31 - 1, 2**31 - 1), "stride": 2**40},
        {"stride": 5},
        {"stride": -(2**63)},
        {"format": 9},
        {"capacity": -1},
        *({"options": np.where(np.eye(7)[k], math.nan, [0, 9, 99, 0, 0, 9, 9])} for k in range(7)),
        {"options": (2, -1, -1, 0, 0, 0, 0)},
        {"options": (-1, 50, 40, 0, 0, 0, 0)},
        {"options": (-1, -1, -1, 9, 0, 5, 9)},
    ],
)
def test_a_bad_argument_gives_an_error_code(detect, wrong):
    assert detect(PHOTO, **wrong)[0] == BAD_ARGUMENT


def test_handles_are_independent_across_threads(detect, upright):
    images = [np.roll(PHOTO, 7 * each, axis=1) for each in range(12)]
    with ThreadPoolExecutor(4) as pool:
        for result, image in zip(pool.map(detect, images), images, strict=True):
            assert_same(result, upright.detect(image))


@pytest.fixture
def one_instruction_set(monkeypatch):
    monkeypatch.setitem(
        TARGETS, "x86_64-linux", TARGETS["x86_64-linux"]._replace(instruction_sets=(SSE4,))
    )


def test_odd_sizes_touch_no_memory_but_their_own(
    turning, tmp_path, monkeypatch, one_instruction_set
):
    """AddressSanitizer watches the example, and the library checks each of its own indices."""
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    export_c(turning, tmp_path)
    run("make", "-C", tmp_path, "CFLAGS=-g -fsanitize=address,undefined -fno-sanitize-recover")
    sides = 1, 2, 3, 7, 8, 9, 31, 33, 63, 65, 131
    sizes = [(across, down) for across in sides for down in sides] + [
        (3001, 1),
        (2, 3001),
        (997, 61),
    ]
    pictures = [tmp_path / f"{across}x{down}.ppm" for across, down in sizes]
    for path, size in zip(pictures, sizes, strict=True):
        Image.fromarray(PHOTO).resize(size).save(path)
    assert_prints_what_python_finds([tmp_path / "example"], turning, pictures)


def test_the_first_frame_reserves_room_for_the_worst_and_no_memory_is_an_error(
    turning, tmp_path, one_instruction_set
):
    """This model passes every position, and removes next to nothing."""
    model = turning.model
    shortlist = replace(model.verifier.shortlist, overlap=1.0, budget=math.inf)
    eager = replace(
        model,
        proposer=replace(model.proposer, floor=-1e4, object_size=14.0),
        verifier=replace(
            model.verifier, shortlist=shortlist, runner_up=-math.inf, second_look="none"
        ),
        suppression=replace(model.suppression, overlap=1.0),
    )
    export_c(hogdet.Detector(eager), tmp_path)
    shutil.copy(Path(__file__).with_name("frames.c"), tmp_path / "example.c")
    run("make", "-C", tmp_path)
    run(tmp_path / "example")


def test_a_file_that_the_user_has_changed_is_not_replaced(folder, upright, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    (tmp_path / "copy" / "example.c").write_text("mine")
    with pytest.raises(hogdet.HogdetError, match=r"example\.c: this file exists"):
        export_c(upright, tmp_path / "copy")
    assert (tmp_path / "copy" / "example.c").read_text() == "mine"


def test_what_cannot_be_exported_is_refused_in_words(kite_templates, upright, tmp_path):
    for detector, options, message in [
        (kite_templates, {}, "only networks export"),
        (upright, {"target": "arm"}, "target must be one of x86_64-linux"),
        (upright, {"name": "../a"}, "lower-case C name"),
    ]:
        with pytest.raises(hogdet.HogdetError, match=message):
            export_c(detector, tmp_path, **options)
    assert list(tmp_path.iterdir()) == []
