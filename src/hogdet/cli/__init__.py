"""The commands. They parse, call and print, and import the library only once they run."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from hogdet.cli import (
    classify,
    detect,
    diagrams,
    evaluate,
    export,
    features,
    find,
    label,
    recipes,
    show,
    terminal,
    track,
    train,
)
from hogdet.cli.options import WrongCall
from hogdet.cli.stopping import stoppable
from hogdet.core.errors import HogdetError
from hogdet.core.outputs import OutputRefused


class _OneModel(TyperCommand):
    """Refuses a second --model, which would silently take the place of the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        if sum("--model" in each.opts for each in given) > 1:
            raise WrongCall(f"{self.name} takes one --model; run it once for each")
        return super().parse_args(ctx, args)


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Plain help appears in half the time.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(find.find)
app.command(cls=_OneModel)(label.label)
app.command()(train.train)
app.command()(detect.detect)
app.command()(track.track)
app.command(cls=_OneModel)(classify.classify)
app.command(cls=_OneModel)(evaluate.evaluate)
app.command(cls=_OneModel)(export.export)
app.command()(recipes.recipes)
app.command(cls=_OneModel)(features.features)
app.command("from-svmlight")(features.from_svmlight)
app.add_typer(show.app, name="show")
show.app.add_typer(diagrams.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.output(f"hogdet {version('hogdet')}")
        raise typer.Exit


@app.callback()
def _hogdet(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train an object detector from a handful of images, and run it in real time on a CPU."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 1 if an input failed, 2 for a wrong call, 3 if --expect fails, 130 if stopped."""
    atexit.register(gc.freeze)  # Collecting Numba's objects at exit is a sixth of a short run.
    try:
        with stoppable():
            app(arguments, prog_name="hogdet")
    except (HogdetError, OSError) as error:
        terminal.error(str(error))
        sys.exit(2 if isinstance(error, WrongCall | OutputRefused) else 1)
