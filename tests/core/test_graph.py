"""Graphs made from networks, and the calculus on them."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csr_array, random_array
from scipy.sparse.csgraph import connected_components

from hinlabel_core import NO_LABEL, InputError, Network, Relation, Status, TooCostlyError, calculus, product
from hinlabel_core import graph as graph_module
from hinlabel_core.graph import Graph
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.heat_kernel import heat_kernel
from hinlabel_core.methods.poisson import poisson
from hinlabel_core.modularity import modularity
from tests.core.networks import dense_weights, graph, random_networks

SHAPES = {"writes": ("author", 40), "reviews": ("author", 40), "appears": ("venue", 25)}
BLOCKS = {name: 3 * random_array((50, n), density=0.03, rng=seed) for seed, (name, (_, n)) in enumerate(SHAPES.items())}
BIBLIOGRAPHY = Network.from_relations({name: Relation("paper", SHAPES[name][0], BLOCKS[name]) for name in SHAPES})
WRITES, REVIEWS, APPEARS = (block.toarray() for block in BLOCKS.values())
PATHS = {
    ("writes", "writes"): WRITES.T @ WRITES,
    ("writes", "appears", "appears", "writes"): WRITES.T @ APPEARS @ APPEARS.T @ WRITES,
    ("writes", "reviews"): (WRITES.T @ REVIEWS + REVIEWS.T @ WRITES) / 2,
}


def unformed(monkeypatch, network, path):
    with monkeypatch.context() as limits:
        limits.setattr(graph_module, "MAX_FORMED_PAIRS", 0)
        limits.setattr(graph_module, "_FORMED_PAIRS_PER_ENTRY", 0)
        return Graph.along(network, path, type_name="author")


@given(random_networks())
def test_merged_relations_add_up(problem):
    merged = Graph.merged(problem[0])

    assert merged.unit * merged.matrix().toarray() == pytest.approx(dense_weights(problem[0]))


def test_chosen_relations_keep_only_their_types_and_take_their_weights():
    merged = Graph.merged(BIBLIOGRAPHY, ["writes", "reviews"], relation_weights={"reviews": 5})

    assert merged.network.sizes == {"paper": 50, "author": 40}
    assert merged.unit * merged.matrix().toarray()[:50, 50:] == pytest.approx(WRITES + 5 * REVIEWS)


@pytest.mark.parametrize("path", PATHS)
def test_a_path_is_the_product_without_its_diagonal_whether_formed_or_not(monkeypatch, path):
    weights = PATHS[path] * (1 - np.eye(40))
    groups = np.arange(40) % 3

    for found in (Graph.along(BIBLIOGRAPHY, path, type_name="author"), unformed(monkeypatch, BIBLIOGRAPHY, path)):
        assert found.unit * found.spread(np.eye(40)) == pytest.approx(weights)
        assert found.unit * found.laplacian_times(np.eye(40)) == pytest.approx(np.diag(weights.sum(axis=1)) - weights)
        assert found.components.tolist() == connected_components(csr_array(weights))[1].tolist()
        assert calculus.cut_value(found, groups) == pytest.approx(weights[groups[:, None] != groups].sum() / 2)
        assert modularity(found, groups) == pytest.approx(
            nx.community.modularity(nx.Graph(weights), [np.flatnonzero(groups == k) for k in range(3)])
        )


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("classify", [harmonic, poisson, heat_kernel])
def test_classifiers_give_the_same_result_on_a_path_that_is_not_formed(monkeypatch, classify, path):
    labels = {"author": np.where(np.arange(40) < 9, np.arange(40) % 3, NO_LABEL)}

    expected = classify(Graph.along(BIBLIOGRAPHY, path, type_name="author"), labels, decision="argmax")["author"]
    found = classify(unformed(monkeypatch, BIBLIOGRAPHY, path), labels, decision="argmax")["author"]

    assert found.scores == pytest.approx(expected.scores, rel=1e-5, abs=1e-6)
    assert found.labels.tolist() == expected.labels.tolist()


def test_a_heavy_link_to_oneself_does_not_round_away_a_light_one_to_another(monkeypatch):
    network = Network.from_relations({"writes": Relation("paper", "author", [[1e10, 1e-10]])})

    found = unformed(monkeypatch, network, ["writes", "writes"])

    assert found.unit * found.degrees == pytest.approx([1, 1])
    assert found.unit * found.laplacian_times(np.array([0.3, 0.1])) == pytest.approx([0.2, -0.2])


def test_a_path_that_joins_billions_of_pairs_is_classified_but_never_formed():
    papers = np.arange(100_000)
    venues = csr_array((np.ones(len(papers)), (papers, papers % 3)))
    network = Network.from_relations({"appears": Relation("paper", "venue", venues)})
    shared_venue = Graph.along(network, ["appears", "appears"], type_name="paper")
    labels = {"paper": np.where(papers < 2, papers, NO_LABEL)}

    result = harmonic(shared_venue, labels)["paper"]

    assert (result.labels == np.where(papers % 3 < 2, papers % 3, NO_LABEL)).all()
    assert (result.statuses[2::3] == Status.UNREACHED).all()
    with pytest.raises(TooCostlyError, match="iterative solver"):
        harmonic(shared_venue, labels, solver="closed_form")


def test_a_path_whose_halves_are_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(product, "MAX_FACTOR_ENTRIES", 10)

    with pytest.raises(TooCostlyError, match="shorter path"):
        Graph.along(BIBLIOGRAPHY, ["writes", "appears", "appears", "writes"], type_name="author")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph.merged(BIBLIOGRAPHY, ["cites"]), "No relation 'cites'"),
        (lambda: Graph.merged(BIBLIOGRAPHY, []), "empty"),
        (lambda: Graph.merged(BIBLIOGRAPHY, relation_weights=-1), "not negative"),
        (lambda: Graph.along(BIBLIOGRAPHY, ["writes"], type_name="author"), "ends at 'paper'"),
        (lambda: Graph.along(BIBLIOGRAPHY, ["appears", "writes"], type_name="author"), "gets to 'author'"),
        (lambda: Graph.of(graph(3, [(0, 1, 1e300), (1, 2, 1e-300)])), "span more than"),
        (lambda: harmonic(Graph.merged(BIBLIOGRAPHY, ["writes"]), {"venue": [0] * 25}), "reach a labelled type"),
        (lambda: calculus.energy(Graph.of(graph(3, [])), [1, 2]), "each of 3 objects"),
        (lambda: calculus.rayleigh_quotient(Graph.of(graph(2, [(0, 1)])), [0, 0]), "no Rayleigh quotient"),
    ],
)
def test_bad_input_is_refused_with_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_the_star_has_its_worked_laplacian_and_gradient():
    star, function = Graph.of(graph(4, [(0, 1, 4), (0, 2, 2.89), (0, 3, 0.01)])), [2, 2, 7, -3]

    assert calculus.laplacian_matrix(star).diagonal() == pytest.approx([6.9, 4, 2.89, 0.01])
    assert calculus.gradient(star, function) == pytest.approx([0, 8.5, -0.5])
    assert calculus.energy(star, function) == pytest.approx(72.5)
    assert calculus.rayleigh_quotient(star, function) == pytest.approx(72.5 / 66)
    assert calculus.rayleigh_quotient(star, function, laplacian="normalized") == pytest.approx(72.5 / 185.3)


def test_the_laplacians_match_networkx_and_the_divergence_of_the_gradient():
    club = nx.karate_club_graph()
    found, function = Graph.from_matrix(nx.to_scipy_sparse_array(club)), np.random.default_rng(0).random(34)

    normalized = calculus.laplacian_matrix(found, laplacian="normalized")

    assert normalized.toarray() == pytest.approx(nx.normalized_laplacian_matrix(club).toarray())
    assert calculus.divergence(found, calculus.gradient(found, function)) == pytest.approx(
        nx.laplacian_matrix(club) @ function
    )
