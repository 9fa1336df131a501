"""What lets a caller repeat a request safely, and follow a run."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.service.api import ok, problem


def test_of_writers_that_expect_one_version_just_one_succeeds(http, example):
    expected = {"if-match": example.get().headers["etag"]}

    def write(number):
        return http.post(f"{example.path}/objects/x", json=[{"id": f"o{number}"}], headers=expected).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(write, range(6))) == [200, *[412] * 5]
    assert len(example.all("/objects/x")) == 1


def test_deleting_heeds_the_expected_version_too(http, example):
    for path in ("/links/paper-venue", ""):
        problem(http.delete(example.path + path, headers={"if-match": '"1"'}), 412, "version_conflict")
        problem(http.delete(example.path + path, headers={"if-match": "soon"}), 422, "invalid_request")
        ok(http.delete(example.path + path, headers={"if-match": example.get().headers["etag"]}))


def test_an_idempotency_key_starts_one_run_however_often_it_is_sent(http, example):
    def start(key, method="gnetmine"):
        return http.post(f"{example.path}/runs", json={"method": method}, headers={"idempotency-key": key})

    with ThreadPoolExecutor(6) as pool:
        [run] = {ok(reply)["id"] for reply in pool.map(start, ["once"] * 6)}
    example.label("author", a3="ml")

    assert ok(start("once"))["id"] == run
    assert ok(start("twice"))["id"] != run
    assert "other options" in problem(start("once", "harmonic"), 422, "invalid_request")


def test_events_follow_a_run_to_its_end(example):
    run = ok(example.post("/runs", {"method": "gnetmine"}))["id"]

    reply = example.get(f"/runs/{run}/events")

    events = [json.loads(event.removeprefix("data: ")) for event in reply.text.strip().split("\n\n")]
    assert reply.headers["content-type"].startswith("text/event-stream")
    assert events[-1] == ok(example.get(f"/runs/{run}"))
    assert [event["status"] for event in events].index("succeeded") == len(events) - 1
    problem(example.get("/runs/0/events"), 404, "run_not_found")
