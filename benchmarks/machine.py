"""What the benchmarks need to know of the machine. It must run Linux."""

import os
import platform
import re
import time
from pathlib import Path

import numpy as np
from numba import njit

from benchmarks.timing import race
from hinlabel_core.threads import n_threads, run_all

GIB = 2**30
_LONGEST_WAIT_SECONDS = 2


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{n_threads()} cores of {model[1] if model else platform.machine()}, "
        f"{_bytes('meminfo', 'MemTotal') / GIB:.0f} GiB, {platform.system()}, Python {platform.python_version()}"
    )


def available_bytes() -> int:
    return _bytes("meminfo", "MemAvailable")


def peak_bytes(pid: int) -> int:
    return _bytes(f"{pid}/status", "VmHWM")


def settle(*_: object) -> None:
    """Flush the disk, and wait a little for idle cores, so that no rival pays for what another left to do."""
    os.sync()
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        start = _busy_seconds()
        time.sleep(0.1)
        if _busy_seconds() - start < 0.025:
            return


def memory_bandwidth() -> float:
    """Bytes a second on all cores over 768 MiB: the best round of STREAM's triad or of plain reading."""
    shares = [np.ones((3, 2**25 // n_threads())) for _ in range(n_threads())]
    loops = {
        "triad": lambda: run_all(lambda share: _triad(*share), shares),
        "read": lambda: run_all(lambda share: _read(*share), shares),
    }
    seconds = min(min(timing.seconds) for timing in race(loops, n_rounds=10).values())
    return sum(share.nbytes for share in shares) / seconds


@njit(nogil=True)
def _triad(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    for index in range(len(a)):
        a[index] = b[index] + 3 * c[index]


@njit(nogil=True, fastmath=True)
def _read(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] + b[index] + c[index]
    return total


def _bytes(file: str, field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc", file).read_text())[1])


def _busy_seconds() -> float:
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK")
