"""A service under random kills, with a full disk, with runs that do not end, and with its database away."""

import os
import resource
import signal
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks.faults import survive_kills
from hinlabel.db.migrate import opened_database
from tests.postgres import running_postgres
from tests.processes import running, serving, until
from tests.service.api import NetworkApi, ok, problem
from tests.service.test_faults import ENDLESS, filled, is_gone, started


@pytest.fixture
def postgres(request):
    """A server of the test's own, to restart. None on SQLite."""
    with ExitStack() as stack:
        is_wanted = request.config.getoption("database") == "postgresql"
        yield stack.enter_context(running_postgres()) if is_wanted else None


def random_links(n_objects, n_links):
    ends = np.random.default_rng(0).integers(n_objects, size=(2, n_links))
    return pl.DataFrame({"source": ends[0], "target": ends[1]}).write_csv()


def test_nothing_is_lost_through_random_kills(new_database_url, postgres):
    counts = survive_kills(postgres.new_database() if postgres else new_database_url(), 5, postgres=postgres)

    assert min(counts["writes acknowledged"], counts["whole reads checked"], counts["runs succeeded"]) > 0


def test_processes_that_start_together_share_a_new_database_and_show_a_missing_worker(new_database_url):
    url = new_database_url()
    with ExitStack() as stack:
        commands = [running("keys", "list", forked=True, database_url=url) for _ in range(4)]
        others = [stack.enter_context(command) for command in commands]
        service = stack.enter_context(serving(url, forked=True, workers=0))

        assert [other.popen.wait(60) for other in others] == [0] * 4, [other.log for other in others]
        assert "No worker" in problem(service.http.get("/readyz"), 503, "unavailable")


def test_a_run_ends_at_the_time_limit_or_its_third_death_and_the_queue_goes_on(new_database_url):
    url = new_database_url()
    with serving(url, forked=True, workers=0) as api:
        network = filled(api.http)
        with running("worker", forked=True, database_url=url, max_run_seconds=0.5, lease_seconds=2):
            overdue = ok(network.post("/runs", ENDLESS, wait=300))
            assert (overdue["status"], overdue["n_starts"]) == ("failed", 1)
            assert "time limit" in overdue["error"]["detail"]
            assert ok(api.http.get("/readyz"))["n_workers"] == 1
        until(lambda: api.http.get("/readyz").status_code == 503)

        with running("worker", forked=True, database_url=url) as worker:
            deadly = started(network, ENDLESS)
            for start in (1, 2, 3):
                until(lambda start=start: ok(network.get(f"/runs/{deadly}"))["n_starts"] == start)
                os.kill(worker.worker_pids()[-1], signal.SIGKILL)
            network.run(method="gnetmine")
            assert "died 3 times" in ok(network.get(f"/runs/{deadly}"))["error"]["detail"]


def test_cancelling_stops_a_factorisation(service, network):
    ok(network.post("/links/x-x", random_links(15_000, 300_000), source_type="x", target_type="x"))
    network.label("x", **{"0": "a", "1": "b"})
    run, worker = started(network, {"method": "gnetmine", "solver": "closed_form"}), service.worker_pids()[-1]
    until(lambda: resident_bytes(worker) > 2**30)  # the dense matrix is being worked on

    ok(network.post(f"/runs/{run}/cancel"))

    until(lambda: is_gone(worker))
    network.run(method="gnetmine")
    assert ok(network.get(f"/runs/{run}"))["status"] == "cancelled"


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()


def test_a_full_disk_gives_a_clear_error_and_harms_nothing(tmp_path):
    """A cap on the size of the process's files stands in for the disk."""
    url, types = f"sqlite:///{tmp_path}/hinlabel.db", {"source_type": "x", "target_type": "x"}
    with serving(url, forked=True, workers=0) as service:
        network = NetworkApi(service.http)
        network.link("x-x", "a-b")
        before, unlimited = ok(network.get()), resource.RLIM_INFINITY
        resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (2**20, unlimited))
        too_long_to_receive, too_long_to_store = random_links(10**6, 200_000), random_links(10**6, 70_000)

        assert "disk is full" in problem(network.post("/links/x-x", too_long_to_receive, **types), 503, "unavailable")
        assert "database" in problem(network.post("/links/x-x", too_long_to_store, **types), 503, "unavailable")

        assert (ok(network.get()), len(network.all("/links/x-x"))) == (before, 1)
        resource.prlimit(service.popen.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert ok(network.post("/links/x-x", too_long_to_store, **types))["version"] == before["version"] + 1
    with opened_database(url) as database, database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def test_the_service_outlasts_its_database(postgres):
    if postgres is None:
        pytest.skip("SQLite has no server to stop")
    with serving(postgres.new_database(), forked=True) as service:
        network = filled(service.http)

        postgres.control("stop", "immediate")
        for reply in (network.get(), network.post("/runs"), service.http.get("/readyz")):
            problem(reply, 503, "unavailable")
        ok(service.http.get("/healthz"))
        postgres.control("start")

        network.run(method="gnetmine")
        assert "Traceback" not in service.log
