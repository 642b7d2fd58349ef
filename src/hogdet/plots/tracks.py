"""Tracks with their trails, and lines and zones with their counts."""

from collections import deque
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw

from hogdet.plots.boxes import Colour, class_colour, draw_boxes, line_width, tag_of

if TYPE_CHECKING:
    from hogdet.tracking import Counter, TrackResult

TRAIL_SECONDS = 2.0
_LINE: Colour = (255, 255, 255)
_ZONE: Colour = (255, 225, 70)


class TrackPainter:
    """Draws one video's results, in order. They must have kept their pixels."""

    def __init__(self, places: "Counter") -> None:
        self._places = places
        self._recent: deque[tuple[float, dict[int, tuple[float, float]]]] = deque()

    def draw(self, result: "TrackResult") -> Image.Image:
        found, places = result.detections, self._places
        assert result.pixels is not None and found.track_id is not None
        ids, named = found.track_id.tolist(), len(found.names) > 1
        points = dict(zip(ids, map(places.point_of, found.xyxy.tolist()), strict=True))
        self._recent.append((result.time, points))
        while self._recent[0][0] < result.time - TRAIL_SECONDS:
            self._recent.popleft()

        captions = [
            f"{name} " * named + str(i) for name, i in zip(found.class_name, ids, strict=True)
        ]
        picture = draw_boxes(result.pixels, found.boxes, captions, [*map(class_colour, ids)])
        pen, width = ImageDraw.Draw(picture), line_width(picture)
        for each in ids:
            trail = [earlier[each] for _, earlier in self._recent if each in earlier]
            pen.line(trail, class_colour(each), width, "curve")

        tags = []
        for line in places.lines:
            pen.line(line.points, _LINE, width)
            ways = ", ".join(f"{result.total(line.name, way)} {way}" for way in line.directions)
            tags.append((line.points, tag_of(f"{line.name}: {ways}", _LINE, 8 * width)))
        for zone in places.zones:
            pen.line(zone.points + zone.points[:1], _ZONE, width)
            caption = f"{zone.name}: {result.total(zone.name)} inside"
            tags.append((zone.points, tag_of(caption, _ZONE, 8 * width)))
        for corners, tag in tags:
            y, x = min((y, x) for x, y in corners)
            left = max(min(x - tag.width / 2, picture.width - tag.width), 0)
            picture.paste(tag, (round(left), round(max(y - tag.height, 0))))
        return picture
