"""GNetMine's solve beside each library's label propagation: ``python -m benchmarks.peers [SHAPE ...]``.

Only SciPy solves the same equations. The others get all types merged into one graph, built before the clock starts,
and solve their own problem to their own default accuracy; so each time stands beside the papers' accuracy.
PyTorch Geometric takes part if it is installed.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.solver import Problem
from benchmarks.timing import duration, print_table, race
from hinlabel_core import NO_LABEL, Graph
from hinlabel_core.synthetic import generate_bibliography

SHAPES = {
    "0.2M, 4 classes": (200_000, {}),
    "1M, 2 classes": (1_000_000, {"n_areas": 2}),
    "1M, 4 classes": (1_000_000, {}),
    "1M, 7 classes, citations, weights": (1_000_000, {"n_areas": 7, "citations": True, "weighted": True}),
    "1M, 16 classes": (1_000_000, {"n_areas": 16}),
    "1M, 100 classes": (1_000_000, {"n_areas": 100}),
    "10M, 4 classes": (10_000_000, {}),
}
_MAX_NETWORKX_LINKS = 250_000

Call = Callable[[], np.ndarray]
"""Returns scores, objects x classes."""


def peers(problem: Problem) -> Iterator[tuple[str, Call]]:
    import graphlearning
    from sklearn.semi_supervised import LabelSpreading
    from sknetwork.classification import DiffusionClassifier

    weights, known = csr_matrix(Graph.merged(problem.network).matrix()), problem.network.stack_labels(problem.labels)
    given, points = np.flatnonzero(known != NO_LABEL), np.zeros((len(known), 1))
    yield "SciPy CG", problem.conjugate_gradients()
    spreading = LabelSpreading(kernel=lambda *_: weights, alpha=0.8)
    yield "scikit-learn", lambda: spreading.fit(points, known).label_distributions_
    yield "scikit-network", lambda: DiffusionClassifier().fit_predict_proba(weights, known)
    yield "GraphLearning", lambda: graphlearning.ssl.laplace(weights, tau=0.01).fit(given, known[given])
    if find_spec("torch_geometric"):
        yield "PyTorch Geometric", _geometric(weights, known)
    if problem.network.n_links <= _MAX_NETWORKX_LINKS:
        yield "networkx", _networkx(weights, known)


def _geometric(weights: csr_matrix, known: np.ndarray) -> Call:
    import torch
    from torch_geometric.nn.models import LabelPropagation

    parts = (torch.from_numpy(part) for part in (weights.indptr, weights.indices, weights.data.astype(np.float32)))
    indptr, indices, values = parts
    links = torch.sparse_csr_tensor(indptr.long(), indices.long(), values, weights.shape)
    labels, model = torch.from_numpy(known).long(), LabelPropagation(num_layers=30, alpha=0.8)
    return lambda: model(labels.clamp(min=0), links, mask=labels >= 0).numpy()


def _networkx(weights: csr_matrix, known: np.ndarray) -> Call:
    import networkx as nx

    graph = nx.from_scipy_sparse_array(weights)
    nx.set_node_attributes(graph, {row: int(known[row]) for row in np.flatnonzero(known != NO_LABEL)}, "label")
    return lambda: np.eye(known.max() + 1)[nx.node_classification.local_and_global_consistency(graph, alpha=0.8)]


def rows(shape: str) -> Iterator[list[str]]:
    n_links, options = SHAPES[shape]
    generated = generate_bibliography(n_links, seed=1, **options)
    problem = Problem(shape, generated.network, {"author": generated.draw_labels("author", 20)})
    calls, truth = {"hinlabel": problem.chebyshev(), **dict(peers(problem))}, generated.areas["paper"]
    calls["hinlabel"]()
    timings = race(calls, n_rounds=1 if n_links * options.get("n_areas", 4) > 20_000_000 else 3)
    for name, timing in timings.items():
        accuracy = np.mean(timing.result[: len(truth)].argmax(axis=1) == truth)
        yield [
            shape,
            name,
            duration(timing.median),
            f"{accuracy:.1%}",
            f"{timings['hinlabel'].speedup_over(timing):.1f}",
        ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = ["links", "library", "time", "accuracy by arg-max", "hinlabel is this many times as fast"]
    print_table(header, (row for shape in sys.argv[1:] or SHAPES for row in rows(shape)))
