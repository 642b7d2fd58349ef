"""From a path to a `Dataset`."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal, get_args

from hogdet.core.errors import HogdetError
from hogdet.core.files import StrPath, is_clutter
from hogdet.datasets.archive import unpack
from hogdet.datasets.collector import Collector
from hogdet.datasets.coordinates import Frame
from hogdet.datasets.dataset import Dataset, LabelledImage, assemble
from hogdet.datasets.drafts import Draft, Notes
from hogdet.datasets.finder import normalised
from hogdet.datasets.formats import EMPTY, SYNTAX_OF, crops, page
from hogdet.datasets.layout import UNREAD_SUFFIXES, Survey, is_supporting
from hogdet.datasets.merging import merge
from hogdet.datasets.selection import Selection
from hogdet.datasets.splits import Split, split_of
from hogdet.media.images import (
    ImageError,
    ImageSource,
    is_image,
    is_one_array,
    list_images,
    read_image,
)
from hogdet.media.levels import Bands
from hogdet.media.video import VIDEO_SUFFIXES

Data = StrPath | Dataset | Sequence[StrPath | Dataset]
Unlabelled = Literal["learn", "skip", "background"]

LABEL_SUFFIXES = {".names", ".labels", *SYNTAX_OF}


class NoLabels(HogdetError):
    """There are none, which is not the same as having some that cannot be read."""


def read_dataset(
    data: Data,
    *,
    split: Split = "train",
    unlabelled: Unlabelled = "learn",
    frame: Frame = "auto",
    oriented: bool | None = None,
    bands: Bands | None = None,
) -> Dataset:
    """Reads a label file, a folder or a zip file, in any supported format, or a list of them.

    `split` is the part to take from a set that has several. Boxes that overhang their image are
    clipped for "train" and otherwise left as they are, since that is how benchmarks score them.
    An image with no labels is kept apart for training to "learn" from, or `unlabelled` says to
    "skip" it or that it is "background". `frame` says whether the labels of EXIF-rotated
    photographs were drawn on the "upright" or the "stored" pixels. A set is `oriented` if its
    labels have turned boxes; True also turns each polygon into its least rectangle, and False
    keeps every box upright. `bands` chooses one to three of each image's channels, counted from 1;
    the images are then held in memory.
    """
    options = {
        "split": (split, Split),
        "unlabelled": (unlabelled, Unlabelled),
        "frame": (frame, Frame),
    }
    for name, (value, kind) in options.items():
        if value not in get_args(kind):
            raise HogdetError(f"{name} must be one of {get_args(kind)}, not {value!r}")
    if oriented not in (None, True, False):
        raise HogdetError(f"oriented must be True, False or None, not {oriented!r}")
    if bands is not None:
        whole = read_dataset(
            data, split=split, unlabelled=unlabelled, frame=frame, oriented=oriented
        )
        return _in_bands(whole, bands)
    if isinstance(data, Dataset):
        data = data if oriented is None else data.with_orientation(oriented)
        return data if unlabelled == "learn" else replace(data, unlabelled=())
    if isinstance(data, list | tuple) and data:
        sets = [
            read_dataset(one, split=split, unlabelled=unlabelled, frame=frame, oriented=oriented)
            for one in data
        ]
        return merge(sets, [_title(one, number) for number, one in enumerate(data, 1)])
    path = _existing(data, "data must be a path or a hogdet.Dataset, or a list of them")
    if path.suffix.lower() != ".zip" or path.is_dir():
        return _read(path, split, unlabelled, frame, oriented)
    folder = unpack(path, _is_part_of_a_set)
    try:
        return _read(folder, split, unlabelled, frame, oriented)
    except HogdetError as error:
        raise HogdetError(str(error).replace(str(folder), str(path))) from error


def read_backgrounds(
    source: StrPath | Iterable[ImageSource], notes: list[str] | None = None
) -> tuple[LabelledImage, ...]:
    """Images that hold no object: a folder, one file or a list. Skips are added to `notes`."""
    if is_one_array(source):
        raise HogdetError("negatives takes a list of images; for one, write negatives=[image]")
    if isinstance(source, Iterable) and not isinstance(source, str):
        images = list(source)
        dataset = Dataset.from_arrays(images, [()] * len(images))
    else:
        path = _existing(source, "negatives must be a folder or a list of images")
        drafts = map(Draft, list_images(path) if path.is_dir() else [path])
        dataset = _not_empty(assemble(drafts, Notes(), root=path if path.is_dir() else None), path)
    if notes is not None:
        notes += dataset.notes
    return dataset.images


def _in_bands(dataset: Dataset, bands: Bands) -> Dataset:
    images = (replace(each, source=read_image(each.source, bands=bands)) for each in dataset.images)
    unlabelled = []
    for source in dataset.unlabelled:
        with suppress(ImageError):  # Training passes over these too.
            unlabelled.append(read_image(source, bands=bands))
    return replace(dataset, images=tuple(images), unlabelled=tuple(unlabelled))


def _read(
    path: Path, split: Split, unlabelled: Unlabelled, frame: Frame, oriented: bool | None = None
) -> Dataset:
    return _not_empty(
        read_surveyed(path, *_survey(path, split, oriented), unlabelled, frame)[0], path
    )


def read_surveyed(
    path: Path, survey: Survey, saved: list[page.SavedWork], unlabelled: Unlabelled, frame: Frame
) -> tuple[Dataset, Selection]:
    """The set that some label files and the labelling page's work make, and how it was chosen."""
    split = survey.into.wanted
    reviewed = {work.pictures / name for work in saved for name in work.names()}
    chosen = Selection(survey, reviewed, unlabelled_is_background=unlabelled == "background")
    if not (survey.into.claims or reviewed):
        raise NoLabels(_no_labels(path, survey))
    if chosen.split not in (None, split):
        chosen.notes.add(f"used another split, as there is no {split} split", chosen.split)

    dataset = assemble(
        chosen.drafts,
        chosen.notes,
        class_names=chosen.class_names(),
        root=survey.into.root,
        frame=frame,
        clip=split == "train",
        oriented=survey.into.oriented,
    )
    formats = sorted({claim.format for claim in chosen.used} - {EMPTY})
    if saved:
        dataset = page.overlay(dataset, saved, survey.into, chosen.split)
    if survey.into.oriented is not None:
        dataset = dataset.with_orientation(survey.into.oriented)
    formats = formats + [page.NAME] * bool(reviewed) or [EMPTY]
    origin = " and ".join(formats) + (f", {chosen.split} split" if chosen.split else "")
    if unlabelled == "learn" and split == "train" and chosen.split in (None, "train"):
        dataset = replace(dataset, unlabelled=_not_for_testing(chosen.unlabelled(), survey))
    return replace(dataset, crops=crops.NAME in formats, origin=origin), chosen


def _not_for_testing(images: list[Path], survey: Survey) -> tuple[Path, ...]:
    """The other splits' label files have not been read, and may name some of these images."""
    files = survey.into.root.iterdir() if survey.into.chosen_file else survey.file_splits
    for file in files if images else ():
        listing = file.suffix.lower() in LABEL_SUFFIXES and not survey.into.finder.paired(file)
        if listing and split_of([file.stem]) in ("valid", "test"):
            try:
                held = _read(file, "test", "skip", "auto").images
            except HogdetError:
                return ()
            sources = {image.source for image in held if isinstance(image.source, Path)}
            images = [image for image in images if image not in sources]
    return tuple(images)


def _survey(path: Path, split: Split, oriented: bool | None) -> tuple[Survey, list[page.SavedWork]]:
    if not path.is_dir():
        survey = Survey(Collector(path.parent, split, path, oriented))
        survey.read_file(path)
        # A data.yaml whose paths lead nowhere still names the classes of its folder.
        if survey.into.claims or survey.failed or path.suffix.lower() not in (".yaml", ".yml"):
            return survey, []
    survey = Survey(Collector(path if path.is_dir() else path.parent, split, None, oriented))
    saved = page.take(survey.into)
    survey.read_folder()
    return survey, saved


def _no_labels(path: Path, survey: Survey) -> str:
    unknown = [file for file in survey.unknown if file == path or not is_supporting(file)]
    causes = [f"{file}: it is {survey.unknown[file]}" for file in unknown]
    causes += [f"{file}: it lists no labelled image" for file in sorted(survey.recognised)]
    problem = f"{causes[0]}, so found no labels" if causes else f"{path}: found no labels"
    return (
        f"{problem}; export the labels as COCO or Pascal VOC, write a CSV file with the header "
        f"filename,class,xmin,ymin,xmax,ymax, or give a folder with positive/ and negative/ crops"
    )


def _title(data: Data, number: int) -> str:
    return normalised(Path(data)).stem if isinstance(data, str | os.PathLike) else f"set {number}"


def _existing(given: object, requirement: str) -> Path:
    if not isinstance(given, str | os.PathLike) or given == "":
        raise HogdetError(f"{requirement}, not {given!r:.40}")
    if not os.path.exists(given):  # noqa: PTH110 - Never raises.
        raise HogdetError(f"{given}: there is no such file or folder; check the path")
    return normalised(Path(given))


def _not_empty(dataset: Dataset, path: Path) -> Dataset:
    if not dataset.images:
        cause = f" ({dataset.notes[0]})" if dataset.notes else ""
        raise HogdetError(f"{path}: found no usable image{cause}; put the images in or beside it")
    return dataset


def _is_part_of_a_set(name: PurePosixPath) -> bool:
    others = LABEL_SUFFIXES | UNREAD_SUFFIXES | VIDEO_SUFFIXES
    hidden = any(is_clutter(part) for part in name.parts if part != "..")
    return not hidden and (is_image(name) or name.suffix.lower() in others)
