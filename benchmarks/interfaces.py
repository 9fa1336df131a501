"""Each feature through HTTP, the client and the command line: ``python -m benchmarks.interfaces [--database ...]``."""

import argparse
import http.client
import io
import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from benchmarks.files import Files
from benchmarks.rivals import link_table, scipy_script
from benchmarks.tasks import DATA
from benchmarks.timing import Timing, duration, print_table, race
from hinlabel import Client
from hinlabel.client.network import NetworkHandle
from hinlabel_core.synthetic import Bibliography, generate_bibliography
from tests.postgres import running_postgres
from tests.processes import serving

Row = list[str]
HEADER = ["what", "hinlabel", "beside", "its time", "times as fast"]


def row(what: str, beside: str, ours: Callable[[], Any], theirs: Callable[[], Any], n_rounds: int) -> Row:
    return compared(what, beside, *race({"ours": ours, "theirs": theirs}, n_rounds=n_rounds).values())


def compared(what: str, beside: str, ours: Timing, theirs: Timing) -> Row:
    return [what, duration(ours.median), beside, duration(theirs.median), f"{ours.speedup_over(theirs):.2f}"]


def fill(network: NetworkHandle, files: Files) -> NetworkHandle:
    for path in files.links:
        network.add_links(path.stem, path, *path.stem.split("-"))
    network.add_labels("author", files.labels)
    return network


class Bench:
    """One service that holds a large network and a tiny one."""

    def __init__(self, url: str, generated: Bibliography, files: Files, n_rounds: int) -> None:
        self.client, self.generated, self.files, self.n_rounds = Client(url), generated, files, n_rounds
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)  # the lightest client there is
        self.large, self.tiny = fill(self.client.network("large"), files), self.client.network("tiny")
        self.tiny.add_links("paper-author", [("paper/0", "author/0")], "paper", "author")
        self.rng, self.answered_at = np.random.default_rng(0), 0.0

    def request(self, path: str, body: str | None = None) -> bytes:
        if time.monotonic() - self.answered_at > 2:  # the server drops an idle connection
            self.connection.close()
        self.connection.request("POST" if body else "GET", path, body, {"content-type": "application/json"})
        response = self.connection.getresponse()
        content, self.answered_at = response.read(), time.monotonic()
        assert response.status == 200, content
        return content

    def some(self, type_name: str) -> str:
        """The id of a random linked object."""
        if type_name == "paper":
            return f"paper/{self.rng.integers(self.generated.network.sizes['paper'])}"
        return f"{type_name}/{self.rng.choice(self.generated.network.relations[f'paper-{type_name}'].weights.indices)}"

    def gnetmine(self) -> None:
        self.request("/v1/networks/large/runs?wait=3600", '{"method": "gnetmine"}')
        self.request("/v1/networks/large/runs/latest/results/author?limit=1")

    def runs(self) -> Iterator[Row]:
        first, second = race({"first": self.gnetmine, "second": self.gnetmine}, n_rounds=1).values()
        yield compared("the first run after `serve` is ready", "the second", first, second)
        network = self.generated.network
        links = [
            (sources, targets + network.rows[relation.target_type].start)
            for relation in network.relations.values()
            for sources, targets in [relation.weights.nonzero()]
        ]
        denominators = np.repeat([0.7, 0.3, 0.3, 0.3], list(network.sizes.values()))
        known = network.stack_labels({"author": self.generated.draw_labels("author", 20)})
        self.tiny.add_labels("author", {"author/0": "area-0"})

        def script() -> None:
            scipy_script.classify(links, denominators, known)
            self.tiny.run(method="gnetmine")  # so that the worker has nothing of the large network at hand

        yield row("a stored run, to a readable result", "a SciPy script", self.gnetmine, script, self.n_rounds)

    def reads(self) -> Iterator[Row]:
        self.gnetmine()
        run = "/v1/networks/large/runs/latest"

        def look_up() -> None:
            self.request(f"{run}/results/paper?id={self.some('paper')}")

        def page() -> None:
            self.request(f"{run}/results/paper?sort=confidence&cursor={100 * self.rng.integers(10)}")

        def predict() -> None:
            links = (
                f'{{"relation": "paper-{name}", "target": "{self.some(name)}"}}' for name in ("author", "term", "venue")
            )
            self.request(f"{run}/predictions/paper", f'[{{"id": "new", "links": [{",".join(links)}]}}]')

        for what, call in [("a look-up by id", look_up), ("a sorted page of 100", page)]:
            yield row(what, "an empty route", call, lambda: self.request("/healthz"), 1000)
        yield row("a top list", "a look-up by id", lambda: self.request(f"{run}/top/term?label=area-0"), look_up, 300)
        yield row("a prediction", "a look-up by id", predict, look_up, 300)
        explain = race({"ours": lambda: self.request(f"{run}/explanations/paper?id={self.some('paper')}")}, n_rounds=5)
        solve = self.large.get_run().state.diagnostics.seconds["solve"]
        yield compared("an explanation", "the run's solve", explain["ours"], Timing([solve] * 5, None))
        yield from self.downloads()

    def downloads(self) -> Iterator[Row]:
        frame = self.large.get_run().results("paper")
        for name, write in [("parquet", frame.write_parquet), ("arrow", frame.write_ipc), ("csv", None)]:
            write = write or frame.unnest("confidences", "scores", separator=".").write_csv
            path = f"/v1/networks/large/runs/latest/results/paper?format={name}"
            ours, theirs = lambda path=path: self.request(path), lambda write=write: write(io.BytesIO())
            yield row(f"all papers' results as {name}", "Polars writing the frame", ours, theirs, self.n_rounds)

    def edits(self) -> Iterator[Row]:
        for what, path, body in [
            (
                "link",
                "links/paper-author",
                lambda: f'[{{"source": "{self.some("paper")}", "target": "{self.some("author")}"}}]',
            ),
            ("label", "labels/paper", lambda: f'[{{"id": "{self.some("paper")}", "label": "area-0"}}]'),
        ]:
            ours, theirs = (
                lambda name=name, path=path, body=body: self.request(f"/v1/networks/{name}/{path}", body())
                for name in ("large", "tiny")
            )
            yield row(f"adding one {what}", "the same on a tiny network", ours, theirs, 100)

    def reruns(self) -> Iterator[Row]:
        def rerun() -> None:
            areas = self.generated.areas["author"]
            ids = [self.some("author") for _ in range(10)]
            self.large.add_labels("author", {name: f"area-{areas[int(name.split('/')[1])]}" for name in ids})
            assert self.large.run().state.parameters["settings_from"]

        cold, warm = race(
            {"cold": lambda: self.large.run(settings_from="none"), "warm": rerun}, n_rounds=self.n_rounds
        ).values()
        yield compared("`auto` again after ten new labels", "its cold run", warm, cold)

    def imports(self, new_database_url: Callable[[], str]) -> Iterator[Row]:
        names = (f"import{number}" for number in itertools.count())
        yield row(
            "a CSV import through the client",
            "bulk-loading an indexed table",
            lambda: fill(self.client.network(next(names)), self.files),
            lambda: link_table.bulk_load(new_database_url(), self.files.links),
            self.n_rounds,
        )


def classify_row(what: str, files: Files, folder: Path, n_rounds: int) -> Row:
    ours = ["-m", "hinlabel", "classify", *files.links, f"--labels=author={files.labels}", "--method=gnetmine"]
    theirs = [
        Path(__file__).parent / "rivals/pandas_script.py",
        folder / "theirs",
        "author",
        files.labels,
        *files.links,
    ]
    calls = [
        lambda command=command: subprocess.run([sys.executable, *command], check=True, capture_output=True)
        for command in ([*ours, f"--out={folder / 'ours'}"], theirs)
    ]
    return row(f"`hinlabel classify`, {what}", "a pandas and scikit-learn script", *calls, n_rounds)


def rows(n_links: int, database: str, parts: list[str], n_rounds: int) -> Iterator[Row]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        generated, numbers = generate_bibliography(n_links), itertools.count()
        files = Files.write(generated, folder)
        if "classify" in parts:
            yield classify_row(f"{n_links:,} links", files, folder, n_rounds)
            if (dblp := DATA / "dblp-six-area").exists():
                yield classify_row("dblp", Files(sorted(dblp.glob("*.csv")), dblp / "known/author-0.csv"), folder, 5)
        new_url = lambda: f"sqlite:///{folder}/{next(numbers)}.db"  # noqa: E731
        if database == "postgresql":
            new_url = stack.enter_context(running_postgres()).new_database
        if set(parts) - {"classify"}:
            bench = Bench(stack.enter_context(serving(new_url())).url, generated, files, n_rounds)
            for part in ("runs", "reads", "reruns", "edits", "imports"):
                if part in parts:
                    yield from bench.imports(new_url) if part == "imports" else getattr(bench, part)()


if __name__ == "__main__":
    all_parts = ["classify", "runs", "reads", "reruns", "edits", "imports"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--links", type=int, default=10_000_000)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--parts", nargs="+", choices=all_parts, default=all_parts)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    print_table(HEADER, rows(given.links, given.database, given.parts, given.rounds))
