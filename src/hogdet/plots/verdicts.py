"""An inspection's zones and verdict, drawn over a picture's detections."""

from PIL import Image, ImageDraw

from hogdet.batch.inspection import Inspection
from hogdet.core.detections import Detections
from hogdet.plots.boxes import Colour, line_width, tag_of, write_lines

_ZONE: Colour = (255, 225, 70)
_PASS: Colour = (90, 220, 110)
_FAIL: Colour = (255, 90, 90)
_REASONS_SHOWN = 4


def draw_verdict(picture: Image.Image, found: Detections, inspection: Inspection) -> None:
    """Zones that fail are red. The verdict frames the picture, with its reasons at the bottom."""
    verdict = inspection.judge(found)
    pen, width = ImageDraw.Draw(picture), line_width(picture)
    for zone in sorted(inspection.zones, key=lambda zone: zone.name in verdict.failed_zones):
        colour = _FAIL if zone.name in verdict.failed_zones else _ZONE
        pen.line(zone.points + zone.points[:1], colour, width)
        tag = tag_of(f"{zone.name}: {verdict.zones[zone.name]}", colour, 6 * width)
        x, y = min(zone.points, key=sum)
        picture.paste(tag, (round(max(x, 0)), round(max(y, 0))))
    if verdict.passed is not None:
        colour = _PASS if verdict.passed else _FAIL
        pen.rectangle((0, 0, picture.width - 1, picture.height - 1), None, colour, 2 * width)
        lines = [str(verdict).upper(), *verdict.reasons[:_REASONS_SHOWN]]
        if more := verdict.reasons[_REASONS_SHOWN:]:
            lines.append(f"and {len(more)} more")
        write_lines(picture, [(line, colour) for line in lines], right=False)
