"""Solves Laplacian systems, with a bound on the error of every row.

A small residual r proves little: behind a light link, a group of objects can hold any value at almost no cost.
But ``A⁻¹ >= 0``, so ``|error| <= A⁻¹ |r| <= max(|r| / d) h``, where ``h = A⁻¹ d`` is the mean time that a random
walk takes to reach the ground. h is solved for as one more column, and checked by its own residual. Where that
bound cannot be brought down, elimination without subtraction takes over.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from hinlabel_core.arrays import Floats
from hinlabel_core.errors import ConvergenceError, TooCostlyError
from hinlabel_core.estimate import Estimate
from hinlabel_core.options import Solver
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.adaptive import AdaptiveIteration
from hinlabel_core.solvers.elimination import eliminate
from hinlabel_core.solvers.factorization import factorize
from hinlabel_core.solvers.grounded import Laplacian, column_sizes
from hinlabel_core.solvers.islands import Islands

_EPSILON = float(np.finfo(float).eps)
_ELIMINATED_ROWS = 60  # up to here, elimination is the quickest route as well
_ELIMINATION_ERROR = 1e-13
_TIMES_LAG = 0.25  # the hitting times are wanted only to this share
_GOOD_ERROR = 1e-6
_PASSABLE_ERROR = 1e-4
_WORST_ESTIMATE = 1e-2
_MAX_IDLE_ROUNDS = 2

_Approximator = Callable[[Floats, Floats, Progress], tuple[Floats, int]]


@dataclass(frozen=True, eq=False)
class Solution:
    """An answer to ``A x = b``, with the evidence of how good it is."""

    x: Floats
    errors: Floats
    """For each row, a bound on the sum of its columns' errors."""
    residual: float
    """The largest of the columns' ``|b - A x| / |b|``."""
    n_iterations: int
    sharpen: Callable[[float], "Solution"] | None = None
    """Lowers the errors by a factor, or as far as it can. None when double precision allows no more."""

    def as_estimate(self, scores: Floats, error: float, convert: Callable[["Solution"], Estimate]) -> Estimate:
        """Wrap the scores that ``convert`` made from this solution, and their error, for the decision."""
        error, sharpen = float(error + _EPSILON * scores.shape[1]), self.sharpen
        if sharpen is None and not error <= _WORST_ESTIMATE:
            raise _too_uneven()
        if sharpen is None:
            return Estimate(scores, error, self.residual, self.n_iterations)
        return Estimate(scores, error, self.residual, self.n_iterations, lambda goal: convert(sharpen(goal / error)))


def solve(
    system: Laplacian,
    b: Floats,
    *,
    solver: Solver = "iterative",
    tolerance: float = 1e-6,
    error: float | None = None,
    progress: Progress = silent,
) -> Solution:
    """Solve ``A x = b`` for rows x columns. Each component of A needs some ground.

    Each column's relative residual is brought below ``tolerance``, and its error below ``error`` (by default, the
    tolerance) times its largest value, as far as double precision can show it. Raises ``ConvergenceError`` where
    the error stays above 1e-4 and the system is too large to eliminate.
    """
    if not system.team.any(b):
        return Solution(np.zeros(b.shape), np.zeros(len(b)), 0, 0)
    if system.n_rows <= _ELIMINATED_ROWS and not system.is_implicit:
        return _eliminated(system, b, progress)
    error = tolerance if error is None else error
    with np.errstate(all="ignore"):  # a route that overflows fails its check, and the next is tried
        if (islands := Islands.of(system, b)) is None:
            return _iterated(system, b, solver, tolerance, error, progress)
        rest = solve(
            islands.rest, islands.passed_on(b), solver=solver, tolerance=tolerance, error=error, progress=progress
        )
        return _with_islands(rest, islands, b)


def _with_islands(rest: Solution, islands: Islands, b: Floats) -> Solution:
    x = islands.filled_in(rest.x, b)
    if not np.isfinite(x).all():
        raise _too_uneven()
    errors, sharpen = islands.filled_in(rest.errors, _ELIMINATION_ERROR * np.abs(b).sum(axis=1)), rest.sharpen
    whole = None if sharpen is None else lambda factor: _with_islands(sharpen(factor), islands, b)
    return replace(rest, x=x, errors=errors, sharpen=whole)


def _iterated(
    system: Laplacian, b: Floats, solver: Solver, tolerance: float, error: float, progress: Progress
) -> Solution:
    passable = None
    for approximate in _routes(system, solver, progress):
        state = _State.begin(system, b, approximate).refined(tolerance, error, progress)
        if state.error <= max(error, _GOOD_ERROR):
            return state.solution(progress)
        passable = state if state.error <= _PASSABLE_ERROR else passable
    try:
        return _eliminated(system, b, progress)
    except TooCostlyError as cause:
        if passable is None:
            raise _too_uneven() from cause
        return passable.solution(progress)


def _routes(system: Laplacian, solver: Solver, progress: Progress) -> Iterator[_Approximator]:
    if solver == "iterative":
        yield AdaptiveIteration(system, system.working_dtype)
        if system.working_dtype != np.float64:
            yield AdaptiveIteration(system, np.float64)
        return
    try:
        solve_directly = factorize(system.matrix(), stage(progress, 0, 0.5))
    except ConvergenceError:
        return
    yield lambda b, reductions, progress: (solve_directly(b), 0)


@dataclass(frozen=True, eq=False)
class _State:
    """A solution under repair. The last column of ``b`` is d, so that of ``x`` approaches the hitting times."""

    system: Laplacian
    approximate: _Approximator
    b: Floats
    b_norms: Floats
    x: Floats
    residuals: Floats
    lags: Floats
    """Each column's ``max |r| / d``."""
    norms: Floats
    """Each column's ``|r|``."""
    sizes: Floats
    """Each column's ``max |x|``."""
    n_iterations: int = 0

    @classmethod
    def begin(cls, system: Laplacian, b: Floats, approximate: _Approximator) -> "_State":
        """Start at x = 0. The lags stand in for the sizes, being those of ``D⁻¹ b``."""
        b = np.column_stack([b, system.diagonal])
        lags, norms = system.measure(b)
        return cls(system, approximate, b, norms, np.zeros(b.shape), b, lags, norms, lags)

    @property
    def relative_residuals(self) -> Floats:
        return self.norms / np.where(self.b_norms > 0, self.b_norms, 1)

    @property
    def errors_per_step(self) -> Floats:
        """Each column's error for each unit of the computed hitting time; infinite while that is unproven."""
        sure_lags: Floats = self.lags + _EPSILON * self.sizes
        return sure_lags[:-1] / (1 - sure_lags[-1]) if sure_lags[-1] < 1 else np.full(len(sure_lags) - 1, np.inf)

    @property
    def error(self) -> float:
        """The largest error, as a share of its column's largest value."""
        shares = self.errors_per_step / np.where(self.sizes > 0, self.sizes, 1)[:-1]
        return float(shares.max(initial=0) * self.sizes[-1])

    def reductions(self, tolerance: float, error: float) -> Floats:
        """The factor by which each column's residual has yet to fall; 1 or more if it is done."""
        floors = 2 * _EPSILON * self.sizes
        wanted = np.minimum(0.7 * error * self.sizes / self.sizes[-1], self.lags * tolerance / self.relative_residuals)
        goals = np.append(np.fmax(wanted, floors)[:-1], _TIMES_LAG)
        return np.where(self.lags == 0, 1, goals / self.lags)

    def refined(self, tolerance: float, error: float, progress: Progress) -> "_State":
        """Correct x until it meets both goals or stops improving, and return the best one seen."""
        state = best = self
        n_idle = n_rounds = 0
        while n_idle <= _MAX_IDLE_ROUNDS and (reductions := state.reductions(tolerance, error)).min() < 1:
            report = stage(progress, 1 - 0.5**n_rounds, 1 - 0.5 ** (n_rounds + 1))
            state = state.corrected(np.where(reductions < 1, reductions / 2, 1), report)
            before, after = (each.reductions(tolerance, error).min() for each in (best, state))
            is_better = after >= min(2 * before, 1) or state.error < best.error / 2
            best, n_idle, n_rounds = (state, 0, n_rounds + 1) if is_better else (best, n_idle + 1, n_rounds + 1)
        return replace(best, n_iterations=state.n_iterations)

    def corrected(self, reductions: Floats, progress: Progress) -> "_State":
        x, n_steps = self.approximate(self.residuals, reductions, progress)
        x += self.x
        residuals = self.b - self.system.times(x)
        lags, norms = self.system.measure(residuals)
        sizes, n_steps = self.system.team.highest(column_sizes(x)), self.n_iterations + n_steps
        return replace(self, x=x, residuals=residuals, lags=lags, norms=norms, sizes=sizes, n_iterations=n_steps)

    def solution(self, progress: Progress, *, is_final: bool = False) -> Solution:
        def sharpen(factor: float) -> Solution:
            goal = factor * self.error
            with np.errstate(all="ignore"):
                better = self.refined(np.inf, goal, lambda _: progress(1))
            return better.solution(progress, is_final=not better.error <= goal)

        errors = self.errors_per_step.sum() * self.x[:, -1]
        residual = float(self.relative_residuals[:-1].max(initial=0))
        is_final = is_final or not self.system.team.any(errors)
        return Solution(self.x[:, :-1], errors, residual, self.n_iterations, None if is_final else sharpen)


def _eliminated(system: Laplacian, b: Floats, progress: Progress) -> Solution:
    """With b of both signs, the errors are in proportion to the solution for ``|b|``."""
    with np.errstate(all="ignore"):
        solved = eliminate(system, np.column_stack([b, np.abs(b).sum(axis=1)]), progress)
    if not np.isfinite(solved).all():
        raise _too_uneven()
    x, b_norms = solved[:, :-1], system.measure(b)[1]
    residuals = system.measure(b - system.times(x))[1] / np.where(b_norms > 0, b_norms, 1)
    return Solution(x, _ELIMINATION_ERROR * solved[:, -1], float(residuals.max(initial=0)), 0)


def _too_uneven() -> ConvergenceError:
    return ConvergenceError(
        "Some objects are tied to the known labels so weakly, beside their other links, that double precision "
        "cannot give their scores. Raise or remove the lightest weights, or label one of those objects."
    )
