"""hogdet label"""

import shlex
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from hogdet.cli import terminal
from hogdet.core.extras import needs_extra


def label(
    source: Annotated[
        Path, typer.Argument(metavar="FOLDER|VIDEO", help="The pictures to label, or a video.")
    ],
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", metavar="MODEL", help="A model for the first suggestions."),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help="The port.  [default: 8464, or a free one]"
        ),
    ] = None,
    browser: Annotated[
        bool, typer.Option("--browser/--no-browser", help="Whether to open the page.")
    ] = True,
) -> None:
    """Label pictures in your browser, while a detector learns from you."""
    with needs_extra("label"):
        from hogdet.labelling.project import Project
        from hogdet.labelling.server import Server

    project = Project(source, model)
    server = Server(project, port)
    terminal.output(server.address)
    terminal.say(f"Every change is saved in {project.workspace.saved.folder}. Ctrl-C stops.")
    if browser:  # Some browsers do not return until they are closed.
        address = server.single_use_address
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve_project()
    terminal.say(
        f"To train on the labels: hogdet train {shlex.quote(str(project.workspace.root))} -o MODEL"
    )
