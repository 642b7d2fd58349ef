"""Draw a hall with people who use its door, track them, and save the tracking guide's picture.

python -m scripts.draw_door
"""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import hogdet
from hogdet.plots.tracks import TrackPainter
from hogdet.tracking import Counter

SIZE, RATE, SECONDS, SHOWN, SMOOTHING = (720, 400), 10, 9, 76, 2
LINES = {"door": (270, 262, 450, 262)}
ZONES = {"desk": [(500, 290), (690, 290), (710, 380), (510, 380)]}
# A coat's colour, and times with the places of the feet.
WALKS = [
    ("#a33c3c", [(0, 360, 215), (2.5, 380, 320), (5.5, 600, 345), (9, 605, 345)]),
    ("#2f5f9e", [(0, 60, 370), (2.5, 300, 330), (5, 340, 215)]),
    ("#3d7a4f", [(3.5, 385, 212), (5.8, 350, 310), (9, 30, 385)]),
    ("#7a4f9a", [(4, 690, 392), (6.8, 440, 335), (9, 370, 215)]),
]


def person(pen: ImageDraw.ImageDraw, x: float, y: float, coat: str, phase: float) -> None:
    unit = (0.32 * y + 45) / 100  # A hundredth of the height.

    def limb(colour: str, width: float, *joints: tuple[float, float]) -> None:
        points = [(SMOOTHING * (x + a * unit), SMOOTHING * (y - b * unit)) for a, b in joints]
        pen.line(points, colour, round(SMOOTHING * width * unit))
        for point in points:
            pen.circle(point, SMOOTHING * width * unit / 2, colour)

    for side in (-1, 1):
        swing = side * 3 * math.sin(phase)
        limb("#2b2d38", 8, (4.5 * side, 48), (5.5 * side + swing / 2, 26), (6 * side + swing, 5))
        limb("#151515", 5, (6 * side + swing, 2), (9 * side + swing, 2))
        limb("#d9a983", 4.5, (14.5 * side - swing / 2, 47))
        limb(coat, 6, (10 * side, 79), (14 * side, 64), (14.5 * side - swing / 2, 51))
    limb("#d9a983", 6, (0, 90), (0, 83))
    limb(coat, 19, (0, 74), (0, 55))
    limb("#33251c", 12.5, (0, 94))
    limb("#d9a983", 10.5, (0, 91.5))


def frame(time: float) -> np.ndarray:
    image = Image.new("RGB", [SMOOTHING * side for side in SIZE], "#d8d2c4")
    pen = ImageDraw.Draw(image)
    for colour, box in (
        ("#b4aea4", (0, 235, 720, 400)),
        ("#7d6248", (280, 55, 440, 235)),
        ("#e4eef3", (290, 65, 430, 235)),
        ("#cfd3cf", (290, 195, 430, 235)),
        ("#8c7055", (530, 215, 680, 280)),
    ):
        pen.rectangle([SMOOTHING * edge for edge in box], colour)
    walkers = []
    for coat, path in WALKS:
        times, xs, ys = np.transpose(path)
        if times[0] <= time <= times[-1]:
            walkers.append((np.interp(time, times, ys), np.interp(time, times, xs), coat))
    for y, x, coat in sorted(walkers):
        person(pen, x, y, coat, (x + y) / 12)
    return np.asarray(image.reduce(SMOOTHING))


def main() -> None:
    frames = [frame(number / RATE) for number in range(SECONDS * RATE)]
    painter, detector = TrackPainter(Counter(LINES, ZONES)), hogdet.load("pedestrian")
    for result in detector.track(frames, fps=RATE, lines=LINES, zones=ZONES, keep_pixels=True):
        picture = painter.draw(result)
        if result.frame == SHOWN:
            picture.save(Path(__file__).parents[1] / "docs/images/tracking-door.png", optimize=True)


if __name__ == "__main__":
    main()
