"""CSV that spreadsheets read as it was meant."""

import codecs
import csv
import io
from collections.abc import Iterable

from hogdet.core.files import spreadsheet_text


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows in UTF-8, with no text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode(errors="backslashreplace")


def excel_mark(*texts: str | bytes) -> bytes:
    """What a CSV file that holds these texts must start with, for Excel to take it for UTF-8.

    Other readers may take the mark for part of the first heading, so plain ASCII gets none.
    """
    return b"" if all(text.isascii() for text in texts) else codecs.BOM_UTF8
