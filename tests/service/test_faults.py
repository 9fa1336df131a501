"""Real processes that are killed, frozen and stopped."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hinlabel.demo import Demo
from tests.processes import running, serving, until
from tests.service.api import NetworkApi, ok, problem

# Small label weights need thousands of iterations, which keeps a worker busy for a second or for minutes.
SLOW = {"method": "gnetmine", "label_weights": 2e-5}
ENDLESS = {"method": "gnetmine", "label_weights": 2e-9, "tolerance": 1e-12}


def filled(http, name=None):
    return NetworkApi(http, name).fill(Demo.generate(100_000))


def started(network, options):
    run = ok(network.post("/runs", options))["id"]
    until(lambda: ok(network.get(f"/runs/{run}"))["status"] == "running")
    return run


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_serve_replaces_a_killed_worker_and_the_run_ends_on_its_own_version(service):
    network = filled(service.http)
    expected = network.results("venue", network.run(**SLOW)["id"])
    run = started(network, SLOW)

    os.kill(service.worker_pids()[-1], signal.SIGKILL)
    network.label("venue", **dict.fromkeys(expected, "later"))

    ended = ok(network.get(f"/runs/{run}", wait=300))
    assert (ended["status"], ended["n_starts"]) == ("succeeded", 2)
    assert network.results("venue", run) == expected


def test_a_running_run_shows_progress_and_cancelling_frees_its_worker(service):
    network = filled(service.http)
    run = started(network, ENDLESS)
    waiting = ok(network.post("/runs", ENDLESS))["id"]
    until(lambda: 0 < ok(network.get(f"/runs/{run}"))["progress"] < 1)

    for name in (waiting, run, run):
        assert ok(network.post(f"/runs/{name}/cancel"))["status"] == "cancelled"

    network.run(method="gnetmine")
    assert [item["status"] for item in network.all("/runs")] == ["succeeded", "cancelled", "cancelled"]
    problem(network.get(f"/runs/{run}/results/paper"), 409, "no_result")


def test_deleting_a_network_under_its_run_frees_the_worker(service):
    doomed, other = filled(service.http), filled(service.http)
    started(doomed, ENDLESS)

    ok(doomed.delete())

    assert other.run(method="gnetmine")["n_starts"] == 1


def test_writers_at_the_same_time_lose_nothing(network):
    with ThreadPoolExecutor(8) as pool:
        writes = list(pool.map(lambda n: network.link("x-x", f"hub-n{n}"), range(40)))

    assert sorted(write["version"] for write in writes) == list(range(1, 41))
    assert len(network.all("/links/x-x")) == 40


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_another_worker_takes_over_from_one_that_is_killed_or_frozen(new_database_url, fault):
    settings = {"database_url": new_database_url(), "lease_seconds": 1.5, "forked": True}
    with running("worker", **settings) as first, serving(workers=0, **settings) as api:
        network = filled(api.http)
        run = started(network, SLOW)
        first.signal_all(fault)

        with running("worker", **settings):
            ended = ok(network.get(f"/runs/{run}", wait=300))

        assert (ended["status"], ended["n_starts"]) == ("succeeded", 2)
        if fault == signal.SIGSTOP:
            first.signal_all(signal.SIGCONT)
            network.run(method="gnetmine")
            assert ok(network.get(f"/runs/{run}")) == ended


def test_everything_acknowledged_outlives_a_kill_and_a_clean_stop_requeues(new_database_url):
    url = new_database_url()
    with serving(url, forked=True) as service:
        network = filled(service.http, "kept")
        run = network.run(method="gnetmine")
        results, write = network.results("venue"), network.link("paper-venue", "last-write")
        service.kill()

    with serving(url, forked=True) as service:
        network = NetworkApi(service.http, "kept")
        assert ok(network.get())["version"] == write["version"]
        assert network.all("/objects/paper", id="last")
        assert (ok(network.get("/runs/latest")), network.results("venue")) == (run, results)
        interrupted, worker = started(network, ENDLESS), service.worker_pids()[-1]
        service.popen.terminate()
        assert service.popen.wait(60) == 0
        assert is_gone(worker)
        assert "Traceback" not in service.log

    with serving(url, workers=0, forked=True) as service:
        requeued = ok(NetworkApi(service.http, "kept").get(f"/runs/{interrupted}"))
        assert (requeued["status"], requeued["n_starts"]) == ("queued", 0)
