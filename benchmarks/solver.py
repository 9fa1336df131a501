"""GNetMine's solvers beside SciPy's: ``python -m benchmarks.solver``.

Both sides start from their assembled matrix and stop at a relative residual of 1e-6, which is measured here
afresh. "Whole call" is ``gnetmine()``: assembly, the solve, settling every label, and the decision.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import cg, splu

from benchmarks.tasks import DATA, load_task
from benchmarks.timing import duration, print_table, race
from hinlabel_core import NO_LABEL, Network, gnetmine
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.chebyshev import Chebyshev
from hinlabel_core.solvers.refinement import solve
from hinlabel_core.synthetic import generate_bibliography

TOLERANCE = 1e-6


class Problem:
    def __init__(self, name: str, network: Network, labels: dict[str, np.ndarray]) -> None:
        self.name, self.network, self.labels = name, network, labels
        self.system = propagation_system(
            network, dict.fromkeys(network.relations, 0.2), dict.fromkeys(network.sizes, 0.1)
        )
        self.matrix = self.system.matrix()
        self.matrix.sort_indices()
        known = network.stack_labels(labels)
        self.right_side = 0.1 * (known[:, None] == np.unique(known[known != NO_LABEL]))

    def chebyshev(self) -> Callable[[], np.ndarray]:
        b, approximate = self.right_side / self.system.diagonal[:, None], Chebyshev(self.system)
        return lambda: solve(self.system, b, approximate, tolerance=TOLERANCE).x

    def conjugate_gradients(self) -> Callable[[], np.ndarray]:
        preconditioner, columns = diags_array(1 / self.matrix.diagonal()), self.right_side.T.copy()
        return lambda: np.array([cg(self.matrix, b, rtol=TOLERANCE, M=preconditioner)[0] for b in columns]).T

    def residual(self, x: np.ndarray) -> str:
        norms = np.linalg.norm(self.right_side - self.matrix @ x, axis=0) / np.linalg.norm(self.right_side, axis=0)
        return f"{norms.max():.0e}"


def problems() -> Iterator[Problem]:
    if DATA.exists():
        task = load_task("dblp-authors")
        yield Problem("dblp, 0.17M links, 6 classes", task.network, {"author": task.draws[0]})
    generated = generate_bibliography(10_000_000)
    yield Problem("generated, 10M links, 4 classes", generated.network, {"author": generated.draw_labels("author", 20)})


def iterative_row(problem: Problem) -> list[str]:
    rivals = {
        "ours": problem.chebyshev(),
        "whole": lambda: gnetmine(problem.network, problem.labels),
        "cg": problem.conjugate_gradients(),
    }
    rivals["whole"]()
    ours, whole, theirs = race(rivals, n_rounds=5 if problem.network.n_links > 500_000 else 21).values()
    return [
        problem.name,
        f"{duration(ours.median)} ({problem.residual(ours.result)})",
        f"{duration(theirs.median)} ({problem.residual(theirs.result)})",
        f"{ours.speedup_over(theirs):.1f}",
        duration(whole.median),
    ]


def closed_form_row(problem: Problem) -> list[str]:
    def whole_call() -> np.ndarray:
        result = gnetmine(problem.network, problem.labels, solver="closed_form")
        return np.vstack([part.scores for part in result.types.values()])

    matrix = problem.matrix.tocsc()
    symmetric = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    whole_call()
    rivals = {"ours": whole_call, "splu": lambda: splu(matrix, **symmetric).solve(problem.right_side)}
    ours, theirs = race(rivals, n_rounds=1).values()
    cells = [f"{duration(timing.median)} ({problem.residual(timing.result)})" for timing in (ours, theirs)]
    return [problem.name, *cells, f"{ours.speedup_over(theirs):.1f}"]


if __name__ == "__main__":
    header = ["network", "iterative (residual)", "SciPy CG (residual)", "times as fast", "whole call"]
    print_table(header, map(iterative_row, problems()))
    if DATA.exists():
        header = ["network", "closed_form, whole call (residual)", "SciPy splu (residual)", "times as fast"]
        print_table(header, [closed_form_row(next(problems()))])
