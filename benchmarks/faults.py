"""Kills API processes, workers and PostgreSQL at random, under load, and checks that nothing is lost or half done.

    python -m benchmarks.faults --kills 100 [--database postgresql]

Writers race to make each next version of one network, with If-Match. What a version holds follows from its number, so
every read and every run's result can be checked, even after a write whose answer never came.
"""

import argparse
import io
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

import httpx
import polars as pl
from sqlalchemy import func, select

from hinlabel.db import segments, tables
from hinlabel.db.migrate import opened_database
from tests.postgres import Postgres, free_port, running_postgres
from tests.processes import running, until

_N_SPOKES = 20_000
_PATH = "/v1/networks/kept"
_LINKS = "/links/r?source_type=x&target_type=y"
_MOST_SECONDS = 3600


@dataclass(frozen=True)
class Version:
    """Each x is linked to y0 by a weight w, and to y1 by 1. Its harmonic score for y0's class is w / (w + 1).

    Writes go round: all the links, the labels, one link, and the deletion of one object.
    """

    number: int

    @property
    def phase(self) -> int:
        return (self.number - 1) % 4

    @property
    def label(self) -> str:
        return f"c{self.number - (self.number - 2) % 4}"

    def write(self) -> tuple[str, str]:
        if self.phase == 0:
            return _LINKS, self.links().write_csv()
        return [
            ("/labels/y", f"id,label\ny0,{self.label}\ny1,other\n"),
            (_LINKS, f"source,target,weight\nx0,y0,{self.number}\n"),
            ("/objects/x/delete", "id\nx1\n"),
        ][self.phase - 1]

    def weights(self) -> pl.DataFrame:
        spokes = pl.select(source=pl.format("x{}", pl.int_range(_N_SPOKES)))
        is_raised, base = (pl.col("source") == "x0") & (self.phase >= 2), self.number - self.phase
        spokes = spokes.with_columns(weight=base + 2.0 * is_raised)
        return spokes.filter((pl.col("source") != "x1") | (self.phase < 3)).sort("source")

    def links(self) -> pl.DataFrame:
        weights = self.weights().select("source", target=pl.lit("y0"), weight="weight")
        return pl.concat([weights, weights.with_columns(target=pl.lit("y1"), weight=1.0)]).sort("source", "target")


class OutageError(Exception):
    """The request may or may not have taken effect."""


class Load:
    """The callers. Each public method is one step that a thread repeats."""

    def __init__(self, http: httpx.Client, ports: list[int]) -> None:
        self._http, self._ports = http, ports
        self.acknowledged = [0]
        self.kept_runs: dict[str, dict] = {}
        self.counts: Counter[str] = Counter()

    def write(self) -> None:
        version = Version(self._version() + 1)
        path, body = version.write()
        headers = {"content-type": "text/csv", "if-match": str(version.number - 1)}
        if (reply := self._send("POST", _PATH + path, 409, 412, content=body, headers=headers)).is_success:
            assert reply.json()["version"] == version.number
            self.acknowledged.append(version.number)

    def read(self) -> None:
        first = self._version()
        links = self._table(f"{_PATH}/links/r").sort("source", "target")
        assert any(links.equals(Version(n).links()) for n in range(first, self._version() + 1)), "a partial write"
        self.counts["whole reads checked"] += 1

    def churn(self) -> None:
        """Fill and delete another network."""
        path, body = Version(1).write()
        self._send("PUT", "/v1/networks/passing")
        self._send("POST", "/v1/networks/passing" + path, 404, content=body, headers={"content-type": "text/csv"})
        self._send("DELETE", "/v1/networks/passing", 404)
        time.sleep(0.5)

    def run(self) -> None:
        floor, headers = max(self.acknowledged), {"idempotency-key": uuid4().hex}
        run = self.insist(lambda: self._send("POST", f"{_PATH}/runs", json={"method": "harmonic"}, headers=headers))
        path = f"{_PATH}/runs/{run.json()['id']}"
        run = self.insist(lambda: self._send("GET", f"{path}?wait=300")).json()
        assert run["network_version"] >= floor
        if run["status"] == "succeeded":
            self.insist(lambda: self._check_result(run))
        else:
            assert (run["status"], run["n_starts"]) == ("failed", 3), run
            assert run["error"]["code"] in ("run_failed", "unavailable"), run
        self.counts[f"runs {run['status']}"] += 1
        self.counts["runs started again"] += run["n_starts"] > 1
        if int(run["id"]) % 4 == 1:
            self.kept_runs[run["id"]] = run
        else:
            self.insist(lambda: self._send("DELETE", path, 404))

    def set_up(self) -> None:
        self.insist(lambda: self._send("PUT", _PATH))
        until(lambda: self.insist(self.write) or max(self.acknowledged) >= 2)

    def check_at_rest(self) -> None:
        """No version was given out twice, and no run was doubled or has ended anew."""
        assert len(set(self.acknowledged)) == len(self.acknowledged), "an acknowledged write was lost"
        self.read()
        listed = self._send("GET", f"{_PATH}/runs?limit=10000").json()["items"]
        assert {run["id"]: run for run in listed} == self.kept_runs
        for run in listed:
            if run["status"] == "succeeded":
                self._check_result(run)

    def delete_networks(self) -> None:
        for path in (_PATH, "/v1/networks/passing"):
            self._send("DELETE", path, 404)

    def insist(self, step):
        for _ in range(2000):
            with suppress(OutageError):
                return step()
        raise AssertionError("the service never came back")

    def _check_result(self, run: dict) -> None:
        version = Version(run["network_version"])
        page = self._send("GET", f"{_PATH}/runs/{run['id']}/results/x?id=x0&id=x1&id=x{_N_SPOKES - 1}").json()
        weights = dict(version.weights().filter(pl.col("source").is_in(["x0", "x1", f"x{_N_SPOKES - 1}"])).rows())
        assert {item["id"] for item in page["items"]} == set(weights)
        for item in page["items"]:
            weight = weights[item["id"]]
            assert abs(item["scores"][version.label] - weight / (weight + 1)) < 1e-6, (run, item)

    def _version(self) -> int:
        floor = max(self.acknowledged)
        version = self._send("GET", _PATH).json()["version"]
        assert version >= floor, "an acknowledged write was lost"
        return version

    def _table(self, path: str) -> pl.DataFrame:
        return pl.read_parquet(io.BytesIO(self._send("GET", f"{path}?format=parquet").content))

    def _send(self, method: str, path: str, *allowed: int, **options) -> httpx.Response:
        with suppress(httpx.NetworkError, httpx.RemoteProtocolError):
            reply = self._http.request(method, f"http://127.0.0.1:{random.choice(self._ports)}{path}", **options)
            if reply.status_code != 503:
                assert reply.is_success or reply.status_code in allowed, (method, path, reply.text)
                return reply
        time.sleep(0.1)
        raise OutageError


def _prepare(folder: str) -> None:
    """Make a write of 40,000 links take several transactions, as one of many millions does."""
    segments._STAGE_BYTES = 2**16
    tempfile.tempdir = folder  # a killed process leaves its uploads behind


class Fleet:
    """Two API processes and two workers. Each that is killed is started again."""

    def __init__(self, stack: ExitStack, url: str, rng: random.Random) -> None:
        self._stack, self._url, self._rng = stack, url, rng
        self._prepare = partial(_prepare, stack.enter_context(tempfile.TemporaryDirectory()))
        self.ports = [free_port(), free_port()]
        self._apis = [self._start_api(port) for port in self.ports]
        self._workers = [self._start("worker") for _ in range(2)]

    def kill_api(self) -> None:
        index = self._rng.randrange(2)
        until(lambda: "Uvicorn running" in self._apis[index].log)
        self._pause()
        self._apis[index].kill()
        self._apis[index] = self._start_api(self.ports[index])

    def kill_worker(self) -> None:
        """Kill a worker that has begun to take runs: the whole of it, or only the process that computes."""
        worker = self._rng.choice(until(lambda: [worker for worker in self._workers if _busy_child(worker)]))
        self._pause()
        if self._rng.random() < 0.5 and (child := _busy_child(worker)):
            os.kill(child, signal.SIGKILL)
        else:
            worker.kill()
            self._workers[self._workers.index(worker)] = self._start("worker")

    def restart_database(self, postgres: Postgres) -> None:
        """A process that cannot reach the database when it starts exits, so wait for those that are starting."""
        until(lambda: all("Uvicorn running" in api.log for api in self._apis))
        until(lambda: all("is starting" in worker.log for worker in self._workers))
        self._pause()
        postgres.control("restart", "immediate")

    def _pause(self) -> None:
        time.sleep(self._rng.uniform(0.05, 0.7))

    def _start_api(self, port: int):
        return self._start("serve", "--port", str(port), "--workers", "0")

    def _start(self, *arguments: str):
        command = running(*arguments, forked=True, prepare=self._prepare, database_url=self._url, lease_seconds=2)
        return self._stack.enter_context(command)


def _busy_child(worker) -> int | None:
    for pid in worker.worker_pids()[-1:]:
        if f"process {pid} starts run" in worker.log and Path(f"/proc/{pid}").exists():
            return pid
    return None


def survive_kills(url: str, n_kills: int, *, postgres: Postgres | None = None, seed: int = 0) -> Counter[str]:
    """Raise AssertionError if a promise is broken. Otherwise count what happened."""
    rng, over, deadline = random.Random(seed), threading.Event(), time.monotonic() + _MOST_SECONDS

    def repeat(step) -> None:
        while not over.is_set() and time.monotonic() < deadline:
            with suppress(OutageError):
                step()
            time.sleep(0.05)

    with ExitStack() as stack:
        fleet = Fleet(stack, url, rng)
        load = Load(stack.enter_context(httpx.Client(timeout=400)), fleet.ports)
        load.set_up()
        faults = {"workers killed": fleet.kill_worker, "API processes killed": fleet.kill_api}
        cycle = ["workers killed", *["API processes killed"] * 3]
        if postgres:
            faults["database restarts"] = lambda: fleet.restart_database(postgres)
            cycle.insert(2, "database restarts")
        steps = [load.write, load.write, load.read, load.churn, load.run, load.run]
        with ThreadPoolExecutor(len(steps)) as pool:
            callers = [pool.submit(repeat, step) for step in steps]
            try:
                for name in rng.sample((cycle * n_kills)[:n_kills], n_kills):
                    if not any(caller.done() for caller in callers):
                        faults[name]()
                        load.counts[name] += 1
            finally:
                over.set()
        for caller in callers:
            caller.result()
        load.insist(load.check_at_rest)
        _check_space(url, load)
    return load.counts + Counter({"writes acknowledged": len(load.acknowledged) - 1})


def _check_space(url: str, load: Load) -> None:
    with opened_database(url) as database:

        def count_swept() -> tuple[int, ...]:
            segments.sweep(database)
            with database.reading() as connection:
                counts = (select(func.count()).select_from(table) for table in (tables.segments, tables.placements))
                return tuple(map(connection.scalar, counts))

        until(lambda: len(set(count_swept())) == 1, 30)  # every segment is placed, so none is left staged
        load.insist(load.delete_networks)
        assert count_swept() == (0, 0)
        if database.is_sqlite:
            until(lambda: count_swept() and Path(database.url.database).stat().st_size < 2**21, 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres()) if given.database == "postgresql" else None
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = postgres.new_database() if postgres else f"sqlite:///{folder}/hinlabel.db"
        for name, count in sorted(survive_kills(url, given.kills, postgres=postgres, seed=given.seed).items()):
            print(f"{count:>6,} {name}")


if __name__ == "__main__":
    main()
