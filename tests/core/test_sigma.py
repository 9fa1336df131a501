import numpy as np
import pytest
from scipy.sparse import triu
from scipy.stats import entropy

from hinlabel_core import NO_LABEL, InputError
from hinlabel_core.entropy import smoothed_entropy
from hinlabel_core.graph import Graph
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.points import join_points
from hinlabel_core.sigma import learn_sigma


def noisy_rings(n_points, n_noise, noise_level, n_known, seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(n_points) % 2
    angles, radii = rng.uniform(0, 2 * np.pi, n_points), 1 + truth + rng.normal(0, 0.08, n_points)
    noise = rng.normal(0, noise_level, (n_points, n_noise))
    points = np.column_stack((radii * np.cos(angles), radii * np.sin(angles), noise))
    return points, truth, np.where(np.arange(n_points) < n_known, truth, NO_LABEL)


def accuracy(joined, labels, truth):
    result = harmonic(Graph.from_matrix(joined.weights), {"object": labels})
    return 100 * np.mean((result.types["object"].labels == truth)[labels == NO_LABEL])


def small_problem(n_classes):
    points = np.random.default_rng(n_classes).normal(size=(40, 3))
    labels = np.where(np.arange(40) < 7, np.arange(40) % n_classes, NO_LABEL)
    return points, triu(join_points(points, k=6).weights, format="coo"), labels


@pytest.mark.parametrize("n_classes", [2, 5])
def test_entropy_is_that_of_the_dense_smoothed_walk(n_classes):
    points, links, labels = small_problem(n_classes)
    weights = ((links + links.T).toarray() > 0) * np.exp(-np.square(points[:, None] - points).sum(axis=2))
    walk = 0.1 / 40 + 0.9 * weights / weights.sum(axis=1, keepdims=True)
    scores = np.linalg.solve(np.eye(33) - walk[7:, 7:], walk[7:, :7] @ np.eye(n_classes)[labels[:7]])

    value = smoothed_entropy(points, links, labels, smoothing=0.1).value

    assert value == pytest.approx(entropy(scores / scores.sum(axis=0), axis=1).mean(), rel=1e-8)


@pytest.mark.parametrize("smoothing", [1e-3, 0.3])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_gradient_matches_finite_differences(n_classes, smoothing):
    points, links, labels = small_problem(n_classes)

    def at(log_sigma):
        return smoothed_entropy(points / np.exp(log_sigma), links, labels, smoothing=smoothing)

    differences = [(at(step).value - at(-step).value) / 2e-5 for step in 1e-5 * np.eye(3)]

    np.testing.assert_allclose(at(np.zeros(3)).gradient, differences, rtol=1e-5)


@pytest.mark.parametrize(
    ("n_points", "n_noise", "noise_level", "n_known", "seed"),
    [(200, 2, 2, 4, 0), (300, 4, 1, 10, 1), (300, 8, 100, 6, 2), (400, 3, 3, 2, 3), (500, 5, 5, 20, 4)],
)
def test_learning_switches_the_noise_off(n_points, n_noise, noise_level, n_known, seed):
    points, truth, labels = noisy_rings(n_points, n_noise, noise_level, n_known, seed)

    learned = learn_sigma(points, labels)

    influence = points.std(axis=0) / learned.sigma
    assert influence[2:].max() < influence[:2].min() / 4
    assert (np.diff(learned.entropies) < 0).all()
    assert learned.entropies[-1] < 0.8 * learned.entropies[0]
    assert accuracy(learned.graph, labels, truth) >= max(95, accuracy(join_points(points), labels, truth) + 15)


def test_the_gradient_finds_a_single_telling_dimension_among_three_classes():
    truth = np.arange(240) % 3
    points = np.random.default_rng(0).normal(size=(240, 5)) * [1, 1, 1, 0.15, 0]
    points[:, 3] += truth
    labels = np.where(np.arange(240) < 9, 2 * truth, NO_LABEL)

    learned = learn_sigma(points, labels)

    assert (points.std(axis=0) / learned.sigma).argmax() == 3
    assert accuracy(learned.graph, labels, 2 * truth) > 95


@pytest.mark.parametrize("points", [[[0], [1], [2]], [[1, 1]] * 3, [[0, 0], [1e200, 1e-200], [1e199, 0]]])
def test_degenerate_points_get_a_finite_sigma(points):
    learned = learn_sigma(points, [0, 1, NO_LABEL])

    assert (np.isfinite(learned.sigma) & (learned.sigma > 0)).all()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 0, -1], {}, "two classes"),
        ([0, 1, 1], {}, "without a label"),
        ([0, 1], {}, "3 integers"),
        ([0, 1, -1], {"smoothing": 0}, "smoothing is 0"),
        ([0, 1, -1], {"max_steps": 0}, "max_steps is 0"),
    ],
)
def test_bad_input_is_named(labels, options, message):
    with pytest.raises(InputError, match=message):
        learn_sigma([[0], [1], [2]], labels, **options)
