"""What a process remembers of runs never makes an answer stale."""

import pytest

from tests.service.api import NetworkApi, ok, problem


def label(network, run="latest"):
    """Asked twice, since the second answer may come from memory."""
    first, second = (ok(network.get(f"/runs/{run}/results/paper", id="p1"))["items"] for _ in range(2))
    assert first == second
    return first[0]["label"]


def run_with(network, name):
    network.link("paper-author", "p1-a1")
    network.label("author", a1=name)
    return network.run(method="gnetmine")["id"]


def test_latest_follows_new_and_deleted_runs(network):
    first = run_with(network, "db")
    assert label(network) == "db"

    second = run_with(network, "ml")
    assert (label(network), label(network, first), label(network, second)) == ("ml", "db", "ml")

    ok(network.delete(f"/runs/{second}"))
    assert label(network) == "db"
    problem(network.get(f"/runs/{second}/results/paper", id="p1"), 404, "run_not_found")


def test_a_network_that_is_made_again_has_nothing_of_the_old_one(network):
    run_with(network, "db")
    assert label(network) == "db"

    ok(network.delete())
    problem(network.get("/runs/latest/results/paper", id="p1"), 404, "network_not_found")
    run_with(NetworkApi(network.http, network.name), "ml")

    assert label(network) == "ml"


@pytest.mark.parametrize(("path", "query"), [("paper", {"limit": 0}), ("paper", {"idd": "p1"}), ("x" * 101, {})])
def test_a_remembered_run_still_refuses_a_bad_request(network, path, query):
    run_with(network, "db")
    label(network)

    problem(network.get(f"/runs/latest/results/{path}", **query), 422, "invalid_request")
