import numpy as np
import polars as pl
import pytest

from hinlabel.demo import Demo
from tests.service.api import NetworkApi, ok, problem

CO_AUTHORS = ["paper-author", "paper-author"]
RUNS = [
    {"method": "auto"},
    {"method": "auto", "decision": "class_mass", "relation_weights": {"paper-venue": 0}},
    {"method": "gnetmine"},
    {"method": "harmonic", "relation_weights": {"paper-venue": 3}},
    {"method": "poisson", "decision": "class_mass"},
    {"method": "heat_kernel"},
]
WITH_PATH = [*RUNS, {"method": "harmonic", "path": CO_AUTHORS, "type": "author"}]
ROUTES = ["explanations/author?id=a2", "top/author", "suggestions/author", "contradictions/author"]
ROUTES += ["changes/author?since=latest", "summaries/author", "neighbours/author?id=a2"]


def ask(network, route, **query):
    return ok(network.get(f"/runs/latest/{route}", **query))


def predict(network, type_name, objects):
    return ok(network.post(f"/runs/latest/predictions/{type_name}", objects))["items"]


def assert_adds_up(explanation):
    scores, labels, neighbours = (explanation[name] for name in ("item", "labels", "neighbours"))
    scores = scores["scores"]
    for parts in (
        [*labels["items"], labels["rest"], *explanation["steps"]],
        [*explanation["relations"], explanation["own"]],
        [*neighbours["items"], neighbours["rest"], explanation["own"]],
    ):
        sums = {name: sum(part["scores"][name] for part in parts) for name in scores}
        assert sums == pytest.approx(scores, rel=0, abs=1e-9 * max(map(abs, scores.values())))
        if scores.get(explanation["explained_class"]):
            assert sum(part["share"] for part in parts) == pytest.approx(1)


@pytest.fixture(scope="module")
def bibliographies(service):
    """A whole network, the same without 200 papers, and those papers as new objects."""
    demo = Demo.generate(20_000, seed=1)
    held = demo.objects["paper"]["id"].sample(200, seed=0).to_list()
    is_held = pl.col("source").is_in(held)
    new = {paper: [] for paper in held}
    for relation, links in demo.links.items():
        for paper, target in links.filter(is_held).rows():
            new[paper].append({"relation": relation, "target": target})
    rest = Demo(demo.objects, {name: links.filter(~is_held) for name, links in demo.links.items()}, demo.known_authors)
    objects = [{"id": paper, "links": links} for paper, links in new.items()]
    return NetworkApi(service.http).fill(demo), NetworkApi(service.http).fill(rest), objects


@pytest.mark.parametrize("options", WITH_PATH, ids=str)
def test_every_question_is_answered_for_every_classifier(example, options):
    run = example.run(**options)

    for type_name in run["diagnostics"]["types"]:
        for object_id, item in example.results(type_name).items():
            explanation = ask(example, f"explanations/{type_name}", id=object_id, limit=1)
            assert explanation["item"] == item
            assert_adds_up(explanation)
    assert [item["id"] for item in ask(example, "suggestions/author")["items"] if item["id"] == "a4"] == ["a4"]
    assert ask(example, "top/author", label="db")["items"][0]["label"] == "db"
    assert ask(example, "contradictions/author")["items"] == []
    assert ask(example, "neighbours/author", id="a4") == {"items": [], "next_cursor": None, "n_neighbours": 0}
    lost, found = predict(
        example,
        "author",
        [{"id": n, "links": [{"relation": "paper-author", "target": paper}]} for n, paper in enumerate(["p9", "p1"])],
    )
    assert (lost["status"], lost["confidences"], lost["n_unknown_links"]) == ("unreached", None, 1)
    assert (found["id"], found["status"], found["n_unknown_links"]) == ("1", "predicted", 0)


@pytest.mark.parametrize("options", RUNS, ids=str)
def test_predictions_agree_with_a_full_run_and_explanations_add_up(bibliographies, options):
    whole, rest, objects = bibliographies
    whole.run(**options)
    rest.run(**options)

    predicted, full = predict(rest, "paper", objects), whole.results("paper", limit=10_000)

    assert np.mean([item["label"] == full[item["id"]]["label"] for item in predicted]) >= 0.95
    assert np.median([abs(item["confidence"] - full[item["id"]]["confidence"]) for item in predicted]) < 0.05
    explanation = ask(whole, "explanations/paper", id=objects[0]["id"], limit=3)
    assert_adds_up(explanation)
    assert [step["step"] for step in explanation["steps"]] == ["self_training"] * (options["method"] == "auto")


def test_points_are_explained_and_predicted_from_their_vectors(network):
    places = [0, 1, 2, 3, 10, 11, 12, 13]
    network.post("/objects/point", [{"id": str(x), "vector": [x, 0]} for x in places])
    network.label("point", **{"0": "left", "13": "right"})
    network.run(method="harmonic", graph={"k": 2})

    explanation = ask(network, "explanations/point", id="2")
    predicted = predict(network, "point", [{"id": "x", "vector": [4, 1]}, {"id": "y", "vector": [9, 1]}])

    assert_adds_up(explanation)
    assert {part["relation"] for part in explanation["neighbours"]["items"]} == {None}
    assert [item["label"] for item in predicted] == ["left", "right"]
    assert "2 numbers" in problem(network.post("/runs/latest/predictions/point", [{"id": "x"}]), 422, "invalid_request")


def test_an_external_classifier_is_a_step_of_its_own(network):
    network.link("x-x", "a-b b-c")
    network.label("x", a="left", c="right")
    network.run(method="harmonic", external={"b": "right"}, eta=0.2)

    explanation = ask(network, "explanations/x", id="b")

    assert explanation["steps"][0]["scores"] == pytest.approx({"left": 0, "right": 0.2})
    assert {part["id"]: part["share"] for part in explanation["labels"]["items"]} == pytest.approx({"a": 0, "c": 2 / 3})


def test_the_loop_on_the_demo(network):
    assert ok(network.post("/demo"))["n_added"] > 25_000
    assert "not empty" in problem(network.post("/demo"), 409, "conflict")
    first = network.run()
    before = network.results("author", limit=10_000)

    assert ask(network, "top/term", label="security")["items"][0]["id"] in ("attack", "privacy", "malware")
    assert len({item["label"] for item in ask(network, "top/paper", limit=4)["items"]}) == 4
    assert all(item["name"] for item in ask(network, "top/paper")["items"])
    summary = ask(network, "summaries/author")
    for name, bins in summary["histogram"].items():
        own = [item["confidence"] for item in before.values() if (item["label"], item["status"]) == (name, "predicted")]
        assert bins == np.histogram(own, 20, (0, 1))[0].tolist()

    suggested = [item["id"] for item in ask(network, "suggestions/author")["items"]]
    wrong = ask(network, "top/author", label="networking")["items"][0]["id"]
    network.label("author", **{wrong: "security", suggested[0]: before[suggested[0]]["label"]})
    assert [item["id"] for item in ask(network, "suggestions/author")["items"]][:5] == [
        each for each in suggested[1:] if each != wrong
    ][:5]

    network.post("/objects/author", [{"id": "newcomer"}])
    network.run()
    after = network.results("author", limit=10_000)
    doubted = {item["id"]: item for item in network.all("/runs/latest/contradictions/author")}
    assert (doubted[wrong]["label"], doubted[wrong]["suggested_label"]) == ("security", "networking")
    changed = {key: (item["label"], after[key]["label"]) for key, item in before.items()}
    changed = {key: pair for key, pair in changed.items() if pair[0] != pair[1]}
    listed = network.all("/runs/latest/changes/author", since=first["id"], limit=7)
    assert {item["id"]: (item["previous_label"], item["label"]) for item in listed} == changed
    changes = ask(network, "changes/author", since=first["id"])
    assert (changes["n_changed"], changes["n_added"], changes["n_removed"]) == (len(changed), 1, 0)
    for move in changes["transitions"]:
        assert move["n_objects"] == list(changed.values()).count((move["previous_label"], move["label"]))
    network.label("author", **{wrong: "networking"})
    assert wrong not in [item["id"] for item in network.all("/runs/latest/contradictions/author")]


def test_neighbours_come_from_each_relation_in_turn_after_a_deletion(example):
    example.link("paper-author", "p2-a3:5 p2-a4:3")
    example.post("/objects/author/delete", [{"id": "a2"}])
    example.run(method="gnetmine")

    found = example.all("/runs/latest/neighbours/paper", id="p2", limit=3)

    assert [(item["id"], item["weight"]) for item in found] == [("a3", 5), ("v2", 1), ("p3", 1), ("a4", 3)]
    assert (found[1]["type"], found[1]["label"]) == ("venue", "ml")
    assert_adds_up(ask(example, "explanations/author", id="a4"))


def test_search_takes_names_and_ids_literally_in_any_case(example):
    example.post("/objects/author", [{"id": "a3", "name": "Émile (A.*)"}])
    example.run(method="gnetmine")

    for path in ("/objects/author", "/runs/latest/results/author"):
        for text, ids in {"SECOND": ["a2"], "éMILE": ["a3"], ".*": ["a3"], "A4": ["a4"], "(": ["a3"], "z": []}.items():
            assert [item["id"] for item in example.all(path, q=text)] == ids
        assert len(example.all(path, q="a", limit=1)) == 4
    assert list(example.results("author", q="a", status="known", sort="confidence")) == ["a1"]


def test_bad_questions_get_clear_answers(example):
    example.run()
    link = {"relation": "paper-venue", "target": "v1"}

    assert "'a9'" in problem(example.get("/runs/latest/explanations/author", id="a9"), 404, "not_found")
    assert "'db', 'ml'" in problem(example.get("/runs/latest/top/author", label="x"), 422, "unknown_name")
    problem(example.get("/runs/latest/summaries/city"), 404, "type_not_found")
    problem(example.get("/runs/latest/changes/author", since="0"), 404, "run_not_found")
    reply = example.post("/runs/latest/predictions/author", [{"id": "x", "links": [link]}])
    assert "either end" in problem(reply, 422, "invalid_request")
    example.run(method="spectral")
    for route in ROUTES:
        assert "spectral" in problem(example.http.get(f"{example.path}/runs/latest/{route}"), 422, "invalid_request")
    assert "spectral" in problem(example.post("/runs/latest/predictions/author", []), 422, "invalid_request")
