"""Fair timing: warm, interleaved, best of several, as a ratio."""

import time
from collections.abc import Callable

Case = tuple[str, Callable[[], object], str, Callable[[], object], float | None]
"""A name, our call, the peer's name and call, and the least allowed ratio of its time to ours."""

SECONDS_A_TURN = 0.25


def best_times(*calls: Callable[[], object], turns: int = 4) -> list[float]:
    """The calls take turns, so that a slow spell of the machine hits them alike."""
    best = [float("inf")] * len(calls)
    for turn in range(turns):
        for index, call in enumerate(calls):
            if turn and best[index] > 30:  # So long a call averages out the slow spells.
                continue
            end = time.perf_counter() + SECONDS_A_TURN
            while (start := time.perf_counter()) < end:
                call()
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def readable(seconds: float) -> str:
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * factor:.3g} {unit}"
