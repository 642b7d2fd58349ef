"""Kernels whose items are shared among threads, with no help from Python.

Waking a thread and passing it the GIL takes as long as many kernels do. So between kernels a helper
stays in compiled code for a moment, watching a board on which the leading thread posts each job.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeAlias

import numpy as np

from hogdet.core.threads import kernel_threads, start
from hogdet.kernels.vectors.compiler import Traced, kernel
from hogdet.kernels.vectors.control import Variable, as_long_as, loop, when
from hogdet.kernels.vectors.memory import Array
from hogdet.kernels.vectors.system import offer_core
from hogdet.kernels.vectors.tasks import Task, address_of
from hogdet.kernels.vectors.values import Value, constant

# The board. Items are claimed by counting UNCLAIMED down, and the job ends when UNFINISHED is 0.
CODE, ARGUMENTS, COUNT, UNCLAIMED, UNFINISHED, FAILED, WANTED, HELPERS_GONE, FIELDS = range(9)
PATIENCE = 600  # Looks at an empty board, about a microsecond each, before a helper leaves.

Board: TypeAlias = Array | None
"""None in an exported kernel, which has no helpers."""


def parallel_kernel(function: Traced) -> Callable[..., None]:
    """A kernel of one item, whose index is its first argument. Call it with their number there.

    Under `threads.kernels_on`, the items are spread over threads, and start in order. None may
    depend on another, and each must be safe to repeat.
    """

    @wraps(function)
    def lead(board: Array, count: Value, *arguments: Any, **settings: Any) -> None:
        spread(board, count, function, *arguments, **settings)

    launch = kernel(lead)

    @wraps(function)
    def run(count: int, *arguments: Any, **settings: Any) -> None:
        launch(_board_for(count), count, *arguments, **settings)

    return run


def leading_kernel(function: Traced, *, table: bool = False) -> Callable[..., Any]:
    """A kernel that calls `spread`. It is given the board, before its caller's arguments."""

    @wraps(function)
    def lead(board: Array, *arguments: Any, **settings: Any) -> Any:
        with when(board.shape[0] > 0):
            board.publish(WANTED, constant(1, np.int64))  # Helpers stay, however long a gap is.
        return function(board, *arguments, **settings)

    launch = kernel(lead, table=table)

    @wraps(function)
    def run(*arguments: Any, **settings: Any) -> Any:
        board = _board_for(kernel_threads())
        try:
            return launch(board, *arguments, **settings)
        finally:
            board[WANTED : WANTED + 1] = 0

    return run


def spread(board: Board, count: Value, function: Traced, *arguments: Any, **settings: Any) -> None:
    """Inside a kernel, do `count` items as `parallel_kernel` does."""
    task = Task.at(address_of(function, *arguments, **settings), *arguments)
    alone = Variable(constant(True, bool))
    if board is not None:
        with when(board.shape[0] > 0):
            board[CODE], board[ARGUMENTS], board[COUNT] = task.code, task.arguments, count
            board[FAILED], board[UNFINISHED] = constant(0, np.int64), count
            board.publish(UNCLAIMED, count)
            _work(board)
            for _ in as_long_as(lambda: board.observe(UNFINISHED) > 0):
                offer_core()
            alone.value = board[FAILED] > 0  # Doing it again raises the error in this thread.
    with when(alone.value):
        for index in loop(count):
            task.run(index)


def _board_for(items: int) -> Any:
    threads = kernel_threads()
    return _teams.board(threads, items) if threads > 1 and items > 1 else _NO_BOARD


def _work(board: Array) -> None:
    """Do items until none is left to claim."""
    for _ in as_long_as(lambda: board.observe(UNCLAIMED) > 0):
        left = board.exchange_add(UNCLAIMED, -1)
        # The job is read only after the claim, since it cannot change until that item is done.
        with when(left > 0):
            with when(Task(board[CODE], board[ARGUMENTS]).fails(board[COUNT] - left)):
                board.exchange_add(FAILED, 1)
            board.exchange_add(UNFINISHED, -1)


@kernel
def _help(board: Array, patience: Value) -> None:
    idle = Variable(constant(0, np.int64))
    for _ in as_long_as(lambda: idle.value < patience):
        with when(board.observe(UNCLAIMED) > 0):
            _work(board)
            idle.value = constant(0, np.int64)
        offer_core()
        idle.value += 1 - board.observe(WANTED)
    board.exchange_add(HELPERS_GONE, 1)


_NO_BOARD = np.zeros(0, np.int64)


class _Teams(threading.local):
    """Each leading thread has its own board, and a count of the helpers that it has sent there."""

    def __init__(self) -> None:
        self._made_for = 0, 0

    def board(self, threads: int, items: int) -> Any:
        if self._made_for != (threads, os.getpid()):  # A forked child has no helpers.
            self._board, self._sent = np.zeros(FIELDS, np.int64), 0
            _help(self._board.copy(), 0)  # Compiles it here, so that no helper does so unseen.
            self._made_for = threads, os.getpid()
        present = self._sent - self._board.item(HELPERS_GONE)
        for _ in range(min(threads, items) - 1 - present):
            with suppress(RuntimeError):  # Python is shutting down: the leader does it all.
                start(_help, self._board, PATIENCE)
                self._sent += 1
        return self._board


_teams = _Teams()
