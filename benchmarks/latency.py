"""What readers see while a large import and a run are under way, beside what they see of an idle service.

    python -m benchmarks.latency [--links 10000000] [--readers 32] [--pause 0] [--database postgresql]

Each reader looks up one object's result after another, on a connection of its own.
"""

import argparse
import http.client
import random
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import duration, print_table
from hinlabel.demo import Demo
from tests.postgres import running_postgres
from tests.processes import serving
from tests.service.api import NetworkApi, ok

_MOST_REQUESTS = 1_000_000


def _read_during(work: Callable[[], object], network: NetworkApi, given: argparse.Namespace) -> tuple[list[float], int]:
    """Return the seconds that each request took, and the number that failed."""
    over, seconds = threading.Event(), []

    def read(seed: int) -> int:
        rng, n_errors = random.Random(seed), 0
        with closing(http.client.HTTPConnection("127.0.0.1", network.http.base_url.port, timeout=60)) as connection:
            while not over.wait(given.pause * rng.uniform(0, 2)) and len(seconds) < _MOST_REQUESTS:
                began = time.perf_counter()
                try:
                    connection.request(
                        "GET", f"{network.path}/runs/latest/results/paper?id=paper-{rng.randint(1, 9000)}"
                    )
                    n_errors += b'"scores"' not in connection.getresponse().read()
                except (OSError, http.client.HTTPException):
                    connection.close()
                    n_errors += 1
                seconds.append(time.perf_counter() - began)
        return n_errors

    with ThreadPoolExecutor(given.readers) as pool:
        errors = pool.map(read, range(given.readers))
        try:
            work()
        finally:
            over.set()
        return seconds, sum(errors)


def _measure(service, folder: Path, given: argparse.Namespace) -> list[list[object]]:
    read = NetworkApi(service.http).fill(Demo.generate(100_000))
    read.run(method="gnetmine")
    solved, written = NetworkApi(service.http).fill(Demo.generate(given.links // 5)), NetworkApi(service.http)
    ends = np.random.default_rng(0).integers(given.links // 10, size=(2, given.links))
    pl.DataFrame({"source": ends[0], "target": ends[1]}).write_csv(folder / "links.csv")

    def import_and_run() -> None:
        run = ok(solved.post("/runs"))["id"]
        with (folder / "links.csv").open("rb") as file:
            path = f"{written.path}/links/r?source_type=x&target_type=y"
            ok(service.http.post(path, content=file, headers={"content-type": "text/csv"}))
        assert ok(solved.get(f"/runs/{run}", wait=500))["status"] == "succeeded"

    rows, tails = [], []
    for name, work in {"idle": lambda: time.sleep(given.idle_seconds), "import and run": import_and_run}.items():
        began = time.perf_counter()
        seconds, n_errors = _read_during(work, read, given)
        times = [time.perf_counter() - began, *np.percentile(seconds, [50, 99, 100])]
        tails.append(times[2])
        rows.append([name, len(seconds), n_errors, *map(duration, times), f"{tails[-1] / tails[0]:.1f}"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--links", type=int, default=10_000_000)
    parser.add_argument("--readers", type=int, default=32)
    parser.add_argument("--pause", type=float, default=0, help="a reader's mean seconds between requests")
    parser.add_argument("--idle-seconds", type=float, default=10)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    given = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{folder}/hinlabel.db"
        if given.database == "postgresql":
            url = stack.enter_context(running_postgres()).new_database()
        rows = _measure(stack.enter_context(serving(url)), folder, given)
    print_table(["service", "requests", "errors", "lasted", "median", "99th percentile", "worst", "99th / idle"], rows)


if __name__ == "__main__":
    main()
