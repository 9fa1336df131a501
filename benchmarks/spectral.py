"""λ_2 and f_2 of the normalised Laplacian beside other libraries: ``python -m benchmarks.spectral [SIZE ...]``.

Every call starts from the SciPy matrix; networkx is spared the time of building its own graph. Each peer runs in
a child process, and is stopped at a multiple of our time. The error is that of the Rayleigh quotient of the vector
that a call returns, relative to ours at a tolerance of 1e-9; such a quotient is never below λ_2.
"""

import argparse
import multiprocessing
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection

import networkx as nx
import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn.manifold import spectral_embedding
from sknetwork.embedding import Spectral

from benchmarks.graphs import KINDS, load_graph
from benchmarks.timing import duration, print_table, race
from hinlabel_core.calculus import rayleigh_quotient
from hinlabel_core.graph import Graph
from hinlabel_core.methods.spectral import spectral

RIGHT = 1e-6
MAX_NETWORKX_OBJECTS = 200_000  # its graph of a million objects takes gigabytes, and minutes to build

Call = Callable[[], np.ndarray]


def scikit_learn(solver: str, weights: csr_array) -> Call:
    return lambda: spectral_embedding(weights, n_components=1, eigen_solver=solver, random_state=0)[:, 0]


def scikit_network(weights: csr_array) -> Call:
    return lambda: Spectral(1, normalized=False).fit_transform(csr_matrix(weights))[:, 0]


def networkx(method: str, weights: csr_array) -> Call:
    graph, roots = nx.from_scipy_sparse_array(weights), np.sqrt(weights.sum(axis=1))
    return lambda: nx.fiedler_vector(graph, normalized=True, method=method, tol=RIGHT, seed=0) / roots


PEERS: dict[str, Callable[[csr_array], Call]] = {
    **{f"scikit-learn {solver}": partial(scikit_learn, solver) for solver in ("arpack", "lobpcg", "amg")},
    "scikit-network": scikit_network,
    **{f"networkx {method}": partial(networkx, method) for method in ("tracemin_lu", "lobpcg")},
}


def run_peer(name: str, kind: str, n_objects: int, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    call = PEERS[name](load_graph(kind, n_objects))
    pipe.send(None)
    start = time.perf_counter()
    vector = call()
    pipe.send((time.perf_counter() - start, vector))


def time_peer(name: str, kind: str, n_objects: int, cap_seconds: float) -> tuple[float, np.ndarray] | None:
    """The seconds taken and f_2, or None if the call did not end in time."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=run_peer, args=(name, kind, n_objects, theirs))
    child.start()
    theirs.close()
    try:
        ours.recv()
        return ours.recv() if ours.poll(cap_seconds) else None
    finally:
        child.kill()
        child.join()


def quotient(graph: Graph, vector: np.ndarray) -> float:
    return rayleigh_quotient(graph, vector - np.average(vector, weights=graph.degrees), laplacian="normalized")


def row(kind: str, n_objects: int, cap_ratio: float) -> list[str]:
    weights = load_graph(kind, n_objects)
    graph = Graph.from_matrix(weights)
    true_value = spectral(graph, tolerance=1e-9).eigenvalues[0]
    ours = race({"ours": lambda: spectral(Graph.from_matrix(weights))}, n_rounds=3)["ours"]
    cells = [f"{duration(ours.median)} ({abs(ours.result.eigenvalues[0] / true_value - 1):.0e})"]
    cap_seconds, right_seconds = max(cap_ratio * ours.median, 1), []
    for name in PEERS:
        if name.startswith("networkx") and n_objects > MAX_NETWORKX_OBJECTS:
            cells.append("not run")
        elif (outcome := time_peer(name, kind, n_objects, cap_seconds)) is None:
            cells.append(f"> {duration(cap_seconds)}")
        else:
            error = abs(quotient(graph, outcome[1]) / true_value - 1)
            cells.append(f"{duration(outcome[0])} ({error:.0e})")
            right_seconds += [outcome[0]] if error <= RIGHT else []
    ratio = f"{min(right_seconds) / ours.median:.1f}" if right_seconds else f"> {cap_seconds / ours.median:.1f}"
    return [kind, f"{n_objects:,}", *cells, ratio]


def rows(sizes: list[int], kinds: list[str], cap_ratio: float) -> Iterator[list[str]]:
    return (row(kind, n_objects, cap_ratio) for n_objects in sizes for kind in kinds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--cap", type=float, default=3, help="stop a peer at this multiple of our time")
    arguments = parser.parse_args()
    header = ["graph", "objects", "hinlabel (error of λ_2)", *PEERS, "times as fast as the best that is right"]
    print_table(header, rows(arguments.sizes, arguments.kinds, arguments.cap))
