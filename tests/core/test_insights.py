import numpy as np
import pytest
from hypothesis import given, settings
from scipy.linalg import expm
from scipy.sparse import csr_array

from hinlabel_core import NO_LABEL, Network, Relation, Status
from hinlabel_core import graph as graphs
from hinlabel_core.errors import ConvergenceError
from hinlabel_core.graph import Graph
from hinlabel_core.insights import newcomers, predictions
from hinlabel_core.insights.links import Links
from hinlabel_core.insights.parts import Explanation, Parts
from hinlabel_core.insights.spreading import Scaling, Sources, Spreading
from hinlabel_core.insights.suggestions import suggest
from hinlabel_core.insights.typical import most_typical, typicalities
from hinlabel_core.insights.walks import Walks
from hinlabel_core.methods.auto import auto
from hinlabel_core.methods.gnetmine import gnetmine
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.heat_kernel import heat_kernel
from hinlabel_core.methods.poisson import poisson
from hinlabel_core.synthetic import generate_bibliography
from tests.core.networks import (
    clique_links,
    dense_solve,
    dense_weights,
    graph,
    known,
    path,
    random_network,
    random_networks,
    stacked,
)

few = settings(max_examples=12)


def plain_links(source, factor=1.0):
    return Links.of(source, dict.fromkeys(getattr(source, "network", source).relations, factor))


def spreading(network, labels):
    alphas, scores = dict.fromkeys(network.sizes, 0.1), stacked(gnetmine(network, labels), "scores")
    scalings = dict.fromkeys(network.sizes, Scaling(np.ones(scores.shape[1])))
    return Spreading(plain_links(network, 0.2), alphas, network.stack_labels(labels), scores, scalings)


def walks(network, labels, result):
    merged = Graph.of(network)
    return Walks(merged, plain_links(merged), network.stack_labels(labels), stacked(result, "scores"))


def dense(parts, n_objects):
    full = np.zeros((n_objects, parts.scores.shape[1]))
    full[parts.rows] = parts.scores
    return full


def assert_adds_up(explanation, scores):
    by_link = explanation.own + sum(parts.scores.sum(axis=0) for parts in explanation.neighbours.values())
    by_source = explanation.labels.scores.sum(axis=0) + sum(explanation.steps.values())
    assert np.array([by_link, by_source]) == pytest.approx(np.array([scores] * 2), rel=0, abs=1e-6 * abs(scores).max())


@few
@given(random_networks())
def test_a_labels_part_is_what_gnetmine_gives_from_that_label_alone(case):
    network, labels = case
    run, member = spreading(network, labels), network.sizes["t0"] - 1
    weights = dict.fromkeys(network.relations, 0.2), dict.fromkeys(network.sizes, 0.1)

    explanation = run.explain("t0", member)

    assert_adds_up(explanation, run.scores[member])
    for row in np.flatnonzero(run.known != NO_LABEL):
        alone = network.split(np.where(np.arange(network.n_objects) == row, 0, NO_LABEL))
        expected = dense_solve(network, alone, *weights)[member, 0]
        found = dense(explanation.labels, network.n_objects)[row, run.known[row]]
        assert found == pytest.approx(expected, abs=1e-3 * run.scores[member].max() + 1e-15)


@few
@given(random_networks())
def test_the_parts_of_the_graph_methods_match_dense_kernels(case):
    network, labels = case
    weights, classes, member = dense_weights(network), network.stack_labels(labels), network.sizes["t0"] - 1
    laplacian, marks = np.diag(weights.sum(axis=1)) - weights, classes[:, None] == np.arange(classes.max() + 1)
    is_near = expm(weights / (weights.max() or 1))[member] > 0
    is_known, degrees = classes != NO_LABEL, weights.sum(axis=1) * is_near
    centring = np.eye(len(weights)) - degrees / (degrees.sum() or 1)
    green = (centring @ np.linalg.pinv(laplacian, rcond=1e-11) @ centring.T)[member] * (is_known & is_near)
    absorbing = np.where(is_known[:, None], np.eye(len(weights)), laplacian)
    expected = {
        harmonic: np.linalg.pinv(absorbing, rcond=1e-11)[member, :, None] * marks,
        heat_kernel: expm(-0.7 * laplacian)[member, :, None] * marks,
        poisson: green[:, None] * (marks - marks[is_near].sum(axis=0) / max(marks[is_near].sum(), 1)),
    }
    for method, parts in expected.items():
        options = {"time": 0.7} if method is heat_kernel else {}
        run = walks(network, labels, method(network, labels, **options))
        explanation = getattr(run, method.__name__)("t0", member, **options)
        assert_adds_up(explanation, run.scores[member])
        assert dense(explanation.labels, network.n_objects) == pytest.approx(parts, abs=1e-5)


def test_a_far_object_with_tiny_scores_is_explained():
    network, labels = path(700), known(700, {0: 0, 1: 1, 2: 0})
    run, heat = spreading(network, labels), walks(network, labels, heat_kernel(network, labels, time=2))

    for explanation, scores in [
        (run.explain("x", 699), run.scores[699]),
        (heat.heat_kernel("x", 100, time=2), heat.scores[100]),
    ]:
        assert 0 < scores.max() < 1e-100
        assert explanation.labels.rows.tolist() == [0, 1, 2]
        assert_adds_up(explanation, scores)


def test_parts_that_miss_the_scores_are_refused():
    explanation = Explanation(Parts(np.array([0]), np.array([[1.0, 0]])), {}, np.array([1.0, 0]))

    with pytest.raises(ConvergenceError, match="lower tolerance"):
        explanation.matched(np.array([1.1, 0]))


def test_auto_with_mixed_classes_is_explained_and_its_decision_read_back():
    generated = generate_bibliography(8_000, n_areas=3, seed=0)
    network, labels = generated.network, {"paper": generated.draw_labels("paper", 40, seed=0)}
    mixing = type(learned := auto(network, labels).settings)(**vars(learned) | {"mixes_classes": True, "n_rounds": 2})
    result = auto(network, labels, settings=mixing, priors=[1, 2, 4])
    links = Links.of(network, mixing.relation_weights)
    model = result.model
    scalings = {name: Scaling(f, model.mixings.get(name)) for name, f in zip(network.sizes, model.factors, strict=True)}
    classes, scores = network.stack_labels(labels), stacked(result, "scores")
    run = Spreading(links, mixing.label_weights, classes, scores, scalings, Sources.of(model))

    assert "paper" in model.mixings
    for (name, part), contrast in zip(result.types.items(), model.contrasts, strict=True):
        assert_adds_up(run.explain(name, 0), part.scores[0])
        factors = predictions.calibrated_factors(part, contrast, mixing.calibration)
        shares = predictions.shares_of(part.scores * factors)
        found = predictions.calibrated(shares, part.scores, contrast, mixing.calibration)
        is_predicted = part.statuses == Status.PREDICTED
        assert found[is_predicted] == pytest.approx(part.confidences[is_predicted], abs=1e-3)


def test_a_path_that_is_too_large_to_form_is_explained_alike(monkeypatch):
    weights = csr_array(np.random.default_rng(0).random((4, 70)) < 0.5, dtype=float)
    network, labels = Network.from_relations({"r": Relation("hub", "x", 3 * weights)}), known(70, {0: 0, 1: 1, 2: 1})

    def explained():
        along = Graph.along(network, ["r", "r"], type_name="x")
        scores = harmonic(along, labels)["x"].scores
        return along, Walks(along, Links.whole(along, "path"), labels["x"], scores).harmonic("x", 9)

    _, formed = explained()
    monkeypatch.setattr(graphs, "MAX_FORMED_PAIRS", 0)
    along, factored = explained()

    assert not isinstance(along.weights, csr_array)
    assert dense(*factored.neighbours.values(), 70) == pytest.approx(dense(*formed.neighbours.values(), 70), abs=1e-6)
    walked = newcomers.walked(network, csr_array([[1.0, 0, 2, 0]]), ["r", "r"], "x")
    assert walked.toarray()[0] == pytest.approx(3 * weights.toarray()[0] + 6 * weights.toarray()[2])


def test_the_factors_of_a_decision_are_read_back():
    network, labels = random_network(3, n_types=1, max_size=60)
    part = gnetmine(network, labels, priors=[1, 2, 3])["t0"]

    factors = predictions.decision_factors(part)

    expected = np.array([1, 2, 3]) / part.scores[part.statuses != Status.KNOWN].sum(axis=0)
    assert factors / factors[0] == pytest.approx(expected / expected[0], rel=1e-4)


def test_a_typical_term_is_both_common_and_distinct():
    papers = np.arange(100)
    uses = {"everywhere": papers >= 0, "rare": papers < 2, "typical": (papers < 30) | (papers == 99)}
    uses["other"] = papers >= 69
    network = Network.from_relations({"r": Relation("paper", "term", csr_array(np.array(list(uses.values())).T))})
    labels = {"paper": papers // 50, "term": np.array([0, 0, 0, 1])}

    found = typicalities(plain_links(network), labels, 2)["term"]

    assert [list(uses)[index] for index in most_typical(found, labels["term"], 2)] == ["typical", "other", "rare"]


def test_suggestions_cover_distinct_groups_and_unreached_components():
    groups = [range(start, start + 12) for start in range(0, 60, 12)]
    links = [link for group in groups for link in clique_links(group)] + [(0, 12), (0, 24), (0, 36)]
    network, labels = graph(61, links), known(61, {1: 0, 2: 1})

    found = suggest(plain_links(network), gnetmine(network, labels).types, "x", n_wanted=100)

    assert set(found.members[:8] // 12) >= {1, 2, 3, 4}
    assert sorted(found.members) == sorted({*range(49), 60} - {1, 2})
    assert (np.diff(found.worths) <= 0).all()
