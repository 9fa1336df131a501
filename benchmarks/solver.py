"""GNetMine's linear system, with our solvers and SciPy's.

``python -m benchmarks.solver`` races the direct solvers on dblp. ``python -m benchmarks --parts solver`` has the
iterative ones.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import cg, splu

from benchmarks.tasks import load_task
from benchmarks.timing import duration, print_table, race
from hinlabel_core import NO_LABEL, Network, gnetmine
from hinlabel_core.propagation import propagation_system
from hinlabel_core.solvers.chebyshev import Chebyshev
from hinlabel_core.solvers.refinement import solve
from hinlabel_core.solvers.sweep import column_blocks, zero_block

TOLERANCE = 1e-6


class Problem:
    """``A x = right_side``, or ``x = M x + b``. A solver's method does its set-up, and returns the call to time."""

    def __init__(self, name: str, network: Network, labels: dict[str, np.ndarray]) -> None:
        self.name, self.network, self.labels = name, network, labels
        self.system = propagation_system(
            network, dict.fromkeys(network.relations, 0.2), dict.fromkeys(network.sizes, 0.1)
        )
        self.known = network.stack_labels(labels)
        self.classes = np.unique(self.known[self.known != NO_LABEL])
        self.right_side = 0.1 * (self.known[:, None] == self.classes)
        self.b = self.right_side / self.system.diagonal[:, None]

    @cached_property
    def matrix(self) -> csr_array:
        matrix = self.system.matrix()
        matrix.sort_indices()
        return matrix

    def chebyshev(self) -> Callable[[], np.ndarray]:
        approximate = Chebyshev(self.system)
        return lambda: solve(self.system, self.b, approximate, tolerance=TOLERANCE).x

    def conjugate_gradients(self, callback: Callable[[np.ndarray], None] | None = None) -> Callable[[], np.ndarray]:
        options = {"rtol": TOLERANCE, "M": diags_array(1 / self.matrix.diagonal()), "callback": callback}
        columns = self.right_side.T.copy()
        return lambda: np.array([cg(self.matrix, b, **options)[0] for b in columns]).T

    def residual(self, x: np.ndarray) -> str:
        norms = np.linalg.norm(self.right_side - self.matrix @ x, axis=0) / np.linalg.norm(self.right_side, axis=0)
        return f"{norms.max():.0e}"

    def swept_bytes(self) -> tuple[int, int]:
        """The bytes that the sweeps of one solve must move, and those that its links fetch from rows of scores.

        An iteration reads each stored link's column and value and each row's offset, reads x and b, and writes x,
        all once. So does the check of the residual, in double precision. Only the caches decide how many of the
        fetched bytes come from memory as well.
        """
        chebyshev, passes = Chebyshev(self.system), []

        def counting(*arguments: object) -> tuple[np.ndarray, int]:
            x, n_iterations = chebyshev(*arguments)
            passes.extend([chebyshev.dtype] * n_iterations + [np.float64])
            return x, n_iterations

        counting.dtype = chebyshev.dtype
        solve(self.system, self.b, counting, tolerance=TOLERANCE)
        n_stored, moved, fetched = self.system.coupling.nnz, 0, 0
        for dtype in passes:
            for columns in column_blocks(len(self.classes)):
                row = zero_block(1, columns.stop - columns.start, dtype)
                moved += n_stored * (4 + 8) + self.system.n_rows * (4 + 3 * row.nbytes)
                fetched += n_stored * row.nbytes
        return moved, fetched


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
    task = load_task("dblp-authors")
    header = ["network", "closed_form, whole call (residual)", "SciPy splu (residual)", "times as fast"]
    print_table(header, [closed_form_row(Problem("dblp", task.network, {"author": task.draws[0]}))])
