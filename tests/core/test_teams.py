"""A team that shares a network out gets what one process gets."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hinlabel_core import CoreError, Status, auto, gnetmine, harmonic
from hinlabel_core.evaluation import cross_validate
from hinlabel_core.numbering import Numbering
from hinlabel_core.synthetic import generate_bibliography
from tests.core.networks import dense_solve, graph, known, path, random_networks, stacked
from tests.core.teams import as_team, classify_in_parts, joined

TEAMS = {"n_members": st.integers(2, 4), "seed": st.integers(0, 1000)}


def assert_same(results, whole, *, atol):
    assert {result.decision for result in results} == {whole.decision}
    for field in ("labels", "statuses"):
        assert (joined(results, field) == stacked(whole, field)).all()
    assert joined(results, "scores") == pytest.approx(stacked(whole, "scores"), abs=atol)
    assert joined(results, "confidences") == pytest.approx(stacked(whole, "confidences"), abs=1e-3)


@given(case=random_networks(), **TEAMS)
def test_gnetmine_in_parts_equals_a_dense_solve(case, n_members, seed):
    network, labels = case
    exact = dense_solve(network, labels, dict.fromkeys(network.relations, 0.2), dict.fromkeys(network.sizes, 0.1))

    results = classify_in_parts(gnetmine, network, labels, n_members, seed=seed)

    assert joined(results, "scores") == pytest.approx(exact, abs=1e-6)
    assert_same(results, gnetmine(network, labels), atol=1e-6)


@settings(max_examples=20)
@given(case=random_networks(), **TEAMS)
def test_harmonic_in_parts_equals_the_whole(case, n_members, seed):
    whole = harmonic(*case)

    results = classify_in_parts(harmonic, *case, n_members, seed=seed)

    assert_same(results, whole, atol=2e-6)
    assert results[0].figures["energy"] == pytest.approx(whole.figures["energy"], rel=1e-5, abs=1e-9)


@settings(max_examples=10)
@given(case=random_networks(), **TEAMS)
def test_auto_in_parts_equals_the_whole_on_any_schema(case, n_members, seed):
    whole = auto(*case)

    results = classify_in_parts(auto, *case, n_members, seed=seed)

    assert_same(results, whole, atol=1e-4 * stacked(whole, "scores").max())


def test_auto_in_parts_learns_the_same_settings():
    generated = generate_bibliography(15_000, n_areas=3, citations=True, weighted=True)
    labels = {"paper": generated.draw_labels("paper", 40), "term": generated.draw_labels("term", 5)}
    whole = auto(generated.network, labels)

    results = classify_in_parts(auto, generated.network, labels, 3)

    assert "weight_learning" in whole.steps
    assert all(result.settings == results[0].settings for result in results)
    assert results[0].settings.relation_weights == whole.settings.relation_weights
    assert vars(results[0].accuracy) == pytest.approx(vars(whole.accuracy))
    assert_same(results, whole, atol=1e-4 * stacked(whole, "scores").max())


def test_cross_validation_in_parts_hides_the_same_folds():
    def evaluate(network, labels):
        return cross_validate(partial(gnetmine, network), network, labels, n_folds=3)

    generated = generate_bibliography(3_000)
    labels = {"term": generated.draw_labels("term", 10)}

    results = classify_in_parts(evaluate, generated.network, labels, 3)

    assert [result.confusion for result in results] == [evaluate(generated.network, labels).confusion] * 3


def test_far_objects_get_their_class_though_their_scores_are_tiny():
    chain, labels = path(301), known(301, {0: 0, 300: 1})

    results = classify_in_parts(gnetmine, chain, labels, 3)

    assert joined(results, "labels").tolist() == [0] * 150 + [-1] + [1] * 150
    assert joined(results, "statuses")[150] == Status.TIED
    whole = gnetmine(chain, labels)["x"].scores
    assert whole[149].max() < 1e-40
    assert joined(results, "scores").max(axis=1) == pytest.approx(whole.max(axis=1), rel=1e-6, abs=0)


@pytest.mark.parametrize("method", [gnetmine, harmonic])
def test_closed_form_is_refused(method):
    with pytest.raises(CoreError, match="in one process"):
        classify_in_parts(partial(method, solver="closed_form"), path(100), known(100, {0: 0, 99: 1}), 2)


def test_a_graph_that_only_elimination_can_solve_is_refused_and_not_guessed():
    behind_a_light_link = graph(6, [(0, 1), (1, 2), (1, 3, 1e-30), (3, 4), (4, 5)])

    with pytest.raises(CoreError, match="so weakly"):
        classify_in_parts(harmonic, behind_a_light_link, known(6, {0: 0, 2: 1}), 2)


@given(st.lists(st.integers(0, 299)))
def test_numbering_gives_each_key_its_rank(keys):
    array = np.array(keys, dtype=np.int32)
    members, ranks = np.unique(array, return_inverse=True)

    numbering = Numbering.of(300, [array[::2].copy(), array[1::2].copy()])
    numbering.renumber(array)

    assert numbering.members().tolist() == members.tolist()
    assert array.tolist() == ranks.tolist()


def test_members_that_take_different_turns_stop():
    with pytest.raises(CoreError, match="out of step"):
        as_team(lambda team: team.total(1) if team.index else team.highest(1), 2)


def test_rows_travel_in_several_rounds(monkeypatch):
    monkeypatch.setattr("hinlabel_core.parts._ROWS_PER_ROUND", 200)
    generated = generate_bibliography(5_000, citations=True)
    labels = {"author": generated.draw_labels("author", 5)}

    results = classify_in_parts(gnetmine, generated.network, labels, 3)

    assert_same(results, gnetmine(generated.network, labels), atol=1e-6)
