"""Chebyshev iteration: the fastest fixed sequence of sweeps when the spectrum's bounds are known in advance."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats
from hinlabel_core.errors import TooCostlyError
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.sweep import Block, Sweep, as_block, column_blocks, zero_block
from hinlabel_core.solvers.system import FixedPoint

MAX_ITERATIONS = 100_000
_MIN_GAP_FOR_FLOAT32 = 1e-3  # nearer to 1 than this, the spectrum magnifies single-precision rounding too much


class Chebyshev:
    """Approximate solutions of one system, in single precision where that is safe.

    It needs no inner products: the number of iterations follows from the spectrum's bounds. The result is not
    checked here; ``refinement.solve`` does that, in double precision.
    """

    def __init__(self, system: FixedPoint, *, allow_single: bool = True) -> None:
        self._system = system
        self.dtype = np.float32 if allow_single and 1 - system.radius > _MIN_GAP_FOR_FLOAT32 else np.float64
        exact = system.coupling
        rounded = csr_array((exact.data.astype(self.dtype, copy=False), exact.indices, exact.indptr), exact.shape)
        self._free = Sweep.over(rounded, system.free_rows)
        self._core = Sweep.over(rounded, system.core_rows)
        low, high = system.core_spectrum
        self._step = 2 / (2 - low - high)
        self._contraction = (high - low) / (2 - low - high)

    def __call__(self, b: Floats, reduction: float, progress: Progress = silent) -> tuple[Floats, int]:
        """Return x with a residual of about ``reduction`` times b's norm, and the number of iterations.

        One iteration follows each link once in each direction. Rounding limits the reduction to about 1e-7.
        """
        x, n_iterations = self.in_own_precision(b, reduction, progress)
        return np.ascontiguousarray(x, dtype=np.float64), n_iterations

    def in_own_precision(self, b: Block, reduction: float, progress: Progress = silent) -> tuple[Block, int]:
        """The same, but x has the solver's ``dtype``. Nothing is copied if b is a block of that type."""
        n_iterations = self._count_iterations(max(reduction, 1e-7))
        n_columns = b.shape[1]
        parts = []
        for columns in column_blocks(n_columns):
            report = stage(progress, columns.start / n_columns, columns.stop / n_columns)
            block = self._iterate(as_block(b[:, columns], self.dtype), n_iterations, report)
            parts.append(block[:, : columns.stop - columns.start])
        return parts[0] if len(parts) == 1 else np.hstack(parts), n_iterations

    def _count_iterations(self, reduction: float) -> int:
        if self._contraction == 0:
            return 1
        # Solving for the free rows first can raise the residual by sqrt(2) before the iteration lowers it.
        needed = math.acosh(max(1, math.sqrt(2) * self._system.diagonal_spread / reduction))
        gain = math.acosh(max(1, 1 / self._contraction))
        if needed >= gain * MAX_ITERATIONS:
            raise TooCostlyError(
                f"The label weights are so small beside the relation weights that the solver would need more than "
                f"{MAX_ITERATIONS:,} iterations. Raise the label weights, or use the closed_form solver."
            )
        return max(1, math.ceil(needed / gain))

    def _iterate(self, b: Block, n_iterations: int, progress: Progress) -> Block:
        x, previous = (zero_block(len(b), b.shape[1], b.dtype) for _ in range(2))
        for rows in self._system.free_rows:
            x[rows] = b[rows]
        for iteration, weight in zip(range(n_iterations), self._weights(), strict=False):
            progress(iteration / n_iterations)
            self._core(x, b, previous, (weight * self._step, weight * (1 - self._step), 1 - weight))
            x, previous = previous, x
            self._free(x, b, x)
        return x

    def _weights(self) -> Iterator[float]:
        yield 1.0
        weight = 2.0
        while True:
            weight = 1 / (1 - weight * self._contraction**2 / 4)
            yield weight
