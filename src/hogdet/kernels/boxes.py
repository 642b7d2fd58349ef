"""Boxes inside a kernel: vectors of x0, y0, x1, y1."""

import numpy as np

from hogdet.core.arrays import Boxes, Floats
from hogdet.kernels.vectors import (
    Array,
    Value,
    brief_kernel,
    clip,
    constant,
    exp,
    join,
    loop,
    math_call,
    maximum,
    minimum,
    where,
)


def as_rows(values: Floats) -> Floats:
    """Rows of float64 that a kernel can load."""
    return np.ascontiguousarray(values, np.float64)


def centre_and_size(box: Value) -> tuple[Value, Value]:
    return (box[:2] + box[2:]) / 2, box[2:] - box[:2]


def box_around(centre: Value, size: Value) -> Value:
    return join(centre - size / 2, centre + size / 2)


def area(box: Value) -> Value:
    return (box[2] - box[0]) * (box[3] - box[1])


def inside(box: Value, image_size: Value) -> Value:
    return clip(box, 0, join(image_size, image_size))


def turned_by(step: Value, angle: Value) -> Value:
    """A step of x and y, turned clockwise."""
    cosine, sine = math_call("cos", angle), math_call("sin", angle)
    return step * cosine + step[::-1] * join(-sine, sine)


def enclosing(box: Value, angle: Value) -> Value:
    """The upright box around one that is turned about its centre."""
    centre, size = centre_and_size(box)
    cosine, sine = math_call("cos", angle), math_call("sin", angle)
    return box_around(centre, size * abs(cosine) + size[::-1] * abs(sine))


def shared_area(box: Value, other: Value) -> Value:
    sides = maximum(minimum(box, other)[2:] - maximum(box, other)[:2], 0)
    return sides[0] * sides[1]


def turned_shared_area(box: Value, angle: Value, other: Value, other_angle: Value) -> Value:
    """Seen along the first box's sides, it is upright. A lane follows each side of the other.

    A polygon's area is the integral of y dx round its outline. Pressing the outline into the first
    box, by holding x and y within its sides, leaves the area that the two share.
    """
    (centre, size), (other_centre, other_size) = centre_and_size(box), centre_and_size(other)
    shift = turned_by(other_centre - centre, -angle)
    axis = turned_by(constant((1, 0), np.float64), other_angle - angle)
    along = constant((-0.5, 0.5, 0.5, -0.5), np.float64) * other_size[0]
    across = constant((-0.5, -0.5, 0.5, 0.5), np.float64) * other_size[1]
    x, y = (
        shift[0] + along * axis[0] - across * axis[1],
        shift[1] + along * axis[1] + across * axis[0],
    )
    next_x, next_y, right, bottom = x[[1, 2, 3, 0]], y[[1, 2, 3, 0]], size[0] / 2, size[1] / 2

    start, end = clip(x, -right, right), clip(next_x, -right, right)
    slope = where(start.equals(end), 0, (next_y - y) / (next_x - x))
    first, last = y + (start - x) * slope, y + (end - x) * slope

    def integral(height: Value) -> Value:
        held = clip(height, -bottom, bottom)
        return held * (height - held / 2)

    level = abs(last - first) < 1e-6 * bottom
    mean = where(
        level, clip(first, -bottom, bottom), (integral(last) - integral(first)) / (last - first)
    )
    return abs((mean * (end - start)).sum())


def moved(box: Value, offsets: Value, limit: Value, angle: Value | None = None) -> Value:
    """Shift the centre by offsets[:2] of the box's own sides, and grow it by exp(offsets[2:])."""
    (centre, size), offsets = centre_and_size(box), clip(offsets, -limit, limit)
    shift = offsets[:2] * size if angle is None else turned_by(offsets[:2] * size, angle)
    return box_around(centre + shift, size * join(exp(offsets[2]), exp(offsets[3])))


def move_boxes(boxes: Boxes, offsets: Floats, limit: float) -> Boxes:
    """A fifth column of the boxes is their angle."""
    result = np.empty((len(boxes), 4))
    _move(as_rows(boxes), as_rows(offsets), limit, result, turned=boxes.shape[1] == 5)
    return result


@brief_kernel
def _move(boxes: Array, offsets: Array, limit: Value, result: Array, *, turned: bool) -> None:
    for index in loop(boxes.shape[0]):
        box, offset = (each.load(index, 0, lanes=4) for each in (boxes, offsets))
        result[index, 0] = moved(box, offset, limit, boxes[index, 4] if turned else None)


def frame_boxes(boxes: Boxes, aspect: float, room: tuple[float, float], framing: str) -> Boxes:
    """Boxes of one aspect ratio. `room` is the window's size over the object's."""
    frames = np.empty((len(boxes), 4))
    _frame(as_rows(boxes), aspect, *room, frames, framing=framing)
    return frames


@brief_kernel
def _frame(
    boxes: Array, aspect: Value, wider: Value, taller: Value, frames: Array, *, framing: str
) -> None:
    for index in loop(boxes.shape[0]):
        centre, size = centre_and_size(boxes.load(index, 0, lanes=4))
        by_width, by_height = size[0] / aspect, size[1]  # The height that each side calls for.
        if framing == "context":
            # The long side is labelled more steadily, so it has the larger say.
            say = aspect * aspect / (aspect * aspect + 1)
            height = by_height * math_call("pow", by_width / by_height, say)
        elif framing == "inside":
            height = minimum(by_width, by_height)
        else:
            height = maximum(by_width / wider, by_height / taller)
        frames[index, 0] = box_around(centre, join(height * aspect, height))
