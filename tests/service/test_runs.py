import csv
import io

import numpy as np
import polars as pl
import pytest

from hinlabel.demo import Demo
from tests.service.api import NetworkApi, ok, problem

EXAMPLE = {
    "method": "gnetmine",
    "relation_weights": {"paper-venue": 0.4, "paper-paper": 0.1},
    "label_weights": {"venue": 0.3},
}


@pytest.fixture(scope="module")
def large(service):
    """A run whose results span many segments."""
    network = NetworkApi(service.http).fill(Demo.generate(120_000))
    ok(network.post("/objects/paper", [{"id": "unlinked"}]))
    network.run(method="gnetmine")
    return network, network.all("/runs/latest/results/paper", limit=10000)


@pytest.mark.parametrize("solver", ["iterative", "closed_form"])
def test_the_worked_example_comes_out_over_http(example, solver):
    run = example.run(**EXAMPLE, solver=solver)

    authors = example.results("author")
    assert authors["a2"] == {
        "id": "a2",
        "name": "Second author",
        "label": "ml",
        "status": "predicted",
        "confidence": pytest.approx(0.837, abs=1e-3),
        "confidences": pytest.approx({"db": 0.163, "ml": 0.837}, abs=1e-3),
        "scores": pytest.approx({"db": 0.03094, "ml": 0.158954}, abs=1e-6),
    }
    assert [authors["a4"][key] for key in ("status", "label", "confidence", "confidences")] == [
        "unreached",
        *[None] * 3,
    ]
    assert example.results("venue")["v2"]["scores"]["ml"] == pytest.approx(0.694406, abs=1e-6)
    assert run["parameters"]["relation_weights"] == {"paper-author": 0.2, "paper-venue": 0.4, "paper-paper": 0.1}
    assert run["diagnostics"]["types"]["author"]["statuses"] == {"known": 1, "predicted": 2, "tied": 0, "unreached": 1}
    assert run["diagnostics"]["types"]["paper"]["classes"] == {"db": 1, "ml": 2}
    assert set(run["diagnostics"]["seconds"]) == {"load", "solve", "store"}
    assert (run["progress"], run["network_version"], run["error"]) == (1, 6, None)


def test_a_run_needs_no_body_and_answers_202_until_it_ends(example, http):
    queued = http.post(f"{example.path}/runs")
    ended = ok(example.get(f"/runs/{queued.json()['id']}", wait=300))

    assert (queued.status_code, queued.json()["status"], ended["status"]) == (202, "queued", "succeeded")
    assert example.post("/runs", {}, wait=300).status_code == 200


def test_a_result_never_changes(example):
    first = example.run(method="gnetmine")
    before = example.results("author")

    ok(example.post("/objects/author/delete", [{"id": "a3"}]))
    ok(example.post("/objects/author", [{"id": "a2", "name": "Renamed"}, {"id": "a5"}]))
    example.label("author", a2="ir")
    second = example.run(method="gnetmine")

    assert example.results("author", first["id"]) == before
    assert example.results("author", first["id"], id=["a3", "a5"]) == {"a3": before["a3"]}
    assert list(example.results("author")) == ["a1", "a2", "a4", "a5"]
    assert example.results("paper")["p1"]["scores"]["ir"] > 0
    assert [run["id"] for run in example.all("/runs", limit=1)] == [second["id"], first["id"]]


def test_deleting_objects_gives_the_result_of_a_network_that_never_had_them(example, http):
    ok(example.post("/objects/paper/delete", [{"id": "p2"}]))
    ok(example.post("/objects/author/delete", [{"id": "a2"}]))
    fresh = NetworkApi(http)
    fresh.link("paper-author", "p1-a1 p3-a3:2")
    fresh.link("paper-venue", "p1-v1 p3-v2")
    fresh.link("paper-paper", "")
    fresh.label("author", a1="db", a4=None)
    fresh.label("venue", v2="ml")

    for network in (example, fresh):
        network.run(method="gnetmine")

    assert all(example.results(name) == fresh.results(name) for name in ("paper", "author", "venue"))


def test_a_deleted_run_is_gone_and_latest_is_the_one_before(example):
    first, second = example.run(), example.run()

    ok(example.delete(f"/runs/{second['id']}"))

    assert ok(example.get("/runs/latest"))["id"] == first["id"]
    problem(example.get(f"/runs/{second['id']}/results/paper"), 404, "run_not_found")
    problem(example.post(f"/runs/{first['id']}/cancel"), 409, "conflict")


def test_a_run_is_found_only_under_its_own_network(example, http):
    problem(NetworkApi(http).get(f"/runs/{example.run()['id']}"), 404, "run_not_found")


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        ({"relation_weights": {"paper-term": 1}}, "unknown_name", "'paper-venue'"),
        ({"label_weights": {"term": 1}}, "unknown_name", "'author'"),
        ({"priors": {"db": 0.5, "ir": 0.5}}, "unknown_name", "'ml'"),
        ({"priors": {"db": 1}}, "invalid_request", "'ml'"),
        ({"relation_weights": -1}, "invalid_request", "-1"),
        ({"relation_weights": True}, "invalid_request", "relation_weights"),
        ({"lambda": 1}, "invalid_request", "relation_weights"),
        ({"method": "magic"}, "invalid_request", "gnetmine"),
        ({"solver": "magic"}, "invalid_request", "closed_form"),
        ({"engine": "dask"}, "invalid_request", "dask"),
    ],
)
def test_bad_options_are_refused_before_anything_is_queued(example, options, code, named):
    assert named in problem(example.post("/runs", {"method": "gnetmine"} | options), 422, code)
    assert example.all("/runs") == []


def test_a_network_without_labels_is_refused_before_anything_is_queued(network):
    network.link("x-x", "a-b")

    problem(network.post("/runs", {}), 422, "no_labels")
    problem(network.get("/runs/latest"), 404, "run_not_found")


def test_a_run_that_cannot_be_solved_fails_with_the_reason(example):
    run = ok(example.post("/runs", {"method": "gnetmine", "label_weights": 1e-12}, wait=300))

    assert (run["status"], run["error"]["code"]) == ("failed", "unsolvable")
    assert "label weights" in problem(example.get(f"/runs/{run['id']}/results/paper"), 409, "no_result")


def test_a_label_that_matches_no_linked_object_is_reported_with_its_nearest_ids(network):
    network.link("paper-venue", "p1-SIGMOD p2-KDD")
    network.label("venue", Sigmod="db", KDD="mining")

    assert any("'Sigmod'" in warning and "'SIGMOD'" in warning for warning in network.run()["warnings"])


def test_any_text_names_a_class_and_stays_text_in_a_spreadsheet(network):
    classes = ["*", "^a.*$", "=1+1", 'say "x", y', "id"]
    network.link("x-x", " ".join(f"k{n}-u{n}" for n in range(5)))
    network.label("x", **{f"k{n}": name for n, name in enumerate(classes)})
    network.run()

    assert [network.results("x")[f"u{n}"]["label"] for n in range(5)] == classes
    assert list(network.results("x", label="*")) == ["k0", "u0"]
    rows = list(csv.reader(io.StringIO(network.get("/runs/latest/results/x", format="csv").text)))
    assert len(rows) == 11
    assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize("sort", [{}, {"sort": "confidence"}])
@pytest.mark.parametrize(
    ("query", "keep"),
    [
        ({}, lambda item: True),
        ({"label": "security"}, lambda item: item["label"] == "security"),
        ({"status": ["unreached", "tied"]}, lambda item: item["label"] is None),
        ({"min_confidence": 0.7, "label": "databases"}, lambda i: i["label"] == "databases" and i["confidence"] >= 0.7),
        (
            {"id": ["paper-9000", "paper-7", "unlinked", "absent"]},
            lambda i: i["id"] in ("paper-9000", "paper-7", "unlinked"),
        ),
    ],
)
def test_filters_sorting_pages_and_files_agree(large, query, keep, sort):
    network, everything = large
    expected = [item for item in everything if keep(item)]
    if sort:
        expected.sort(key=lambda item: -(item["confidence"] or -1))

    paged = network.all("/runs/latest/results/paper", limit=len(expected) // 3 + 1, **query, **sort)
    streamed = pl.read_csv(io.BytesIO(network.get("/runs/latest/results/paper", format="csv", **query, **sort).content))

    assert expected
    assert paged == expected
    assert streamed["id"].to_list() == [item["id"] for item in expected]
    assert streamed["scores.security"].to_list() == [item["scores"]["security"] for item in expected]


def test_a_filter_that_matches_nothing_gives_an_empty_page_or_a_header(example):
    example.run()

    for query in ({"status": "tied"}, {"id": "absent"}, {"id": "absent", "sort": "confidence"}, {"cursor": 10**12}):
        assert ok(example.get("/runs/latest/results/paper", **query)) == {"items": [], "next_cursor": None}
    assert example.get("/runs/latest/results/paper", status="tied", format="csv").text.count("\n") == 1
    assert "'db'" in problem(example.get("/runs/latest/results/paper", label="ir", format="csv"), 422, "unknown_name")
    assert "'venue'" in problem(example.get("/runs/latest/results/term"), 404, "type_not_found")


def test_the_dblp_files_go_in_and_confidences_for_all_four_types_come_out(network, shared):
    folder = shared / "data" / "dblp-six-area"
    for name in ("author", "venue", "term"):
        body = (folder / f"paper-{name}.csv").read_bytes()
        ok(network.post(f"/links/paper-{name}", body, source_type="paper", target_type=name))
    assert ok(network.post("/labels/author", (folder / "known/author-0.csv").read_bytes()))["n_objects_created"] == 0

    network.run()

    results = {name: network.results(name, limit=10000) for name in ("paper", "author", "venue", "term")}
    assert {name: len(items) for name, items in results.items()} == ok(network.get())["types"]
    assert results["venue"]["STOC"]["label"] == "Algorithms"
    truth = pl.read_csv(folder / "truth/author.csv").rows()
    assert np.mean([results["author"][author]["label"] == area for author, area in truth]) > 0.88


@pytest.mark.parametrize("query", ["", "?format=csv"])
def test_results_are_not_sent_again_until_there_is_a_newer_run(example, http, query):
    example.run(method="gnetmine")
    path = f"{example.path}/runs/latest/results/paper{query}"
    held = {"if-none-match": http.get(path).headers["etag"]}

    assert http.get(path, headers=held).status_code == 304
    example.run(method="gnetmine")
    assert http.get(path, headers=held).status_code == 200
