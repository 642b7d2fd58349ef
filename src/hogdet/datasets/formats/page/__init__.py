"""The work that `hogdet label` saves. It lies over any other labels, which stay as they are.

    FOLDER/hogdet-labels/classes.json          the `Classes`
    FOLDER/hogdet-labels/boxes/a.jpg.*.json    one picture's `Sheet`, with its name and `Identity`

A change rewrites one small file, however large the set. Suggestions are never saved.
"""

from hogdet.datasets.formats.page.classes import Classes
from hogdet.datasets.formats.page.files import FOLDER, NAME, SavedWork
from hogdet.datasets.formats.page.laying import overlay, take
from hogdet.datasets.formats.page.sheets import Box, Sheet

__all__ = ["FOLDER", "NAME", "Box", "Classes", "SavedWork", "Sheet", "overlay", "take"]
