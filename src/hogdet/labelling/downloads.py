"""What the page gives back: the model, the labels and the counts. Each is a name and a file."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from zipfile import ZipFile

from hogdet.core.errors import HogdetError
from hogdet.core.files import safe_name
from hogdet.core.tables import csv_bytes, excel_mark
from hogdet.core.threads import Progress
from hogdet.labelling import packing
from hogdet.labelling.learner import Learner
from hogdet.labelling.workspace import Workspace

Download = tuple[str, IO[bytes]]


def model(learner: Learner) -> Download:
    learner.workspace.refresh(own_work=True)
    with TemporaryDirectory() as folder:
        learner.detector().save(file := Path(folder, "model.hogdet"))
        return _named(learner.workspace, ".hogdet"), BytesIO(file.read_bytes())


def labels(workspace: Workspace, format: str, *, unfinished: bool = False) -> Download:
    """One file if that can hold them, with paths from the pictures' folder, and else a zip."""
    workspace.refresh(own_work=True)
    wanted = [
        name
        for name in workspace.labelled()
        # Other formats would call a picture with only rejected boxes background.
        if (sheet := workspace.sheet(name)).complete is not False or (unfinished and sheet.objects)
    ]
    files = packing.files_of(workspace, workspace.dataset(wanted, _classes(workspace)), format)
    if len(files) == 1:
        ((name, content),) = files.items()
        assert isinstance(content, bytes)
        return _named(workspace, f"-{format}{Path(name).suffix}"), BytesIO(content)
    packed = TemporaryFile()  # noqa: SIM115 - It is closed once it is sent.
    with ZipFile(packed, "w", strict_timestamps=False) as archive:
        for name, content in files.items():
            valid = name.encode(errors="backslashreplace").decode()
            if isinstance(content, Path):
                archive.write(content, valid)
            else:
                archive.writestr(valid, content)
    packed.seek(0)
    return _named(workspace, f"-{format}.zip"), packed


def counts(learner: Learner, threshold: float | None, progress: Progress) -> Download:
    """A row for each picture and a column for each class. The last says who counted."""
    workspace = learner.workspace
    workspace.refresh(own_work=True)
    count = learner.counter(threshold)
    names, classes = workspace.names, _classes(workspace)
    rows: list[list[object]] = [["source", *classes.values(), "counted_by"]]
    for done, name in enumerate(names):
        progress("Counting", done, len(names))
        by = "model" if workspace.sheet(name).complete is False else "labels"
        try:
            found = count(name)
            rows.append([name, *(found[class_id] for class_id in classes), by])
        except HogdetError as error:  # Empty cells, which no one can take for zeros.
            rows.append([name, *[""] * len(classes), f"not counted: {error}"])
    table = csv_bytes(rows)
    return _named(workspace, "-counts.csv"), BytesIO(excel_mark(table) + table)


def _classes(workspace: Workspace) -> dict[int, str]:
    """Those of the label files come first, in their own order."""
    table, sheets = workspace.table, map(workspace.sheet, workspace.labelled())
    listed = table.listed({box.class_id for sheet in sheets for box in sheet.objects})
    order = [*(table.outside[name] for name in workspace.others.class_names), *listed]
    return {class_id: listed[class_id] for class_id in order if class_id in listed}


def _named(workspace: Workspace, ending: str) -> str:
    return safe_name(workspace.folder.name) + ending
