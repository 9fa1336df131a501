"""Runs on a real Dask cluster. The tests share it, and the last ones take it apart."""

import subprocess
import sys

import psutil
import pytest

from hinlabel.demo import Demo
from hinlabel.runs.memory import START_BYTES
from tests.cluster import running_cluster
from tests.processes import serving, until
from tests.service.api import NetworkApi, ok, problem

SLOW = {"method": "gnetmine", "label_weights": 0.002, "engine": "dask"}


@pytest.fixture(scope="module")
def cluster():
    with running_cluster(3, memory_bytes=START_BYTES * 3) as running:
        yield running


@pytest.fixture(scope="module")
def http(cluster, new_database_url):
    settings = {"dask_scheduler": cluster.address, "max_run_memory_bytes": START_BYTES + 5_000_000}
    with serving(new_database_url(), forked=True, **settings) as service:
        yield service.http


@pytest.fixture(scope="module")
def small(http):
    """It has gaps in its keys, links within a type, a relation that is stored the other way round, and strays."""
    demo = Demo.generate(8_000)
    network, papers = NetworkApi(http).fill(demo), demo.links["paper-venue"][:, 0].to_list()
    citations = [{"source": a, "target": b, "weight": 2.5} for a, b in zip(papers[::3], papers[7::2], strict=False)]
    ok(network.post("/links/cites", citations, source_type="paper", target_type="paper"))
    shelves = [{"source": f"s{place % 5}", "target": paper} for place, paper in enumerate(papers[::4])]
    ok(network.post("/links/holds", shelves, source_type="shelf", target_type="paper"))
    ok(network.post("/objects/paper/delete", [{"id": paper} for paper in papers[::10]]))
    network.link("paper-author", "lone-loner")
    network.label("author", lonr=demo.known_authors["label"][0])
    outputs = [{"id": paper, "attributes": {"guess": demo.known_authors["label"][0]}} for paper in papers[5::50]]
    ok(network.post("/objects/paper", outputs))
    return network


@pytest.fixture(scope="module")
def large(http):
    return NetworkApi(http).fill(Demo.generate(100_000))


def download(network, run, type_name="paper", **query):
    response = network.get(f"/runs/{run['id']}/results/{type_name}", format="csv", **query)
    assert response.is_success
    return response.text


def started(network):
    """A run that is in the middle of its solve."""
    run = ok(network.post("/runs", SLOW))
    until(lambda: ok(network.get(f"/runs/{run['id']}"))["progress"] > 0.12)
    return run


def ended(network, run):
    return ok(network.get(f"/runs/{run['id']}", wait=120))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "gnetmine", "folds": 2, "decision": "class_mass"},
        {"method": "harmonic", "external_attribute": "guess"},
        {"method": "harmonic", "relations": ["paper-author"], "type": "author", "external": {"loner": "databases"}},
        {"method": "auto"},
    ],
    ids=lambda options: options["method"],
)
def test_a_run_on_dask_reads_like_a_local_one(small, options):
    local, spread = (small.run(**options, engine=engine) for engine in ("local", "dask"))

    assert (local["parameters"]["engine"], spread["parameters"]["engine"]) == ("local", "dask")
    assert spread["warnings"] == local["warnings"]
    assert any("'lonr'" in warning and "'loner'" in warning for warning in spread["warnings"])
    for field in ("types", "decision", "steps"):
        assert spread["diagnostics"].get(field) == local["diagnostics"].get(field)
    assert spread["diagnostics"]["seconds"].keys() == local["diagnostics"]["seconds"].keys()
    for name in local["diagnostics"]["types"]:
        ours, theirs = (small.results(name, run["id"], limit=10_000) for run in (spread, local))
        assert [(key, item["label"]) for key, item in ours.items()] == [(k, v["label"]) for k, v in theirs.items()]
        for key, item in ours.items():
            assert item["scores"] == pytest.approx(theirs[key]["scores"], rel=1e-4, abs=1e-6)
        by_confidence = list(small.results(name, spread["id"], sort="confidence", limit=500))
        assert by_confidence == sorted(ours, key=lambda key: -(ours[key]["confidence"] or -1))


def test_the_labelling_loop_works_on_a_run_from_dask(small):
    paths = [f"/runs/{small.run(method='gnetmine', engine=engine)['id']}" for engine in ("local", "dask")]
    newcomer = [{"id": "new", "links": [{"relation": "paper-author", "target": list(small.results("author"))[-30]}]}]

    tops = [{item["id"]: item["typicality"] for item in small.all(f"{path}/top/venue")} for path in paths]
    summaries = [ok(small.get(f"{path}/summaries/paper")) for path in paths]
    predictions = [ok(small.post(f"{path}/predictions/paper", newcomer))["items"][0] for path in paths]

    assert tops[1] == pytest.approx(tops[0])
    assert summaries[1] == summaries[0]
    assert predictions[1]["confidences"] == pytest.approx(predictions[0]["confidences"], abs=1e-4)


def test_a_run_goes_to_dask_only_if_it_does_not_fit(small, large):
    assert small.run(method="gnetmine")["parameters"]["engine"] == "local"
    assert "leave the engine out" in problem(large.post("/runs", {"engine": "local"}), 413, "too_large")
    assert "the method poisson" in problem(large.post("/runs", {"method": "poisson"}), 413, "too_large")
    assert ok(large.post("/estimates", {}))["engine"] == "dask"

    assert large.run(method="gnetmine")["parameters"]["engine"] == "dask"

    first = ok(large.get("/runs/latest/results/paper", limit=1))["items"][0]["id"]
    assert "whole network" in problem(large.get("/runs/latest/explanations/paper", id=first), 413, "too_large")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"method": "spectral"}, "the method spectral"),
        ({"solver": "closed_form"}, "closed_form"),
        ({"method": "harmonic", "path": ["paper-author"] * 2, "type": "author"}, "a path"),
        ({"dask_scheduler": "tcp://127.0.0.1:1"}, "dask_scheduler"),
    ],
)
def test_what_dask_cannot_take_is_refused(small, options, named):
    assert named in problem(small.post("/runs", {"engine": "dask", **options}), 422, "invalid_request")


def test_errors_look_the_same(small):
    request = {"method": "gnetmine", "label_weights": 1e-12}

    local, spread = (ok(small.post("/runs", request | {"engine": engine}, wait=60)) for engine in ("local", "dask"))

    assert spread["error"] == local["error"]
    assert spread["error"]["code"] == "unsolvable"


def test_a_network_with_fewer_objects_than_workers(network):
    network.link("paper-author", "p-a")
    network.label("author", a="db")

    network.run(engine="dask")

    assert network.results("paper", sort="confidence")["p"]["label"] == "db"


def test_cancelling_stops_the_dask_workers(cluster, large):
    def is_idle():
        return sum(psutil.Process(worker.pid).cpu_percent(0.1) for worker in cluster.workers) < 30

    run = ok(large.post("/runs", SLOW | {"label_weights": 1e-8}))
    until(lambda: ok(large.get(f"/runs/{run['id']}"))["progress"] > 0.15)

    ok(large.post(f"/runs/{run['id']}/cancel"))

    until(is_idle, 10)
    assert ended(large, run)["status"] == "cancelled"


def test_a_paused_dask_worker_is_passed_over(cluster, small):
    cluster.add_workers(1, memory_bytes=20_000_000)
    until(lambda: "Pausing worker" in cluster.workers[-1].log.read_text())

    assert ok(small.post("/runs", {"method": "gnetmine", "engine": "dask"}, wait=30))["status"] == "succeeded"


def test_a_killed_dask_worker_does_not_change_the_result(cluster, large):
    undisturbed, run = large.run(**SLOW), started(large)

    cluster.workers[1].kill()

    assert ok(large.get(f"/runs/{run['id']}"))["status"] == "running"
    assert ended(large, run)["status"] == "succeeded"
    assert download(large, run, sort="confidence") == download(large, undisturbed, sort="confidence")


def test_a_lost_scheduler_fails_the_run_and_harms_nothing(cluster, large, small):
    earlier = large.run(method="gnetmine")
    before, run = download(large, earlier), started(large)

    cluster.scheduler.kill()

    error = ended(large, run)["error"]
    assert (error["code"], "scheduler was lost" in error["detail"]) == ("cluster_failed", True)
    assert ok(large.get("/runs/latest"))["id"] == earlier["id"]
    assert download(large, earlier) == before
    small.run(method="gnetmine")


def test_nothing_imports_dask_until_a_run_needs_it():
    modules = "hinlabel.cli.main, hinlabel.api.app, hinlabel.worker.job, hinlabel.client.client, hinlabel_core"
    code = f"import sys, {modules}; print(sorted(name for name in sys.modules if name in ('dask', 'distributed')))"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
