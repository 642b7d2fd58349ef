"""Labelled images, in the one form that every label format is read into."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hogdet.core import arrays, turned
from hogdet.core.arrays import Boxes, Flags, Floats, Ints, Pixels
from hogdet.core.errors import HogdetError
from hogdet.core.words import counted
from hogdet.datasets import orientation, outlines
from hogdet.datasets.coordinates import Frame, Habits, in_upright_pixels
from hogdet.datasets.drafts import ANY_CLASS, DEFAULT_CLASS, Draft, Notes
from hogdet.datasets.names import short_names
from hogdet.datasets.parsing import class_name
from hogdet.datasets.repair import note_similar_classes, repair
from hogdet.media.images import Header, ImageSource, Orientation, read_header, read_image


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """One image and its objects. No boxes means background."""

    name: str
    source: Path | Pixels = field(repr=False)
    size: tuple[int, int]
    """Width and height of the upright image."""
    boxes: Boxes
    class_id: Ints
    ignore: Flags
    """Marks the boxes that count neither as objects nor as background."""
    complete: bool | None = None
    """Whether every object in it is labelled. None leaves that to training."""
    rejected: Boxes = field(default_factory=lambda: np.zeros((0, 4)))
    """Boxes around things that are known not to be objects."""
    confidence: Floats | None = None
    """How sure a detector was of each box, if they are detections."""
    corners: arrays.Corners | None = None
    """In an oriented set, each object's turned box, which may overhang the image."""

    def pixels(self) -> Pixels:
        return read_image(self.source)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Images and their boxes. `read_dataset` and `Dataset.from_arrays` make one."""

    images: tuple[LabelledImage, ...]
    class_names: tuple[str, ...]
    crops: bool = False
    """Each image is either one object, edge to edge, or background."""
    notes: tuple[str, ...] = ()
    """What was repaired or skipped in reading: a line for each kind, with a few places."""
    noted_places: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Every place, for each kind of note."""
    origin: str = ""
    """The format and the split that were read."""
    unlabelled: tuple[Path | Pixels, ...] = ()
    """More pictures of the same kind, with no labels, that training may learn from."""

    @staticmethod
    def from_arrays(
        images: Iterable[ImageSource],
        boxes: Iterable[ArrayLike],
        labels: str | Iterable[Any] | None = None,
        *,
        ignore: Iterable[Any] | None = None,
        complete: bool | Iterable[bool | None] | None = None,
        rejected: Iterable[ArrayLike] | None = None,
    ) -> "Dataset":
        """A set from memory. Each argument has one entry for each image.

        `images` are RGB or grey arrays, Pillow images or paths. An entry of `boxes` is rows of
        x0, y0, x1, y1 in pixels, or empty for a background, or (count, 4, 2) corners of turned
        boxes, which make the set oriented. An entry of `labels` is a class name
        for each box, or one for them all; `ignore` likewise marks ignore regions. `complete` says
        whether every object of an image is labelled, and an entry of `rejected` is boxes around
        things that are not objects. One value of `labels`, `ignore` or `complete` serves for all.
        """
        if isinstance(images, str | os.PathLike) or not isinstance(images, Iterable):
            raise HogdetError("images must be a list with an entry for each image: [image]")
        sources = list(images)
        count = len(sources)
        entries = zip(
            sources,
            _for_each_image("boxes", boxes, count),
            _for_each_image("labels", labels, count),
            _for_each_image("ignore", ignore, count),
            _for_each_image("complete", complete, count),
            _for_each_image("rejected", rejected, count),
            strict=True,
        )
        drafts = [_draft(index, *entry) for index, entry in enumerate(entries)]
        oriented = any(label.is_turned for draft in drafts for label in draft.labels)
        return assemble(drafts, Notes(), oriented=oriented)

    @property
    def oriented(self) -> bool:
        """Whether its boxes are turned. Every image then has `corners`."""
        return any(image.corners is not None for image in self.images)

    def with_orientation(self, oriented: bool) -> "Dataset":
        """With `corners` on every image, upright ones where it has no others, or on none."""

        def corners(image: LabelledImage) -> arrays.Corners | None:
            own = image.boxes if image.corners is None else image.corners
            return turned.corners(own) if oriented else None

        if all((image.corners is not None) == oriented for image in self.images):
            return self
        return replace(self, images=tuple(replace(i, corners=corners(i)) for i in self.images))

    def summary(self) -> str:
        """What was used, repaired and skipped."""
        return "\n".join(
            [self._contents() + (f" ({self.origin})" if self.origin else ""), *self.notes]
        )

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        return f"<Dataset: {self._contents()}>"

    def _contents(self) -> str:
        backgrounds = sum(len(image.boxes) == 0 for image in self.images)
        if self.crops:
            return f"{len(self) - backgrounds} positive and {backgrounds} negative crops"
        counts = Counter(i for image in self.images for i in image.class_id[~image.ignore].tolist())
        ignored = sum(int(image.ignore.sum()) for image in self.images)
        classes = ", ".join(f"{counts[i]} {name}" for i, name in enumerate(self.class_names))
        return (
            counted(len(self), "image")
            + (f", {backgrounds} of them background" if backgrounds else "")
            + f"; {'turned ' * self.oriented}boxes: {classes or 'none'}"
            + (f"; ignore regions: {ignored}" if ignored else "")
        )


def assemble(
    drafts: Iterable[Draft],
    notes: Notes,
    *,
    class_names: Iterable[str] = (),
    root: Path | None = None,
    frame: Frame = "auto",
    clip: bool = True,
    oriented: bool | None = None,
) -> Dataset:
    """Measures the images and repairs their labels.

    Classes are `class_names` in order, then any others by name. Images are named from `root`.
    """
    measured = list(_measured(list(drafts), root, notes))
    habits = Habits([(draft, header) for _, draft, header in measured])
    boxed = {label.class_name for _, draft, _ in measured for label in draft.labels} | {ANY_CLASS}
    placed = [
        in_upright_pixels(d, header, name, notes, habits, frame) for name, d, header in measured
    ]
    if oriented is None:
        oriented = orientation.are_turned([label for labels in placed for label in labels])
    checked = []
    for (name, draft, header), labels in zip(measured, placed, strict=True):
        for shape in draft.skipped:
            notes.add(shape.what, shape.where)
        labels = [
            orientation.with_rectangle(each) if oriented else each._replace(points=None)
            for each in labels
        ]
        labels = repair(labels, header.size, name, notes, clip=clip)
        # A point on an object shows that it is there, but a line along a road hides no car.
        lost = any(shape.class_name in boxed for shape in draft.skipped)
        if not labels and (draft.labels or lost):
            notes.add("skipped an image none of whose boxes can be used", name)
        else:
            checked.append((name, draft, header.size, labels))

    used = {label.class_name for *_, labels in checked for label in labels} - {ANY_CLASS}
    note_similar_classes(used, notes)
    classes = list(dict.fromkeys([*class_names, *sorted(used)]))
    if not classes and any(labels for *_, labels in checked):
        classes = [DEFAULT_CLASS]
    ids = {name: i for i, name in enumerate(classes)} | {ANY_CLASS: 0}
    images = tuple(
        LabelledImage(
            name,
            draft.source,
            size,
            np.array([label.corners for label in labels], np.float64).reshape(-1, 4),
            np.array([ids[label.class_name] for label in labels], np.int64),
            np.array([label.ignore for label in labels], np.bool_),
            draft.complete,
            np.array(draft.rejected, np.float64).reshape(-1, 4),
            corners=np.array([each.points for each in labels]).reshape(-1, 4, 2)
            if oriented
            else None,
        )
        for name, draft, size, labels in checked
    )
    return Dataset(images, tuple(classes), notes=notes.lines(), noted_places=notes.places)


def _measured(
    drafts: list[Draft], root: Path | None, notes: Notes
) -> Iterator[tuple[str, Draft, Header]]:
    """The images that can be read, with their names and sizes."""
    names = short_names((d.source for d in drafts if isinstance(d.source, Path)), root)
    for index, draft in enumerate(drafts):
        source = draft.source
        if isinstance(source, Path):
            try:
                yield names[source], draft, read_header(source)
            except HogdetError as error:
                problem = str(error).replace(str(source), names[source])
                notes.add("skipped an image that cannot be read", problem)
        elif source.size == 0:
            notes.add("skipped an image with no pixels", f"image {index}")
        else:
            yield f"image {index}", draft, Header((source.shape[1], source.shape[0]), Orientation())


def _for_each_image(argument: str, values: Any, count: int) -> list[Any]:
    one_for_all = isinstance(values, str) or not isinstance(values, Iterable)
    entries = [values] * count if one_for_all else list(values)
    if len(entries) != count:
        raise HogdetError(
            f"{argument} has {len(entries)} entries for {count} images; give a list with one "
            f"entry for each image, such as from_arrays([image], [boxes])"
        )
    return entries


def _draft(
    index: int,
    image: ImageSource,
    boxes: ArrayLike,
    names: Any,
    ignore: Any,
    complete: Any,
    rejected: ArrayLike | None,
) -> Draft:
    try:
        source = Path(image) if isinstance(image, str | os.PathLike) else read_image(image)
    except HogdetError as error:
        raise HogdetError(f"images[{index}]: {error}") from error
    if not isinstance(complete, bool | np.bool_ | None):
        raise HogdetError(f"complete[{index}] must be True, False or None, not {complete!r:.40}")
    draft = Draft(source, complete=None if complete is None else bool(complete))
    draft.rejected = [
        each.box for each in _outlines(f"rejected[{index}]", () if rejected is None else rejected)
    ]
    corners = _outlines(f"boxes[{index}]", boxes)
    if not corners:
        return draft
    columns = []
    for argument, values in (("labels", names), ("ignore", ignore)):
        column = np.array(values, object)
        if column.shape not in ((), (len(corners),)):
            raise HogdetError(
                f"{argument}[{index}] has {column.size} entries for {len(corners)} boxes; "
                f"give one for each box"
            )
        columns.append(np.broadcast_to(column, len(corners)))
    rows = zip(corners, *columns, strict=True)
    draft.labels = [box.label(class_name(name), bool(flag)) for box, name, flag in rows]
    return draft


def _outlines(argument: str, boxes: ArrayLike) -> list[outlines.Outline]:
    try:
        corners = np.array(boxes, np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise HogdetError(f"{argument} must be rows of four numbers: x0, y0, x1, y1") from error
    if corners.shape[1:] == (4, 2):
        return [outlines.polygon(points, is_turned=True) for points in corners]
    if corners.size and corners.shape[1:] != (4,):
        raise HogdetError(f"{argument} has shape {corners.shape}; give rows of x0, y0, x1, y1")
    return [
        outlines.Outline((x0, y0, x1, y1)) for x0, y0, x1, y1 in corners.reshape(-1, 4).tolist()
    ]
