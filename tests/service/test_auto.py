"""The default method, and the evaluation of any run."""

import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from hinlabel.demo import Demo
from hinlabel.runs.reruns import MIN_LINKS
from tests.service.api import NetworkApi, ok, problem


@pytest.fixture(scope="module")
def demo():
    return Demo.generate(20_000)


@pytest.fixture(scope="module")
def generated(service, demo):
    return NetworkApi(service.http).fill(demo)


def test_the_default_run_reports_what_it_learned_and_a_later_one_reuses_it(generated):
    first = generated.run(relation_weights={"paper-term": 0.05})
    again = generated.run(settings_from="latest")

    settings, accuracy = first["diagnostics"]["settings"], first["diagnostics"]["accuracy"]
    assert first["parameters"]["method"] == "auto"
    assert settings["relation_weights"]["paper-term"] == 0.05
    assert set(settings["relation_weights"]) == {"paper-author", "paper-venue", "paper-term"}
    assert 0.5 < accuracy["low"] < accuracy["value"] <= accuracy["high"] <= 1
    assert (again["parameters"]["settings_from"], again["diagnostics"]["settings"]) == (first["id"], settings)
    assert generated.results("venue", again["id"]) == generated.results("venue", first["id"])


def test_settings_come_only_from_an_auto_run(generated):
    plain = generated.run(method="gnetmine")

    assert "no settings" in problem(generated.post("/runs", {"settings_from": plain["id"]}), 422, "invalid_request")
    assert "settings" in problem(generated.post("/runs", {"settings": {"a": 1}}), 422, "invalid_request")


@pytest.mark.parametrize("method", ["auto", "gnetmine", "harmonic", "poisson", "heat_kernel"])
def test_any_classifier_can_be_cross_validated(generated, demo, method):
    evaluation = generated.run(method=method, folds=3)["diagnostics"]["evaluation"]

    assert evaluation["accuracy"]["n_objects"] == len(demo.known_authors)
    assert 0.4 < evaluation["accuracy"]["value"] < 1
    assert list(evaluation["by_class"]) == sorted(demo.known_authors["label"].unique())
    assert list(evaluation["by_type"]) == ["author"]


def test_a_run_is_scored_against_a_truth_file(generated, demo):
    generated.run(method="gnetmine")
    results, truth = generated.results("author", limit=10000), demo.objects["author"].select("id", label="area")

    evaluation = ok(generated.post("/runs/latest/evaluations/author", truth.write_csv()))

    found = {name: item["label"] for name, item in results.items() if item["label"]}
    scored = [(area, found.get(name, "~none")) for name, area in truth.rows() if name not in demo.known_authors["id"]]
    true, predicted = zip(*scored, strict=True)
    assert evaluation["accuracy"]["value"] == pytest.approx(accuracy_score(true, predicted))
    assert evaluation["macro_f1"] == pytest.approx(f1_score(true, predicted, labels=sorted(set(true)), average="macro"))
    assert evaluation["confusion"] == confusion_matrix(true, predicted)[:-1].tolist()
    assert (evaluation["n_known"], evaluation["n_missing"]) == (len(demo.known_authors), len(truth) - len(results))
    threshold = evaluation["coverage"][4]
    kept = generated.results("author", status="predicted", min_confidence=threshold["min_confidence"])
    assert len(kept) == round(threshold["coverage"] * len(true))
    problem(generated.post("/runs/latest/evaluations/paper", truth.write_csv()), 422, "invalid_request")


def test_a_rerun_of_a_large_network_equals_a_cold_run_with_the_settings_of_the_last(network, http):
    demo = Demo.generate(int(1.05 * MIN_LINKS))
    more = demo.objects["author"].select("id", label="area")
    cold, first = NetworkApi(http).fill(demo), network.fill(demo).run()
    for each in (network, cold):
        ok(each.post("/labels/author", more.head(10).write_csv()))
        ok(each.post("/links/paper-term", [{"source": "paper-1", "target": "query", "weight": 5}]))

    rerun = network.run()

    assert rerun["parameters"]["settings_from"] == first["id"]
    cold.run(settings=first["diagnostics"]["settings"])
    assert network.results("term", limit=10000) == cold.results("term", limit=10000)
    ok(network.post("/labels/author", more.head(60).write_csv()))
    assert network.run()["parameters"]["settings_from"] is None


def test_a_mistyped_label_of_a_new_class_changes_nothing_else(network):
    network.link("x-x", "0-1 0-7 1-2 1-3 1-4 1-5 1-7 3-6 5-6")
    network.label("x", **{"3": "B", "5": "B", "7": "C"})
    before = network.results("x", network.run()["id"])
    network.label("x", typo="A")

    after = network.results("x", network.run()["id"])

    assert (after.pop("typo")["label"], after["2"]["confidences"]["A"]) == ("A", 0)
    assert [(i["label"], i["confidence"]) for i in after.values()] == [
        (i["label"], i["confidence"]) for i in before.values()
    ]
    for name in ("typo", "2"):
        explanation = ok(network.get("/runs/latest/explanations/x", id=name))
        assert sum(part["share"] for part in [*explanation["relations"], explanation["own"]]) == pytest.approx(1)
    new = [{"id": "new", "links": [{"relation": "x-x", "target": "6"}]}]
    assert ok(network.post("/runs/latest/predictions/x", new))["items"][0]["label"] == "B"
