import json

import numpy as np
import pytest
from parts import laid_out, part, screws, squares
from PIL import Image, ImageDraw, ImageFont
from scenes import crowd
from skimage import data

import hogdet
from hogdet import HogdetError
from hogdet.cli import main
from hogdet.core import turned
from hogdet.core.boxes import iou
from hogdet.training.examples.reading import read_examples

PICTURE, BOXES = crowd(["kite"] * 12 + ["cross"] * 4)
KITES = BOXES[:12]


def assert_finds(found, boxes):
    assert len(found) == len(boxes)
    assert (iou(boxes, found).max(axis=1) > 0.5).all()


def test_one_coin_finds_the_others():
    assert 23 <= len(hogdet.find(data.coins(), [[305, 16, 365, 72]])) <= 24


def test_examples_find_their_own_kind_on_any_number_of_threads():
    found, again = (hogdet.find(PICTURE, KITES[:3], threads=each) for each in (1, 3))
    assert_finds(found.xyxy, KITES)
    np.testing.assert_array_equal(found.xyxy, again.xyxy)


def test_a_crop_of_this_picture_is_as_good_as_its_box():
    x0, y0, x1, y1 = box = KITES[0].round().astype(int)
    examples = read_examples(PICTURE, PICTURE[y0:y1, x0:x1], "kite", bgr=False, seed=0)
    assert [image.boxes.tolist() for image in examples.images] == [[box.tolist()]]


def test_a_crop_of_another_picture_is_an_example():
    other, boxes = crowd(["kite"] * 4, seed=5)
    crops = [other[y0:y1, x0:x1] for x0, y0, x1, y1 in boxes[:2].round().astype(int)]
    assert_finds(hogdet.find(PICTURE, crops).xyxy, KITES)


def test_every_copy_of_an_icon_is_found_and_no_other_icon():
    random, screen = np.random.default_rng(0), Image.new("RGB", (600, 400), "#f3f3f5")
    draw, letters, boxes = ImageDraw.Draw(screen), random.choice(list("ABE"), 24), []
    for index, letter in enumerate(letters):
        x, y = np.array([index % 6, index // 6]) * 95 + random.integers(20, 30, 2)
        draw.rounded_rectangle((x, y, x + 32, y + 32), 7, "#326edc")
        draw.text((x + 16, y + 16), letter, "white", ImageFont.load_default(22), "mm")
        boxes.append((x, y, x + 33, y + 33))
    wanted = np.array(boxes, float)[letters == "B"]
    assert_finds(hogdet.find(screen, wanted[0]).xyxy, wanted)


def test_a_crop_finds_its_exact_copies():
    board, font = Image.new("RGB", (452, 452), "white"), ImageFont.load_default(34)
    pen, random, ones = ImageDraw.Draw(board), np.random.default_rng(0), []
    for k in range(10):
        for ends in ((50 * k, 0, 50 * k, 999), (0, 50 * k, 999, 50 * k)):
            pen.line(ends, "black", 1 if k % 3 else 3)
    for row, column in np.ndindex(9, 9):
        if random.random() < 0.6:
            digit, x, y = (3 * row + row // 3 + column) % 9 + 1, 50 * column, 50 * row
            pen.text((x + 25, y + 25), str(digit), "black", font, anchor="mm")
            ones += [[x + 9, y + 7, x + 42, y + 43]] * (digit == 1)
    assert_finds(hogdet.find(board, [np.asarray(board.crop(ones[0]))]).xyxy, np.array(ones))


def test_the_transparent_part_of_an_example_is_not_part_of_it(tmp_path):
    """A white icon, as icon sets give them, on a blue screen."""
    icon, other = part("nut", "white", 56), part("badge", (120, 60, 160), 48)
    icon.save(tmp_path / "icon.png")
    screen, boxes = laid_out([other if k % 3 else icon for k in range(24)], 85, (30, 80, 160))
    assert_finds(hogdet.find(screen, tmp_path / "icon.png").xyxy, boxes[::3])


@pytest.mark.parametrize(("examples", "rotation"), [([0, 3, 6], None), ([0], 180)])
def test_parts_are_found_at_any_angle(examples, rotation):
    key = part("key", (220, 190, 90), 80)
    tray, boxes = laid_out([key.rotate(15 * k, Image.Resampling.BICUBIC) for k in range(24)], 100)
    assert_finds(hogdet.find(tray, boxes[examples], rotation=rotation).xyxy, boxes)


def test_a_turned_example_finds_turned_boxes():
    image = screws(1, seed=3).images[0]
    assert_finds(hogdet.find(image.source, image.corners[0]).corners, image.corners)


def test_a_turned_square_gives_the_angles_and_sides_of_the_others():
    picture, corners = squares()
    found = hogdet.find(picture, corners[0])
    assert_finds(found.corners, corners)
    truth = turned.measures(corners[iou(found.corners, corners).argmax(axis=1)])
    assert np.median(np.abs((found.angle - truth[:, 4] + 45) % 90 - 45)) < 5
    assert np.median(found.length) == pytest.approx(44, rel=0.05)


@pytest.mark.parametrize(("count", "noise"), [(576, 0), (1296, 8)])
def test_there_is_no_cap_on_the_number_of_objects(count, noise):
    tray, boxes = laid_out([part("nut", (220, 200, 80), 24)] * count, 50, noise=noise)
    assert len(hogdet.find(tray, boxes[[0, 5, 9]])) == pytest.approx(count, rel=0.02)


def test_saying_that_the_pictures_are_complete_does_no_harm():
    images, boxes = zip(*(crowd(["kite"] * 6 + ["cross"] * 10, s) for s in (1, 2)), strict=True)
    examples = hogdet.Dataset.from_arrays(images, [each[:6] for each in boxes], complete=True)
    assert_finds(hogdet.Detector.from_examples(examples).detect(PICTURE).xyxy, KITES)


@pytest.mark.parametrize(
    ("like", "message"),
    [
        ([], "from 1 to 200"),
        ([[50, 50, 20, 90]], "50,50,20,90 is no box"),
        ([[900, 0, 950, 50]], "384x384"),
        ([[5, 5, 7, 7]], "too small"),
        (np.zeros((20, 20, 4), np.uint8), "wholly transparent"),
        ("missing.png", "missing.png"),
    ],
)
def test_a_bad_example_is_named(like, message):
    with pytest.raises(HogdetError, match=message):
        hogdet.find(PICTURE, like)


def test_the_command_searches_each_photo_once_and_saves_its_detector(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other, boxes = crowd(["kite"] * 9, seed=2)
    Image.fromarray(PICTURE).save("a.png")
    Image.fromarray(other).save("b.png")
    like = [word for box in KITES[:3] for word in ("--like", ",".join(map(str, box)))]
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "find",
                "a.png",
                ".",
                *like,
                "--json",
                "found.jsonl",
                "-o",
                "kites.hogdet",
                "--name",
                "kite",
            ]
        )
    lines = map(json.loads, (tmp_path / "found.jsonl").read_text().splitlines())
    assert [len(line["detections"]) for line in lines] == [12, 9]
    assert hogdet.load("kites.hogdet").class_names == ("kite",)
    assert_finds(hogdet.load("kites.hogdet").detect(other).xyxy, boxes)
