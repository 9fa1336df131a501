import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from scipy.sparse import block_diag, csr_array, diags_array, random_array
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from benchmarks.graphs import KINDS, planar
from hinlabel_core import ConvergenceError, InputError, Network, Relation, TooCostlyError
from hinlabel_core import graph as graph_module
from hinlabel_core.graph import Graph
from hinlabel_core.methods.spectral import spectral
from hinlabel_core.points import join_points
from hinlabel_core.product import Product
from hinlabel_core.solvers import eigen
from tests.core.networks import clique_links, graph, known, path, random_networks, stacked

LAPLACIANS = ["normalized", "combinatorial"]
TRIANGLES = clique_links(range(3)) + clique_links(range(3, 6))


def of_matrix(weights):
    return Graph.from_matrix(weights, type_name="x")


def of_networkx(source):
    return of_matrix(nx.to_scipy_sparse_array(source))


def clusters_of(result):
    return result.types["x"].clusters.tolist()


def dense_eigenpairs(weights, laplacian):
    degrees = weights.sum(axis=1)
    masses = np.where(degrees > 0, degrees, 1) if laplacian == "normalized" else np.ones(len(degrees))
    return eigh(np.diag(degrees) - weights.toarray(), np.diag(masses))


@pytest.mark.parametrize(
    ("laplacian", "value", "vector"),
    [
        ("combinatorial", 3.096763, [0.493251, 0.591436, -0.271735, -0.370275, -0.442677]),
        ("normalized", 0.203607, [0.542978, 0.627674, -0.269814, -0.361020, -0.328733]),
    ],
)
def test_ring_of_five(laplacian, value, vector):
    ring = graph(5, [(0, 1, 12.5), (0, 2, 2.5), (0, 4, 0.9), (1, 2, 0.7), (2, 3, 17), (3, 4, 7.3)])

    result = spectral(ring, laplacian=laplacian)

    assert result.eigenvalues == pytest.approx([value], abs=1e-6)
    assert result.types["x"].vectors[:, 0] == pytest.approx(vector, abs=1e-6)
    assert clusters_of(result) == [0, 0, 1, 1, 1]
    assert (result.cut, result.n_components, result.warnings) == (pytest.approx(4.1), 1, ())


def test_two_linked_objects_are_parted():
    result = spectral(graph(2, [(0, 1)]))

    assert clusters_of(result) == [0, 1]
    assert result.eigenvalues == pytest.approx([2])


@pytest.mark.parametrize("laplacian", LAPLACIANS)
def test_separate_triangles_are_the_clusters(laplacian):
    result = spectral(graph(6, TRIANGLES), laplacian=laplacian)

    assert (result.eigenvalues.tolist(), result.n_components, result.cut) == ([0], 2, 0)
    assert clusters_of(result) == result.types["x"].components.tolist() == [0, 0, 0, 1, 1, 1]
    assert np.sign(result.types["x"].vectors[:, 0]).tolist() == [1, 1, 1, -1, -1, -1]


@pytest.mark.parametrize(("heavy", "light"), [(100, 0.01), (1e9, 1e-9), (1e12, 1e-12), (1, 1e-200)])
@pytest.mark.parametrize("laplacian", LAPLACIANS)
def test_a_light_bridge_is_cut_and_its_eigenvalue_is_right_or_flagged(laplacian, heavy, light):
    result = spectral(graph(6, [*((*link, heavy) for link in TRIANGLES), (2, 3, light)]), laplacian=laplacian)

    assert clusters_of(result) == [0, 0, 0, 1, 1, 1]
    if light / heavy > 1e-20:
        mass = 2 * heavy if laplacian == "normalized" else 1
        assert result.eigenvalues[0] == pytest.approx(2 * light / 3 / mass, rel=1e-3, abs=0)
        assert result.warnings == ()
    else:
        assert "upper bounds" in result.warnings[0]


@pytest.mark.parametrize("size", [8, 350])
@pytest.mark.parametrize("shape", [nx.cycle_graph, nx.complete_graph, nx.star_graph])
@pytest.mark.parametrize("laplacian", LAPLACIANS)
def test_a_repeated_eigenvalue_gives_a_warning_and_the_same_output_every_time(laplacian, shape, size):
    source = of_networkx(shape(size))

    first, second = (spectral(source, laplacian=laplacian) for _ in range(2))

    assert "λ_2 is repeated" in first.warnings[0]
    np.testing.assert_array_equal(first.types["x"].vectors, second.types["x"].vectors)
    assert clusters_of(first) == clusters_of(second)
    assert set(clusters_of(first)) == {0, 1}


@pytest.mark.parametrize("laplacian", LAPLACIANS)
@pytest.mark.parametrize(
    "build",
    [
        lambda: nx.to_scipy_sparse_array(nx.random_regular_graph(5, 100, seed=0), dtype=float),
        lambda: nx.to_scipy_sparse_array(nx.random_regular_graph(5, 600, seed=0), dtype=float),
        lambda: nx.to_scipy_sparse_array(nx.barabasi_albert_graph(600, 1, seed=0), dtype=float),
        *(lambda kind=kind: KINDS[kind](600) for kind in ("planar", "grid", "social")),
    ],
    ids=["regular-100", "regular-600", "tree", "planar", "grid", "social"],
)
def test_eigenpairs_are_those_of_a_dense_solver(build, laplacian):
    weights = build()
    values, vectors = dense_eigenpairs(weights, laplacian)

    result = spectral(of_matrix(weights), laplacian=laplacian, n_vectors=3)

    assert result.residual <= 1e-6
    np.testing.assert_allclose(result.eigenvalues, values[1:4], rtol=1e-8)
    cosines = (result.types["x"].vectors * vectors[:, 1:4]).sum(axis=0) / np.linalg.norm(vectors[:, 1:4], axis=0)
    np.testing.assert_allclose(np.abs(cosines), 1, rtol=1e-6)


def test_a_large_planar_graph_agrees_with_shift_invert_arpack():
    weights = planar(100_000)
    degrees = diags_array(weights.sum(axis=1))
    shifted = ((1 + 1e-7) * degrees - weights).tocsc()
    factors = splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    inverse = LinearOperator(weights.shape, factors.solve, dtype=float)
    expected = eigsh(degrees - weights, k=2, M=degrees, sigma=-1e-7, OPinv=inverse, tol=1e-10, rng=0)[0]

    result = spectral(of_matrix(weights))

    assert result.eigenvalues[0] == pytest.approx(expected.max(), rel=1e-6, abs=0)
    assert result.n_iterations < 60


def test_a_long_path_has_its_tiny_eigenvalue_to_full_relative_accuracy():
    result = spectral(path(50_000), laplacian="combinatorial")

    assert result.eigenvalues[0] == pytest.approx(4 * np.sin(np.pi / 100_000) ** 2, rel=1e-8, abs=0)
    assert (result.cut, result.warnings) == (1, ())


def test_an_unconverged_answer_is_an_error(monkeypatch):
    monkeypatch.setattr(eigen, "_ROUND_STEPS", (2,))

    with pytest.raises(ConvergenceError, match="residual"):
        spectral(path(1_000))


@given(random_networks(), st.sampled_from(LAPLACIANS), st.integers(2, 9))
def test_any_network_gets_true_eigenvalues_and_clusters_that_are_not_empty(case, laplacian, count):
    merged = Graph.merged(case[0])
    if merged.n_objects <= count:
        return
    weights = merged.matrix() * merged.unit

    result = spectral(case[0], laplacian=laplacian, n_vectors=count, n_clusters=count)

    vectors, clusters = stacked(result, "vectors"), stacked(result, "clusters")
    np.testing.assert_allclose(result.eigenvalues, dense_eigenpairs(weights, laplacian)[0][1 : count + 1], atol=1e-9)
    masses = weights.sum(axis=1)[:, None] if laplacian == "normalized" else 1
    images = weights.sum(axis=1)[:, None] * vectors - weights @ vectors
    np.testing.assert_allclose(images, result.eigenvalues * masses * vectors, atol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=0), 1)
    assert np.linalg.matrix_rank(vectors) == count
    assert (vectors.max(axis=0) >= -vectors.min(axis=0)).all()
    assert list(dict.fromkeys(clusters)) == list(range(count))
    assert result.cut == pytest.approx(weights.toarray()[clusters[:, None] < clusters].sum())


@pytest.mark.parametrize("laplacian", LAPLACIANS)
def test_k_communities_are_the_k_clusters(laplacian):
    sizes = [40, 80, 120, 160, 60]
    source = nx.random_partition_graph(sizes, 0.4, 0.005, seed=0)

    result = spectral(of_networkx(source), laplacian=laplacian, n_clusters=5)

    assert clusters_of(result) == np.repeat(range(5), sizes).tolist()


def test_crumbs_beside_a_large_component_do_not_use_up_a_cluster():
    barbell = nx.to_scipy_sparse_array(nx.barbell_graph(20, 0))

    result = spectral(of_matrix(block_diag([barbell, np.ones((2, 2)), csr_array((3, 3))])))

    assert clusters_of(result)[:40] == [0] * 20 + [1] * 20
    assert (result.eigenvalues[0], result.n_components, result.cut) == (0, 5, 1)
    assert "5 objects" in result.warnings[-1]


def test_components_are_shared_out_whole_when_there_are_more_than_clusters():
    result = spectral(of_matrix(block_diag([np.ones((size, size)) for size in (3, 8, 5)])))

    assert clusters_of(result) == [0] * 3 + [1] * 8 + [0] * 5


@pytest.mark.parametrize("options", [{}, {"must_link": [(0, 1), (2, 3)], "cannot_link": [(0, 5)]}])
@pytest.mark.parametrize("n_authors", [40, 400])
def test_a_path_that_is_too_large_to_form_gives_the_same_result(n_authors, options, monkeypatch):
    links = random_array((12, n_authors), density=0.3, rng=0)
    network = Network.from_relations({"r": Relation("venue", "x", links)})
    formed = Graph.along(network, ["r", "r"], type_name="x")
    monkeypatch.setattr(graph_module, "MAX_FORMED_PAIRS", 0)
    monkeypatch.setattr(graph_module, "_FORMED_PAIRS_PER_ENTRY", 0)
    implicit = Graph.along(network, ["r", "r"], type_name="x")

    expected, result = (spectral(source, n_vectors=3, **options) for source in (formed, implicit))

    assert isinstance(implicit.weights, Product)
    np.testing.assert_allclose(result.eigenvalues, expected.eigenvalues, rtol=1e-5)
    assert clusters_of(result) == clusters_of(expected)


def four_blobs(size):
    """Left and right are further apart than top and bottom. Blobs 0 and 1 are the bottom."""
    corners = np.repeat([[0, 0], [7, 0], [0, 5], [7, 5]], size, axis=0)
    points = corners + np.random.default_rng(0).normal(0, 0.6, corners.shape)
    return of_matrix(join_points(points, kind="full", gamma=0.4).weights)


@pytest.mark.parametrize("size", [20, 100])
@pytest.mark.parametrize("kind", ["pairs", "cannot_link", "groups", "labels"])
def test_constraints_change_a_cut_that_is_wrong_without_them(kind, size):
    source, (a, b, c, d) = four_blobs(size), range(0, 4 * size, size)
    numbers = known(4 * size, {a: 1, b: 1, c: 0, d: 0})
    options = {
        "pairs": {"must_link": [(a, b), (c, d)], "cannot_link": [(a + 1, c + 1)]},
        "cannot_link": {"cannot_link": [(a, c), (b, d), (a + 1, d + 1)]},
    }.get(kind, {kind: numbers})

    free, result = spectral(source), spectral(source, **options)

    assert clusters_of(free) == np.repeat([0, 1, 0, 1], size).tolist()
    assert clusters_of(result) == np.repeat([0, 0, 1, 1], size).tolist()
    assert result.n_constraints_met == result.n_constraints == (2 if kind == "groups" else 3)
    assert result.cluster_classes.tolist() == ([1, 0] if kind == "labels" else [-1, -1])


@pytest.mark.parametrize("bridge", [0, 1e-12])
def test_a_pair_is_parted_along_a_true_cut_although_another_cut_is_free(bridge):
    links = [link for start in (0, 8, 16) for link in clique_links(range(start, start + 8))]

    result = spectral(graph(24, [*links, (7, 8), (15, 16, bridge)]), cannot_link=[(0, 9)])

    assert clusters_of(result)[:16] == [0] * 8 + [1] * 8
    assert len(set(clusters_of(result)[16:])) == 1


def test_labels_set_the_number_of_clusters_and_name_them():
    source = of_networkx(nx.ring_of_cliques(4, 10))

    result = spectral(source, labels=known(40, {3: 7, 13: 2, 23: 0, 33: 5}))

    assert result.cluster_classes[result.types["x"].clusters].tolist() == np.repeat([7, 2, 0, 5], 10).tolist()


@given(random_networks(), st.integers(0, 100))
def test_constraints_that_two_clusters_can_meet_are_all_met(case, seed):
    network, rng = case[0], np.random.default_rng(seed)
    if network.n_objects < 2:
        return
    pairs = np.vstack(([0, 1], rng.integers(network.n_objects, size=(12, 2))))
    is_together = pairs.sum(axis=1) % 2 == 0

    result = spectral(network, must_link=pairs[is_together], cannot_link=pairs[~is_together])

    ends = stacked(result, "clusters")[pairs]
    np.testing.assert_array_equal(ends[:, 0] == ends[:, 1], is_together)
    assert result.n_constraints_met == 13


def test_pairs_that_stay_together_are_counted():
    result = spectral(path(8), n_clusters=3, cannot_link=clique_links(range(4)))

    assert (result.n_constraints, result.n_constraints_met) == (6, 5)
    assert "share a cluster" in result.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_vectors": 6}, "n_vectors is 6; it must be from 1 to 5"),
        ({"n_clusters": 7}, "only 6 objects"),
        ({"n_clusters": 1}, "at least 2"),
        ({"laplacian": "signed"}, "choose from"),
        ({"must_link": [(0, 6)]}, "from 0 to 5"),
        ({"must_link": [(0, 1), (1, 2)], "cannot_link": [(3, 4), (2, 0)]}, "Pair 2 of cannot_link"),
        ({"cannot_link": clique_links(range(3))}, "odd length"),
        ({"must_link": [(0, 1)], "labels": known(6, {0: 0, 1: 1})}, "different classes"),
        ({"groups": {"x": [0] * 6}}, "count as one"),
        ({"n_clusters": 2, "labels": known(6, {0: 0, 1: 1, 2: 2})}, "3 classes"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        spectral(path(6), **options)


def test_too_many_vectors_are_refused():
    with pytest.raises(TooCostlyError, match="fewer vectors"):
        spectral(path(1_000), n_vectors=600)


def test_a_pair_that_the_free_cut_parts_changes_nothing():
    source = of_networkx(nx.barbell_graph(10, 6))

    free, result = spectral(source), spectral(source, cannot_link=[(0, 13)])

    assert clusters_of(result) == clusters_of(free) == [0] * 13 + [1] * 13


def test_one_odd_pair_among_many_moves_one_object():
    pairs = [(index, index + 20) for index in range(2, 18)]

    result = spectral(of_networkx(nx.barbell_graph(20, 0)), cannot_link=[*pairs, (0, 1)])

    assert sorted(np.bincount(clusters_of(result))) == [19, 21]
    assert result.n_constraints_met == 17
