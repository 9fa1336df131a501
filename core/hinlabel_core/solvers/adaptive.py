"""Conjugate gradients that choose their own preconditioner, by how the iteration goes."""

import math
from typing import NamedTuple

import numpy as np

from hinlabel_core.arrays import Floats
from hinlabel_core.progress import Progress
from hinlabel_core.solvers.conjugate import ConjugateGradients
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.multilevel import Multilevel
from hinlabel_core.solvers.sweep import column_blocks, padded_width

_SMALL_WORLD_HOPS, _SMALL_WORLD_ROWS = 5, 2_000
_MAX_DIAGONAL_STEPS = 10_000
_DEEPEST_REDUCTION = 1e-6  # what one run can gain in single precision


class _Trial(NamedTuple):
    """How long an iteration may try before it is judged, and how slowly it may then gain."""

    n_steps: int
    steps_per_digit: int


# A digit costs the multilevel cycle about this many diagonal steps, set-up included.
_ON_A_MESH = _Trial(12, 15)
_IN_A_SMALL_WORLD = _Trial(80, 30)
_OF_THE_CYCLE = _Trial(24, 30)


class AdaptiveIteration:
    """Rough solutions of ``A x = b``.

    The diagonal is preconditioner enough where walks mix fast, as in social networks, and there a multilevel cycle
    is wasted work. On a mesh it is the reverse. So this begins with the diagonal, and changes for good once that
    proves slow.
    """

    def __init__(self, system: Laplacian, dtype: type[np.floating]) -> None:
        self._system, self._working = system, system.astype(dtype)
        self._trial = _diagonal_trial(system)
        self.multilevel: Multilevel | None = None

    def __call__(self, b: Floats, reductions: Floats, progress: Progress) -> tuple[Floats, int]:
        """Try to lower each column's residual by its factor. Returns x and the number of steps."""
        x, n_steps = np.zeros(b.shape), 0
        for columns in column_blocks(b.shape[1]):
            if reductions[columns].min() < 1:
                n_steps = max(n_steps, self._solve_block(b[:, columns], reductions[columns], x[:, columns], progress))
        return x, n_steps

    def _solve_block(self, b: Floats, reductions: Floats, out: Floats, progress: Progress) -> int:
        n_columns = b.shape[1]
        iteration = ConjugateGradients(self._working, padded_width(n_columns))
        sizes = self._system.measure(b)[0]
        sizes[sizes == 0] = 1
        np.divide(b, sizes, out=iteration.residuals[:, :n_columns])
        iteration.start()
        goals = np.maximum(iteration.lags[:n_columns], 1) * np.maximum(reductions, _DEEPEST_REDUCTION)
        digits_left: list[float] = []
        n_steps = 0

        def is_unfinished() -> bool:
            digits_left.append(float(np.log10(np.max(iteration.lags[:n_columns] / goals, initial=1))))
            progress(1 - min(digits_left) / max(digits_left[0], 1e-9))
            return 0 < digits_left[-1] < math.inf

        while self.multilevel is None and is_unfinished() and n_steps < _MAX_DIAGONAL_STEPS:
            if _is_slow(digits_left, self._trial):
                self.multilevel = Multilevel.of(self._system, self._working.ground.dtype)
            else:
                iteration.diagonal_step()
                n_steps += 1
        if self.multilevel is not None:
            cycle, n_before = self.multilevel.cycle(iteration.x.shape[1]), len(digits_left)
            while is_unfinished() and not _is_slow(digits_left[n_before:], _OF_THE_CYCLE):
                iteration.flexible_step(cycle)
                n_steps += 1
        np.multiply(iteration.x[:, :n_columns], sizes, out=out)
        return n_steps


def _diagonal_trial(system: Laplacian) -> _Trial:
    """The terms on which the diagonal may try.

    Where a few hops reach thousands of rows, coarse levels stay dense and cost much, and the diagonal often stalls
    for a while before it gains fast. An implicit matrix cannot be coarsened at all.
    """
    if system.is_implicit:
        return _IN_A_SMALL_WORLD._replace(n_steps=_MAX_DIAGONAL_STEPS)
    links, near = system.links(), np.array([system.diagonal.argmax()])
    for _ in range(_SMALL_WORLD_HOPS):
        near = np.union1d(near, links[near].indices)
        if len(near) > _SMALL_WORLD_ROWS:
            return _IN_A_SMALL_WORLD
    return _ON_A_MESH


def _is_slow(digits_left: list[float], trial: _Trial) -> bool:
    """Leave out the first quarter of the steps, since those gain fast on any graph."""
    n_early = len(digits_left) // 4
    if len(digits_left) <= trial.n_steps:
        return False
    return (min(digits_left[:n_early]) - min(digits_left)) * trial.steps_per_digit < len(digits_left) - n_early
