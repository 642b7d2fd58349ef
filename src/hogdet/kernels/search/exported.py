"""The search as `export/c/library.c` calls it, from a caller's pixels.

The kernels are shaped for one processor when they are imported, so an export runs this module as a
program for each: it reads a pickled `Job`, and writes an object file.
"""

import pickle
import sys
from functools import partial
from typing import NamedTuple

import numpy as np

from hogdet.kernels.network.inference import forward_pass
from hogdet.kernels.pixels.planes import write_split
from hogdet.kernels.pixels.pyramid import Octaves, octave_layout, write_smaller_octaves
from hogdet.kernels.search.levels import CELL, Proposing
from hogdet.kernels.search.proposals import count_tiles
from hogdet.kernels.search.sizes import Sizes, scope_of
from hogdet.kernels.search.whole import CompiledModel, Options, objects_in
from hogdet.kernels.vectors import (
    Array,
    Value,
    constant,
    empty,
    join,
    loop,
    read_record,
    scratch,
    when,
    where,
)
from hogdet.kernels.vectors.standalone import EntryPoint, compile_object, packed, unpacked
from hogdet.kernels.vectors.standalone import Processor as Processor
from hogdet.kernels.vectors.system import call_arena

OCTAVES = 29  # Enough to bring the longest side that is allowed down to one pixel.


class Job(NamedTuple):
    model: CompiledModel
    cell: int
    """The verifier's."""
    turned: bool
    processor: Processor
    suffix: str
    """Ends the name of each entry."""

    @property
    def data(self) -> bytes:
        """What the library must hold as `hogdet_model`."""
        return packed(self.model)


def search(
    job: Job,
    address: Value,
    width: Value,
    height: Value,
    stride: Value,
    step: Value,
    reverse: Value,
    *options: Value,
) -> Value:
    """Hands the objects to `hogdet_report`, and returns their number. A pixel has `step` bytes."""
    model, forward = unpacked(job.model, "hogdet_model"), partial(forward_pass, channels=3)
    proposer = model.proposer.network._replace(code=forward(cell=CELL, turned=False))
    verifier = model.verifier.network._replace(code=forward(cell=job.cell, turned=job.turned))
    model = model._replace(
        proposer=model.proposer._replace(network=proposer),
        verifier=model.verifier._replace(network=verifier),
    )
    rows, size = octave_layout(height, width, 3, 1, OCTAVES)
    layout = scratch(np.int64, OCTAVES, 5)
    for octave, row in enumerate(rows):
        layout[octave, 0] = join(*row)
    with empty(np.uint8, size) as memory:
        octaves = Octaves(memory, layout, 3)
        pixels = Array.from_words(np.uint8, [address, height, width * step, stride])
        planes = octaves.at(constant(0, np.int64)).planes
        order = [where(reverse > 0, 2 - channel, channel) for channel in range(3)]
        for each in (1, 3, 4):
            with when(step.equals(each)):
                for y in loop(height):
                    write_split(pixels.at(y), each, [planes.at(c, y) for c in order], width)
        for channel in loop(3):
            write_smaller_octaves(channel, octaves)
        with objects_in(None, model, octaves, Options(*options), job.turned) as found:
            call_arena("hogdet_report", found.words()[0], found.shape[0])
    return found.shape[0]


def positions(job: Job, width: Value, height: Value, min_size: Value, max_size: Value) -> Value:
    """How many the proposal network will try, which bounds the memory that a search needs."""
    model, size = unpacked(job.model, "hogdet_model"), join(width, height).astype(np.float64)
    scope = scope_of(read_record(Sizes, model.sizes), size, min_size, max_size)
    return count_tiles(read_record(Proposing, model.proposer.settings), scope, size)[1]


def compile_job(job: Job) -> bytes:
    whole, real = [np.int64], [np.float64]
    entries = [
        EntryPoint(f"hogdet_search_{job.suffix}", partial(search, job), 7 * whole + 3 * real),
        EntryPoint(f"hogdet_positions_{job.suffix}", partial(positions, job), 3 * whole + 2 * real),
    ]
    return compile_object(entries, job.processor)


if __name__ == "__main__":
    sys.stdout.buffer.write(compile_job(pickle.load(sys.stdin.buffer)))
