"""One pool of Python threads. Kernels release the GIL, so they overlap."""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

from hogdet.core.errors import HogdetError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and their total."""

MOST_THREADS = 256
_QUOTA_FILES = (
    ("sys/fs/cgroup", "cpu.max"),
    ("sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
)


def thread_count(threads: int | None) -> int:
    """The number asked for or, by default, the cores that this process may use."""
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, cpu_quota())
    if not isinstance(threads, Integral) or threads < 1:
        raise HogdetError(f"threads must be a whole number from 1 up, not {threads!r}")
    return min(int(threads), MOST_THREADS)


@cache
def cpu_quota(root: Path = Path("/")) -> int:
    """The cores' worth of time that Linux's control groups allow, as with `docker --cpus`.

    More threads than that would all be paused for the rest of each period.
    """
    groups = {Path()}  # A container sees its own group at the top.
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                groups |= {Path(name.lstrip("/")), *Path(name.lstrip("/")).parents}
    cores = MOST_THREADS
    for group, (mount, *files) in itertools.product(groups, _QUOTA_FILES):
        with suppress(OSError, ValueError):  # With no limit it says "max", or -1.
            texts = ((root / mount / group / name).read_text() for name in files)
            quota, period = map(int, " ".join(texts).split())
            cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return cores


@cache
def _pool(_process_id: int) -> ThreadPoolExecutor:
    """Keyed on the process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="hogdet")


def start(function: Callable[..., Result], *arguments: Any) -> Future[Result]:
    return _pool(os.getpid()).submit(function, *arguments)


class _Allowance(threading.local):
    threads = 1


_allowance = _Allowance()


@contextmanager
def kernels_on(threads: int) -> Iterator[None]:
    """Let the parallel kernels that this thread calls use so many threads. Otherwise it is one."""
    before, _allowance.threads = _allowance.threads, threads
    try:
        yield
    finally:
        _allowance.threads = before


def kernel_threads() -> int:
    return _allowance.threads


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> list[Result]:
    """Apply a function to each item and return the results in order.

    Items start in order, so put the longest first. The calling thread works too, which makes
    nested calls safe and lets Ctrl-C through after one item.
    """
    items = list(items)
    helper_count = min(thread_count(threads), len(items)) - 1
    if helper_count <= 0:
        return [function(item) for item in items]

    results: list[Any] = [None] * len(items)
    waiting = list(range(len(items)))[::-1]

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                results[index] = function(items[index])
        finally:
            waiting.clear()  # After an error, the others stop too.

    helpers = [start(work) for _ in range(helper_count)]
    with kernels_on(1):  # The other threads have items of their own.
        work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def even_batches(sizes: Sequence[int], threads: int, each: int) -> Iterator[range]:
    """Runs of items that give every thread as many, and about `each` of their total size."""
    first = filled = 0
    for stop, size in enumerate(sizes, 1):
        filled += size
        if stop == len(sizes) or (filled >= threads * each and (stop - first) % threads == 0):
            yield range(first, stop)
            first, filled = stop, 0


def reporting(
    function: Callable[[Item], Result],
    progress: Progress | None,
    stage: str,
    total: int,
    done: int = 0,
) -> Callable[[Item], Result]:
    """The function, reporting each call that finishes. One thread reports at a time."""
    if progress is None:
        return function
    finished, lock = itertools.count(done + 1), threading.Lock()

    def run(item: Item) -> Result:
        result = function(item)
        with lock:
            progress(stage, next(finished), total)
        return result

    return run


class _BlasLimit:
    """Counts those who need BLAS on one thread, as the setting belongs to the whole process."""

    def __init__(self) -> None:
        from threadpoolctl import ThreadpoolController

        self.controller = ThreadpoolController()
        self.lock = threading.Lock()
        self.holders = 0
        self.limit: Any = None


@cache
def _blas_limit(_process_id: int) -> _BlasLimit:
    return _BlasLimit()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep NumPy's matrix products on the calling thread.

    Its threads would fight ours, and how it splits a sum depends on how many it has.
    """
    shared = _blas_limit(os.getpid())
    with shared.lock:
        if shared.holders == 0:
            shared.limit = shared.controller.limit(limits=1, user_api="blas")
        shared.holders += 1
    try:
        yield
    finally:
        with shared.lock:
            shared.holders -= 1
            if shared.holders == 0:
                shared.limit.restore_original_limits()
