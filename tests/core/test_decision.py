import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from hinlabel_core import Status, gnetmine
from hinlabel_core.decision import Rule, decide
from hinlabel_core.estimate import Estimate
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.poisson import poisson
from hinlabel_core.modularity import modularity
from tests.core.networks import graph, known, path, random_networks, stacked


def decided(decision, priors=None):
    first = np.array([1, 0.1, 0.2, 0.3, 0.4, 0])
    estimate = Estimate(np.column_stack([first, 1 - first]), error=1e-12, residual=0, n_iterations=0)
    return decide(path(6), known(6, {0: 0, 5: 1})["x"], estimate, Rule.checked(decision, priors, n_classes=2))["x"]


def test_class_mass_gives_a_weak_class_its_share():
    assert decided("argmax").labels[1:5].tolist() == [1, 1, 1, 1]
    assert decided("class_mass").labels[1:5].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize("decision", ["class_mass", "auto"])
def test_priors_scale_the_masses(decision):
    result = decided(decision, priors=[0.7, 0.3])

    assert result.labels[1:5].tolist() == [1, 0, 0, 0]
    assert result.confidences[1, 0] == pytest.approx(0.07 / (0.07 + 0.3 * 0.9 / 3))


def test_class_mass_ties_a_lone_unlabelled_object():
    result = gnetmine(graph(3, [(0, 1, 2), (1, 2, 5)]), known(3, {0: 0, 2: 1}), decision="class_mass")

    assert result["x"].statuses[1] == Status.TIED


@given(random_networks())
def test_the_decision_never_changes_the_scores(problem):
    scores = [stacked(gnetmine(*problem, decision=rule), "scores") for rule in ("argmax", "class_mass", "auto")]

    assert np.array_equal(scores[0], scores[1])
    assert np.array_equal(scores[0], scores[2])


@pytest.mark.parametrize("classify", [harmonic, poisson])
def test_auto_finds_classes_of_very_unequal_size(classify):
    truth = np.repeat([0, 1], [900, 100])
    network = graph(1_000, nx.stochastic_block_model([900, 100], [[0.012, 0.002], [0.002, 0.1]], seed=0).edges)
    labels = known(1_000, {index: truth[index] for index in (0, 1, 900, 901, 902, 903)})

    plain, by_mass, found = (
        np.mean(classify(network, labels, decision=rule)["x"].labels == truth)
        for rule in ("argmax", "class_mass", "auto")
    )

    assert found > 0.97
    assert max(plain, by_mass) < 0.95


def test_modularity_matches_networkx():
    club = nx.karate_club_graph()
    labels = np.arange(34) % 3

    found = modularity(graph(34, club.edges(data="weight")), labels)

    assert found == pytest.approx(nx.community.modularity(club, [np.flatnonzero(labels == k) for k in range(3)]))
