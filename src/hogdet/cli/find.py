"""hogdet find"""

from contextlib import suppress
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
            help="An example: a box in the first photo, the four corners of a turned one, or an "
            "image file. Repeat it for more.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Also save the detector.")
    ] = None,
    name: Annotated[
        str, typer.Option(metavar="CLASS", help="What to call the objects.")
    ] = "object",
    rotation: Annotated[
        float | None,
        typer.Option(min=0, max=180, metavar="DEGREES", help="How far objects turn, either way."),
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
    from hogdet.detector import Detector
    from hogdet.media.images import read_image
    from hogdet.training.examples.reading import read_examples

    with terminal.working() as progress:
        progress("Learning from the examples", 0, 0)
        first = next(iter(expand(photos)))
        read = partial(read_image, bands=options.band_numbers)
        shown = [
            read(each) if options.bands and isinstance(each, Path) else each for each in examples
        ]
        labelled = read_examples(read(first), shown, name, bgr=False, seed=0)
        detector = Detector.from_examples(labelled, rotation=rotation, threads=options.threads)
    if photos[0] == first and Path(first).resolve() in (
        Path(each).resolve() for each in expand(photos[1:])
    ):
        photos = photos[1:]  # It was named for its boxes, and must not be counted twice.
    status = run(detector, photos, options, also_named=[output, *crops])
    if output is not None:
        detector.save(output)
        terminal.say(f"Wrote {output}")
    raise typer.Exit(status)


def _example(text: str) -> Path | list[float] | list[list[float]]:
    if Path(text).is_file():
        return Path(text)
    with suppress(ValueError):
        numbers = list(map(float, text.split(",")))
        if len(numbers) in (4, 8):
            return numbers if len(numbers) == 4 else [numbers[i : i + 2] for i in range(0, 8, 2)]
    raise WrongCall(f"--like {text}: neither a file, a box X0,Y0,X1,Y1, nor four corners X,Y,...")
