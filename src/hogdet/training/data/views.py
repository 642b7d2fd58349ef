"""Training examples, described by where and how to cut them. Pixels are only cut when needed."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hogdet.core import boxes as geometry
from hogdet.core.arrays import Boxes, Flags, Floats, Ints, Planes
from hogdet.detection.offsets import moved, rotated
from hogdet.detection.window import Window
from hogdet.training.data.images import Images
from hogdet.training.workers import Workers

BACKGROUND = -1
BATCH = 64  # Crops at a time: few enough to stay in the cache.


@dataclass(frozen=True, eq=False)
class Views:
    """Each view is an image, mirrored and turned about a pivot that becomes the origin."""

    image: Ints
    pivot: Floats
    class_id: Ints
    truth: Boxes
    """The object, in the view's coordinates. A background's is the patch itself.
    In an oriented set, a fifth column is the angle that is left between it and the frame."""
    frame: Boxes
    """What is cut, in the view's coordinates."""
    angle: Floats
    mirrored: Flags

    @staticmethod
    def upright(
        image: Ints, boxes: Boxes, class_id: Ints | int, frames: Boxes | None = None
    ) -> "Views":
        """Each is seen along its frame, which is the box itself by default."""
        frames = boxes if frames is None else frames
        pivot, size, left = geometry.centres(boxes), geometry.sizes(boxes), boxes[:, 4:]
        angle = frames[:, 4:].sum(axis=1)
        if left.shape[1]:  # A quarter turn gives the same box, with its sides swapped.
            quarters, left = np.divmod(left - angle[:, None] + np.pi / 4, np.pi / 2)
            size, left = np.where(quarters % 2, size[:, ::-1], size), left - np.pi / 4
        truth = np.hstack([-size / 2, size / 2, left])
        middle = rotated(geometry.centres(frames) - pivot, -angle)
        frame = geometry.around(middle, geometry.sizes(frames))
        classes, plain = np.broadcast_to(class_id, len(boxes)), np.zeros(len(boxes), bool)
        return Views(image, pivot, classes, truth, frame, angle, plain)

    @staticmethod
    def join(*parts: "Views") -> "Views":
        return Views(
            *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
        )

    def __len__(self) -> int:
        return len(self.image)

    def __getitem__(self, chosen: Flags | Ints | slice) -> "Views":
        return Views(*(column[chosen] for column in vars(self).values()))

    def mirror(self, chosen: Flags) -> "Views":
        def flipped(boxes: Boxes) -> Boxes:
            other = np.hstack([boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1), -boxes[:, 4:]])
            return np.where(chosen[:, None], other, boxes)

        return dataclasses.replace(
            self,
            truth=flipped(self.truth),
            frame=flipped(self.frame),
            mirrored=self.mirrored ^ chosen,
        )

    def turn(self, angle: Floats, slant: Floats | float = 0.0) -> "Views":
        """Turn views that are not mirrored about their pivots, by angles in radians.

        A view of a turned box stays along it, so it only takes the nearest half turn.
        """
        if self.truth.shape[1] == 5:
            half = np.cos(angle) < 0
            frame = np.where(half[:, None], -self.frame[:, [2, 3, 0, 1]], self.frame)
            return dataclasses.replace(self, frame=frame, angle=self.angle + np.pi * half)
        truth, frame = (turned_ellipses(each, angle, slant) for each in (self.truth, self.frame))
        return dataclasses.replace(self, truth=truth, frame=frame, angle=angle)

    def to_image(self, points: Floats) -> Floats:
        """Where (views, points, 2) of the views' own coordinates lie in their images."""
        points = np.where(self.mirrored[:, None, None], points * (-1, 1), points)
        return self.pivot[:, None] + rotated(points, self.angle[:, None])

    def framed(self, window: Window) -> "Views":
        frame = window.frame(self.frame)
        # A crop says nothing of what lies beyond its window, so there is no shape to regress to.
        return dataclasses.replace(
            self, frame=frame, truth=frame if window.framing == "inside" else self.truth
        )

    def jitter(self, shift: Floats, growth: float, random: np.random.Generator) -> "Views":
        """Move each frame by up to `shift` of its width and height, and `growth` in log size."""
        noise = random.uniform(-1, 1, (len(self), 3))
        offsets = np.column_stack([noise[:, :2] * shift, noise[:, [2, 2]] * growth])
        return dataclasses.replace(self, frame=moved(self.frame, offsets))

    def frames_in_image(self) -> Boxes:
        """What to cut, before it is turned. A mirrored one has x1 < x0."""
        centres = self.to_image(geometry.centres(self.frame)[:, None])[:, 0]
        facing = np.column_stack([np.where(self.mirrored, -1, 1), np.ones(len(self))])
        return geometry.around(centres, geometry.sizes(self.frame) * facing)


def turned_ellipses(boxes: Boxes, angle: Floats, slant: Floats | float) -> Boxes:
    """The boxes of objects as seen at an angle. Each is taken for an ellipse of that `slant`."""
    size, cosine, sine = geometry.sizes(boxes), np.cos(angle)[:, None], np.sin(angle)[:, None]
    leaning = (slant * size.prod(axis=1) * np.sin(2 * angle))[:, None] * (1, -1)
    squares = (size * cosine) ** 2 + (size[:, ::-1] * sine) ** 2 + leaning
    return geometry.around(rotated(geometry.centres(boxes), -angle), np.sqrt(squares))


def rows_by_image(images: Ints) -> list[Ints]:
    """The rows that belong to each image that has any."""
    order = np.argsort(images, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(images[order])) + 1) if len(images) else []


def each_batch(
    images: Images,
    views: Views,
    window: Window,
    use: Callable[[Ints, Planes], None],
    workers: Workers,
    stage: str | None = None,
    border: tuple[int, int] = (0, 0),
) -> None:
    """Call `use(rows, crops)`, on threads, until every view has been cut once."""
    groups, frames = rows_by_image(views.image), views.frames_in_image()

    def cut_group(index: int) -> None:
        pyramid = images.pyramid(views.image[groups[index][0]])
        for start in range(0, len(groups[index]), BATCH):
            rows = groups[index][start : start + BATCH]
            crops = window.cut(pyramid, frames[rows], border, views.angle[rows])
            if window.framing == "letterbox":
                window.grey_out(crops, views.frame[rows], views.truth[rows])
            use(rows, crops)

    workers.map(stage, cut_group, range(len(groups)))


def cut_all(images: Images, views: Views, window: Window, workers: Workers) -> Planes:
    """Three planes for each view, also of a grey image."""
    crops = np.empty((len(views), 3, *window.size[::-1]), np.uint8)
    each_batch(images, views, window, crops.__setitem__, workers)
    return crops
