"""CSV: a row for each box, under a header that names the columns."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hogdet.core import documents
from hogdet.core.files import FORMULA_START
from hogdet.datasets import outlines, parsing
from hogdet.datasets.classes import class_of_each, header_key
from hogdet.datasets.collector import Collector
from hogdet.datasets.drafts import Mark
from hogdet.datasets.names import portable, short_reference
from hogdet.datasets.outlines import Outline
from hogdet.datasets.splits import split_of
from hogdet.media.images import is_image

# Of the spellings of a header, earlier ones win.
_HEADERS = {
    "image": "filename imagepath filepath imagename image file path img imagefile imageid "
    "imagefilename imgpath imgname fname picture photo frame imageurl url",
    "x0": "xmin x0 x1 left xtl bboxx x minx bboxleft bboxxmin topleftx",
    "y0": "ymin y0 y1 top ytl bboxy y miny bboxtop bboxymin toplefty",
    "x1": "xmax x2 x1 right xbr maxx bboxxmax bottomrightx",
    "y1": "ymax y2 y1 bottom ybr maxy bboxymax bottomrighty",
    "x centre": "xcenter xcentre centerx centrex cx xc",
    "y centre": "ycenter ycentre centery centrey cy yc",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "image width": "imagewidth imgwidth imgw originalwidth width",
    "image height": "imageheight imgheight imgh originalheight height",
    "rotation": "rotation",
    "ignore": "ignore ignored difficult iscrowd isgroupof",
    "confidence": "confidence score conf",
    "split": "split subset set",
}
_CORNER_HEADERS = "x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"
_BOX_FORMS: dict[tuple[str, ...], Callable[..., Outline]] = {
    tuple(f"corner {header}" for header in _CORNER_HEADERS): lambda *values: outlines.polygon(
        values, is_turned=True
    ),
    ("x0", "y0", "x1", "y1"): lambda *values: Outline(values),
    ("x0", "y0", "width", "height"): lambda *values: Outline(parsing.from_corner_and_size(*values)),
    ("x centre", "y centre", "width", "height"): lambda *values: Outline(
        parsing.from_centre(*values)
    ),
}
_WITHOUT_HEADER = {
    "[w#]####i##": ["label", "x", "y", "w", "h", "image", "imagewidth", "imageheight"],  # MakeSense
    "i####w": ["image", "xmin", "ymin", "xmax", "ymax", "class"],  # Keras RetinaNet
}
"""By what each cell is: an image (i), a number (#) or a word (w)."""
_BLANK = {"", "na", "nan", "null", "none"}
_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20

Row = dict[str, str]


class Table(NamedTuple):
    delimiter: str
    header: list[str]
    keys: list[str]
    """The header as it is compared."""
    rows: dict[int, list[str]]
    """By line, each as wide as the header."""


def read(path: Path, text: str, into: Collector) -> bool:
    table = find(text, lambda keys: bool(_box_form(_columns(keys)))) or _without_header(text)
    if table is None:
        return False
    columns = _columns(table.keys)
    form = _box_form(columns)
    rows = {
        line: dict.fromkeys(_HEADERS, "") | {meaning: cells[i] for meaning, i in columns.items()}
        for line, cells in table.rows.items()
    }
    others = {i: name for i, name in enumerate(table.header) if name and i not in columns.values()}
    rest = {line: {others[i]: cells[i] for i in others} for line, cells in table.rows.items()}
    boxed = [n for n, row in rows.items() if any(header_key(row[c]) not in _BLANK for c in form)]
    names = class_of_each([(rows[line]["image"], rest[line]) for line in boxed], path, into)
    classes = dict(zip(boxed, names, strict=True))
    boxed_classes = set(names)
    decimal_mark = parsing.decimal_mark_of(
        [rows[line][c] for line in boxed for c in form], table.delimiter
    )

    images: dict[str, list[Row]] = defaultdict(list)
    marks: dict[str, list[Mark]] = defaultdict(list)
    for line, row in rows.items():
        image = row["image"]
        if not image:
            if line in classes:
                raise ValueError(f"line {line} has a box but names no image")
            into.note(path, "skipped a row with no image and no box", f"{path.name} line {line}")
            continue
        images[image].append(row)
        if line in classes:
            texts = (parsing.plain_number(row[column], decimal_mark, line) for column in form)
            values = (documents.number(text, f"the box on line {line}") for text in texts)
            given = {"ignore": row["ignore"], "rotation": row["rotation"].replace(",", ".")}
            marks[image].append(
                outlines.with_attributes(classes[line], _BOX_FORMS[form](*values), given)
            )
        elif boxed_classes & {parsing.class_name(cell) for cell in rest[line].values() if cell}:
            into.note(
                path, "took a row with a class but no box as no object", f"{path.name} line {line}"
            )

    predicted = any(re.fullmatch(r"0?[.,]\d+", row["confidence"]) for row in rows.values())
    stated = {split_of([row["split"]]) for row in rows.values() if row["split"]}
    for image, own in images.items():
        splits = {split_of([row["split"]]) for row in own if row["split"]}
        if len(splits) > 1:
            into.note(
                path, "used all the rows of an image in several splits", short_reference(image)
            )
        size = _declared_size(own[0], form)
        splits = splits or stated & {"train"}  # Only what is marked is held out.
        into.add(path, image, marks[image], size, splits=splits, predicted=predicted)
    return True


def find(text: str, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table under the first row that is a header, with whichever delimiter gives one."""
    for delimiter in _DELIMITERS:
        lines = _lines(text, delimiter)
        for _, header in islice(lines, _ROWS_ABOVE_HEADER):
            if is_header(keys := [header_key(cell) for cell in header]):
                rows = {n: _padded(n, cells, len(header)) for n, cells in lines if cells != header}
                return Table(delimiter, header, keys, rows)
    return None


def _without_header(text: str) -> Table | None:
    for delimiter in _DELIMITERS:
        for _, first in islice(_lines(text, delimiter), _ROWS_ABOVE_HEADER):
            kinds = "".join(
                "i"
                if is_image(portable(cell))
                else "#"
                if re.fullmatch(parsing.NUMBER, cell)
                else "w"
                for cell in first
            )
            for pattern, header in _WITHOUT_HEADER.items():
                if (
                    re.match(pattern, kinds)
                    and first[len(header) - 1]
                    and not any(first[len(header) :])
                ):
                    rows = {
                        n: _padded(n, cells, len(header))
                        for n, cells in _lines(text, delimiter)
                        if any(cells[1:]) or is_image(portable(cells[0]))  # And not a title.
                    }
                    return Table(delimiter, header, header, rows)
    return None


def _declared_size(row: Row, form: tuple[str, ...]) -> tuple[float, float] | None:
    """Beside a box's corners, a plain width and height are the image's, unless they are its own."""
    sides = [row["image width"], row["image height"]]
    if not all(sides) and "width" not in form:
        sides = [row["width"], row["height"]]
        extent = [parsing.declared_size(row[f"x{i}"], row[f"y{i}"]) or (0, 0) for i in (0, 1)]
        size = parsing.declared_size(*sides)
        if size and all(abs(b - a - s) <= 1 for a, b, s in zip(*extent, size, strict=True)):
            return None
    return parsing.declared_size(
        *(re.sub(parsing.THOUSANDS_MARK.format(".,"), "", s) for s in sides)
    )


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from error


def _columns(keys: list[str]) -> dict[str, int]:
    unused = {key: index for index, key in enumerate(keys)}
    columns = {}
    for headers in (_CORNER_HEADERS, (*_CORNER_HEADERS[:6], "x0", "y0")):
        if unused.keys() >= set(headers):
            places = zip(_CORNER_HEADERS, map(unused.pop, headers), strict=True)
            columns = {f"corner {header}": place for header, place in places}
    for meaning, spellings in _HEADERS.items():
        if spelling := next((word for word in spellings.split() if word in unused), None):
            columns[meaning] = unused.pop(spelling)
    return columns


def _box_form(columns: dict[str, int]) -> tuple[str, ...]:
    return next((form for form in _BOX_FORMS if {"image", *form} <= columns.keys()), ())


def _padded(line: int, cells: list[str], width: int) -> list[str]:
    if any(cells[width:]):
        raise ValueError(f"line {line} has more cells than the header; quote text with commas")
    plain = [re.sub(f"^'(?={FORMULA_START})", "", cell) for cell in cells[:width]]
    return plain + [""] * (width - len(plain))
