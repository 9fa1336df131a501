from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.linalg import spsolve

from benchmarks.tasks import load_task
from hinlabel_core import InputError, Network, Relation, Status, TooCostlyError, gnetmine
from hinlabel_core.propagation import propagation_system
from hinlabel_core.synthetic import generate_bibliography
from tests.core.networks import (
    dense_solve,
    graph,
    known,
    paper_iteration,
    path,
    random_network,
    random_networks,
    stacked,
)

solvers = pytest.mark.parametrize("solver", ["iterative", "closed_form"])


def defaults(network):
    return dict.fromkeys(network.relations, 0.2), dict.fromkeys(network.sizes, 0.1)


@solvers
def test_worked_example(solver):
    network = Network.from_relations(
        {
            "paper-author": Relation("paper", "author", csr_array([[1, 1, 0], [0, 1, 0], [0, 0, 2]])),
            "paper-venue": Relation("paper", "venue", csr_array([[1, 0], [0, 1], [0, 1]])),
            "paper-paper": Relation("paper", "paper", csr_array([[0, 0, 0], [0, 0, 1], [0, 1, 0]])),
        }
    )

    result = gnetmine(
        network,
        {"author": [0, -1, -1], "venue": [-1, 1]},
        relation_weights={"paper-venue": 0.4, "paper-paper": 0.1},
        label_weights={"venue": 0.3},
        solver=solver,
    )

    db = [0.083065, 0.006898, 0.003323, 0.372490, 0.030940, 0.002215, 0.047466, 0.004130]
    ml = [0.026284, 0.318608, 0.339299, 0.012390, 0.158954, 0.226199, 0.015019, 0.694406]
    assert pytest.approx(np.array([db, ml]), abs=1e-6) == stacked(result, "scores").T
    assert stacked(result, "labels").tolist() == [0, 1, 1, 0, 1, 1, 0, 1]
    assert result["author"].confidences[1] == pytest.approx([0.163, 0.837], abs=1e-3)


@solvers
@given(random_networks(), st.integers(0, 1000))
def test_scores_and_labels_match_a_dense_solve(solver, problem, seed):
    network, labels = problem
    rng = np.random.default_rng(seed)
    lambdas = {name: rng.choice([0, 0.01, 0.2, 5]) for name in network.relations}
    alphas = {name: rng.choice([0.002, 0.1, 3]) for name in network.sizes}

    result = gnetmine(network, labels, relation_weights=lambdas, label_weights=alphas, solver=solver, decision="argmax")

    exact = dense_solve(network, labels, lambdas, alphas)
    assert np.abs(stacked(result, "scores") - exact).max() <= 1e-5 * exact.max()
    is_predicted = stacked(result, "statuses") == Status.PREDICTED
    assert (stacked(result, "labels") == exact.argmax(axis=1))[is_predicted].all()
    assert ((stacked(result, "statuses") == Status.UNREACHED) == (exact == 0).all(axis=1)).all()
    assert result.residual <= 1e-6


@pytest.mark.parametrize("n_classes", [1, 2, 3, 5, 8, 9, 16, 17, 35])
def test_any_number_of_classes_matches_the_papers_iteration(n_classes):
    network, labels = random_network(n_classes, n_classes=n_classes)

    result = gnetmine(network, labels, tolerance=1e-11)

    assert stacked(result, "scores") == pytest.approx(
        paper_iteration(network, labels, *defaults(network), 500), abs=1e-9
    )


@solvers
@pytest.mark.parametrize("citations", [False, True])
def test_a_network_large_enough_for_threads_meets_the_tolerance(solver, citations):
    generated = generate_bibliography(60_000 if solver == "iterative" else 20_000, citations=citations, weighted=True)
    network, labels = generated.network, {"author": generated.draw_labels("author", 3)}

    scores = stacked(gnetmine(network, labels, solver=solver), "scores")

    sources = 0.1 * (network.stack_labels(labels)[:, None] == np.arange(4))
    residuals = propagation_system(network, *defaults(network)).matrix() @ scores - sources
    assert (np.linalg.norm(residuals, axis=0) <= 1e-6 * np.linalg.norm(sources, axis=0)).all()


@solvers
def test_far_objects_of_a_grid_get_the_exact_class_even_at_a_loose_tolerance(solver):
    side = 90
    rng = np.random.default_rng(0)
    pairs = [(i, i + 1) for i in range(side**2) if (i + 1) % side] + [(i, i + side) for i in range(side**2 - side)]
    network = graph(side**2, [(*pair, rng.uniform(0.5, 2)) for pair in pairs])
    labels = known(side**2, {0: 0, 40: 1, 5 * side: 2})

    result = gnetmine(network, labels, tolerance=1e-2, solver=solver, decision="argmax")["x"]

    matrix = propagation_system(network, *defaults(network)).matrix().tocsc()
    exact = spsolve(matrix, 0.1 * (labels["x"][:, None] == np.arange(3)), permc_spec="NATURAL")
    assert exact.max(axis=1).min() < 1e-40
    assert (result.labels == exact.argmax(axis=1)).all()


@solvers
def test_objects_past_the_reach_of_double_precision_are_tied_and_never_wrong(solver):
    result = gnetmine(path(5000), known(5000, {0: 0, 4999: 1}), solver=solver)["x"]

    assert (result.labels[:950] == 0).all()
    assert (result.labels[-950:] == 1).all()
    assert (result.statuses[1100:-1100] == Status.TIED).all()
    assert 1 not in result.labels[:2500]
    assert result.confidences[2500].tolist() == [0.5, 0.5]


@solvers
def test_a_lead_far_below_the_tolerance_still_decides(solver):
    result = gnetmine(graph(3, [(0, 1, 1), (1, 2, 1 + 1e-9)]), known(3, {0: 0, 2: 1}), solver=solver)

    assert result["x"].labels.tolist() == [0, 1, 1]


def test_a_relation_of_weight_zero_reaches_nothing():
    result = gnetmine(path(3), known(3, {0: 0}), relation_weights=0)

    assert result["x"].statuses.tolist() == [Status.KNOWN, Status.UNREACHED, Status.UNREACHED]


def test_tiny_label_weights_are_solved_or_refused_with_a_way_out():
    network, labels = path(30), known(30, {0: 0, 29: 1})

    with pytest.raises(TooCostlyError, match="closed_form"):
        gnetmine(network, labels, label_weights=1e-10)
    assert gnetmine(network, labels, label_weights=1e-6)["x"].labels.tolist() == [0] * 15 + [1] * 15


def test_closed_form_refuses_an_entangled_network_before_it_factorises():
    ends = np.random.default_rng(0).integers(40_000, size=(400_000, 2))

    with pytest.raises(TooCostlyError, match=r"GiB.*iterative"):
        gnetmine(graph(40_000, ends.tolist()), known(40_000, {0: 0}), solver="closed_form")


def test_calls_from_several_threads_give_identical_results():
    generated = generate_bibliography(80_000)
    labels = {"paper": generated.draw_labels("paper", 5)}

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: stacked(gnetmine(generated.network, labels), "scores"), range(4)))

    assert all(np.array_equal(results[0], other) for other in results[1:])


def test_an_exception_from_the_progress_callback_stops_the_job():
    def stop(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gnetmine(path(10), known(10, {0: 0}), progress=stop)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"relation_weights": {"y-y": 1}}, "No relation 'y-y'.*'x-x'"),
        ({"label_weights": {"y": 1}}, "No type 'y'.*'x'"),
        ({"relation_weights": -1}, "-1 for 'x-x'"),
        ({"label_weights": 0}, "0 for 'x'"),
        ({"label_weights": np.nan}, "nan for 'x'"),
        ({"solver": "magic"}, "iterative, closed_form"),
        ({"decision": "vote"}, "argmax"),
        ({"tolerance": 0}, "tolerance"),
        ({"priors": [1]}, "2 positive numbers"),
        ({"priors": [1, 1], "decision": "argmax"}, "does not use priors"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        gnetmine(path(3), known(3, {0: 0, 2: 1}), **options)


@pytest.mark.parametrize(("decision", "low", "high"), [("argmax", 83.2, 83.6), ("auto", 90, 100)])
def test_accuracy_on_dblp_authors(shared, decision, low, high):
    task = load_task("dblp-authors")

    accuracies = [
        task.accuracy(gnetmine(task.network, {"author": draw}, decision=decision)["author"].labels, draw)
        for draw in task.draws
    ]

    assert low <= np.mean(accuracies) <= high
