"""Scoring against scikit-learn's metrics, and cross-validation against what a classifier was shown."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from hinlabel_core import NO_LABEL, InputError, TooCostlyError, gnetmine
from hinlabel_core.calibration import Calibration
from hinlabel_core.evaluation import Accuracy, cross_validate, score, score_classification
from hinlabel_core.folds import NO_FOLD, assign_folds, fingerprints
from hinlabel_core.synthetic import generate_bibliography
from tests.core.networks import clique_links, graph, known, path


def predictions(seed, n_objects=200, n_classes=4):
    rng = np.random.default_rng(seed)
    truth = rng.integers(-1, n_classes, n_objects)
    truth[0] = 0
    labels = np.where(rng.random(n_objects) < 0.6, truth, rng.integers(-1, n_classes + 1, n_objects))
    return labels, np.where(labels == NO_LABEL, np.nan, rng.random(n_objects).round(2)), truth


@given(st.integers(0, 10**6), st.integers(1, 200), st.integers(1, 6))
def test_figures_match_scikit_learn(seed, n_objects, n_classes):
    labels, confidence, truth = predictions(seed, n_objects, n_classes)

    found = score({"x": labels}, {"x": confidence}, {"x": truth}, n_classes=n_classes + 1)

    true, predicted, classes = truth[truth >= 0], labels[truth >= 0], list(range(n_classes + 1))
    seen = sorted({*true, *predicted} - {NO_LABEL})
    by_class = metrics.precision_recall_fscore_support(true, predicted, labels=classes, zero_division=0)
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(true, predicted))
    assert found.macro_f1 == pytest.approx(metrics.f1_score(true, predicted, labels=seen, average="macro"))
    assert [(c.precision, c.recall, c.f1, c.n_true) for c in found.by_class] == pytest.approx(np.transpose(by_class))
    assert found.confusion == metrics.confusion_matrix(true, predicted, labels=[*classes, NO_LABEL])[:-1].tolist()


@pytest.mark.parametrize(("n_right", "n_objects"), [(0, 1), (7, 7), (3, 10), (950, 1000)])
def test_the_interval_is_wilsons(n_right, n_objects):
    found = Accuracy.of(np.arange(n_objects) < n_right)

    assert (found.low, found.high) == pytest.approx(tuple(binomtest(n_right, n_objects).proportion_ci(method="wilson")))


def test_each_coverage_point_is_what_its_threshold_keeps():
    labels, confidence, truth = predictions(0)

    points = score({"x": labels}, {"x": confidence}, {"x": truth}).coverage

    for point in points:
        kept = (truth >= 0) & (confidence >= point.min_confidence)
        assert point.coverage == pytest.approx(kept.sum() / (truth >= 0).sum())
        assert point.accuracy.value == pytest.approx((labels == truth)[kept].mean())
    assert points[0].coverage < 0.1
    assert points[-1].coverage == pytest.approx((labels[truth >= 0] >= 0).mean())


def test_calibration_error_weighs_each_bin_by_its_size():
    found = score({"x": [0, 0, 0, 0, 0]}, {"x": [0.95, 0.95, 0.95, 0.95, 0.55]}, {"x": [0, 0, 0, 1, 0]})

    assert found.calibration_error == pytest.approx(0.8 * (0.95 - 0.75) + 0.2 * (1 - 0.55))


def test_types_are_scored_apart_and_together():
    labels = {"a": [0, 1, 1], "b": [NO_LABEL], "c": [0]}
    confidence = {"a": [1, 1, 1], "b": [None], "c": [1]}

    found = score(labels, confidence, {"a": [0, 1, 0], "b": [1], "c": [NO_LABEL]})

    assert found.accuracy.value == 0.5
    assert {name: part.accuracy.value for name, part in found.by_type.items()} == pytest.approx({"a": 2 / 3, "b": 0})
    assert json.loads(json.dumps(asdict(found), allow_nan=False))["by_type"]["b"]["calibration_error"] is None


@pytest.mark.parametrize(
    ("labels", "confidence", "truth", "message"),
    [
        ([0], [1], {"x": [NO_LABEL]}, "No object can be scored"),
        ([0], [1], {"y": [0]}, "No type 'y'"),
        ([0], [1], {"x": [0, 1]}, "truth of 'x' must be 1 integers"),
        ([0.5], [1], {"x": [0]}, "labels of 'x'"),
        ([0], [np.nan], {"x": [0]}, "confidence of 'x'"),
    ],
)
def test_bad_arrays_are_refused(labels, confidence, truth, message):
    with pytest.raises(InputError, match=message):
        score({"x": labels}, {"x": confidence}, truth)


def test_a_huge_confusion_matrix_is_refused():
    with pytest.raises(TooCostlyError, match="classes"):
        score({"x": [0]}, {"x": [1]}, {"x": [10**6]})


def test_known_objects_are_not_scored():
    found = score_classification(gnetmine(path(4), known(4, {0: 0, 3: 1})), {"x": [0, 0, 0, 1]})

    assert (found.accuracy.value, found.accuracy.n_objects) == (0.5, 2)


def test_cross_validation_hides_each_label_once_but_never_a_lone_one():
    network = graph(13, [*clique_links(range(6)), *clique_links(range(6, 12)), (5, 6)])
    labels = {"x": np.array([0, 0, 0, 0, 1, NO_LABEL, 1, 1, 1, 1, 1, NO_LABEL, 2])}
    times_hidden = np.zeros(13, dtype=int)

    def classify(visible):
        times_hidden[visible["x"] != labels["x"]] += 1
        return gnetmine(network, visible)

    found = cross_validate(classify, network, labels, n_folds=4)

    assert times_hidden.tolist() == [1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 0, 0]
    assert found.confusion == [[4, 0, 0, 0], [1, 5, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize(("classes", "n_folds", "message"), [([0, 1], 5, "two known labels"), ([0, 0], 1, "2 folds")])
def test_cross_validation_refuses_what_it_cannot_split(classes, n_folds, message):
    with pytest.raises(InputError, match=message):
        cross_validate(lambda labels: gnetmine(path(2), labels), path(2), {"x": classes}, n_folds=n_folds)


def test_folds_are_even_within_each_class_whatever_its_number():
    generated = generate_bibliography(3000)
    network = generated.network
    labels = network.stack_labels({"paper": generated.draw_labels("paper", 10)})
    hashes = fingerprints(network, labels != NO_LABEL)

    folds = assign_folds(network, labels, hashes, 4)

    assert ((folds == NO_FOLD) == (labels == NO_LABEL)).all()
    assert all(sorted(np.bincount(folds[labels == label])) == [2, 2, 3, 3] for label in range(4))
    assert (assign_folds(network, np.where(labels == NO_LABEL, NO_LABEL, 3 - labels), hashes, 4) == folds).all()


def test_calibration_recovers_the_law_that_drew_the_classes():
    rng, law = np.random.default_rng(0), Calibration(slope=2.5, evidence_power=0.6, doubt=0.2)
    log_odds, evidence = rng.normal(size=(20_000, 3)), rng.lognormal(sigma=0.7, size=20_000)
    classes = rng.multinomial(1, law.confidences(log_odds, evidence)).argmax(axis=1)

    found = Calibration.fitted(log_odds, evidence, classes, np.ones(len(classes)))

    assert asdict(found) == pytest.approx(asdict(law), rel=0.15)
