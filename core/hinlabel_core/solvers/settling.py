"""Makes each row of a solution accurate beside its own size, however small that is.

A small residual norm says nothing of a far object, whose scores may be 1e-100. The measure here is each row's
*lag*: its largest residual as a share of its largest value. If no lag is above ε, no value is off by more than ε
times the row's largest value times the mean length of the walks that bring the labels to it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Floats, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import ConvergenceError
from hinlabel_core.estimate import SMALLEST_SCORE, Estimate
from hinlabel_core.progress import Progress, silent
from hinlabel_core.solvers.refinement import Approximator, Solution
from hinlabel_core.threads import over_rows

_SMALLEST_LAG = 1e-14  # what double precision can reliably reach
_LOCAL_SHARE = 0.001  # when rows with fewer of all links than this lag behind, only those rows are worked on
_MAX_GLOBAL_ROUNDS = 4
_LINKS_BETWEEN_REPORTS = 20_000_000
_MAX_LOCAL_SWEEPS = 1_000_000


def estimate(solution: Solution, approximate: Approximator, progress: Progress = silent) -> Estimate:
    """Bound the error of each row, and offer to lower that bound."""
    lags, smallest = _lags(solution.x, solution.residuals)
    return _estimate(solution, approximate, float(lags.max()), smallest, progress)


def _estimate(
    solution: Solution, approximate: Approximator, lag: float, smallest: float, progress: Progress
) -> Estimate:
    walk_length = _walk_length(solution, smallest)

    def sharpen(error: float) -> Estimate:
        goal = max(error / walk_length, _SMALLEST_LAG)
        better, smallest = _settle(solution, approximate, goal, progress)
        return _estimate(better, approximate, goal, smallest, progress)

    return Estimate(
        scores=solution.x,
        error=max(lag, _SMALLEST_LAG) * walk_length,
        residual=solution.residual,
        n_iterations=solution.n_iterations,
        sharpen=sharpen if lag > _SMALLEST_LAG else None,
    )


def _walk_length(solution: Solution, smallest: float) -> float:
    """Bound the mean length of the walks to the row with the smallest values.

    Walks of length t add at most ``radius^t |b|`` to a value, so long ones cannot make up much of it.
    """
    gap = 1 - solution.system.radius
    reach = solution.system.diagonal_spread * math.sqrt(np.einsum("ij,ij", solution.b, solution.b)) / gap
    return (1 + max(0.0, math.log(reach) - math.log(smallest))) / gap


def _settle(solution: Solution, approximate: Approximator, goal: float, progress: Progress) -> tuple[Solution, float]:
    """Bring every lag down to the goal: by whole iterations while most rows lag, then row by row."""
    n_links = np.diff(solution.system.coupling.indptr)
    for n_rounds in range(_MAX_GLOBAL_ROUNDS + 1):
        lags, smallest = _lags(solution.x, solution.residuals)
        behind = lags > goal
        if n_rounds == _MAX_GLOBAL_ROUNDS or n_links.sum(where=behind) <= _LOCAL_SHARE * n_links.sum():
            break
        sample = lags[:: 1 + len(lags) // 10_000]
        solution = solution.corrected(approximate, goal / max(goal, np.quantile(sample, 0.999)) / 8, progress)
    if behind.any():
        x = _relax_rows(solution, behind, goal, progress)
        solution = Solution.measure(solution.system, solution.b, x, solution.n_iterations)
        smallest = _lags(solution.x, solution.residuals)[1]
    return solution, smallest


def _relax_rows(solution: Solution, waiting: Mask, goal: float, progress: Progress) -> Floats:
    """Over-relax the rows that lag, and then their neighbours, until none does.

    The work follows the front of the labels as it moves out, so a long chain costs its own links and not the
    whole network's for each step.
    """
    matrix = solution.system.coupling
    x = solution.x.copy()
    queue = np.empty(len(x), dtype=np.int32)
    head, n_waiting = 0, int(waiting.sum())
    queue[:n_waiting] = np.flatnonzero(waiting)
    factor = 2 / (1 + math.sqrt(1 - solution.system.radius**2))
    for _ in range(1 + _MAX_LOCAL_SWEEPS * (matrix.nnz + len(x)) // _LINKS_BETWEEN_REPORTS):
        progress(1)
        head, n_waiting = _relax(
            matrix.indptr, matrix.indices, matrix.data, solution.b, x, queue, waiting, head, n_waiting, factor, goal
        )
        if n_waiting == 0:
            return x
    raise ConvergenceError(f"The scores of {n_waiting:,} objects did not settle. Raise the label weights.")


def _lags(x: Floats, residuals: Floats) -> tuple[Floats, float]:
    """Return each row's lag, and the smallest of the rows' largest values that is not zero."""
    lags = np.empty(len(x))
    return lags, min(over_rows(lambda rows: _measure_lags(x[rows], residuals[rows], lags[rows]), len(x)))


@kernel
def _measure_lags(x: Floats, residuals: Floats, lags: Floats) -> float:
    smallest = 1.0
    for row in range(len(x)):
        size = excess = 0.0
        for column in range(x.shape[1]):
            size = max(size, abs(x[row, column]))
            excess = max(excess, abs(residuals[row, column]))
        lags[row] = excess / max(size, SMALLEST_SCORE)
        if size > 0:
            smallest = min(smallest, size)
    return smallest


@kernel
def _relax(
    indptr: NDArray[np.int32],
    indices: NDArray[np.int32],
    values: Floats,
    b: Floats,
    x: Floats,
    queue: NDArray[np.int32],
    waiting: Mask,
    head: int,
    n_waiting: int,
    factor: float,
    goal: float,
) -> tuple[int, int]:
    """Work through a circular queue of rows for a while, and return its new head and length."""
    n_rows, n_columns = x.shape
    residual = np.empty(n_columns)
    n_links = 0
    while n_waiting > 0 and n_links < _LINKS_BETWEEN_REPORTS:
        row = queue[head]
        head, n_waiting, waiting[row] = (head + 1) % n_rows, n_waiting - 1, False
        start, stop = indptr[row], indptr[row + 1]
        n_links += 1 + stop - start
        size, excess = SMALLEST_SCORE, 0.0
        for column in range(n_columns):
            total = b[row, column]
            for link in range(start, stop):
                total += values[link] * x[indices[link], column]
            residual[column] = total - x[row, column]
            size, excess = max(size, abs(x[row, column])), max(excess, abs(residual[column]))
        if excess <= goal * size:
            continue
        # Near the goal a plain step ends the row's work, where a longer one would keep rounding noise alive.
        step = factor if excess > 8 * goal * size else 1.0
        for column in range(n_columns):
            x[row, column] += step * residual[column]
        for link in range(start, stop + 1):
            other = indices[link] if link < stop else row
            if not waiting[other]:
                queue[(head + n_waiting) % n_rows] = other
                n_waiting, waiting[other] = n_waiting + 1, True
    return head, n_waiting
