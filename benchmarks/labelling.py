"""How much work `hogdet label` saves, by a simulated user who knows the true boxes.

    python benchmarks/labelling.py DATA [SET ...] [--pictures N]

The user takes the pictures in the order that the page offers, and leaves the slider alone. On each
they make one correction at a time:

- a suggestion at no object is deleted;
- one at an object, but of the wrong class or with an IoU under 0.5, is fixed;
- an object with no suggestion is drawn.

While a quick model makes the suggestions, they press "Look again" after every few corrections if
as many are left. The measure is the number of true boxes over the number of all these actions.
Enter is not counted. The user does not pause for the slower training on unlabelled pictures, and a
new model is ready whenever the finished pictures have grown by a quarter.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from hogdet.core.boxes import iou
from hogdet.datasets import LabelledImage, read_dataset
from hogdet.datasets.formats.page import Box
from hogdet.labelling import Learner, Workspace
from hogdet.labelling.suggestions import Suggestion

SETS = {
    "chess": "chess/train/_annotations.coco.json",
    "bolts": "varied/bolts/train.json",
    "apples": "varied/apples/train.json",
    "traffic": "varied/traffic/train.json",
}
GOOD_IOU, FIXABLE_IOU = 0.5, 0.3
PATIENCE, GROWTH = 5, 1.25
ACTIONS = ("drawn", "fixed", "deleted", "looks")


def pair(shown: list[Suggestion], missing: dict[str, Box], least: float) -> dict[Suggestion, str]:
    """Gives each suggestion, best first, the free object that it overlaps most."""
    pairs: dict[Suggestion, str] = {}
    for each in shown:
        free = [key for key in missing if key not in pairs.values()]
        boxes = np.array([missing[key].corners for key in free]).reshape(-1, 4)
        overlap = iou(np.array([each.corners]), boxes)[0]
        if free and overlap.max() >= least:
            pairs[each] = free[overlap.argmax()]
    return pairs


def label_picture(learner: Learner, name: str, truth: list[Box]) -> Counter[str]:
    """Corrects until the suggestions are exactly the objects that are left, and accepts them."""
    workspace, work = learner.workspace, Counter[str]()
    missing = {f"true{number}": box for number, box in enumerate(truth)}
    since_look = 0
    while True:
        found, threshold = learner.suggest(name, same_model=since_look > 0)
        shown = [each for each in found if each.confidence >= threshold]
        good = {
            each: key
            for each, key in pair(shown, missing, GOOD_IOU).items()
            if each.class_id == missing[key].class_id
        }
        wrong = [each for each in shown if each not in good]
        unmatched = {key: box for key, box in missing.items() if key not in good.values()}
        fixable = pair(wrong, unmatched, FIXABLE_IOU)
        left = len(wrong) + len(unmatched) - len(fixable)
        is_quick = any(model.kind == "quick" for model in learner.reviews[name].models)
        if is_quick and min(left, since_look) >= PATIENCE:
            work["looks"], since_look = work["looks"] + 1, 0
            continue
        since_look += 1
        if fixable:
            each, key = next(iter(fixable.items()))
            action, change = "fixed", {each.key: missing.pop(key)}
        elif unmatched:
            key = next(iter(unmatched))
            action, change = "drawn", {key: missing.pop(key)}
        elif wrong:
            each = wrong[0]
            action, change = "deleted", {each.key: Box(each.corners, each.class_id, "rejected")}
        else:
            accepted = {each.key: Box(each.corners, each.class_id) for each in good}
            workspace.edit(name, accepted, complete=True)
            return work + Counter(accepted=len(good))
        workspace.edit(name, change)
        work[action] += 1


def label_set(images: list[LabelledImage], class_names: tuple[str, ...]) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        truth = {}
        for number, image in enumerate(images):
            name = f"{number:04d}{image.source.suffix}"
            shutil.copyfile(image.source, Path(folder, name))
            rows = zip(image.boxes.tolist(), image.class_id.tolist(), image.ignore, strict=True)
            truth[name] = [Box(tuple(box), i) for box, i, ignore in rows if not ignore]
        workspace = Workspace(folder)
        workspace.load_labels(class_names)
        learner, work = Learner(workspace), Counter[str]()
        trained_at = 0
        for finished in range(len(truth)):
            if finished >= GROWTH * trained_at and learner.train():
                trained_at = finished
            learner.rank()
            name = learner.next_picture()
            work += label_picture(learner, name, truth[name]) + Counter(boxes=len(truth[name]))
        return work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=", ".join(SETS))
    parser.add_argument("--pictures", type=int, default=50, help="spread evenly over the set")
    options = parser.parse_args()

    columns = ("boxes", "accepted", *ACTIONS)
    print(f"| set | pictures | {' | '.join(columns)} | times fewer |\n" + "| --- " * 9 + "|")
    for name in options.sets:
        dataset = read_dataset(options.data / SETS[name])
        count = min(options.pictures, len(dataset))
        images = [dataset.images[i * len(dataset) // count] for i in range(count)]
        work = label_set(images, dataset.class_names)
        saving = work["boxes"] / sum(work[action] for action in ACTIONS)
        cells = " | ".join(str(work[column]) for column in columns)
        print(f"| {name} | {count} | {cells} | {saving:.1f} |", flush=True)


if __name__ == "__main__":
    main()
