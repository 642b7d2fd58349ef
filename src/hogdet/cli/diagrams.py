"""hogdet show descriptor, model, dictionary and codes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hogdet.cli import terminal
from hogdet.cli.features import InPlaceOfRecipe, RecipeName, recipe_or_model
from hogdet.cli.options import WrongCall
from hogdet.core.errors import HogdetError
from hogdet.core.output_kinds import DIAGRAM
from hogdet.core.outputs import check_outputs

if TYPE_CHECKING:
    from PIL import Image

    from hogdet import HSC
    from hogdet.features.descriptor import Descriptor

app = typer.Typer()

Picture = Annotated[Path, typer.Argument(metavar="IMAGE")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="A .png or .jpg.  [default: in shown/]"),
]
HscRecipe = Annotated[
    str | None, typer.Option("--recipe", metavar="NAME|FILE", help="A recipe.  [default: hsc]")
]


@app.command()
def descriptor(
    image: Picture, output: Output = None, recipe: RecipeName = None, model: InPlaceOfRecipe = None
) -> None:
    """Draw an image's descriptor as strokes along its edges."""
    from hogdet.plots import draw_descriptor

    output = _checked(output, f"{image.stem}-descriptor", [image])
    with terminal.working():
        _save(
            draw_descriptor(_descriptors(recipe, model, [image], "dalal-triggs")[0], image), output
        )


@app.command()
def model(
    named: Annotated[
        str | None, typer.Argument(metavar="[MODEL]", help="[default: person]")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", "-m", metavar="MODEL", help="The same, as an option.")
    ] = None,
    crop: Annotated[
        Path | None, typer.Option(metavar="IMAGE", help="An object, for the paper's seven panels.")
    ] = None,
    output: Output = None,
) -> None:
    """Draw a model's templates, or the linear template that is nearest to its verifier."""
    from hogdet import load
    from hogdet.plots import draw_model

    if named and model:
        raise WrongCall("give the model once, with or without --model")
    model = named or model or "person"
    output = _checked(output, f"{Path(model).stem}-model", [Path(model), *filter(None, [crop])])
    with terminal.working():
        _save(draw_model(load(model), crop), output)


@app.command()
def dictionary(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[IMAGE]...", help="What to learn from, if there is no model."),
    ] = None,
    output: Output = None,
    recipe: HscRecipe = None,
    model: InPlaceOfRecipe = None,
) -> None:
    """Draw the atoms of a model's HSC dictionary, or of one learned from images."""
    from hogdet.batch.sources import expand
    from hogdet.plots import draw_dictionary

    if bool(sources) == bool(model):
        raise WrongCall("give either images to learn a dictionary from, or --model")
    images = [Path(path) for path in expand(sources)] if sources else []
    output = _checked(output, "dictionary", images)
    with terminal.working():
        _save(draw_dictionary(_sparse_coder(recipe, model, images)), output)


@app.command()
def codes(
    image: Picture, output: Output = None, recipe: HscRecipe = None, model: InPlaceOfRecipe = None
) -> None:
    """Colour each pixel by the HSC atom that its patch is most like."""
    from hogdet.plots import draw_codes

    output = _checked(output, f"{image.stem}-codes", [image])
    with terminal.working():
        _save(draw_codes(_sparse_coder(recipe, model, [image]), image), output)


def _descriptors(
    recipe: str | None, model: str | None, images: list[Path], default: str
) -> "list[Descriptor]":
    """A model's descriptors, the scanned one first; or a recipe's, fitted to the images."""
    from hogdet import FHOG, Detector

    chosen = recipe_or_model(recipe, model, default)
    if isinstance(chosen, Detector):
        return list(chosen.model.descriptors)
    return [(getattr(chosen, "descriptor", None) or FHOG()).fit(images)]


def _sparse_coder(recipe: str | None, model: str | None, images: list[Path]) -> "HSC":
    from hogdet import HSC

    for each in _descriptors(recipe, model, images, "hsc"):
        if isinstance(each, HSC):
            return each
    raise HogdetError(f"{model or recipe}: it has no sparse codes; try --recipe hsc")


def _checked(output: Path | None, stem: str, inputs: list[Path]) -> Path:
    output = output or Path("shown") / f"{stem}.png"
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg") or output.is_dir():
        raise WrongCall(f"--output {output}: give the name of a .png or .jpg file")
    check_outputs((output, DIAGRAM), inputs=inputs)
    return output


def _save(picture: "Image.Image", output: Path) -> None:
    from hogdet.plots.saving import save_picture

    save_picture(picture, output, DIAGRAM)
    terminal.say(f"Wrote {output}")
