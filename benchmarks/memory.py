"""The peak memory of a worker's process for each method, beside the estimate that decides whether a run may start.

    python -m benchmarks.memory [--links 2000000] [--methods gnetmine auto]

Each run gets a new process. It needs Linux, whose /proc has the peak.
"""

import argparse
import os
import signal
import tempfile
from collections.abc import Iterator

import numpy as np
import polars as pl

from benchmarks.machine import peak_bytes
from benchmarks.timing import print_table
from hinlabel.limits import MIB
from tests.processes import serving, until
from tests.service.api import NetworkApi, ok

_METHODS = ("gnetmine", "auto", "harmonic", "poisson", "heat_kernel", "spectral")
_SHAPES = {"dense": (40, 4), "sparse": (4, 4), "five classes": (5, 5), "many classes": (20, 32)}
"""The links for each object, and the classes."""


def _fill(network: NetworkApi, n_links: int, n_objects: int, n_classes: int) -> None:
    """Two types, with four links in five inside a planted class."""
    rng, n_each = np.random.default_rng(0), n_objects // 2 // n_classes * n_classes
    sources, targets = rng.integers(n_each, size=(2, n_links))
    targets += (sources % n_classes - targets % n_classes) * (rng.random(n_links) < 0.8)
    links = pl.DataFrame({"source": sources, "target": targets})
    ok(network.post("/links/x-y", links.write_csv(), source_type="x", target_type="y"))
    network.label("x", **{str(number): f"c{number % n_classes}" for number in range(20 * n_classes)})


def _measure(service, n_links: int, shapes: list[str], methods: list[str]) -> Iterator[list[object]]:
    for shape in shapes:
        links_per_object, n_classes = _SHAPES[shape]
        network = NetworkApi(service.http)
        _fill(network, n_links, n_links // links_per_object, n_classes)
        n_objects = sum(ok(network.get())["types"].values())
        for method in methods:
            estimate = ok(network.post("/estimates", {"method": method}))["memory_bytes"]
            network.run(method=method)
            worker = service.worker_pids()[-1]
            peak = peak_bytes(worker)
            sizes = (f"{n:,}" for n in (n_links, n_objects, n_classes, peak // MIB, estimate // MIB))
            yield [method, *sizes, f"{estimate / peak:.2f}"]
            os.kill(worker, signal.SIGKILL)
            until(lambda old=worker: service.worker_pids()[-1] != old)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--links", type=int, default=2_000_000)
    parser.add_argument("--shapes", nargs="+", choices=_SHAPES, default=list(_SHAPES))
    parser.add_argument("--methods", nargs="+", choices=_METHODS, default=_METHODS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving(f"sqlite:///{folder}/hinlabel.db") as service:
        header = ["method", "links", "objects", "classes", "peak MiB", "estimate MiB", "estimate / peak"]
        print_table(header, _measure(service, given.links, given.shapes, given.methods))


if __name__ == "__main__":
    main()
