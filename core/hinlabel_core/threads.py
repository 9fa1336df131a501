"""Runs kernels on several cores.

Kernels release the GIL, so plain threads are enough. numba's own pool is not used: its default layer aborts the
process when two threads enter it at once, as two requests would.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

import numpy as np
from numba import config
from numpy.typing import DTypeLike, NDArray

from hinlabel_core.arrays import aligned

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_ROWS_PER_TASK = 16_384
_most_threads = sys.maxsize

MIN_LINKS_FOR_THREADS = 120_000
"""Below this many links, waking a thread takes longer than the work that it would do."""


def n_threads() -> int:
    """The number of usable cores, or ``NUMBA_NUM_THREADS`` where that is set, within ``limit_threads``."""
    return min(int(config.NUMBA_NUM_THREADS), _most_threads)


def limit_threads(n_threads: int) -> None:
    """For a process that has been given only some of its machine's cores."""
    global _most_threads
    _most_threads = n_threads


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


def converted(array: NDArray[Any], dtype: DTypeLike, *, copy: bool = False) -> NDArray[Any]:
    """``np.ascontiguousarray(array, dtype)``, on all cores."""
    if array.dtype == dtype and array.flags.c_contiguous and not copy:
        return array
    copy_rows(array, result := aligned(array.shape, dtype))
    return result


def copy_rows(source: NDArray[Any], target: NDArray[Any]) -> None:
    over_rows(lambda rows: np.copyto(target[rows], source[rows]), len(source))


@cache
def _inbox(process_id: int) -> SimpleQueue[Callable[[], None]]:
    """Start the helper threads, once in each process, since threads do not survive a fork.

    A solve hands out thousands of tasks that each take microseconds, and an executor's futures would cost as much.
    """
    inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            inbox.get()()

    for _ in range(config.NUMBA_NUM_THREADS - 1):
        Thread(target=serve, name="hinlabel", daemon=True).start()
    return inbox
