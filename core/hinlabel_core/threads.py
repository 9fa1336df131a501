"""Runs kernels on several cores.

Kernels release the GIL, so plain threads are enough. numba's own pool is not used: its default layer aborts the
process when two threads enter it at once, as two requests would.
"""

import os
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import TypeVar

from numba import config

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_ROWS_PER_TASK = 8_192

MIN_LINKS_FOR_THREADS = 50_000
"""Below this many links, waking a thread takes longer than the work that it would do."""


def n_threads() -> int:
    """The number of usable cores, or ``NUMBA_NUM_THREADS`` where that is set."""
    return int(config.NUMBA_NUM_THREADS)


def run_all(work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
    """Call ``work`` once for each task, on all cores, and return the results in the tasks' order."""
    n_helpers = min(len(tasks), n_threads()) - 1
    if n_helpers <= 0:
        return [work(task) for task in tasks]
    pending = enumerate(tasks)
    results: dict[int, _Result] = {}
    errors: list[BaseException] = []

    def drain(busy: Lock) -> None:
        with busy:
            for index, task in pending:
                try:
                    results[index] = work(task)
                except BaseException as error:
                    errors.append(error)
                    deque(pending, maxlen=0)

    # A helper that wakes late finds no task left, so only those that are at work need to be waited for.
    locks = [Lock() for _ in range(n_helpers)]
    for busy in locks:
        _inbox(os.getpid()).put(partial(drain, busy))
    drain(Lock())
    for busy in locks:
        with busy:
            pass
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(tasks))]


def over_rows(work: Callable[[slice], _Result], n_rows: int) -> list[_Result]:
    """Call ``work`` on consecutive runs of rows, on all cores. The runs do not depend on the number of cores."""
    return run_all(work, [slice(start, start + _ROWS_PER_TASK) for start in range(0, max(n_rows, 1), _ROWS_PER_TASK)])


@cache
def _inbox(process_id: int) -> SimpleQueue[Callable[[], None]]:
    """Start the helper threads, once in each process, since threads do not survive a fork.

    A solve hands out thousands of tasks that each take microseconds, and an executor's futures would cost as much.
    """
    inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            inbox.get()()

    for _ in range(n_threads() - 1):
        Thread(target=serve, name="hinlabel", daemon=True).start()
    return inbox
