"""Measure how dlib frames the faces that the bundled model finds, for `hogdet.dlib`.

    python scripts/fit_dlib_framing.py CHECKOUTS shape_predictor_68_face_landmarks.dat

It also prints how far dlib's landmarks move when they start from `hogdet.dlib`'s rectangles.
"""

import argparse
from pathlib import Path

import dlib
import numpy as np
from photo_sources import photos

import hogdet
import hogdet.dlib
from hogdet.core import boxes as geometry

EYE_CORNERS = 36, 45


def as_boxes(rectangles: dlib.rectangles) -> np.ndarray:
    rows = [(each.left(), each.top(), each.right() + 1, each.bottom() + 1) for each in rectangles]
    return np.reshape(rows, (-1, 4)) * 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("predictor")
    options = parser.parse_args()
    model, predictor = hogdet.load("face"), dlib.shape_predictor(options.predictor)
    theirs, ours = dlib.get_frontal_face_detector(), hogdet.dlib.get_frontal_face_detector()
    rows = []
    for photo in photos(options.checkouts, "fddb", 200):
        pixels = np.array(photo.picture())
        faces, found = model.detect(pixels).xyxy, ours(pixels)
        for rectangle in theirs(pixels):
            square = as_boxes([rectangle])
            (face,), (overlap,) = geometry.nearest(square, faces)
            (own,), (own_overlap,) = geometry.nearest(square, as_boxes(found))
            if min(overlap, own_overlap) < 0.3:
                continue
            size = np.sqrt(geometry.areas(faces))[face]
            drop = (geometry.centres(square) - geometry.centres(faces))[face, 1]
            marks, moved = (
                np.array([(point.x, point.y) for point in predictor(pixels, each).parts()])
                for each in (rectangle, found[int(own)])
            )
            eyes = np.linalg.norm(np.subtract(*marks[list(EYE_CORNERS)]))
            shift = np.linalg.norm(moved - marks, axis=1).mean() / eyes
            rows.append((rectangle.width() / size, drop / size, own_overlap, shift))
    side, drop, overlap, shift = np.median(rows, axis=0)
    print(f"Medians over {len(rows)} faces: SIDE {side:.2f}, DROP {drop:.2f}, IoU {overlap:.2f}")
    print(f"Landmarks move by {shift:.1%} of the distance between the eyes' outer corners")


if __name__ == "__main__":
    main()
