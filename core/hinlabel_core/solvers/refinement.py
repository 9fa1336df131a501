"""Turns an approximate solver into one whose answer is checked, by correcting double-precision residuals."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hinlabel_core.arrays import Floats
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import ConvergenceError
from hinlabel_core.progress import Progress, silent
from hinlabel_core.solvers.system import FixedPoint
from hinlabel_core.threads import over_rows


class Approximator(Protocol):
    """Solves ``x = M x + b`` until the residual is about ``reduction`` times b; also returns its iterations."""

    def __call__(self, b: Floats, reduction: float, progress: Progress = ...) -> tuple[Floats, int]: ...


@dataclass(frozen=True, eq=False)
class Solution:
    """An answer to ``x = M x + b``, with the evidence of how good it is."""

    system: FixedPoint
    b: Floats
    x: Floats
    residuals: Floats
    """``M x + b - x``."""
    residual: float
    """The largest of the columns' ``|d b - A x| / |d b|``."""
    n_iterations: int

    @classmethod
    def measure(cls, system: FixedPoint, b: Floats, x: Floats, n_iterations: int) -> "Solution":
        residuals = system.residuals(x, b)
        return cls(system, b, x, residuals, _relative_norm(system.diagonal, residuals, b), n_iterations)

    def corrected(self, approximate: Approximator, reduction: float, progress: Progress = silent) -> "Solution":
        """Solve for the error that is left, and take it away."""
        x, n_iterations = approximate(self.residuals, reduction, progress)
        x += self.x
        return Solution.measure(self.system, self.b, x, self.n_iterations + n_iterations)


def solve(
    system: FixedPoint, b: Floats, approximate: Approximator, *, tolerance: float, progress: Progress = silent
) -> Solution:
    """Solve ``x = M x + b`` until every column's relative residual is at most ``tolerance``.

    Raises ``ConvergenceError`` when a correction no longer halves the residual.
    """
    solution = Solution.measure(system, b, *approximate(b, tolerance, progress))
    while not solution.residual <= tolerance:
        better = solution.corrected(approximate, tolerance / solution.residual / 2, lambda _: progress(1))
        if not better.residual <= max(tolerance, solution.residual / 2):
            raise ConvergenceError(
                f"The residual stopped falling at {solution.residual:.1e}, above the tolerance of {tolerance:g}. "
                "Raise the tolerance or the label weights."
            )
        solution = better
    return solution


def _relative_norm(diagonal: Floats, residuals: Floats, b: Floats) -> float:
    above, below = sum(over_rows(lambda rows: _squares(diagonal[rows], residuals[rows], b[rows]), len(b)), np.zeros(1))
    return float(np.sqrt(np.max(above / np.maximum(below, np.finfo(float).tiny))))


@kernel
def _squares(diagonal: Floats, residuals: Floats, b: Floats) -> Floats:
    """Each column's sum of squares, for ``d * residuals`` and for ``d * b``."""
    sums = np.empty((2, b.shape[1]))
    for column in range(b.shape[1]):
        above = below = 0.0
        for row in range(len(diagonal)):
            above += (diagonal[row] * residuals[row, column]) ** 2
            below += (diagonal[row] * b[row, column]) ** 2
        sums[0, column], sums[1, column] = above, below
    return sums
