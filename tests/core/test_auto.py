"""What ``auto`` adds to the contract of every classifier: accuracy, honest figures, and reusable settings."""

import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.generated import NOISE_KINDS, bibliography_task, planted_task, with_draws, with_noise
from benchmarks.tasks import load_task
from hinlabel_core import NO_LABEL, InputError, Network, Relation, Status, gnetmine
from hinlabel_core.evaluation import score_classification
from hinlabel_core.methods.auto import Settings, auto
from tests.core.networks import dense_solve, known, path, random_network, stacked


def labels_of(task):
    return {task.type_name: task.draws[0]}


def run(task, **options):
    return auto(task.network, labels_of(task), **options)


def accuracy(task, result):
    return task.accuracy(result[task.type_name].labels, task.draws[0])


@pytest.fixture(scope="module")
def papers():
    return with_draws(bibliography_task("paper", [1, 1, 1], n_links=8000), 5)


@pytest.fixture(scope="module")
def sparse():
    return with_draws(planted_task([7, 2, 1], degree=5, own_share=0.7), 30)


@pytest.mark.parametrize(("counts", "wrong_share"), [(1, 0), (10, 0.1), ([40, 3, 3], 0)])
def test_it_beats_gnetmine_on_few_wrong_or_uneven_labels(counts, wrong_share):
    task = with_draws(planted_task([3, 2, 1], degree=8, own_share=0.75), counts, wrong_share=wrong_share)

    assert accuracy(task, run(task)) > accuracy(task, gnetmine(task.network, labels_of(task))) + 3


@pytest.mark.parametrize("kind", NOISE_KINDS)
@pytest.mark.parametrize("n_labels", [1, 10])
def test_a_noise_relation_is_muted_and_costs_under_a_point(kind, n_labels):
    task = with_draws(planted_task([1, 1, 1], degree=8, own_share=0.75), n_labels)

    result = run(with_noise(task, kind))

    weights, worths = result.settings.relation_weights, result.settings.relation_worths
    assert weights["noise"] < weights["x-x"] / 10
    assert worths["noise"] < 0.05 < worths["x-x"]
    assert accuracy(task, result) > accuracy(task, run(task)) - 1


def test_the_labels_restore_a_relation_that_agrees_with_no_other():
    task = with_noise(planted_task([1, 1, 1], degree=8, own_share=0.75), "groups")
    task = with_draws(replace(task, truth=task.network.relations["noise"].weights.indices % 2), 60)

    assert accuracy(task, run(task)) > 95


def test_confidences_and_interval_match_the_truth(sparse):
    result = run(sparse)

    found = score_classification(result, {"x": sparse.truth})
    assert found.calibration_error < 0.06
    assert result.accuracy.low < found.accuracy.value < result.accuracy.high < result.accuracy.low + 0.3


def test_tuning_does_not_inflate_the_estimate_on_random_classes(papers):
    truths = np.random.default_rng(0).integers(3, size=(15, len(papers.truth)))

    estimates = [run(with_draws(replace(papers, truth=truth), 20)).accuracy.value for truth in truths]

    assert np.mean(estimates) < 1 / 3 + 0.03


def test_with_no_label_to_hide_it_claims_little(papers):
    result = run(with_draws(papers, 1))

    part = result["paper"]
    assert (result.accuracy.low, result.accuracy.n_objects, result.settings.accuracy) == (0, 0, None)
    assert part.confidences[part.statuses == Status.PREDICTED].max() <= 0.8
    assert "calibration" not in result.steps


@pytest.mark.parametrize("name", ["papers", "sparse"])
def test_stored_settings_reproduce_the_result(name, request):
    task = request.getfixturevalue(name)
    first = run(task)

    again = run(task, settings=Settings.from_data(json.loads(json.dumps(first.settings.to_data()))))

    assert (again.settings, again.accuracy) == (first.settings, first.accuracy)
    assert (stacked(again, "confidences") == stacked(first, "confidences")).all()
    assert "calibration" not in again.steps
    assert again.warnings == ()


def test_settings_outlive_new_classes_and_relations(sparse):
    settings = replace(run(sparse).settings, mixes_classes=True)
    grown = with_draws(bibliography_task("paper", [1] * 5, n_links=8000), 5)

    result = run(grown, settings=settings)

    assert result.settings.relation_weights.keys() == grown.network.relations.keys()
    assert accuracy(grown, result) > 85
    assert "the input has changed" in result.warnings[0]


@pytest.mark.parametrize("change", [{"n_rounds": 99}, {"calibration": None}, {"label_weights": {"x": -1}}, {"z": 1}])
def test_damaged_settings_are_refused(papers, change):
    with pytest.raises(InputError, match="not the settings of an auto run"):
        Settings.from_data(run(papers).settings.to_data() | change)


def test_given_weights_are_held_and_the_rest_learned(papers):
    settings = run(
        papers, relation_weights={"paper-venue": 0.12345, "paper-term": 0}, label_weights={"term": 3}
    ).settings

    assert (settings.relation_weights["paper-venue"], settings.relation_weights["paper-term"]) == (0.12345, 0)
    assert settings.label_weights["term"] == 3
    assert settings.relation_weights["paper-author"] not in (0.12345, 0)


@pytest.mark.parametrize("solver", ["iterative", "closed_form"])
def test_without_self_training_the_scores_are_gnetmines_scaled_by_class(solver):
    network, labels = random_network(3, n_types=2, max_size=60)
    settings = replace(auto(network, labels).settings, n_rounds=0)

    result = auto(network, labels, settings=settings, solver=solver)

    exact = network.split(dense_solve(network, labels, settings.relation_weights, settings.label_weights))["t0"]
    is_reached = exact.min(axis=1) > 0
    ratios = result["t0"].scores[is_reached] / exact[is_reached]
    assert len(ratios) > 10
    assert ratios / ratios[0] == pytest.approx(1, rel=1e-3)


def test_mixing_parts_two_classes_that_share_what_marks_them_from_a_third(shared):
    task = load_task("yelp")

    result = run(task)

    assert "class_mixing" in result.steps
    assert accuracy(task, result) > accuracy(task, run(task, settings=replace(result.settings, mixes_classes=False)))


def test_a_fully_labelled_type_hides_a_bounded_number_of_labels():
    task = bibliography_task("paper", [1, 1], n_links=70_000)

    result = auto(task.network, {"paper": task.truth})

    assert 1000 < result.accuracy.n_objects < len(task.truth) / 2
    assert result.accuracy.value > 0.9


def test_classes_may_be_labelled_on_different_types():
    authors = with_draws(bibliography_task("author", [1] * 4, n_links=8000), [5, 5, 0, 0])
    task = with_draws(bibliography_task("paper", [1] * 4, n_links=8000), [0, 0, 5, 5])

    assert accuracy(task, auto(task.network, labels_of(task) | labels_of(authors))) > 85


def test_more_classes_than_fit_one_block():
    task = with_draws(bibliography_task("paper", [1] * 20, n_links=8000), 2)

    assert accuracy(task, run(task)) > 90


def test_a_class_number_with_no_label_changes_nothing(papers):
    spaced = np.where(papers.draws[0] == NO_LABEL, NO_LABEL, 2 * papers.draws[0] + 1)

    before, after = run(papers)["paper"], auto(papers.network, {"paper": spaced})["paper"]

    assert (after.labels == 2 * before.labels + 1).all()
    assert (after.confidences[:, 1::2] == before.confidences).all()


def test_priors_tilt_the_labels_and_leave_the_scores(papers):
    plain, tilted = run(papers)["paper"], run(papers, priors=[1, 1, 5])["paper"]

    assert (plain.labels == 2).mean() < (tilted.labels == 2).mean() < 0.6
    assert (tilted.scores == plain.scores).all()


@pytest.mark.parametrize("n_objects", [*range(3, 12), 40, 101])
def test_guesses_keep_a_path_symmetric(n_objects):
    half, middle = divmod(n_objects, 2)

    result = auto(path(n_objects), known(n_objects, {0: 0, n_objects - 1: 1}))

    assert result["x"].labels.tolist() == [0] * half + [NO_LABEL] * middle + [1] * half


def test_a_relation_with_no_link_does_no_harm(papers):
    empty = Relation("paper", "paper", np.zeros((len(papers.truth),) * 2))
    task = replace(papers, network=Network(papers.network.sizes, {**papers.network.relations, "empty": empty}))

    assert accuracy(task, run(task)) > 85


def test_progress_is_reported_all_the_way(sparse):
    shares = []

    run(with_noise(sparse, "tags"), progress=shares.append)

    assert len(shares) > 20
    assert (np.diff([0, *shares, 1]) > -0.1).all()


@pytest.mark.parametrize(("name", "least"), [("dblp-authors", 95), ("acm", 86), ("cora", 74.1), ("digits", 91.1)])
def test_accuracy_on_real_networks(shared, name, least):
    task = load_task(name)

    assert accuracy(task, run(task)) >= least
