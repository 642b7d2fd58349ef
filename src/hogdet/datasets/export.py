"""Writes labels for a labelling program, or for another detector to train on."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath
from hogdet.core.output_kinds import LABELS
from hogdet.core.outputs import check_outputs, open_output
from hogdet.datasets import writers
from hogdet.datasets.dataset import LabelledImage
from hogdet.datasets.drafts import Notes
from hogdet.datasets.finder import normalised
from hogdet.datasets.output_folder import OutputFolder

FORMATS = ("coco", "yolo", "voc", "csv")
"""The usual ones. `write_labels` also takes dota, cvat and label-studio."""

_SINGLE_FILES = {
    "coco": (writers.coco, "annotations.json"),
    "csv": (writers.csv, "annotations.csv"),
    "cvat": (writers.cvat, "annotations.xml"),
    "label-studio": (writers.label_studio, "tasks.json"),
}
_FILE_AN_IMAGE = {"yolo": writers.yolo, "voc": writers.voc, "dota": writers.dota}
_WITHOUT_IGNORE_REGIONS = {"yolo": "YOLO", "label-studio": "Label Studio"}


def write_labels(
    format: str,
    destination: StrPath,
    images: Iterable[LabelledImage],
    class_names: Sequence[str],
    *,
    notes: list[str] | None = None,
) -> Path:
    """Writes each image's labels as it arrives, and gives the file or folder written.

    `destination` is a folder or, for a format of one file, that file, which replaces only an
    unchanged one that hogdet wrote. In the other formats, existing files are kept and the rest are
    written. What was kept or left out is added to `notes`.
    """
    if format not in (known := [*_SINGLE_FILES, *_FILE_AN_IMAGE]):
        raise HogdetError(f"the label format must be one of {', '.join(known)}, not {format!r}")
    target = normalised(Path(destination))
    path = single_file(format, target)
    names = [str(name) for name in class_names]
    folder = OutputFolder(path.parent if path else target)
    images = _not_false_backgrounds(images, format, folder.notes)
    if path:
        check_outputs((path, LABELS))
        with open_output(path, LABELS) as file:
            file.writelines(_SINGLE_FILES[format][0](images, names, folder))
    else:
        _FILE_AN_IMAGE[format](images, names, folder)
    if notes is not None:
        notes += folder.notes.lines()
    return path or target


def single_file(format: str, destination: Path) -> Path | None:
    """The one file that would be written, unless the format has a file for each image."""
    if format not in _SINGLE_FILES:
        return None
    usual = destination / _SINGLE_FILES[format][1]
    return destination if destination.suffix.lower() == usual.suffix else usual


def _not_false_backgrounds(
    images: Iterable[LabelledImage], format: str, notes: Notes
) -> Iterator[LabelledImage]:
    """An image written with no boxes is read as having no objects."""
    lacker = _WITHOUT_IGNORE_REGIONS.get(format)
    for image in images:
        if image.complete is False and not len(image.boxes):
            notes.add("left out an unfinished image with no boxes", image.name)
        elif lacker and image.ignore.all() and len(image.boxes):
            notes.add(
                f"left out an image with only ignore regions, which {lacker} lacks", image.name
            )
        else:
            if lacker and image.ignore.any():
                notes.add(f"left out ignore regions, which {lacker} lacks", image.name)
            yield image
