"""Harmonic, Poisson, heat-kernel and spectral methods, in one call and as stored runs."""

import numpy as np
import pytest

from tests.service.api import link_rows, ok, problem

RING = "1-2:12.5 1-3:2.5 1-5:0.9 2-3:0.7 3-4:17 4-5:7.3"
TRIANGLES = "a-b:9 b-c:9 a-c:9 d-e:9 e-f:9 d-f:9 c-d"
POINTS = [{"id": f"x{x}", "vector": [x]} for x in (0, 10, 20, 100, 110, 120)]


def by_id(reply, field):
    return {item["id"]: item[field] for item in reply["items"]}


def cluster_of(reply, member):
    clusters = by_id(reply, "cluster")
    return "".join(sorted(name for name in clusters if clusters[name] == clusters[member]))


def test_harmonic_on_the_ring_of_five(http):
    call = {"links": link_rows(RING), "labels": {"1": "A", "4": "B"}, "objects": ["6"], "shares_of": [3]}

    reply = ok(http.post("/v1/harmonic", json=call))

    expected = {"1": 1, "2": 0.955288, "3": 0.156866, "4": 0, "5": 0.109756, "6": 0}
    assert {name: scores["A"] for name, scores in by_id(reply, "scores").items()} == pytest.approx(expected, abs=1e-6)
    assert by_id(reply, "label") == {"1": "A", "2": "A", "3": "B", "4": "B", "5": "B", "6": None}
    assert reply["diagnostics"]["energy"] == pytest.approx(2 * (17 * 0.156866 + 7.3 * 0.109756), rel=1e-5)
    shares = reply["diagnostics"]["shares"][0]["shares"]
    assert [(s["id"], s["label"], round(s["share"], 6)) for s in shares] == [("4", "B", 0.843134), ("1", "A", 0.156866)]


@pytest.mark.parametrize(
    ("laplacian", "value", "vector"),
    [
        ("combinatorial", 3.096763, [0.493251, 0.591436, -0.271735, -0.370275, -0.442677]),
        ("normalized", 0.203607, [0.542978, 0.627674, -0.269814, -0.361020, -0.328733]),
    ],
)
def test_spectral_on_the_ring_of_five(http, laplacian, value, vector):
    reply = ok(http.post("/v1/spectral", json={"links": link_rows(RING), "laplacian": laplacian}))

    assert (reply["eigenvalues"], reply["n_components"]) == ([pytest.approx(value, abs=1e-6)], 1)
    assert [by_id(reply, "vector")[name][0] for name in "12345"] == pytest.approx(vector, abs=1e-6)
    assert cluster_of(reply, "1") == "12"
    assert reply["diagnostics"]["cut"] == pytest.approx(2.5 + 0.9 + 0.7)


@pytest.mark.parametrize("method", ["harmonic", "poisson", "heat_kernel", "spectral"])
@pytest.mark.parametrize("data", [{"links": link_rows(RING)}, {"points": POINTS}])
def test_a_stored_run_gives_the_same_items_as_one_call(network, http, method, data):
    labels = {} if method == "spectral" else {"1": "A", "4": "B"} if "links" in data else {"x0": "A", "x120": "B"}
    if "links" in data:
        network.link("x-x", RING)
    else:
        ok(network.post("/objects/x", POINTS))
    network.label("x", **labels)

    network.run(method=method)
    route = "/v1/spectral" if method == "spectral" else "/v1/harmonic"
    reply = ok(http.post(route, json={"method": method, "labels": labels, **data}))

    assert reply["items"] == list(network.results("x").values())
    if "points" in data:
        groups = list(by_id(reply, "cluster" if method == "spectral" else "label").values())
        assert groups in (list("AAABBB"), [0, 0, 0, 1, 1, 1])


def test_a_run_takes_one_relation_all_of_them_or_a_path(network, http):
    network.link("paper-author", "p1-a1 p1-a2 p2-a2 p2-a3:3 p3-a3 p3-a4")
    network.link("paper-venue", "p1-v1 p3-v1")
    network.label("author", a1="A", a4="B")
    network.label("venue", v1="C")

    merged, one = network.run(method="harmonic"), network.run(method="harmonic", relations=["paper-author"])
    along = network.run(method="harmonic", path=["paper-author"] * 2, type="author")

    assert [list(run["diagnostics"]["types"]) for run in (merged, one, along)] == [
        ["paper", "author", "venue"],
        ["paper", "author"],
        ["author"],
    ]
    coauthors = {"links": link_rows("a1-a2 a2-a3:3 a3-a4"), "labels": {"a1": "A", "a4": "B"}}
    expected = by_id(ok(http.post("/v1/harmonic", json=coauthors)), "scores")
    assert all(item["scores"] == pytest.approx(expected[name]) for name, item in network.results("author").items())
    assert "'author'" in problem(network.get("/runs/latest/results/paper"), 404, "type_not_found")


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        ({"path": ["paper-author"] * 2}, "invalid_request", "'paper', 'author'"),
        ({"path": ["paper-author", "paper-venue"]}, "invalid_request", "back to it"),
        ({"path": ["paper-author"] * 2, "type": "paper"}, "no_labels", "'paper'"),
        ({"relations": ["paper-term"]}, "unknown_name", "'paper-venue'"),
        ({"relations": ["paper-author"], "path": []}, "invalid_request", "only one"),
        ({"graph": {}, "type": "paper"}, "invalid_request", "vector"),
        ({"external": {"p1": "ir"}, "type": "paper"}, "unknown_name", "'ml'"),
        ({"method": "spectral", "n_vectors": 9}, "invalid_request", "9 objects"),
    ],
)
def test_a_bad_choice_of_graph_is_refused_before_anything_is_queued(example, options, code, named):
    assert named in problem(example.post("/runs", {"method": "harmonic"} | options), 422, code)


def test_an_external_classifier_is_sent_along_or_stored(network):
    network.link("x-x", "a-u u-b v-w")
    network.label("x", a="A", b="B")
    outputs = {"u": "B", "v": {"A": 0.75, "B": 0.25}}
    ok(network.post("/objects/x", [{"id": name, "attributes": {"guess": output}} for name, output in outputs.items()]))

    for given in ({"external": outputs}, {"external_attribute": "guess"}):
        network.run(method="harmonic", eta=0.2, **given)

        results = network.results("x")
        assert results["u"]["scores"]["B"] == pytest.approx(0.8 * 0.5 + 0.2)
        assert results["w"]["scores"]["A"] == pytest.approx(0.75)


@pytest.mark.parametrize(
    "constraints",
    [
        {"must_link": [["c", "d"]], "cannot_link": [["b", "c"]]},
        {"labels": {"a": "L", "b": "L", "c": "R", "f": "R"}},
        {"groups": [["c", "d", "e", "f"]]},
    ],
)
def test_constraints_move_the_cut(http, constraints):
    links = {"links": link_rows(TRIANGLES)}

    assert cluster_of(ok(http.post("/v1/spectral", json=links)), "a") == "abc"
    assert cluster_of(ok(http.post("/v1/spectral", json=links | constraints)), "a") == "ab"


def test_spectral_results_are_filtered_by_cluster_and_name_their_class(network):
    network.link("x-x", TRIANGLES)
    network.label("x", a="left", f="right")

    network.run(method="spectral", use_labels=True, n_vectors=2)

    assert {name: item["label"] for name, item in network.results("x", cluster=1).items()} == dict.fromkeys(
        "def", "right"
    )
    assert network.get("/runs/latest/results/x", format="csv").text.startswith("id,name,vector.0,vector.1,cluster")
    problem(network.get("/runs/latest/results/x", sort="confidence"), 422, "invalid_request")


def test_vectors_become_a_relation_that_gnetmine_uses(network):
    ok(network.post("/objects/x", [{"id": "no vector"}, *POINTS]))
    network.label("x", x0="A", x120="B")

    ok(network.post("/links/near/from-vectors", {"kind": "full"}, type="x"))
    write = ok(network.post("/links/near/from-vectors", {"radius": 10, "gamma": 0.01}, type="x"))

    assert (write["n_removed"], write["graph"]["n_links"]) == (11, 4)
    assert [link["weight"] for link in network.all("/links/near")] == pytest.approx([np.exp(-1)] * 4)
    network.run(method="gnetmine")
    assert [item["label"] for item in network.results("x").values()] == [None, *"AAABBB"]


def test_learning_sigma_reports_it_with_the_entropies(http):
    rng = np.random.default_rng(0)
    angles, radii = rng.uniform(0, 2 * np.pi, 400), np.tile([1, 2], 200) + rng.normal(0, 0.05, 400)
    vectors = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), rng.normal(0, 2, (400, 2))])
    points = [{"id": index, "vector": vector} for index, vector in enumerate(vectors.tolist())]
    call = {"points": points, "labels": {index: index % 2 for index in range(10)}, "graph": {"learn_sigma": True}}

    reply = ok(http.post("/v1/harmonic", json=call))

    graph = reply["diagnostics"]["graph"]
    assert min(graph["sigma"][2:]) > 5 * max(graph["sigma"][:2])
    assert graph["entropies"][-1] <= graph["entropies"][0]
    assert np.mean([label == str(int(name) % 2) for name, label in by_id(reply, "label").items()]) > 0.95


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ({}, "links or points"),
        ({"points": [*POINTS, {"id": "x0", "vector": [5]}]}, "row 7"),
        ({"points": [*POINTS, {"id": "bare"}]}, "row 7"),
        ({"points": POINTS, "graph": {"k": 2, "radius": 1}}, "k is"),
        ({"links": link_rows("a-b"), "must_link": [["a", "z"]]}, "'z'"),
        ({"links": []}, "0 objects"),
    ],
)
def test_a_bad_graph_names_its_fault(http, call, named):
    response = http.post("/v1/spectral", json=call)

    assert response.status_code == 422
    assert named in response.json()["detail"]
