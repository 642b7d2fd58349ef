"""Pictures of squares, and learners that are quick and whose answers are known."""

from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import numpy as np
from PIL import Image
from scipy import ndimage

from hogdet import Detections
from hogdet.core.files import atomic_write
from hogdet.labelling import Learner, Workspace

SIZE = (400, 300)
SQUARES = [(40, 40, 100, 100), (160, 40, 220, 100), (280, 40, 340, 100), (40, 180, 100, 240)]
CONFIDENCES = (0.96, 0.9, 0.8, 0.3)


def write_picture(path, confidences=CONFIDENCES):
    """Each square is as bright as the fake detector will be sure of it."""
    image = Image.new("L", SIZE)
    for box, confidence in zip(SQUARES, confidences, strict=False):
        image.paste(round(250 * confidence), box)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def write_yolo(top, labels, names=None):
    """`labels` has the class numbers of each picture's squares, by its path without a suffix."""
    for number, (stem, classes) in enumerate(labels.items()):
        write_picture(top / "images" / f"{stem}.png", (0.96, 0.9, 0.8, 0.3 - number / 100))
        lines = [
            f"{each} {(x0 + 30) / SIZE[0]} {(y0 + 30) / SIZE[1]} {60 / SIZE[0]} {60 / SIZE[1]}\n"
            for each, (x0, y0, *_) in zip(classes, SQUARES, strict=False)
        ]
        atomic_write(top / "labels" / f"{stem}.txt", "".join(lines).encode())
    if names:
        (top / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: {names}\n")


def opened(folder):
    workspace = Workspace(folder)
    workspace.load_labels()
    return workspace


@dataclass
class SquareDetector:
    """Calls every square its last class."""

    class_names: tuple
    ap50: float = 0.5
    threshold: float = 0.5

    @property
    def model(self):
        return SimpleNamespace(held_out=self)

    def detect(self, pixels, **options):
        places = ndimage.find_objects(ndimage.label(pixels[..., 0])[0])
        boxes = np.array([(x.start, y.start, x.stop, y.stop) for y, x in places], float)
        sure = np.array([pixels[place].max() / 250 for place in places])
        ids = np.full(len(places), len(self.class_names) - 1)
        size = pixels.shape[1::-1]
        return Detections(boxes.reshape(-1, 4), sure, sure, ids, self.class_names, size)

    def evaluate(self, truth, **options):
        return SimpleNamespace(ap50=self.ap50)

    def save(self, path):
        atomic_write(path, " ".join(self.class_names).encode())


@dataclass
class Fits:
    """Keeps the sets that it was given. A trained model scores a tenth for each picture."""

    quick: list = field(default_factory=list)
    full: list = field(default_factory=list)
    quick_threshold: float = 0.5
    trained_threshold: float = 0.5
    may_answer: Event | None = None
    may_train: Event | None = None

    def from_examples(self, dataset):
        if isinstance(dataset.images[0].source, Path):  # And not the warm-up.
            self.quick.append(dataset)
            assert not self.may_answer or self.may_answer.wait(60)
        return SquareDetector(dataset.class_names, threshold=self.quick_threshold)

    def train(self, dataset, progress):
        self.full.append(dataset)
        assert not self.may_train or self.may_train.wait(60)
        return SquareDetector(dataset.class_names, len(dataset) / 10, self.trained_threshold)

    def learner(self, workspace, given=None):
        return Learner(workspace, given, from_examples=self.from_examples, train=self.train)
