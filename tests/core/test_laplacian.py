"""The Laplacian solver, on graphs where a small residual proves little."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from scipy.sparse import block_diag, csr_array, triu
from scipy.sparse.linalg import spsolve

from benchmarks.graphs import grid, planar, social
from hinlabel_core import NO_LABEL, ConvergenceError, Status
from hinlabel_core.graph import Graph
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.poisson import poisson
from hinlabel_core.progress import silent
from hinlabel_core.solvers import elimination
from hinlabel_core.solvers.adaptive import AdaptiveIteration
from hinlabel_core.solvers.laplacian import solve
from hinlabel_core.solvers.multilevel import Multilevel
from tests.core.networks import graph, known, path

both_solvers = pytest.mark.parametrize("solver", ["iterative", "closed_form"])


def grounded(weights):
    """The system that is left when six objects are held at zero, and three right sides."""
    whole, rng = Graph.from_matrix(weights), np.random.default_rng(0)
    system = whole.laplacian.restricted(rng.permutation(whole.n_objects) >= 6).anchored()
    return system, system.ground[:, None] * rng.random((system.n_rows, 3))


def with_links(weights, links, n_new):
    extra = graph(weights.shape[0] + n_new, links).relations["x-x"].weights
    return Graph.from_matrix(block_diag([weights, csr_array((n_new, n_new))]) + extra, type_name="x")


def solve_in_decimals(system, b):
    """Textbook elimination with 200 digits."""
    with localcontext(prec=200):
        rows = np.vectorize(Decimal)(np.hstack([-system.weights.toarray(), b]))
        np.fill_diagonal(rows, np.vectorize(Decimal)(system.ground) - rows[:, : len(b)].sum(axis=1))
        for pivot in range(len(b)):
            rows[pivot] /= rows[pivot, pivot]
            others = (np.arange(len(b)) != pivot) & (rows[:, pivot] != 0)
            rows[others] -= np.outer(rows[others, pivot], rows[pivot])
    return rows[:, len(b) :].astype(float)


@both_solvers
@pytest.mark.parametrize("spread", [0, 3, 6, 10, 30])
@pytest.mark.parametrize("generate", [grid, social])
def test_the_error_bound_holds_however_uneven_the_weights(generate, spread, solver):
    upper = triu(generate(80), format="csr")
    upper.data = np.random.default_rng(1).lognormal(sigma=spread, size=upper.nnz)
    system, b = grounded(upper + upper.T)

    solution = solve(system, b, solver=solver)

    assert (abs(solution.x - solve_in_decimals(system, b)).sum(axis=1) <= solution.errors).all()
    assert solution.errors.max() <= 3e-6


@pytest.mark.parametrize(("generate", "is_mesh"), [(grid, True), (planar, True), (social, False)])
def test_only_meshes_get_the_multilevel_cycle_and_all_graphs_need_few_steps(generate, is_mesh):
    system, b = grounded(generate(20_000))
    iteration = AdaptiveIteration(system, np.float32)

    x, n_steps = iteration(b, np.full(3, 1e-5), silent)

    assert (iteration.multilevel is not None) == is_mesh
    assert n_steps < 50
    assert np.linalg.norm(b - system.matrix() @ x) < 1e-3 * np.linalg.norm(b)


def test_sharpening_reaches_the_direct_solution():
    system, b = grounded(planar(4_000))

    sharper = solve(system, b).sharpen(1e-4)

    assert sharper.errors.max() < 3e-10
    assert sharper.x == pytest.approx(spsolve(system.matrix(), b), abs=3e-10)


def test_the_multilevel_cycle_works_on_a_singular_laplacian_with_several_components():
    whole = Graph.from_matrix(block_diag([grid(3_000), grid(500), csr_array((1, 1))]))
    cycle = Multilevel.of(whole.laplacian)
    b = whole.laplacian_times(np.random.default_rng(0).random((whole.n_objects, 3)))

    x = np.zeros(b.shape)
    for _ in range(15):
        x += cycle(b - whole.laplacian_times(x))

    assert np.linalg.norm(b - whole.laplacian_times(x)) < 1e-3 * np.linalg.norm(b)


def test_elimination_in_rounds_matches_a_direct_solution():
    system, b = grounded(grid(2_000))

    assert elimination.eliminate(system, b) == pytest.approx(spsolve(system.matrix(), b), abs=1e-11)


@both_solvers
@pytest.mark.parametrize("light", [1e-4, 1e-12, 1e-100])
@pytest.mark.parametrize("n_others", [2, 1_000])
def test_a_heavy_pair_between_two_light_links_scores_two_thirds(solver, light, n_others):
    others = path(n_others).relations["x-x"].weights
    x, y = n_others, n_others + 1
    chain = with_links(others, [(0, x, light), (x, y, 1 / light), (y, 1, 2 * light)], 2)

    result = harmonic(chain, known(n_others + 2, {0: 0, 1: 1}), solver=solver)["x"]

    assert result.scores[[x, y], 1] == pytest.approx([2 / 3, 2 / 3], abs=1e-6)


def test_outliers_need_no_elimination_of_the_whole_graph(monkeypatch):
    monkeypatch.setattr(elimination, "MAX_ENTANGLED_ROWS", 0)
    links = [(0, 500, 1e-40), (500, 501, 1), (501, 7, 3e-40), (502, 9, 1e-30)]
    outliers, labels = with_links(social(500), links, 3), known(503, {0: 0, 1: 1, 502: 2})

    scores = harmonic(outliers, labels)["x"].scores

    assert scores[500] == pytest.approx((scores[0] + 3 * scores[7]) / 4, abs=1e-6)
    assert (poisson(outliers, labels)["x"].statuses != Status.TIED).all()


def test_a_large_group_behind_light_links_gets_its_exact_scores_or_a_clear_error(monkeypatch):
    cut_off = with_links(grid(2_500), [(2_500, 0, 1e-30), (2_501, 99, 2e-30), (2_500, 2_501, 1)], 27)
    labels = known(cut_off.n_objects, {2_500: 0, 2_501: 1})

    assert harmonic(cut_off, labels)["x"].scores[:2_400, 1] == pytest.approx(2 / 3)
    monkeypatch.setattr(elimination, "MAX_ENTANGLED_ROWS", 0)
    with pytest.raises(ConvergenceError, match="lightest weights"):
        harmonic(cut_off, labels)


@both_solvers
@pytest.mark.parametrize("classify", [harmonic, poisson])
def test_exactly_the_middle_of_a_long_path_is_tied(classify, solver):
    result = classify(path(5_001), known(5_001, {0: 0, 5_000: 1}), solver=solver, tolerance=0.1)

    assert result["x"].labels.tolist() == [0] * 2_500 + [NO_LABEL] + [1] * 2_500
