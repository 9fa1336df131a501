"""Harmonic classification of raw points with one or two labels a class: ``python -m benchmarks.points``.

Every method runs with its defaults. scikit-learn's default γ suits few data sets, so it also gets one from the
median distance to the tenth neighbour. Figures are percentages, the mean over the draws of labels.
"""

import warnings
from collections.abc import Callable, Iterator

import graphlearning
import numpy as np
import polars as pl
from scipy.spatial import KDTree
from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.semi_supervised import LabelPropagation

from benchmarks.tasks import DATA
from benchmarks.timing import print_table
from hinlabel_core import NO_LABEL
from hinlabel_core.graph import Graph
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.points import join_points

N_DRAWS = 10

Classifier = Callable[[np.ndarray], np.ndarray]


def data_sets() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    if DATA.exists():
        table = pl.read_csv(DATA / "digits/points/image.csv").join(
            pl.read_csv(DATA / "digits/truth/image.csv"), on="id", maintain_order="left"
        )
        yield "digits", table.drop("id", "label").to_numpy().astype(float), table["label"].to_numpy()
    yield "iris", *datasets.load_iris(return_X_y=True)
    for name, bunch in (("wine", datasets.load_wine()), ("breast cancer", datasets.load_breast_cancer())):
        yield f"{name}, standardised", scale(bunch.data), bunch.target
    yield "two moons", *datasets.make_moons(500, noise=0.11, random_state=7)
    yield "two circles", *datasets.make_circles(500, noise=0.08, factor=0.5, random_state=7)
    yield "six blobs, 30 dimensions", *datasets.make_blobs(480, 30, centers=6, cluster_std=8, random_state=7)


def classifiers(points: np.ndarray) -> dict[str, Classifier]:
    graph = Graph.from_matrix(join_points(points).weights)
    their_graph = graphlearning.weightmatrix.knn(points, 10, knn_data=nearest(points))
    gamma = 4 / np.median(nearest(points)[1][:, -1]) ** 2

    def propagation(**options: object) -> Classifier:
        return lambda known: LabelPropagation(**options).fit(points, known).transduction_

    def laplace(known: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(known != NO_LABEL)
        return graphlearning.ssl.laplace(their_graph).fit_predict(rows, known[rows])

    return {
        "hinlabel": lambda known: harmonic(graph, {"object": known}).types["object"].labels,
        "scikit-learn rbf": propagation(),
        "scikit-learn rbf, scaled γ": propagation(gamma=gamma),
        "scikit-learn knn": propagation(kernel="knn"),
        "GraphLearning": laplace,
    }


def nearest(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point and its ten nearest, with their distances. GraphLearning's own search is only approximate."""
    return KDTree(points).query(points, 11)[::-1]


def draw_labels(truth: np.ndarray, n_per_class: int, seed: int) -> np.ndarray:
    rng, known = np.random.default_rng(seed), np.full(len(truth), NO_LABEL)
    for label in np.unique(truth):
        known[rng.choice(np.flatnonzero(truth == label), n_per_class, replace=False)] = label
    return known


def rows() -> Iterator[list[object]]:
    for name, points, truth in data_sets():
        methods = classifiers(points)
        for n_per_class in (1, 2):
            draws = [draw_labels(truth, n_per_class, seed) for seed in range(N_DRAWS)]
            hits = ([(method(known) == truth)[known == NO_LABEL] for known in draws] for method in methods.values())
            yield [name, n_per_class, *(f"{100 * np.mean(right):.1f}" for right in hits)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn of underflow and of their limits on iterations
    print_table(["points", "labels a class", *classifiers(np.arange(24.0).reshape(12, 2))], rows())
