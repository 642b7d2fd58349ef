"""Each bundled model opens by name, and finds its objects in pictures that it has not seen."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage.data import coffee

import hogdet
from hogdet.core import boxes as geometry
from hogdet.datasets import read_dataset
from hogdet.detector import READY_MODELS
from hogdet.storage.model_file import BUNDLED


def test_every_file_has_a_name_a_card_and_under_two_megabytes():
    files = {file.stem: file.stat().st_size for file in BUNDLED.glob("*.hogdet")}
    assert set(files) == {*READY_MODELS, "starter"}
    assert max(files.values()) < 2e6
    cards = (BUNDLED / "README.md").read_text("utf-8")
    assert [name for name in files if f"\n## {name}" not in cards] == []


def test_a_wrong_name_lists_the_right_ones():
    with pytest.raises(hogdet.HogdetError, match=r"faces: no such model file.*pedestrian, face"):
        hogdet.load("faces")


@pytest.mark.parametrize("name", READY_MODELS)
def test_noise_holds_nothing(name):
    noise = np.random.default_rng(0).normal((70, 120, 50), 20, (240, 320, 3)).clip(0, 255)
    assert len(hogdet.load(name).detect(noise.astype(np.uint8))) == 0


@pytest.mark.parametrize(
    ("name", "labels", "least_recall"),
    [
        ("face", "faces/test.json", 0.9),
        ("person", "people/test.json", 0.8),
        ("vehicle", "varied/traffic/test.json", 0.6),
    ],
)
def test_it_finds_most_objects_in_real_photos(shared_data, name, labels, least_recall):
    detector, overlaps = hogdet.load(name), []
    for image in read_dataset(shared_data / labels).images[:10]:
        found = detector.detect(image.source).xyxy
        overlaps += geometry.nearest(image.boxes[~image.ignore], found)[1].tolist()
    assert np.mean(np.greater(overlaps, 0.4)) >= least_recall


@pytest.mark.parametrize(("ink", "ground"), [("black", "white"), ("black", "gold")])
def test_it_finds_a_drawn_plate(ink, ground):
    picture, plate = Image.fromarray(coffee()), (240, 250, 360, 286)
    draw = ImageDraw.Draw(picture)
    draw.rounded_rectangle((120, 170, 480, 320), 30, "#345")
    draw.rectangle(plate, ground, "black")
    draw.text((300, 268), "KT 4821", ink, ImageFont.load_default(27), "mm", stroke_width=1)
    found = hogdet.load("plate").detect(picture).xyxy
    assert geometry.nearest(np.array([plate], float), found)[1] > 0.5
