"""A running service with generated networks in it, and the measurements that several parts make on one."""

import http.client
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from benchmarks.files import Files
from benchmarks.machine import settle
from benchmarks.report import Row, compared
from benchmarks.timing import Call, links, race
from hinlabel import Client
from hinlabel.client.network import NetworkHandle
from hinlabel_core.synthetic import Bibliography, generate_bibliography
from tests.postgres import running_postgres
from tests.processes import Process, serving

_TINY_LINKS = 2_000
_N_READS, _N_EDITS = 1_000, 100


@dataclass(frozen=True, eq=False)
class Sample:
    """A generated network, its files, and the name under which a service holds it."""

    name: str
    generated: Bibliography
    files: Files

    @classmethod
    def write(cls, name: str, n_links: float, folder: Path, **style: bool) -> "Sample":
        generated = generate_bibliography(max(round(n_links), _TINY_LINKS))
        return cls(name, generated, Files.write(generated, folder / name, **style))

    @property
    def size(self) -> str:
        return links(self.generated.network.n_links)

    @property
    def path(self) -> str:
        return f"/v1/networks/{self.name}"

    @property
    def run_path(self) -> str:
        return f"{self.path}/runs/latest"

    def ids(self, type_name: str, n_wanted: int, *, seed: int = 0) -> list[str]:
        """Random linked objects, each of them once before any comes again. For files with short ids."""
        network = self.generated.network
        members = np.flatnonzero(network.is_linked[network.rows[type_name]])
        drawn = np.random.default_rng(seed).choice(members, min(n_wanted, len(members)), replace=False)
        return [f"{type_name}/{member}" for member in np.resize(drawn, n_wanted)]

    def newcomers(self, n_wanted: int) -> list[list[dict[str, Any]]]:
        """Bodies for predictions: a new paper with a link of each kind."""
        ends = [
            [{"relation": f"paper-{name}", "target": target} for target in self.ids(name, n_wanted)]
            for name in ("author", "term", "venue")
        ]
        return [[{"id": "new", "links": list(own)}] for own in zip(*ends, strict=True)]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hinlabel-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def databases(kind: str) -> Iterator[Callable[[], str]]:
    """Give a function that makes an empty database, and returns its address."""
    if kind == "PostgreSQL":
        with running_postgres() as server:
            yield server.new_database
    else:
        with scratch() as folder:
            numbers = count()
            yield lambda: f"sqlite:///{folder}/{next(numbers)}.db"


class Service:
    """``hinlabel serve`` with its default settings, except that it takes any number of requests a second."""

    def __init__(self, process: Process, client: Client, connection: http.client.HTTPConnection, tiny: Sample) -> None:
        self.process, self.client, self.tiny = process, client, tiny
        self._connection, self._answered_at = connection, 0.0

    @classmethod
    @contextmanager
    def start(cls, database_url: str) -> Iterator["Service"]:
        with ExitStack() as stack:
            process = stack.enter_context(serving(database_url, max_requests_per_second=1e6))
            connection = stack.enter_context(closing(http.client.HTTPConnection(urlsplit(process.url).netloc)))
            tiny = Sample.write("tiny", _TINY_LINKS, stack.enter_context(scratch()))
            service = cls(process, stack.enter_context(Client(process.url)), connection, tiny)
            service.fill(tiny)
            yield service

    def request(self, path: str, body: Any = None, *, method: str | None = None) -> bytes:
        """Through the lightest client there is. A body of bytes is CSV, and any other goes as JSON."""
        if time.monotonic() - self._answered_at > 2:  # the server drops an idle connection
            self._connection.close()
        headers = {"content-type": "text/csv" if isinstance(body, bytes) else "application/json"}
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        self._connection.request(method or ("GET" if body is None else "POST"), path, content, headers)
        response = self._connection.getresponse()
        reply, self._answered_at = response.read(), time.monotonic()
        assert response.status in (200, 201), reply
        return reply

    def requests(self, paths: list[str]) -> Call:
        """A call that asks for the next path, and checks that it got a result."""
        pending = iter(paths)

        def ask() -> None:
            assert b'"scores"' in self.request(next(pending))

        return ask

    def fill(self, sample: Sample, name: str | None = None) -> NetworkHandle:
        network = self.client.network(name or sample.name)
        for path in sample.files.links:
            network.add_links(path.stem, path, *path.stem.split("-"))
        network.add_labels("author", sample.files.labels)
        return network

    def run(self, sample: Sample, method: str = "gnetmine") -> None:
        """From the request to a result that can be read."""
        run = json.loads(self.request(f"{sample.path}/runs?wait=3600", {"method": method}))
        assert run["status"] == "succeeded", run
        self.request(f"{sample.run_path}/results/author?limit=1")

    def forget(self) -> None:
        """Make the worker drop the matrices of its last run."""
        self.run(self.tiny)

    def read_rows(self, table: str, sample: Sample) -> Iterator[Row]:
        """Random ids and random pages, after as many others that warm the server."""
        results, n_pages = f"{sample.run_path}/results/paper", sample.generated.network.sizes["paper"] // 100
        pages = np.random.default_rng(0).integers(n_pages, size=2 * _N_READS)
        for what, target, queries in [
            ("a look-up by id", 0.5, [f"id={paper}" for paper in sample.ids("paper", 2 * _N_READS)]),
            ("a sorted page of 100", 0.25, [f"sort=confidence&limit=100&cursor={100 * page}" for page in pages]),
        ]:
            ours = self.requests([f"{results}?{query}" for query in queries])
            rivals = {"ours": ours, "theirs": lambda: self.request("/healthz")}
            settle()
            race(rivals, n_rounds=_N_READS)
            timings = race(rivals, n_rounds=_N_READS).values()
            yield compared(table, f"{what}, {sample.size}", "an empty route", *timings, target)

    def edit_rows(self, table: str, sample: Sample) -> Iterator[Row]:
        """On both networks, the edits are to random objects that are there already."""

        def editor(held: Sample, what: str) -> Call:
            papers, authors = held.ids("paper", _N_EDITS), held.ids("author", _N_EDITS, seed=1)
            if what == "link":
                rows = iter([{"source": a, "target": b} for a, b in zip(papers, authors, strict=True)])
                return lambda: self.request(f"{held.path}/links/paper-author", [next(rows)])
            rows = iter([{"id": paper, "label": "area-0"} for paper in papers])
            return lambda: self.request(f"{held.path}/labels/paper", [next(rows)])

        for what in ("link", "label"):
            settle()
            timings = race({"ours": editor(sample, what), "theirs": editor(self.tiny, what)}, n_rounds=_N_EDITS)
            yield compared(table, f"adding one {what}, {sample.size}", f"on {self.tiny.size}", *timings.values(), 0.5)


def python(*arguments: object) -> None:
    """Run a new interpreter to its end."""
    ended = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
