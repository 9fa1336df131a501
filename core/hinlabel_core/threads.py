"""Runs kernels on several cores.

Kernels release the GIL, so plain threads are enough. numba's own pool is not used: its default layer aborts the
process when two threads enter it at once, as two requests would.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from numba import config

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_ROWS_PER_TASK = 65_536

MIN_LINKS_FOR_THREADS = 50_000
"""Below this many links, waking a thread takes longer than the work that it would do."""


def n_threads() -> int:
    """The number of usable cores, or ``NUMBA_NUM_THREADS`` where that is set."""
    return int(config.NUMBA_NUM_THREADS)


def run_all(work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
    """Call ``work`` once for each task, on all cores, and return the results in the tasks' order."""
    pending = enumerate(tasks)
    results: dict[int, _Result] = {}

    def drain() -> None:
        for index, task in pending:
            results[index] = work(task)

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(len(tasks), n_threads()) - 1)]
    try:
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[index] for index in range(len(tasks))]


def over_rows(work: Callable[[slice], _Result], n_rows: int) -> list[_Result]:
    """Call ``work`` on consecutive runs of rows, on all cores. The runs do not depend on the number of cores."""
    return run_all(work, [slice(start, start + _ROWS_PER_TASK) for start in range(0, max(n_rows, 1), _ROWS_PER_TASK)])


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(n_threads(), thread_name_prefix="hinlabel")
