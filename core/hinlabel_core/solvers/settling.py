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

_SMALLEST_LAG = 1e-14  # what double precision can reliably reach
_LOCAL_SHARE = 0.001  # when rows with fewer of all links than this lag behind, only those rows are worked on
_MAX_GLOBAL_ROUNDS = 4
_MAX_LAGGING_ROUNDS = 500
_LAGGING_REDUCTION = 1e-6
_LINKS_BETWEEN_REPORTS = 20_000_000
_MAX_LOCAL_SWEEPS = 1_000_000


def estimate(solution: Solution, approximate: Approximator, progress: Progress = silent) -> Estimate:
    """Bound the error of each row, and offer to lower that bound."""
    return _estimate(solution, approximate, solution.lag, progress)


def _estimate(solution: Solution, approximate: Approximator, lag: float, progress: Progress) -> Estimate:
    walk_length = _walk_length(solution)

    def sharpen(error: float) -> Estimate:
        goal = max(error / walk_length, _SMALLEST_LAG)
        better = _settle(solution, approximate, goal, progress)
        return _estimate(better, approximate, min(goal, better.lag), progress)

    return Estimate(
        scores=solution.x,
        error=max(lag, _SMALLEST_LAG) * walk_length,
        residual=solution.residual,
        n_iterations=solution.n_iterations,
        sharpen=sharpen if lag > _SMALLEST_LAG else None,
    )


def _walk_length(solution: Solution) -> float:
    """Bound the mean length of the walks to the row with the smallest values.

    Walks of length t add at most ``radius^t |b|`` to a value, so long ones cannot make up much of it.
    """
    gap = 1 - solution.system.radius
    reach = solution.system.diagonal_spread * solution.b_norm / gap
    return (1 + max(0.0, math.log(reach) - math.log(solution.smallest))) / gap


def _settle(solution: Solution, approximate: Approximator, goal: float, progress: Progress) -> Solution:
    """Bring every lag down to the goal: by whole iterations while most rows lag, then only where they do."""
    part = solution.system.part
    n_links = part.narrowed(np.diff(solution.system.coupling.indptr))
    for n_rounds in range(_MAX_GLOBAL_ROUNDS + 1):
        behind = solution.lags > goal
        n_behind, n_all = part.team.total(np.array([(n_links * behind).sum(), n_links.sum()]))
        if n_rounds == _MAX_GLOBAL_ROUNDS or n_behind <= _LOCAL_SHARE * n_all:
            break
        sample = part.team.joined(solution.lags[:: 1 + len(behind) // 10_000])
        usual = np.quantile(sample, 0.999, method="higher")
        solution = solution.corrected(approximate, goal / max(goal, usual) / 8, progress)
    if not part.team.any(behind):
        return solution
    if not part.team.is_alone:
        return _correct_lagging(solution, approximate, goal, progress)
    x = _relax_rows(solution, behind, goal, progress)
    return solution.moved_to(x)


def _correct_lagging(solution: Solution, approximate: Approximator, goal: float, progress: Progress) -> Solution:
    """For a team, in which no member has all the links of a row: solve for the residuals of the lagging rows alone.

    Scaled up, they stay within single precision's range. Each round gains up to six digits on the largest of them.
    """
    team = solution.system.part.team
    for _ in range(_MAX_LAGGING_ROUNDS):
        residuals = solution.residuals
        residuals[solution.lags <= goal / 2] = 0
        scale = team.highest(max(residuals.max(initial=0), -residuals.min(initial=0)))
        residuals /= scale
        del residuals
        reduction = max(goal / solution.lag / 8, _LAGGING_REDUCTION)
        solution = solution.corrected(approximate, reduction, lambda _: progress(1), scale=scale)
        if solution.lag <= goal:
            return solution
    raise _unsettled(team.total(np.count_nonzero(solution.lags > goal)))


def _relax_rows(solution: Solution, waiting: Mask, goal: float, progress: Progress) -> Floats:
    """Over-relax the rows that lag, and then their neighbours, until none does.

    The work follows the front of the labels as it moves out, so a long chain costs its own links and not the
    whole network's for each step.
    """
    matrix = solution.system.coupling
    x = solution.give_up()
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
    raise _unsettled(n_waiting)


def _unsettled(n_rows: int | np.intp) -> ConvergenceError:
    return ConvergenceError(f"The scores of {n_rows:,} objects did not settle. Raise the label weights.")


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
