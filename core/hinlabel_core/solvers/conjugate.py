"""Conjugate gradients on a block of columns, each with its own step lengths."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import uint64

from hinlabel_core.arrays import Floats
from hinlabel_core.compiling import kernel
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.lanes import load, store, zeros
from hinlabel_core.solvers.sweep import Block, zero_block


class ConjugateGradients:
    """The state of an iteration on ``A x = b``. Its blocks are reused from one ``start`` to the next."""

    def __init__(self, system: Laplacian, width: int) -> None:
        self.system = system
        blocks = (zero_block(system.n_rows, width, system.ground.dtype) for _ in range(4))
        self.x, self.residuals, self._direction, self._image = blocks
        self._total_ground = system.team.total(system.ground.sum(dtype=np.float64))
        self._ones = np.ones_like(system.ground)
        self._curvature = self._last_fit = self._zeros = np.zeros(width)
        self._sums = np.zeros((3, width))

    def start(self) -> None:
        """Begin at x = 0, with b as it was written into ``residuals``."""
        self.x.fill(0)
        self._curvature = self._last_fit = self._zeros
        self._move(self._zeros)

    @property
    def lags(self) -> Floats:
        """Each column's ``|D⁻¹ (b - A x)|``, in which a light row counts as much as a heavy one."""
        return np.asarray(np.sqrt(self._sums[0]))

    def diagonal_step(self) -> None:
        """A step preconditioned by the diagonal and by the constant vector, which few labels make the slowest."""
        _, weighted_squares, totals = self._sums
        shift = _ratio(totals, self._total_ground)
        fit = weighted_squares + shift * totals
        self._step(self.residuals, self.system.inverse_diagonal, shift, _ratio(fit, self._last_fit), fit)
        self._last_fit = fit

    def flexible_step(self, precondition: Callable[[Block], Block]) -> None:
        """A step with any preconditioner, even one that is not linear (Notay, 2000)."""
        guess = precondition(self.residuals)
        fit, overlap, _ = self.system.over_rows(_dots, guess, self.residuals, self._image)
        self._step(guess, self._ones, self._zeros, -_ratio(overlap, self._curvature), fit)

    def _step(self, guess: Block, scales: Block, shift: Floats, momentum: Floats, fit: Floats) -> None:
        factors = np.array([shift, momentum], dtype=self.x.dtype)
        self.system.over_rows(_turn, factors, scales, guess, self._direction)
        self._curvature = self.system.multiply(self._direction, self._image)
        self._move(_ratio(fit, self._curvature))

    def _move(self, lengths: Floats) -> None:
        blocks = self._direction, self._image, self.x, self.residuals
        self._sums = self.system.over_rows(
            _advance, lengths.astype(self.x.dtype), self.system.inverse_diagonal, *blocks
        )


def _ratio(above: Floats, below: Floats | np.float64) -> Floats:
    """Zero for a column that has nothing left to solve."""
    ratio: Floats = np.divide(above, below, out=np.zeros_like(above), where=below > 0)
    return ratio


@kernel
def _dots(start: int, stop: int, x: Any, first: Any, second: Any, sums: Any, width: Any) -> None:
    with_first = with_second = zeros(x, width)
    for row in range(uint64(start), uint64(stop)):
        with_first = with_first + load(x, row, width) * load(first, row, width)
        with_second = with_second + load(x, row, width) * load(second, row, width)
    store(sums, 0, with_first)
    store(sums, 1, with_second)


@kernel
def _turn(start: int, stop: int, factors: Any, scales: Any, guess: Any, direction: Any, sums: Any, width: Any) -> None:
    shift, momentum = load(factors, 0, width), load(factors, 1, width)
    for row in range(uint64(start), uint64(stop)):
        store(direction, row, scales[row] * load(guess, row, width) + shift + momentum * load(direction, row, width))


@kernel
def _advance(
    start: int, stop: int, lengths: Any, inverse: Any, direction: Any, image: Any, x: Any, r: Any, sums: Any, width: Any
) -> None:
    """Take the step, and sum ``(r / d)²``, ``r² / d`` and ``r``."""
    length = load(lengths, 0, width)
    squares = weighted_squares = totals = zeros(x, width)
    for row in range(uint64(start), uint64(stop)):
        store(x, row, load(x, row, width) + length * load(direction, row, width))
        residual = load(r, row, width) - length * load(image, row, width)
        store(r, row, residual)
        lag = inverse[row] * residual
        squares, weighted_squares, totals = squares + lag * lag, weighted_squares + lag * residual, totals + residual
    store(sums, 0, squares)
    store(sums, 1, weighted_squares)
    store(sums, 2, totals)
