"""Measuring and inspecting, around a detector whose answers are obvious."""

import codecs
import csv
import json
from pathlib import Path

import numpy as np
import pytest
from fakes import BrightDetector, square_at
from PIL import Image, ImageDraw

import hogdet
from hogdet.core import turned

SLOTS = "--zone left=0,0,32,0,32,48,0,48 --zone right=32,0,64,0,64,48,32,48"


class TurnedDetector(BrightDetector):
    def detect(self, image, **options):
        found = super().detect(image)
        points = np.argwhere(hogdet.media.images.read_image(image)[..., 0] > 128)[:, ::-1] + 0.5
        return found.with_boxes(turned.least_rectangle(points)[None])


@pytest.fixture
def detector(run, monkeypatch):
    """a.png has a red square on the left, b.png one on the middle line, and c.png none."""
    Image.fromarray(square_at(0)).save("a.png")
    Image.fromarray(square_at(28)).save("b.png")
    Image.new("RGB", (64, 48)).save("c.png")
    detector = BrightDetector()
    monkeypatch.setitem(vars(hogdet), "load", lambda name: detector)
    return detector


def rows(name, *columns):
    lines = Path(name).read_text("utf-8-sig").splitlines()
    return [[row[column] for column in columns] for row in csv.DictReader(lines)]


def test_a_turned_bar_is_measured_straightened_and_resumed(run, monkeypatch):
    monkeypatch.setitem(vars(hogdet), "load", lambda name: TurnedDetector())
    picture = Image.new("RGB", (300, 300))
    for x, length, colour in ((150, 200, (255, 0, 0)), (150 + 75 * 0.8, 50, (255, 0, 255))):
        bar = [x, 150 - (x - 150) * 0.75, length, 40, -np.degrees(np.arctan(0.75))]
        ImageDraw.Draw(picture).polygon(
            turned.from_measures(np.array([bar])).ravel().tolist(), colour
        )
    picture.save("a.png")
    line = "detect a.png --json log --scale 500um --table"
    assert run(f"{line} a.csv --crops crops").status == 0
    ((*numbers, unit),) = rows("a.csv", "x", "y", "length", "width", "angle", "unit")
    assert ([*map(float, numbers)], unit) == (
        pytest.approx([75, 75, 100, 20, -36.9], abs=0.8),
        "mm",
    )
    crop = np.array(Image.open("crops/red/a_0.png"))[3:-3, 3:-3]
    assert crop[..., 0].min() == crop[:, -40:, 2].min() == 255 and not crop[:, :140, 2].any()
    assert np.shape(json.loads(Path("log").read_text())["detections"][0]["corners"]) == (4, 2)
    assert run(f"{line} b.csv --resume").status == 0
    assert Path("b.csv").read_bytes() == Path("a.csv").read_bytes()


def test_each_picture_gets_its_verdict_and_reason_in_every_output(run, detector):
    outputs = "--counts n.csv --table t.csv --json log --draw out"
    done = run(f"detect a.png b.png c.png {SLOTS} --expect left=1 --expect red=1+ {outputs}")
    empty = "left is empty, expected 1"
    both = f"{empty}; red: found 0, expected 1 or more"
    assert (done.status, f"FAIL b.png: {empty}" in done.err) == (3, True)
    assert rows("n.csv", "left", "right", "result", "reason") == [
        ["1", "0", "pass", ""],
        ["0", "1", "fail", empty],
        ["0", "0", "fail", both],
    ]
    assert rows("t.csv", "number", "zone", "at_edge", "result") == [
        ["1", "left", "1", "pass"],
        ["1", "right", "0", "fail"],
        ["", "", "", "fail"],
    ]
    second = json.loads(Path("log").read_text().splitlines()[1])
    assert (second["zones"]["right"], second["passed"], second["reasons"]) == (1, False, [empty])
    frames = [Image.open(f"out/{name}.png").getpixel((63, 1)) for name in "ab"]
    assert [np.argmax(colour) for colour in frames] == [1, 0]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 0),
        ("--expect 1 --expect left:red=1 --expect left:green=0 --expect right=0-2", 0),
        ("--expect left:green=1", 3),
        ("--expect red=0", 3),
        ("--zone far=90,0,99,0,99,9 --expect far=0", 3),
        ("--expect red=0 unreadable.png", 1),
        ("--expect blue=1", 2),
        ("--expect red=2-1", 2),
        ("--expect red=1 --expect red=2", 2),
        ("--zone red=0,0,9,0,9,9 --expect red=1", 2),
        ("--zone flat=0,0,9,9", 2),
        ("--table t.csv --scale 0.1", 2),
        ("--table t.csv --scale 0mm", 2),
        ("--table t.csv --scale 3µm", 0),
        ("--scale 1mm", 2),
    ],
)
def test_the_exit_status(run, detector, options, status):
    assert run(f"detect a.png {SLOTS} {options}").status == status


def test_a_resumed_inspection_remembers_its_failures_and_its_rules(run, detector):
    line = "detect --json log --expect red=1 c.png"
    assert [run(line).status, run(f"{line} a.png --resume").status] == [3, 3]
    assert "another --expect" in run(f"{line} --resume --expect green=0").err


@pytest.mark.parametrize("option", ["--counts", "--table"])
def test_only_a_file_with_names_beyond_ascii_is_marked_for_excel(run, detector, option):
    for name, marked in (("red", False), ("rød", True)):
        detector.class_names = name, "green"
        run(f"detect a.png {option} a.csv")
        assert Path("a.csv").read_bytes().startswith(codecs.BOM_UTF8) == marked
    assert run(f"detect a.png {option} -").out.startswith("source,")
