"""hogdet show: a group of commands that draw pictures. Without a kind, it draws labels."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from hogdet.cli import terminal
from hogdet.cli.options import Data, Frame, Unlabelled
from hogdet.core.output_kinds import LABEL_DRAWING
from hogdet.core.outputs import check_folder, check_outputs
from hogdet.core.words import counted


class _LabelsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["labels", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_LabelsByDefault,
    no_args_is_help=True,
    help="Draw pictures. `hogdet show DATA` draws the labels.",
)


@app.command()
def labels(
    data: Data,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the pictures.")
    ] = Path("shown"),
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw N images, spread over the set.")
    ] = None,
    split: Annotated[
        Literal["train", "valid", "test"], typer.Option(help="Which part, if the set has several.")
    ] = "train",
    unlabelled: Unlabelled = "skip",
    frame: Frame = "auto",
) -> None:
    """Draw the boxes on their images, as training will see them."""
    from hogdet.batch.ordered import on_threads
    from hogdet.core.files import OutputNames
    from hogdet.core.threads import thread_count
    from hogdet.datasets import LabelledImage, read_dataset
    from hogdet.plots.boxes import draw_labels
    from hogdet.plots.saving import save_picture, suffix_like

    check_folder(output)
    dataset = read_dataset(data, split=split, unlabelled=unlabelled, frame=frame)
    terminal.output(dataset.summary())
    count = min(limit or len(dataset), len(dataset))
    chosen = [dataset.images[number * len(dataset) // count] for number in range(count)]
    names = OutputNames()
    paths = [output / (names.claim(image.name) + suffix_like(image.name)) for image in chosen]
    sources = [image.source for image in dataset.images if isinstance(image.source, Path)]
    check_outputs(*((path, LABEL_DRAWING) for path in paths), inputs=sources)

    def draw(task: tuple[LabelledImage, Path]) -> None:
        image, path = task
        save_picture(draw_labels(image, dataset.class_names), path, LABEL_DRAWING)

    tasks = zip(chosen, paths, strict=True)
    with terminal.bar() as progress:
        for done, _ in enumerate(on_threads(draw, tasks, thread_count(None)), 1):
            progress("Drawing", done, count)
    terminal.say(f"Wrote {counted(count, 'picture')} to {output}")
