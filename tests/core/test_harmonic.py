"""Harmonic functions, and their other readings: the Green's function, the heat kernel and Poisson learning."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import just
from scipy.linalg import expm
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ive

from benchmarks.tasks import load_task
from hinlabel_core import NO_LABEL, InputError, Status, TooCostlyError
from hinlabel_core.graph import Graph
from hinlabel_core.methods.green import label_shares
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.heat_kernel import heat_kernel
from hinlabel_core.methods.poisson import poisson
from tests.core.networks import dense_weights, graph, indicators, known, path, random_network, random_networks, stacked

RING = graph(5, [(0, 1, 12.5), (0, 2, 2.5), (0, 4, 0.9), (1, 2, 0.7), (2, 3, 17), (3, 4, 7.3)])
RING_LABELS = known(5, {0: 0, 3: 1})

both_solvers = pytest.mark.parametrize("solver", ["iterative", "closed_form"])
any_size = random_networks() | random_networks(max_size=just(90), n_classes=just(3))


def dense(network, labels):
    """L, Y, and which objects are unlabelled."""
    weights, y = dense_weights(network), np.vstack(list(indicators(network, labels).values()))
    return np.diag(weights.sum(axis=1)) - weights, y, ~y.any(axis=1)


@both_solvers
def test_the_ring_of_five_has_its_worked_scores(solver):
    result = harmonic(RING, RING_LABELS, solver=solver)

    scores = result["x"].scores
    assert scores[:, 0] == pytest.approx([1, 0.955288, 0.156866, 0, 0.109756], abs=1e-6)
    assert result["x"].labels.tolist() == [0, 0, 1, 1, 1]
    assert result.figures["energy"] == pytest.approx(np.trace(scores.T @ dense(RING, RING_LABELS)[0] @ scores))


def test_a_lone_object_scores_its_share_of_the_weight():
    result = harmonic(graph(3, [(0, 1, 2), (1, 2, 5)]), known(3, {0: 0, 2: 1}))

    assert result["x"].scores[1] == pytest.approx([2 / 7, 5 / 7])


@both_solvers
@given(any_size)
def test_scores_match_a_dense_solve(solver, problem):
    laplacian, y, free = dense(*problem)
    y[free] = np.linalg.lstsq(laplacian[free][:, free], -laplacian[free] @ y)[0]

    result = harmonic(*problem, solver=solver)

    assert stacked(result, "scores") == pytest.approx(y, abs=1e-6)
    assert result.residual <= 1e-6


@given(any_size)
def test_no_score_lies_outside_the_range_of_its_neighbours(problem):
    is_linked, result = dense_weights(problem[0]) > 0, harmonic(*problem)

    scores = stacked(result, "scores")
    for row in np.flatnonzero(stacked(result, "statuses") == Status.PREDICTED):
        assert (scores[is_linked[row]].min(axis=0) - 2e-6 <= scores[row]).all()
        assert (scores[row] <= scores[is_linked[row]].max(axis=0) + 2e-6).all()


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_the_chances_that_a_random_walk_first_meets_each_class(seed):
    network, labels = random_network(seed, n_types=1, n_relations=2)
    result, given_labels, rng = harmonic(network, labels)["t0"], labels["t0"], np.random.default_rng(0)
    starts, running_weights = np.flatnonzero(result.statuses != Status.UNREACHED), dense_weights(network).cumsum(axis=1)

    places = np.repeat(starts, 2_000)
    while (walking := given_labels[places] == NO_LABEL).any():
        choices = running_weights[places[walking]]
        places[walking] = (choices < rng.random((len(choices), 1)) * choices[:, -1:]).sum(axis=1)

    chances = np.eye(3)[given_labels[places]].reshape(len(starts), -1, 3).mean(axis=1)
    assert result.scores[starts] == pytest.approx(chances, abs=0.04)


def test_more_classes_than_one_block_holds_are_all_solved():
    posts = np.arange(0, 200, 10)

    scores = harmonic(path(191), known(191, dict(zip(posts, range(20), strict=True))))["x"].scores

    assert scores == pytest.approx(np.maximum(0, 1 - abs(np.arange(191)[:, None] - posts) / 10), abs=1e-6)


@pytest.mark.parametrize("eta", [0, 0.3, 1])
@given(any_size)
def test_external_output_enters_by_its_formula(eta, problem):
    network, labels = problem
    laplacian, y, free = dense(network, labels)
    rng, size = np.random.default_rng(0), network.sizes["t0"]
    output = np.zeros(y.shape)
    output[:size] = rng.dirichlet(np.ones(y.shape[1]), size) * (rng.random((size, 1)) < 0.5)
    degrees = np.diag(laplacian)[:, None]
    ending = np.where(degrees > 0, eta, eta > 0) * output.any(axis=1, keepdims=True)
    steps = (1 - ending) * dense_weights(network) / np.where(degrees > 0, degrees, 1)
    y[free] = np.linalg.lstsq(np.eye(free.sum()) - steps[free][:, free], (steps @ y + ending * output)[free], 1e-11)[0]

    result = harmonic(network, labels, external={"t0": 7 * output[:size]}, eta=eta)

    assert stacked(result, "scores") == pytest.approx(y, abs=1e-6)


def test_hard_output_may_cover_some_objects_and_name_a_class_with_no_known_label():
    result = harmonic(graph(4, [(0, 1)]), known(4, {0: 0}), external={"x": [NO_LABEL, NO_LABEL, 2, NO_LABEL]})

    assert result["x"].labels.tolist() == [0, 0, 2, NO_LABEL]


def test_an_external_classifier_and_the_graph_together_beat_either_alone():
    rng, truth = np.random.default_rng(0), np.arange(1_500) % 3
    is_linked = np.triu(rng.random((1_500, 1_500)) < np.where(truth[:, None] == truth, 0.012, 0.002), 1)
    planted, labels = (
        Graph.from_matrix(is_linked + is_linked.T, type_name="x"),
        known(1_500, {i: i % 3 for i in range(15)}),
    )
    output = np.where(np.arange(1_500) % 5 > 0, truth, (truth + rng.integers(1, 3, 1_500)) % 3)

    alone, together = (harmonic(planted, labels, external=given)["x"].labels for given in (None, {"x": output}))

    assert np.mean(output == truth) == 0.8
    assert np.mean(together == truth) > max(0.8, np.mean(alone == truth)) + 0.05


@pytest.mark.parametrize(
    ("classify", "options", "message"),
    [
        (harmonic, {"eta": 1.5}, "from 0 to 1"),
        (harmonic, {"external": {"y": [0] * 5}}, "No type 'y'"),
        (harmonic, {"external": {"x": [0, 1]}}, "each of its 5 objects"),
        (harmonic, {"external": {"x": np.ones((5, 1))}}, "each of the 2 classes"),
        (harmonic, {"external": {"x": [[1, 0]] * 4 + [[np.nan, 1]]}}, "in row 4"),
        (poisson, {"solver": "magic"}, "No solver 'magic'"),
        (heat_kernel, {"time": 0}, "positive"),
        (heat_kernel, {"solver": "closed_form"}, "Choose iterative"),
        (label_shares, {"type_name": "x", "objects": [5]}, "from 0 to 4"),
    ],
)
def test_bad_options_are_refused_with_their_cause(classify, options, message):
    with pytest.raises(InputError, match=message):
        classify(RING, RING_LABELS, **options)


def test_default_harmonic_does_not_collapse_on_dblp(shared):
    task = load_task("dblp-authors")
    merged = Graph.merged(task.network)

    accuracies = [task.accuracy(harmonic(merged, {"author": draw})["author"].labels, draw) for draw in task.draws]

    assert np.mean(accuracies) >= 78


@given(any_size)
def test_shares_are_rows_of_the_greens_function_times_the_links_to_known_objects(problem):
    network, labels = problem
    laplacian, _, free = dense(network, labels)
    expected = np.diag(~free).astype(float)
    expected[np.ix_(free, ~free)] = np.linalg.lstsq(laplacian[free][:, free], -laplacian[free][:, ~free])[0]
    last, rows = list(network.rows.items())[-1]
    objects = np.arange(network.sizes[last])[:18]

    shares = label_shares(network, labels, last, objects)

    assert np.hstack([part.toarray() for part in shares.values()]) == pytest.approx(expected[rows][objects], abs=1e-6)


@both_solvers
@given(any_size)
def test_poisson_scores_solve_their_equation_with_mean_zero_in_each_component(solver, problem):
    laplacian, y, free = dense(*problem)
    components = connected_components(csr_array(laplacian))[1]

    result = poisson(*problem, solver=solver, decision="argmax")

    scores, is_predicted = stacked(result, "scores"), stacked(result, "statuses") == Status.PREDICTED
    for members in components == np.unique(components)[:, None]:
        if (sources := members & ~free).any():
            y[sources] -= y[sources].mean(axis=0)
        assert np.diag(laplacian)[members] @ scores[members] == pytest.approx(0, abs=1e-8)
    assert laplacian @ scores == pytest.approx(y, abs=1e-5)
    chosen = scores[is_predicted, stacked(result, "labels")[is_predicted]]
    assert chosen == pytest.approx(scores[is_predicted].max(axis=1), abs=1e-6)


@pytest.mark.parametrize("time", [0.01, 3])
@given(random_networks())
def test_heat_scores_match_the_dense_exponential(time, problem):
    laplacian, y, _ = dense(*problem)

    result = heat_kernel(*problem, time=time)

    assert stacked(result, "scores") == pytest.approx(expm(-time * laplacian) @ y, abs=1e-11)
    assert result.figures["time"] == time


def test_heat_keeps_its_digits_far_from_the_source():
    distances = np.arange(150)

    scores = heat_kernel(path(601), known(601, {300: 0}), time=2)["x"].scores

    assert scores[300 + distances, 0] == pytest.approx(ive(distances, 4), rel=1e-10, abs=0)


def test_the_default_time_follows_the_unit_of_the_weights():
    times = [heat_kernel(graph(3, [(0, 1, w), (1, 2, w)]), known(3, {0: 0})).figures["time"] for w in (1, 1e9)]

    assert times == pytest.approx([5 / (4 / 3), 5e-9 / (4 / 3)], abs=0)


def test_a_time_that_would_take_too_long_is_refused():
    with pytest.raises(TooCostlyError, match="shorter time"):
        heat_kernel(RING, RING_LABELS, time=1e12)


@pytest.mark.parametrize("classify", [harmonic, poisson, heat_kernel])
def test_progress_is_reported_and_can_stop_a_run(classify):
    def stop(share):
        if 0.2 < share <= 1:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        classify(path(500), known(500, {0: 0, 499: 1}), progress=stop)
