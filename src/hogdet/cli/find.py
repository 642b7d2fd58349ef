"""hogdet find"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hogdet.cli import terminal
from hogdet.cli.detect_options import DetectOptions, with_detect_options
from hogdet.cli.options import WrongCall
from hogdet.core.output_kinds import MODEL
from hogdet.core.outputs import check_outputs


@with_detect_options
def find(
    photos: Annotated[
        list[str], typer.Argument(metavar="PHOTO", help="Images, folders or patterns to search.")
    ],
    like: Annotated[
        list[str],
        typer.Option(
            metavar="X0,Y0,X1,Y1|CROP",
            help="An example: a box in the first photo, or an image file. Repeat it for more.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Also save the detector.")
    ] = None,
    *,
    options: DetectOptions,
) -> None:
    """Find objects like a few examples, with no labels."""
    examples = [_example(text) for text in like]
    crops = [each for each in examples if isinstance(each, Path)]
    check_outputs((output, MODEL), inputs=[*photos, *crops])

    from hogdet.batch.sources import expand
    from hogdet.cli.detect_run import run
    from hogdet.finding import learn_like
    from hogdet.media.images import read_image

    with terminal.working() as progress:
        progress("Learning from the examples", 0, 0)
        first = next(iter(expand(photos)))
        read = partial(read_image, bands=options.band_numbers)
        shown = [
            read(each) if options.bands and isinstance(each, Path) else each for each in examples
        ]
        detector = learn_like(read(first), shown, threads=options.threads)
    if photos[0] == first and Path(first).resolve() in (
        Path(each).resolve() for each in expand(photos[1:])
    ):
        photos = photos[1:]  # It was named for its boxes, and must not be counted twice.
    status = run(detector, photos, options, also_named=[output, *crops])
    if output is not None:
        detector.save(output)
        terminal.say(f"Wrote {output}")
    raise typer.Exit(status)


def _example(text: str) -> Path | list[float]:
    if Path(text).is_file():
        return Path(text)
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
    except ValueError as error:
        raise WrongCall(f"--like {text}: neither a file nor a box X0,Y0,X1,Y1") from error
    return [x0, y0, x1, y1]
