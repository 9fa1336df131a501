"""The harmonic solver beside SciPy's and PyAMG's: ``python -m benchmarks.harmonic 100000 1000000``.

Every solver starts from the assembled system, finds all classes but the last (which follows from the rest), and
stops at a relative residual of 1e-6, which is measured here afresh. "Whole call" is ``harmonic()`` from the graph:
assembly, a solve that goes on until every label is certain, and the decision.

A peer is stopped once it has taken a few times as long as the whole call; it then shows as "> cap".
"""

import argparse
import multiprocessing
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyamg
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import cg

from benchmarks.graphs import KINDS, load_graph
from benchmarks.timing import duration, print_table, race
from hinlabel_core import NO_LABEL
from hinlabel_core.graph import Graph
from hinlabel_core.methods.harmonic import harmonic
from hinlabel_core.solvers.laplacian import solve

TOLERANCE = 1e-6
LABELS_PER_CLASS = 10
CAP_FACTOR = 3
SHORTEST_CAP_SECONDS = 3

PRECONDITIONERS = {
    "SciPy CG": lambda matrix: diags_array(1 / matrix.diagonal()),
    "PyAMG aggregation": lambda matrix: pyamg.smoothed_aggregation_solver(matrix).aspreconditioner(),
    "PyAMG classical": lambda matrix: pyamg.ruge_stuben_solver(matrix).aspreconditioner(),
}


class Problem:
    def __init__(self, kind: str, n_objects: int, n_classes: int) -> None:
        self.graph = Graph.from_matrix(load_graph(kind, n_objects))
        self.known = np.full(self.graph.n_objects, NO_LABEL)
        chosen = np.random.default_rng(0).choice(len(self.known), LABELS_PER_CLASS * n_classes, replace=False)
        self.known[chosen] = np.arange(len(chosen)) % n_classes
        self.system = self.graph.laplacian.restricted(self.known == NO_LABEL)
        self.matrix = self.system.matrix()
        self.b = self.graph.spread(self.known[:, None] == np.arange(n_classes - 1))[self.known == NO_LABEL]

    def residual(self, x: np.ndarray) -> float:
        return (np.linalg.norm(self.b - self.matrix @ x, axis=0) / np.linalg.norm(self.b, axis=0)).max()

    def our_solve(self) -> np.ndarray:
        """``replace`` drops what an earlier round has cached; an error of 1 leaves the residual as the goal."""
        return solve(replace(self.system), self.b, tolerance=TOLERANCE, error=1).x

    def whole_call(self) -> float:
        return harmonic(replace(self.graph), {"object": self.known}, tolerance=TOLERANCE).residual

    def peer_solve(self, preconditioner_of: Callable[[csr_array], object]) -> np.ndarray:
        preconditioner = preconditioner_of(self.matrix)
        return np.column_stack([cg(self.matrix, b, rtol=TOLERANCE, M=preconditioner)[0] for b in self.b.T.copy()])


def time_peer(problem: Problem, name: str, cap_seconds: float) -> tuple[float, float] | None:
    """Seconds and residual, the best of up to three runs in a process that can be stopped; None past the cap."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # PyAMG prints from C++
        while True:
            try:
                timing = race({name: partial(problem.peer_solve, PRECONDITIONERS[name])}, n_rounds=1)[name]
                sender.send((timing.median, problem.residual(timing.result)))
            except ValueError:  # PyAMG's classical set-up can break down into NaN
                sender.send((cap_seconds, np.nan))

    process = context.Process(target=run)
    process.start()
    sender.close()  # so that a peer that crashes is an error here, and not a slow peer
    runs: list[tuple[float, float]] = []
    while len(runs) < 3 and sum(seconds for seconds, _ in runs) < cap_seconds / 2 and receiver.poll(cap_seconds + 1):
        runs.append(receiver.recv())
    process.kill()
    process.join()
    return min(runs, default=None)


def row(kind: str, n_objects: int, n_classes: int) -> list[str]:
    problem = Problem(kind, n_objects, n_classes)
    Problem(kind, 5_000, n_classes).whole_call()  # compiles the kernels
    rivals = {"solve": problem.our_solve, "whole": problem.whole_call}
    ours, whole = race(rivals, n_rounds=5 if n_objects < 500_000 else 2).values()
    our_seconds = min(ours.seconds), min(whole.seconds)
    cap = max(CAP_FACTOR * our_seconds[1], SHORTEST_CAP_SECONDS)
    peers = [time_peer(problem, name, cap) for name in PRECONDITIONERS]
    times = [seconds for seconds, residual in filter(None, peers) if residual <= 2 * TOLERANCE]
    return [
        kind,
        f"{problem.graph.n_objects:,}",
        _cell(our_seconds[0], problem.residual(ours.result)),
        _cell(our_seconds[1], whole.result),
        *(_cell(*peer) if peer else f"> {duration(cap)}" for peer in peers),
        *(f"{min(times) / seconds:.1f}" if times else f"> {cap / seconds:.1f}" for seconds in our_seconds),
    ]


def _cell(seconds: float, residual: float) -> str:
    return "fails" if np.isnan(residual) else f"{duration(seconds)} ({residual:.0e})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[100_000], help="numbers of objects")
    parser.add_argument("--classes", type=int, default=4)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    header = ["graph", "objects", "solve (residual)", "whole call", *PRECONDITIONERS]
    rows = (row(kind, size, options.classes) for size in options.sizes for kind in options.kinds)
    print_table([*header, "solve, times as fast", "whole call, times as fast"], rows)
