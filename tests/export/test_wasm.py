import json
import re
import shutil
from base64 import b64encode
from collections import Counter

import numpy as np
import pytest
from exports import assert_prints_what_python_finds, program, run
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from hogdet.export import export_wasm


@pytest.fixture(scope="module")
def folder(turning, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wasm")
    export_wasm(turning, folder)
    return folder


def in_node(folder, pixels, script):
    (folder / "pixels").write_bytes(pixels.tobytes())
    height, width, _ = pixels.shape
    opening = f"""
        const detector = await (await import("./hogdet.mjs")).load();
        const data = (await import("node:fs")).readFileSync("pixels");
        const image = {{ data, width: {width}, height: {height}, format: "rgb" }};"""
    return json.loads(
        run(program("node"), "--input-type=module", "-e", opening + script, cwd=folder)
    )


def test_the_example_prints_what_python_finds(folder, turning, pictures):
    assert_prints_what_python_finds(
        [program("node"), folder / "example.mjs"], turning, pictures, cwd="/"
    )


def test_options_and_turned_boxes_are_python_s(folder, turning, pictures):
    options = "{ minSize: 30, maxSize: 200, region: [20, 10.5, 400, 999], minConfidence: 1e-4 }"
    script = f"console.log(JSON.stringify(detector.detect(image, {options})));"
    boxes = in_node(folder, np.asarray(Image.open(pictures[0])), script)
    found = turning.detect(
        pictures[0], min_size=30, max_size=200, region=(20, 10.5, 400, 999), min_confidence=1e-4
    )
    assert [each["className"] for each in boxes] == found.class_name.tolist() != []
    measures = [
        [each[key] for key in ("centreX", "centreY", "length", "width", "angle")] for each in boxes
    ]
    expected = np.c_[found.corners.mean(axis=1), found.length, found.width, found.angle]
    np.testing.assert_allclose(measures, expected, atol=1e-3)


def test_bad_arguments_throw_and_do_no_harm(folder, pictures):
    script = """
        const before = detector.detect(image).length;
        const wrong = [
          [{ ...image, height: 9999 }], [{ ...image, width: 1.5 }], [{ ...image, format: "yuv" }],
          [{ ...image, stride: 3 }], [{ ...image, data: [1] }], [image, { minSize: NaN }],
          [image, { region: [1, 2] }], [image, { minConfidence: 2 }],
        ];
        const said = wrong.map((call) => {
          try { detector.detect(...call); } catch (error) { return error.message; }
        });
        console.log(JSON.stringify([said, before, detector.detect(image).length]));"""
    said, before, after = in_node(folder, np.asarray(Image.open(pictures[0])), script)
    assert all(each.startswith("hogdet: ") for each in said)
    assert before == after > 0


def test_a_page_with_an_element_called_process_is_not_taken_for_node(folder, pictures):
    script = """
        const { load } = await import("./hogdet.mjs");
        const module = (await import("node:fs")).readFileSync("hogdet.wasm");
        globalThis.fetch = async () => ({ ok: true, arrayBuffer: async () => module });
        globalThis.process = { tagName: "BUTTON" };
        console.log(JSON.stringify((await load("served/a.wasm")).detect(image).length));"""
    assert in_node(folder, np.asarray(Image.open(pictures[0])), script) > 0


@pytest.fixture
def page(folder, tmp_path):
    """Opened from the disk, with nothing beside it."""
    flags = "--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which(program("chromium")), args=flags
        )
        page, errors = browser.new_page(), []
        page.on("pageerror", errors.append)
        page.goto((tmp_path / shutil.copy(folder / "index.html", tmp_path)).as_uri())
        expect(page.locator("#status")).to_contain_text("Drop a photo", timeout=60_000)
        yield page
        browser.close()
    assert errors == []


def test_the_page_counts_a_dropped_photo_and_then_the_camera(page, turning, pictures, tmp_path):
    Image.open(pictures[0]).save(tmp_path / "a.png")
    drop = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
        dataTransfer.items.add(new File([bytes], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop, ["a.png", b64encode((tmp_path / "a.png").read_bytes()).decode()])
    counts = Counter(turning.detect(pictures[0]).class_name.tolist())
    status, said = (
        page.locator("#status"),
        ", ".join(f"{name}: {count}" for name, count in counts.items()),
    )
    expect(status).to_contain_text(f"{said} (427x301 pixels", timeout=60_000)

    page.set_input_files("#file", pictures[0].with_name("b.ppm"))
    expect(status).to_contain_text("b.ppm could not be searched")
    page.click("#camera")
    expect(status).to_have_text(re.compile("640x480 pixels, in"), timeout=60_000)
