"""Draw the README's and the guides' pictures, which show what the bundled models do.

python -m scripts.draw_guides DATA [PICTURE...]

Run it again when the starter or the person model changes. The screenshots need Chromium.
"""

import argparse
import dataclasses
import io
import shutil
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import sync_playwright
from skimage.data import coins

import hogdet
from hogdet.batch import Inspection
from hogdet.datasets import read_dataset
from hogdet.plots.boxes import as_picture, draw_detections
from hogdet.plots.verdicts import draw_verdict
from hogdet.report import write_report
from scripts import draw_door

FOLDER = Path(__file__).parents[1] / "docs" / "images"
COIN = [132, 28, 179, 74]
PARTS_SHOWN = 480, 100, 1480, 740  # Of the first test photo.
HEAP_SHOWN = 90, 310, 730, 822
CHUTE = {"chute": [400, 240, 500, 240, 500, 340, 400, 340]}
COLOURS, ORANGE = ("#59ff59", "#ffffff"), "#ff9600"
CAPTION, GAP = 30, 8
FEW_APPLES, MORE_APPLES = 2, 30  # Photos to train on.


@cache
def trained(labels: Path, count: int) -> hogdet.Detector:
    """With default settings, on so many images spread over the set."""
    whole = read_dataset(labels)
    images = tuple(whole.images[i * len(whole) // count] for i in range(count))
    return hogdet.train(dataclasses.replace(whole, images=images))


def panel(photo, found, caption, height, part=None, examples=()):
    """Boxes are drawn after scaling, so that their lines are equally thick in every panel."""
    picture = as_picture(photo)
    picture = picture.crop(part := part or (0, 0, *picture.size))
    scale = height / picture.height
    picture = picture.resize((round(picture.width * scale), height), Image.Resampling.LANCZOS)
    boxes = [*zip(found.xyxy, (COLOURS[i] for i in found.class_id), strict=True)]
    pen = ImageDraw.Draw(picture)
    for box, colour in [*boxes, *((box, ORANGE) for box in examples)]:
        corners = scale * np.subtract(box, part[:2] * 2)
        pen.rectangle(np.add(corners, (-1, -1, 1, 1)).tolist(), outline="black", width=4)
        pen.rectangle(corners.tolist(), outline=colour, width=2)
    sheet = Image.new("RGB", (picture.width, height + CAPTION), "white")
    sheet.paste(picture)
    ImageDraw.Draw(sheet).text((2, height + 5), caption, "black", ImageFont.load_default(17))
    return sheet


def save(name, *panels):
    lefts = np.cumsum([0, *(each.width + GAP for each in panels)]).tolist()
    sheet = Image.new("RGB", (lefts[-1] - GAP, panels[0].height), "white")
    for each, left in zip(panels, lefts, strict=False):
        sheet.paste(each, (left, 0))
    sheet.save(FOLDER / f"{name}.jpg", quality=85, subsampling=0, optimize=True)
    print(f"Wrote {name}.jpg")


def counted(found):
    return ", ".join(f"{name}: {np.sum(found.class_name == name)}" for name in found.names)


def results(data):
    found = hogdet.find(coins(), like=[COIN])
    panels = [panel(coins(), found, "Found from the one orange example", 320, examples=[COIN])]
    for name, index, part in ("bolts", 0, PARTS_SHOWN), ("apples", 24, None):
        photo = read_dataset(data / f"varied/{name}/test.json", split="test").images[index].source
        found = trained(data / f"varied/{name}/train.json", 10).detect(photo)
        panels.append(panel(photo, found, "Trained on ten other photos", 320, part))
    save("results", *panels)


def find(data):
    found = hogdet.find(coins(), like=[COIN])
    save("find", panel(coins(), found, f"{len(found)} found", 454, examples=[COIN]))


def parts(data):
    test = read_dataset(data / "varied/bolts/test.json", split="test")
    image = test.images[0]
    washers = image.boxes[image.class_id == test.class_names.index("washer")]
    examples = washers[:3].round().tolist()
    found = hogdet.find(image.source, like=examples)
    caption = f"{len(found)} found; the photo has {len(washers)} labelled washers"
    save("parts-find", panel(image.source, found, caption, 520, PARTS_SHOWN, examples))
    found = trained(data / "varied/bolts/train.json", 10).detect(image.source)
    save("parts-trained", panel(image.source, found, counted(found), 520, PARTS_SHOWN))


def measure(data):
    photos = read_dataset(data / "oriented/small_bolts", split="test").images
    detector = hogdet.train(data / "oriented/small_bolts")
    found = detector.detect(photo := photos[1].source)
    heap = as_picture(photo).resize((1024, 1024), Image.Resampling.LANCZOS)
    heap = draw_detections(heap, found.scaled_to(heap.size), numbered=True).crop(HEAP_SHOWN)
    checked = draw_detections(photo, found)
    draw_verdict(checked, found, Inspection(found.names, CHUTE, {"bolt": 24, "chute": 0}))
    save("measure", heap, checked)


def improve(data):
    test = read_dataset(data / "varied/apples/test.json", split="test")
    photo = max(test.images, key=lambda image: len(image.boxes)).source
    panels = []
    for count in FEW_APPLES, MORE_APPLES:
        detector = trained(data / "varied/apples/train.json", count)
        result = detector.evaluate(test)
        scores = f"AP50 {100 * result.ap50:.0f}, F1 {100 * result.f1:.0f}"
        panels.append(panel(photo, detector.detect(photo), f"From {count} photos: {scores}", 480))
    save("improve-more", *panels)


def report(data):
    detector = trained(data / "varied/apples/train.json", FEW_APPLES)
    result = detector.evaluate(data / "varied/apples/test.json")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        write_report(path, result, size_range=detector.sizes_searched)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1000, "height": 700})
        page.goto(path.as_uri())
        classes, alarms = (
            page.get_by_role("heading", name=name).bounding_box()["y"] - 10
            for name in ("Classes", "The surest detections with no label")
        )
        for name, top, height in ("advice", 0, classes), ("mistakes", alarms, 290):
            part = {"x": 0, "y": top, "width": 1000, "height": height}
            shot = page.screenshot(clip=part, full_page=True)
            save(f"report-{name}", Image.open(io.BytesIO(shot)))


def door(data):
    draw_door.main()


if __name__ == "__main__":
    pictures = {
        each.__name__: each for each in (results, find, parts, measure, improve, report, door)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("pictures", nargs="*", help=", ".join(pictures))
    options = parser.parse_args()
    for name in options.pictures or pictures:
        pictures[name](options.data)
