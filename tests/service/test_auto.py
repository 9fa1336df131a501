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
