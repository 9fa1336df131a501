"""One contract for every classifier, and the inputs that other libraries get wrong."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csr_array

from hinlabel_core import NO_LABEL, InputError, Network, Relation, Status, auto, gnetmine
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.heat_kernel import heat_kernel
from hinlabel_core.methods.poisson import poisson
from tests.core.networks import clique_links, graph, known, path, random_networks, stacked

KNOWN, PREDICTED, TIED, UNREACHED = Status

CLASSIFIERS = {
    "auto": auto,
    "gnetmine": gnetmine,
    "gnetmine-closed_form": partial(gnetmine, solver="closed_form"),
    "harmonic": harmonic,
    "harmonic-closed_form": partial(harmonic, solver="closed_form"),
    "poisson": poisson,
    "heat_kernel": heat_kernel,
}


@pytest.fixture(params=CLASSIFIERS, scope="module")
def classify(request):
    return CLASSIFIERS[request.param]


def transformed(network, change):
    relations = {
        name: Relation(relation.source_type, relation.target_type, change(relation))
        for name, relation in network.relations.items()
    }
    return Network(network.sizes, relations)


@given(random_networks())
def test_labels_statuses_and_confidences_agree(classify, problem):
    network, labels = problem
    given_labels = network.stack_labels(labels)

    result = classify(network, labels)

    found, statuses, confidences = (stacked(result, field) for field in ("labels", "statuses", "confidences"))
    assert np.isfinite(stacked(result, "scores")).all()
    assert ((statuses == KNOWN) == (given_labels != NO_LABEL)).all()
    assert (found == given_labels)[statuses != PREDICTED].all()
    assert (found == confidences.argmax(axis=1))[statuses == PREDICTED].all()
    assert (confidences >= 0).all()
    assert confidences.sum(axis=1) == pytest.approx((statuses != UNREACHED).astype(float))


@given(random_networks())
def test_shuffled_objects_and_renamed_classes_give_the_same_result(classify, problem):
    network, labels = problem
    rng = np.random.default_rng(0)
    orders = {name: rng.permutation(size) for name, size in network.sizes.items()}
    renamed = np.append(rng.permutation(network.stack_labels(labels).max() + 1), NO_LABEL)
    shuffled = transformed(network, lambda r: r.weights[orders[r.source_type]][:, orders[r.target_type]])

    before = classify(network, labels)
    after = classify(shuffled, {name: renamed[labels[name][order]] for name, order in orders.items()})

    for name, order in orders.items():
        assert (after[name].labels == renamed[before[name].labels[order]]).all()
        assert after[name].confidences[:, renamed[:-1]] == pytest.approx(before[name].confidences[order], abs=1e-3)


@pytest.mark.parametrize("factor", [1e-12, 1e12, 1e-300, 1e300])
@given(random_networks())
def test_the_unit_of_the_weights_does_not_matter(classify, factor, problem):
    network, labels = problem

    before, after = classify(network, labels), classify(transformed(network, lambda r: r.weights * factor), labels)

    assert (stacked(after, "labels") == stacked(before, "labels")).all()
    assert stacked(after, "confidences") == pytest.approx(stacked(before, "confidences"), abs=1e-3)


@given(random_networks())
def test_arguments_are_left_as_they_were(classify, problem):
    network, labels = problem
    for array in [*labels.values(), *(relation.weights.data for relation in network.relations.values())]:
        array.flags.writeable = False

    assert len(stacked(classify(network, labels), "labels")) == network.n_objects


def test_objects_with_no_path_to_a_label_are_unreached(classify):
    result = classify(graph(5, [(0, 1), (2, 3)]), known(5, {0: 0}))["x"]

    assert result.statuses.tolist() == [KNOWN, PREDICTED, UNREACHED, UNREACHED, UNREACHED]
    assert result.labels.tolist() == [0, 0, NO_LABEL, NO_LABEL, NO_LABEL]
    assert np.isfinite(result.scores).all()


def test_a_class_whose_only_object_has_no_link_changes_nothing_else(classify):
    result = classify(graph(7, [(i, i + 1) for i in range(5)]), known(7, {0: 0, 5: 1, 6: 2}))

    assert result["x"].labels.tolist() == [0, 0, 0, 1, 1, 1, 2]


def test_each_half_of_a_long_path_has_the_class_of_its_end(classify):
    result = classify(path(1000), known(1000, {0: 0, 999: 1}))["x"]

    has_underflowed = (result.scores.max(axis=1) < 1e-295) & (result.statuses == TIED) & (classify is heat_kernel)
    assert ((result.labels == np.repeat([0, 1], 500)) | has_underflowed).all()


def test_an_object_halfway_between_two_classes_is_tied(classify):
    result = classify(path(3), known(3, {0: 0, 2: 1}))["x"]

    assert (result.statuses[1], result.labels[1]) == (TIED, NO_LABEL)
    assert result.confidences[1] == pytest.approx([0.5, 0.5])


def test_a_lone_object_follows_its_heavier_link(classify):
    result = classify(graph(3, [(0, 1, 2), (1, 2, 5)]), known(3, {0: 0, 2: 1}))

    # In Poisson learning each source sends the same flow whatever its link weighs, so the middle scores exactly 0.
    assert result["x"].labels.tolist() == [0, NO_LABEL if classify is poisson else 1, 1]


def test_with_one_class_every_reached_object_has_it(classify):
    result = classify(graph(5, [(0, 1), (1, 2), (2, 3)]), known(5, {1: 0}))

    assert result["x"].labels.tolist() == [0, 0, 0, 0, NO_LABEL]


@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 0, 0, 2, 0]])
def test_known_labels_are_kept_whatever_their_neighbours_say(classify, classes):
    result = classify(path(len(classes)), {"x": classes})["x"]

    assert result.labels.tolist() == classes
    assert (result.statuses == KNOWN).all()


def test_no_known_label_is_an_error(classify):
    with pytest.raises(InputError, match="No object has a known label"):
        classify(path(3), {"x": [NO_LABEL] * 3})


@pytest.mark.parametrize(("first", "second", "n_known"), [(20, 20, 9), (200, 6, 1), (6, 30, 1)])
def test_two_joined_cliques_keep_their_own_classes(classify, first, second, n_known):
    n_objects = first + second
    links = [*clique_links(range(first)), *clique_links(range(first, n_objects)), (first - 1, first)]

    result = classify(graph(n_objects, links), known(n_objects, dict.fromkeys(range(n_known), 0) | {n_objects - 1: 1}))

    wrong = np.flatnonzero(result["x"].labels != np.repeat([0, 1], [first, second]))
    # Poisson scores are centred on the mean, which a clique 1,000 times as heavy puts beside its end of the bridge.
    assert wrong.tolist() == ([first - 1] if classify is poisson and first == 200 else [])


def test_a_network_with_no_link_or_an_empty_type_is_classified(classify):
    network = Network({"x": 2, "y": 0}, {"x-y": Relation("x", "y", csr_array((2, 0)))})

    result = classify(network, {"x": [0, NO_LABEL]})

    assert result["x"].statuses.tolist() == [KNOWN, UNREACHED]
    assert result["y"].scores.shape == (0, 1)


@given(random_networks())
def test_a_new_class_on_an_object_without_links_changes_no_other_label(classify, problem):
    network, labels = problem
    wider = Network({**network.sizes, "alone": 1}, network.relations)
    new_class = network.stack_labels(labels).max() + 1

    before, after = classify(wider, labels), classify(wider, {**labels, "alone": [new_class]})

    assert stacked(after, "labels").tolist() == [*stacked(before, "labels")[:-1], new_class]
