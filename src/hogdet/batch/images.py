"""Detection over many images, on this machine's threads or on any executor."""

import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hogdet.batch.cluster import Cluster
from hogdet.batch.ordered import TASKS_PER_THREAD, in_order, on_threads
from hogdet.batch.results import Detects, Result
from hogdet.batch.sources import expand
from hogdet.core.arrays import Pixels
from hogdet.core.threads import thread_count
from hogdet.media.images import ImageError, ImageSource, is_stored, read_image, read_pages
from hogdet.media.levels import Bands


def detect_many(
    detector: Detects,
    sources: ImageSource | Iterable[ImageSource],
    *,
    executor: Executor | Cluster | None = None,
    threads: int | None = None,
    in_flight: int | None = None,
    then: Callable[[Result, Pixels], None] | None = None,
    bgr: bool = False,
    bands: Bands | None = None,
    **options: Any,
) -> Iterator[Result]:
    """A `Result` for each image, in input order. One that cannot be read has an `error`.

    A file of several pages gives one for each, with the page's number as its `frame`.
    `sources` holds folders, patterns and whatever `detect` takes, and is read as needed.
    `executor` is any `concurrent.futures` executor, or a `Cluster`; at most `in_flight` tasks
    wait in it, by default four for each thread here or in the cluster. `then` is called by the
    worker, while it has the pixels. `bands` chooses one to three of each image's channels, counted
    from 1. `options` go to `detect`.
    """
    threads = thread_count(threads)
    lone_array = (
        isinstance(sources, np.ndarray) and sources.ndim < 4 and sources.dtype.kind in "buif"
    )
    single = lone_array or is_stored(sources) or isinstance(sources, Image.Image)
    images: Any = [sources] if single else sources
    tasks = enumerate(expand(images))
    if executor is None:
        # An image a thread is the most efficient. Fewer images than threads share the spare ones.
        first = list(islice(tasks, threads))
        workers = max(len(first), 1)
        job = _Job(
            detector, {**options, "threads": threads // workers}, bgr, bands, then, Path.cwd()
        )
        done = on_threads(job, chain(first, tasks), workers)
    else:
        job = _Job(detector, {**options, "threads": 1}, bgr, bands, then, Path.cwd())
        if isinstance(executor, Cluster):
            done = executor.map(job, tasks, in_flight)
        else:
            limit = in_flight or TASKS_PER_THREAD * threads
            done = in_order(lambda task: executor.submit(job, task), tasks, limit)
    for pages in done:
        yield from pages


@dataclass(frozen=True, eq=False)
class _Job:
    """All that is the same for every image."""

    detector: Detects
    options: dict[str, Any]
    bgr: bool
    bands: Bands | None
    then: Callable[[Result, Pixels], None] | None
    folder: Path
    """Where relative paths start. A worker's own working folder may be anywhere."""

    def __call__(self, task: tuple[int, ImageSource]) -> list[Result]:
        """A result for each page, up to any that cannot be read."""
        number, source = task
        name = source if isinstance(source, str) else f"image {number}"
        if isinstance(source, str):
            source = self.folder / source
        results = []
        try:
            if isinstance(source, Path) and os.path.isdir(source):  # noqa: PTH112 (never raises)
                raise ImageError("this folder holds no image, or cannot be listed; check the path")
            for page, image in read_pages(source, bgr=self.bgr, bands=self.bands):
                result = Result(name, self.detector.detect(image, **self.options), frame=page)
                if self.then is not None:
                    self.then(result, read_image(image))
                results.append(result)
        except ImageError as error:
            reason = str(error).removeprefix(f"{source}: " if isinstance(source, Path) else "")
            results.append(Result(name, error=f"{name}: {reason}"))
        except MemoryError:
            results.append(Result(name, error=f"{name}: there is not enough memory to search it"))
        return results

    def __reduce__(self) -> tuple[Any, ...]:
        """A process pool sends the job with every task. It is packed, and unpacked, only once."""
        return _unpack, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps(
            (self.detector, self.options, self.bgr, self.bands, self.then, self.folder)
        )


@lru_cache(maxsize=1)
def _unpack(packed: bytes) -> _Job:
    return _Job(*pickle.loads(packed))
