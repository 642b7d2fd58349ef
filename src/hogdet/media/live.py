"""Keeping up with a source that will not wait."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")

_HOLD = 0.75
"""The share of its duration for which a frame waits to be taken. Below 1, a backlog shrinks."""
_LONGEST_HOLD_SECONDS = 1.0
_BURST_SECONDS = 0.002  # A frame that is this early was already waiting.
_WARM_UP_SECONDS = 2.0
"""The first search is slow, and must not cost the frames that came while the source was opened."""
_GRACE_SECONDS = 1.0
"""Enough for a sound source to be let go of, so that it can be opened again at once."""


def within(seconds: float, function: Callable[[], Item]) -> Item:
    """The function's result, or TimeoutError. It is then left to itself, as after Ctrl-C."""
    result: Future[Item] = Future()

    def run() -> None:
        try:
            result.set_result(function())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name="hogdet-open", daemon=True).start()
    return result.result(seconds)


class Feed(Generic[Item]):
    """Reads (time, item) pairs in a thread, and drops those that are not taken in time.

    A camera's frame is replaced when the next comes. Frames that come in a burst, as a segment's
    do, are played out, so a quick taker gets them all and a slow one gets them evenly.

    The thread alone calls `close`, since a source cannot be interrupted or freed in mid-read.
    """

    def __init__(
        self, items: Iterator[tuple[float, Item]], stop: threading.Event, close: Callable[[], None]
    ) -> None:
        self._stop = stop
        self._latest: deque[Item] = deque(maxlen=1)
        self._changed = threading.Condition()
        self._ended = False
        self._failure: Exception | None = None
        self._reader = threading.Thread(
            target=self._read, args=(items, close), name="hogdet-live", daemon=True
        )

    def take(self, check: Callable[[], None]) -> Generator[Item, None, None]:
        """`check` is called while nothing comes, and may raise."""
        self._reader.start()
        try:
            while True:
                with self._changed:
                    while not self._changed.wait_for(lambda: self._latest or self._ended, 0.1):
                        check()
                    if not self._latest:
                        break
                    item = self._latest.pop()
                    self._changed.notify()
                yield item
        finally:
            self.close()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        with self._changed:
            first = not self._stop.is_set()
            self._stop.set()
            self._changed.notify_all()
        if first and self._reader.is_alive():
            self._reader.join(_GRACE_SECONDS)

    def _read(self, items: Iterator[tuple[float, Item]], close: Callable[[], None]) -> None:
        try:
            try:
                self._play(items)
            finally:
                close()
        except Exception as error:
            self._failure = error
        with self._changed:
            self._ended = True
            self._changed.notify()

    def _play(self, items: Iterator[tuple[float, Item]]) -> None:
        caught_up = too_slow = False
        last_time, offered = 0.0, time.monotonic()
        for number, (seconds, item) in enumerate(items):
            hold = min(_HOLD * (seconds - last_time), _LONGEST_HOLD_SECONDS)
            left = offered + hold - time.monotonic()
            caught_up |= left <= 0 < hold
            if number == 2 and left > _BURST_SECONDS:
                left = _WARM_UP_SECONDS
            with self._changed:
                # A slow taker skips what piled up while the source was being opened.
                if caught_up or not too_slow:
                    self._changed.wait_for(lambda: not self._latest or self._stop.is_set(), left)
                if self._stop.is_set():
                    return
                too_slow |= bool(self._latest)
                self._latest.append(item)
                self._changed.notify()
            last_time, offered = seconds, time.monotonic()
