"""Each limit, against a service whose memory is capped, and with a time-out on every request."""

import gzip
import json
import resource
import socket
from contextlib import contextmanager

import httpx
import pytest

from hinlabel.limits import GIB, MIB, Limits
from tests.processes import serving, until
from tests.service.api import NetworkApi, link_rows, ok, problem

LIMITS = {
    "max_upload_bytes": 4 * MIB,
    "max_unpacked_bytes": 8 * MIB,
    "max_request_bytes": MIB,
    "max_id_bytes": 20,
    "max_classes": 50,
    "max_queued_runs": 2,
    "max_call_links": 60,
    "max_call_points": 10,
    "max_call_scores": 100,
    "max_concurrent_calls": 1,
    "max_run_memory_bytes": GIB,
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * GIB, 2 * GIB))


@pytest.fixture(scope="module")
def capped(new_database_url):
    with serving(new_database_url(), forked=True, prepare=cap_memory, workers=0, **LIMITS) as process:
        process.http.timeout = 30
        yield process
        assert "Traceback" not in process.log


@pytest.fixture
def http(capped):
    return capped.http


@contextmanager
def unfinished_post(http, path, n_bytes):
    """Announce a body, and send none of it."""
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=30) as connection:
        head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {n_bytes}"
        connection.sendall(f"{head}\r\nexpect: 100-continue\r\n\r\n".encode())
        yield connection


@pytest.mark.parametrize(("path", "limit"), [("/labels/x", "max_upload_bytes"), ("/runs", "max_request_bytes")])
def test_a_large_body_is_refused_whether_announced_or_not(http, network, path, limit):
    with unfinished_post(http, network.path + path, 2**40) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")

    chunks = (b" " * MIB for _ in range(5))
    reply = http.post(network.path + path, content=chunks, headers={"content-type": "application/json"})
    assert f"{LIMITS[limit]:,}" in problem(reply, 413, "too_large")


@pytest.mark.parametrize(
    ("path", "start", "row"), [("/labels/x", b"id,label\n", b"a,b\n"), ("/imports", b"@article{a,title={A}}\n", b"\n")]
)
def test_a_file_that_unpacks_to_more_than_the_memory_is_refused(network, path, start, row):
    body = gzip.compress(start) + gzip.compress(row * (MIB // len(row))) * 3000

    assert "unpacks" in problem(network.post(path, body), 413, "too_large")


@pytest.mark.parametrize("depth", [Limits().max_nesting + 1, 300, 900, 100_000])
def test_deep_nesting_is_refused(http, example, depth):
    nested = '{"a":' * depth + "1" + "}" * depth
    points = f'[{{"id":"a","vector":[1],"attributes":{nested}}},{{"id":"b","vector":[2]}}]'
    for path, body in {
        f"{example.path}/objects/x": f'[{{"id":"a","attributes":{nested}}}]',
        f"{example.path}/runs": f'{{"settings":{nested}}}',
        "/v1/spectral": f'{{"points":{points}}}',
    }.items():
        assert http.post(path, content=body, headers={"content-type": "application/json"}).status_code == 422, path


def test_nesting_ids_and_classes_are_taken_up_to_their_limits(network):
    depth = Limits().max_nesting
    ok(network.post("/objects/x", [{"id": "é" * 10, "attributes": json.loads('{"a":' * depth + '"[{"' + "}" * depth)}]))
    network.label("x", **{f"o{n}": f"c{n}" for n in range(50)})

    assert "20 bytes" in problem(network.post("/objects/x", [{"id": "é" * 11}]), 422, "invalid_data")
    assert "51 classes" in problem(network.post("/labels/y", [{"id": "a", "label": "new"}]), 422, "invalid_request")
    assert ok(network.get())["version"] == 2


def test_a_full_queue_refuses_runs_until_one_leaves_it(example):
    first, _ = (ok(example.post("/runs")) for _ in range(2))

    refused = example.post("/runs")

    problem(refused, 429, "too_many_requests")
    assert refused.headers["retry-after"]
    ok(example.post(f"/runs/{first['id']}/cancel"))
    ok(example.post("/runs"))
    ok(example.delete())


def test_a_run_that_cannot_fit_is_refused_as_its_estimate_says(network):
    ok(network.post("/objects/x", [{"id": str(n), "vector": [n]} for n in range(20_000)]))
    network.label("x", **{"0": "a", "1": "b"})
    small, large = ({"method": "harmonic", "graph": {"k": k}} for k in (5, 2_000))

    assert [ok(network.post("/estimates", options))["fits"] for options in (small, large)] == [True, False]
    assert "GiB" in problem(network.post("/runs", large), 413, "too_large")


def chain(n_links):
    return link_rows(" ".join(f"{n}-{n + 1}" for n in range(n_links)))


@pytest.mark.parametrize(
    ("graph", "word"),
    [
        ({"links": chain(61)}, "links"),
        ({"points": [{"id": str(n), "vector": [n]} for n in range(11)]}, "points"),
        ({"links": chain(55)}, "scores"),
    ],
)
def test_a_large_one_call_request_is_refused(http, graph, word):
    assert word in problem(http.post("/v1/harmonic", json=graph | {"labels": {"0": "a", "1": "b"}}), 413, "too_large")


def test_one_call_requests_past_the_concurrent_limit_are_refused(http):
    def status():
        return http.post("/v1/harmonic", json={}).status_code

    with unfinished_post(http, "/v1/gnetmine", 10) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        assert status() == 429
    until(lambda: status() == 422, 30)


def test_a_key_that_sends_too_fast_is_refused(new_database_url):
    settings = {"api_key": "hasty", "max_requests_per_second": 0.01}
    with (
        serving(new_database_url(), forked=True, prepare=cap_memory, workers=0, **settings) as service,
        httpx.Client(base_url=service.url, headers={"authorization": "Bearer hasty"}, timeout=30) as http,
    ):
        network = NetworkApi(http)
        problem(network.get(), 429, "too_many_requests")
        ok(http.get("/healthz"))


@pytest.mark.parametrize("option", [{"shares_of": ["\ud800"]}, {"external": {"\ud800": "db"}}])
def test_options_that_are_not_unicode_are_refused_before_they_are_stored(http, example, option):
    for path, rest in {f"{example.path}/runs": {}, "/v1/harmonic": {"links": chain(1), "labels": {"0": "db"}}}.items():
        body = json.dumps({"method": "harmonic"} | option | rest)
        reply = http.post(path, content=body, headers={"content-type": "application/json"})
        assert "unicode" in problem(reply, 422, "invalid_request")
    assert example.all("/runs") == []
