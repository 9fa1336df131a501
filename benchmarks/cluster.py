"""One run on a local Dask cluster beside the same run in one process: ``python -m benchmarks.cluster``.

Every process is a real one on 127.0.0.1, and the database is PostgreSQL. The cap is ``RLIMIT_DATA``, which counts
all memory that a process has asked for, used or not.
"""

import argparse
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.files import Files
from benchmarks.machine import peak_bytes
from benchmarks.timing import duration, print_table
from hinlabel import Client, HinlabelError
from hinlabel.client.network import NetworkHandle
from hinlabel.client.run import RunHandle
from hinlabel.limits import GIB
from hinlabel.methods.options import parse_options
from hinlabel.networks.catalog import Catalog, RelationEntry, TypeEntry
from hinlabel.runs.memory import count_mirrors, estimate_memory_bytes
from hinlabel_core import Network
from hinlabel_core.synthetic import generate_bibliography
from tests.cluster import running_cluster
from tests.postgres import running_postgres
from tests.processes import running, serving, until

# For the model, from this benchmark's runs in one process and on two workers.
_CORE_SECONDS_PER_LINK = 0.72e-6
_SENT_BYTES_PER_SECOND = 0.4 * GIB


def gibibytes(n_bytes: float) -> str:
    return f"{n_bytes / GIB:,.2f} GiB"


def catalog_of(network: Network, scale: float = 1) -> Catalog:
    """The same shape, with every count multiplied."""
    types = {name: TypeEntry(n_objects=round(size * scale)) for name, size in network.sizes.items()}
    types["author"].class_counts = dict.fromkeys("abcd", 1)
    relations = {
        name: RelationEntry(source_type=r.source_type, target_type=r.target_type, n_links=round(r.n_links * scale))
        for name, r in network.relations.items()
    }
    return Catalog(types=types, relations=relations)


def modelled_traffic_bytes(catalog: Catalog, n_workers: int, n_iterations: int) -> float:
    """Each mirror goes both ways: 4 classes of 4 bytes an iteration, and about 14 times that for the rest of a run."""
    return n_workers * count_mirrors(catalog, catalog.relations, n_workers) * 2 * 16 * (n_iterations + 14)


@dataclass(frozen=True)
class Timed:
    run: RunHandle
    seconds: float
    loopback_bytes: int

    @classmethod
    def of(cls, network: NetworkHandle, **options: str) -> "Timed":
        began, n_bytes = time.perf_counter(), psutil.net_io_counters(pernic=True)["lo"].bytes_sent
        run = network.run(**options)
        return cls(run, time.perf_counter() - began, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - n_bytes)

    @property
    def solve_seconds(self) -> float:
        return self.run.state.diagnostics.seconds["solve"]


@dataclass(frozen=True)
class Bench:
    database_url: str
    network: NetworkHandle
    tiny: NetworkHandle
    catalog: Catalog
    method: str

    @contextmanager
    def worker(self, prepare: Callable[[], None] | None = None, **settings: object) -> Iterator[Callable[[], int]]:
        """Yield a function that gives the peak memory of the worker's process."""
        with running("worker", forked=True, prepare=prepare, database_url=self.database_url, **settings) as process:
            until(process.worker_pids)
            yield lambda: peak_bytes(process.worker_pids()[-1])

    def run(self, engine: str) -> Timed:
        self.tiny.run(method=self.method, engine=engine)  # compiles, and leaves the worker nothing of the large network
        return Timed.of(self.network, method=self.method, engine=engine, **self._afresh)

    @property
    def _afresh(self) -> dict[str, str]:
        return {"settings_from": "none"} if self.method == "auto" else {}

    def estimate(self, n_workers: int) -> str:
        options = parse_options({"method": self.method})
        return gibibytes(estimate_memory_bytes(options, self.catalog, n_members=n_workers))

    def scaling_rows(self, n_rounds: int) -> Iterator[list[str]]:
        """Local runs and runs on two workers take turns."""
        with running_cluster(2) as cluster, self.worker(dask_scheduler=cluster.address) as worker_peak:
            local, spread = zip(*((self.run("local"), self.run("dask")) for _ in range(n_rounds)), strict=True)
            yield self._row("one process, two threads", local, local, worker_peak(), 1)
            yield self._row("two Dask workers", spread, local, max(peak_bytes(w.pid) for w in cluster.workers), 2)
        with running_cluster(4) as cluster, self.worker(dask_scheduler=cluster.address):
            spread = [self.run("dask") for _ in range(n_rounds)]
            yield self._row("four Dask workers", spread, local, max(peak_bytes(w.pid) for w in cluster.workers), 4)

    def _row(self, name: str, runs: list[Timed], local: list[Timed], peak: int, n_workers: int) -> list[str]:
        ratio = statistics.median(a.solve_seconds / b.solve_seconds for a, b in zip(runs, local, strict=True))
        ours, theirs = (each[0].run.results("term")["scores"].struct.unnest().to_numpy() for each in (runs, local))
        n_iterations = runs[-1].run.state.diagnostics.iterations
        return [
            name,
            duration(statistics.median(run.solve_seconds for run in runs)),
            f"{ratio:.2f}",
            duration(statistics.median(run.seconds for run in runs)),
            f"{gibibytes(peak)} ({self.estimate(n_workers)})",
            f"{gibibytes(runs[-1].loopback_bytes - local[-1].loopback_bytes)} "
            f"({gibibytes(modelled_traffic_bytes(self.catalog, n_workers, n_iterations))})",
            str(n_iterations),
            f"{np.max(np.abs(ours - theirs).max(axis=1) / np.maximum(theirs.max(axis=1), 1e-300)):.0e}",
        ]

    def cap_rows(self, cap_bytes: int) -> Iterator[list[str]]:
        cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (cap_bytes, cap_bytes))
        with self.worker(cap):
            yield ["one process", self._outcome(), "", ""]
        with self.worker(cap, max_run_memory_bytes=2**50):
            yield ["the same, told to try anyway", self._outcome(), "", ""]
        with (
            running_cluster(4, memory_bytes=cap_bytes, prepare=cap) as cluster,
            self.worker(cap, dask_scheduler=cluster.address) as worker_peak,
        ):
            outcome = self._outcome()
            peaks = max(peak_bytes(worker.pid) for worker in cluster.workers), worker_peak()
            yield ["four Dask workers", outcome, *map(gibibytes, peaks)]

    def _outcome(self) -> str:
        try:
            return f"succeeded on the engine {self.network.run(method=self.method).state.parameters['engine']}"
        except HinlabelError as error:
            return f"failed: {error}"


def filled(client: Client, name: str, n_links: int) -> tuple[NetworkHandle, Network]:
    generated, network = generate_bibliography(n_links), client.network(name)
    with tempfile.TemporaryDirectory() as folder:
        files = Files.write(generated, Path(folder))
        for path in files.links:
            network.add_links(path.stem, path, *path.stem.split("-"))
        network.add_labels("author", files.labels)
    return network, generated.network


def model_rows(shape: Network) -> Iterator[list[str]]:
    for n_links, n_workers in [(10**9, 4), (10**9, 16), (10**10, 32), (10**10, 128)]:
        catalog = catalog_of(shape, n_links / shape.n_links)
        memory = estimate_memory_bytes(parse_options({"method": "gnetmine"}), catalog, n_members=n_workers)
        traffic = modelled_traffic_bytes(catalog, n_workers, 25) / n_workers
        minutes = (_CORE_SECONDS_PER_LINK * n_links / n_workers / 8 + traffic / _SENT_BYTES_PER_SECOND) / 60
        yield [f"{n_links:,}", str(n_workers), gibibytes(memory), gibibytes(traffic), f"{minutes:.0f}"]


def main(given: argparse.Namespace) -> None:
    with ExitStack() as stack:
        url = stack.enter_context(running_postgres()).new_database()
        client = stack.enter_context(Client(stack.enter_context(serving(url, workers=0)).url))
        network, shape = filled(client, "large", given.links)
        bench = Bench(url, network, filled(client, "tiny", 2_000)[0], catalog_of(shape), given.method)
        model = list(model_rows(shape))
        del shape
        header = ["", "solve", "times as long", "whole run", "peak (estimate)", "traffic (model)", "iterations"]
        print_table([*header, "largest difference"], bench.scaling_rows(given.rounds))
        if given.cap_gib:
            header = [f"under a cap of {given.cap_gib} GiB", "outcome", "a Dask worker's peak", "the coordinator's"]
            print_table(header, bench.cap_rows(round(given.cap_gib * GIB)))
        print_table(["links (model)", "workers", "memory of each", "sent by each", "minutes, with 8 cores each"], model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=50_000_000)
    parser.add_argument("--method", choices=["gnetmine", "harmonic", "auto"], default="gnetmine")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cap-gib", type=float, default=2.5, help="0 leaves this part out")
    main(parser.parse_args())
