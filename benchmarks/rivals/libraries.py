"""The peers of GNetMine's solve. Each gets its input ready made, and returns the call to time.

A call gives scores if it solves our system, and labels if it solves a problem of its own.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec

import graphlearning
import networkx as nx
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import LabelSpreading
from sknetwork.classification import DiffusionClassifier

from benchmarks.accuracy import merged
from benchmarks.solver import TOLERANCE, Problem
from hinlabel_core import NO_LABEL

Solve = Callable[[], np.ndarray]
HAS_TORCH = all(map(find_spec, ["torch", "torch_geometric"]))
_ALPHA = 0.8  # it makes the libraries' systems about as well conditioned as ours
_MOST_LAYERS = 300


class Inputs:
    """A problem, also as one graph without types or unlinked objects, whose classes are numbered without gaps."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._linked = problem, np.flatnonzero(problem.network.is_linked)
        self.known = problem.known[self._linked]
        self.labelled = np.flatnonzero(self.known != NO_LABEL)
        self._classes, self.known[self.labelled] = np.unique(self.known[self.labelled], return_inverse=True)

    @cached_property
    def graph(self) -> csr_matrix:
        return merged(self.problem.network)[self._linked][:, self._linked]

    def labels(self, answer: np.ndarray) -> np.ndarray:
        """Each object's class, from any solver's answer."""
        if answer.ndim == 2:
            return np.where(answer.any(axis=1), self.problem.classes[answer.argmax(axis=1)], NO_LABEL)
        labels = np.full(len(self.problem.known), NO_LABEL)
        labels[self._linked] = np.where(answer == NO_LABEL, NO_LABEL, self._classes[answer])
        return labels


def label_propagation(inputs: Inputs) -> Solve:
    """``x = M x + b`` in single precision, with no clamping, for just the layers that reach our tolerance."""
    import torch
    from torch_geometric.nn import LabelPropagation

    problem, coupling = inputs.problem, inputs.problem.system.coupling.astype(np.float32)
    coupling.sum_duplicates()
    b, diagonal = (torch.from_numpy(array.astype(np.float32)) for array in (problem.b, problem.system.diagonal))
    # A layer is x = α W x + (1 - α) y from x = y, so a tiny α starts from b.
    alpha, arrays = 2**-10, (coupling.indptr, coupling.indices, coupling.data * 2**10)
    with warnings.catch_warnings(action="ignore"):
        weights = torch.sparse_csr_tensor(*map(torch.from_numpy, arrays), coupling.shape)

    x, squares = b, diagonal.square()
    allowed = TOLERANCE**2 * (squares @ b.square())
    for n_layers in range(_MOST_LAYERS + 1):  # noqa: B007
        x, previous = (weights @ x).mul_(alpha).add_(b), x
        if (squares @ (x - previous).square_() <= allowed).all():
            break
    model, y = LabelPropagation(n_layers, alpha), b / (1 - alpha)
    return lambda: model(y, weights, edge_weight=weights.values(), post_step=lambda out: out).numpy()


def label_spreading(inputs: Inputs) -> Solve:
    graph, points = inputs.graph, np.zeros((len(inputs.known), 1))

    def solve() -> np.ndarray:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return LabelSpreading(kernel=lambda *_: graph, alpha=_ALPHA).fit(points, inputs.known).transduction_

    return solve


def diffusion(inputs: Inputs) -> Solve:
    return partial(DiffusionClassifier().fit_predict, inputs.graph, inputs.known)


def random_walk(inputs: Inputs) -> Solve:
    model = graphlearning.ssl.randomwalk(inputs.graph, alpha=_ALPHA)
    return partial(model.fit_predict, inputs.labelled, inputs.known[inputs.labelled])


def consistency(inputs: Inputs) -> Solve:
    graph = nx.from_scipy_sparse_array(inputs.graph)
    nx.set_node_attributes(graph, {int(node): int(inputs.known[node]) for node in inputs.labelled}, "label")
    return lambda: np.array(nx.node_classification.local_and_global_consistency(graph, alpha=_ALPHA))


@dataclass(frozen=True)
class Peer:
    prepare: Callable[[Inputs], Solve]
    most_links: float = np.inf
    most_work: float = np.inf
    """Links times classes. Beyond either limit the peer is far from the fastest, and is left out."""

    def takes(self, problem: Problem) -> bool:
        n_links = problem.network.n_links
        return n_links <= self.most_links and n_links * len(problem.classes) <= self.most_work


PEERS = {
    "SciPy CG": Peer(lambda inputs: inputs.problem.conjugate_gradients()),
    "PyTorch Geometric": Peer(label_propagation, most_links=np.inf if HAS_TORCH else 0),
    "scikit-learn": Peer(label_spreading, most_work=45e6),
    "scikit-network": Peer(diffusion),
    "GraphLearning": Peer(random_walk, most_work=5e6),
    "networkx": Peer(consistency, most_links=220_000, most_work=1.2e6),
}
