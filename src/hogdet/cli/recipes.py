"""hogdet recipes"""

from typing import Annotated

import typer

from hogdet.cli import terminal
from hogdet.cli.options import WrongCall


def recipes(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Print this recipe's TOML.")
    ] = None,
) -> None:
    """List the built-in recipes, or print one to start your own from."""
    from hogdet.training.recipe import builtin_recipes

    builtins = builtin_recipes()
    if name is None:
        width = max(map(len, builtins))
        for each, text in sorted(builtins.items()):
            terminal.output(f"{each:{width}}  {text.splitlines()[0].removeprefix('# ')}")
    elif name in builtins:
        terminal.output(builtins[name].rstrip())
    else:
        raise WrongCall(
            f"{name}: no such built-in recipe; choose from {', '.join(sorted(builtins))}"
        )
