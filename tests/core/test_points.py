import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hinlabel_core import InputError, TooCostlyError, neighbours
from hinlabel_core.graph import Graph
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.methods.spectral import spectral
from hinlabel_core.points import MAX_FULL_POINTS, join_points
from tests.core.networks import known


def cloud(n_points, n_dimensions):
    return np.random.default_rng(0).normal(size=(n_points, n_dimensions))


def graph_of(points, **options):
    return Graph.from_matrix(join_points(points, **options).weights, type_name="x")


def classify(points, classes, **options):
    return harmonic(graph_of(points, **options), known(len(points), classes)).types["x"].labels.tolist()


def true_neighbours(points, k):
    lengths = cdist(points, points)
    np.fill_diagonal(lengths, np.inf)
    is_near = lengths <= np.sort(lengths, axis=1)[:, [k - 1]]
    return is_near | is_near.T


@pytest.mark.parametrize("options", [{}, {"kind": "full"}, {"k": 2}])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e12)])
def test_two_groups_of_three_are_found_at_any_scale(scale, offset, options):
    points = np.array([[0.0], [10], [20], [100], [110], [120]]) * scale + offset

    assert classify(points, {0: 0, 5: 1}, **options) == [0, 0, 0, 1, 1, 1]
    assert spectral(graph_of(points, **options)).types["x"].clusters.tolist() == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(("height", "k"), [(10, 3), (10, None), (5_000, None)])
def test_each_stack_of_equal_points_has_its_class(height, k):
    points = np.repeat([[0.0, 0.0], [1.0, 1.0]], height, axis=0)

    assert classify(points, {0: 0, 2 * height - 1: 1}, k=k) == [0] * height + [1] * height


def test_stacks_taller_than_k_are_not_cut_off_from_each_other():
    points = np.repeat([[0.0], [1], [2], [10], [11], [12]], 30, axis=0)

    assert classify(points, {5: 0, 175: 1}) == [0] * 90 + [1] * 90


@pytest.mark.parametrize("points", [[[0], [1], [5]], [[2], [2], [2]], [[0.0], [-0.0], [5]]])
def test_each_point_is_joined_to_another_and_not_to_itself(points):
    weights = join_points(points, k=1).weights

    assert not weights.diagonal().any()
    assert (weights.sum(axis=1) > 0).all()


def test_one_point_has_no_link():
    assert join_points([[1, 2]]).weights.nnz == 0


@pytest.mark.parametrize("n_dimensions", [2, 40])
@pytest.mark.parametrize("distance", [0, 1e7])
def test_nearest_neighbours_are_the_true_ones_even_in_clouds_far_apart(n_dimensions, distance):
    points = cloud(900, n_dimensions) + distance * (np.arange(900) % 3)[:, None] + 1e6

    joined = join_points(points, k=5, gamma=0.01)

    expected = true_neighbours(points, 5) * np.exp(-0.01 * cdist(points, points, "sqeuclidean"))
    np.testing.assert_allclose(joined.weights.toarray(), expected, rtol=1e-9)
    assert (joined.kind, joined.k, joined.gamma, joined.exact) == ("knn", 5, 0.01, True)


def test_approximate_neighbours_are_nearly_all_true_and_the_same_every_time(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_EXACT_PRODUCTS", 0)
    points = cloud(900, 20)

    first, second = join_points(points), join_points(points)

    assert not first.exact
    assert (first.weights != second.weights).nnz == 0
    assert (first.weights.toarray() > 0)[true_neighbours(points, 10)].mean() > 0.98


@pytest.mark.parametrize(("n_dimensions", "radius", "distance"), [(2, 0.3, 0), (40, 7, 0), (40, 7, 1e7)])
def test_a_radius_joins_exactly_the_pairs_within_it(n_dimensions, radius, distance):
    points = cloud(700, n_dimensions) + distance * (np.arange(700) % 2)[:, None]

    weights = join_points(points, radius=radius).weights

    np.testing.assert_array_equal(weights.toarray() > 0, (cdist(points, points) <= radius) & ~np.eye(700, dtype=bool))


def test_sigma_scales_each_dimension_and_infinity_leaves_one_out():
    points, sigma = cloud(50, 3), np.array([0.5, 2, np.inf])
    expected = np.exp(-cdist(points / sigma, points / sigma, "sqeuclidean")) - np.eye(50)

    full, near = join_points(points, kind="full", sigma=sigma), join_points(points, k=4, sigma=sigma)

    np.testing.assert_allclose(full.weights.toarray(), expected)
    np.testing.assert_allclose(near.weights.toarray(), expected * true_neighbours(points / sigma, 4))


@pytest.mark.parametrize("options", [{}, {"kind": "full"}])
def test_a_far_outlier_keeps_its_links_and_takes_the_nearer_class(options):
    points = np.vstack((cloud(40, 2), cloud(40, 2) + 10, [[1e6, 1e6]]))

    assert classify(points, {0: 0, 40: 1}, **options) == [0] * 40 + [1] * 41


def test_the_order_of_the_rows_does_not_break_ties():
    points = np.argwhere(np.ones((9, 9)))
    order = np.random.default_rng(0).permutation(len(points))

    weights, shuffled = join_points(points).weights, join_points(points[order]).weights

    np.testing.assert_array_equal(shuffled.toarray(), weights.toarray()[np.ix_(order, order)])


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, 1], [2]], {}, "same length"),
        ([0, 1], {}, "a row for each point"),
        ([[0, 1], [2, np.nan]], {}, "Point 1 has nan in dimension 1"),
        ([[0], [1]], {"k": 0}, "at least 1"),
        ([[0], [1]], {"k": 1, "radius": 1}, "knn graphs only"),
        ([[0], [1]], {"kind": "radius"}, "needs a radius"),
        ([[0], [1]], {"radius": -1}, "positive"),
        ([[0], [1]], {"kind": "tree"}, "choose from knn, radius, full"),
        ([[0], [1]], {"gamma": 1, "sigma": 1}, "not both"),
        ([[0], [1]], {"gamma": 0}, "positive"),
        ([[0], [1]], {"sigma": [1, 2]}, "one for each dimension"),
        ([[0], [1000]], {"gamma": 1}, "Every weight is zero"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises(InputError, match=message):
        join_points(points, **options)


@pytest.mark.parametrize(
    ("n_points", "options"), [(MAX_FULL_POINTS + 1, {"kind": "full"}), (50_000, {"radius": 3}), (50_000, {"k": 2_000})]
)
def test_too_many_links_are_refused(n_points, options):
    with pytest.raises(TooCostlyError):
        join_points(cloud(n_points, 2), **options)
