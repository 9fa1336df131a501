"""Turns an approximate solver into one whose answer is checked, by correcting double-precision residuals."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hinlabel_core.arrays import Floats
from hinlabel_core.caching import cached_property
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import ConvergenceError
from hinlabel_core.estimate import SMALLEST_SCORE
from hinlabel_core.progress import Progress, silent
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS, Block, as_block
from hinlabel_core.solvers.system import FixedPoint
from hinlabel_core.threads import converted, over_rows


class Approximator(Protocol):
    """Solves ``x = M x + b`` until the residual is about ``reduction`` times b; also returns its iterations."""

    dtype: type[np.floating]
    """The precision in which it works."""

    def __call__(self, b: Floats, reduction: float, progress: Progress = ...) -> tuple[Block, int]: ...


@dataclass(eq=False)
class Solution:
    """An answer to ``x = M x + b``, with the evidence of how good it is.

    Its arrays are padded with columns of zeros to the width of a block, so that no step has to copy them.
    """

    system: FixedPoint
    n_columns: int
    b: Floats
    block: Floats
    """x."""
    residuals: Floats
    """``M x + b - x``."""
    residual: float
    """The largest of the columns' ``|d b - A x| / |d b|``."""
    lags: Floats
    """Each row's largest residual, as a share of its largest value."""
    smallest: float
    """The least of the rows' largest values that is not zero."""
    b_norm: float
    n_iterations: int

    @classmethod
    def measure(cls, system: FixedPoint, n_columns: int, b: Floats, x: Floats, n_iterations: int) -> "Solution":
        residuals, lags, team = system.residuals(x, b), np.empty(len(x)), system.part.team
        arrays = system.diagonal, b, x, residuals, lags
        squares, sizes = zip(*over_rows(lambda rows: _measure(*(array[rows] for array in arrays)), len(x)), strict=True)
        above, below, plain = team.total(np.sum(squares, axis=0))
        residual = float(np.sqrt(np.max(above / np.maximum(below, np.finfo(float).tiny))))
        smallest = float(team.lowest(min(sizes)))
        b_norm = float(np.sqrt(plain.sum()))
        return cls(system, n_columns, b, x, residuals, residual, lags, smallest, b_norm, n_iterations)

    def moved_to(self, block: Floats, n_more_iterations: int = 0) -> "Solution":
        return Solution.measure(self.system, self.n_columns, self.b, block, self.n_iterations + n_more_iterations)

    @cached_property
    def x(self) -> Floats:
        """Once it has been asked for, no later step changes it."""
        return converted(self.block[:, : self.n_columns], np.float64)

    @property
    def lag(self) -> float:
        return float(self.system.part.team.highest(self.lags.max(initial=0)))

    def corrected(
        self, approximate: Approximator, reduction: float, progress: Progress = silent, *, scale: float = 1
    ) -> "Solution":
        """Solve for the error that is left, and take it away. The residuals may have been divided by ``scale``."""
        self.residuals = converted(self.residuals, approximate.dtype)
        step, n_iterations = approximate(self.residuals, reduction, progress)
        x = self.give_up()
        _add(np.float64(scale), step, x)
        del step
        return self.moved_to(x, n_iterations)

    def give_up(self) -> Floats:
        """Return a block of x to change, and free the rest, whose memory would otherwise set the peak of a run."""
        del self.residuals, self.lags
        return converted(self.block, np.float64, copy="x" in vars(self))


def solve(
    system: FixedPoint, b: Floats, approximate: Approximator, *, tolerance: float, progress: Progress = silent
) -> Solution:
    """Solve ``x = M x + b`` until every column's relative residual is at most ``tolerance``.

    Raises ``ConvergenceError`` when a correction no longer halves the residual.
    """
    n_columns = b.shape[1]
    b = b if n_columns > BLOCK_WIDTHS[-1] else np.asarray(as_block(b, np.float64), dtype=np.float64)
    x, n_iterations = approximate(b, tolerance, progress)
    solution = Solution.measure(system, n_columns, b, x := converted(x, np.float64), n_iterations)
    while not solution.residual <= tolerance:
        better = solution.corrected(approximate, tolerance / solution.residual / 2, lambda _: progress(1))
        if not better.residual <= max(tolerance, solution.residual / 2):
            raise ConvergenceError(
                f"The residual stopped falling at {solution.residual:.1e}, above the tolerance of {tolerance:g}. "
                "Raise the tolerance or the label weights."
            )
        solution = better
    return solution


def _add(scale: np.float64, step: Block, x: Floats) -> None:
    over_rows(lambda rows: np.add(x[rows], scale * step[rows], out=x[rows]), len(x))


@kernel
def _measure(diagonal: Floats, b: Floats, x: Floats, residuals: Floats, lags: Floats) -> tuple[Floats, float]:
    """Fill in the lags. Return each column's sum of squares for ``d r``, ``d b`` and ``b``, and the smallest row."""
    sums, smallest = np.zeros((3, b.shape[1])), 1.0
    for row in range(len(x)):
        size = excess = source = 0.0
        for column in range(x.shape[1]):
            size = max(size, abs(x[row, column]))
            excess = max(excess, abs(residuals[row, column]))
            source += abs(b[row, column])
            sums[0, column] += (diagonal[row] * residuals[row, column]) ** 2
        for column in range(x.shape[1] if source else 0):
            sums[1, column] += (diagonal[row] * b[row, column]) ** 2
            sums[2, column] += b[row, column] ** 2
        lags[row] = excess / max(size, SMALLEST_SCORE)
        smallest = min(smallest, size if size > 0 else 1.0)
    return sums, smallest
