"""Chebyshev iteration: the fastest fixed sequence of sweeps when the spectrum's bounds are known in advance."""

import math
from collections.abc import Iterator

import numpy as np

from hinlabel_core.errors import TooCostlyError
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.sweep import Block, by_blocks, zero_block
from hinlabel_core.solvers.system import FixedPoint, TypeSweep

MAX_ITERATIONS = 100_000
_MIN_GAP_FOR_FLOAT32 = 1e-3  # nearer to 1 than this, the spectrum magnifies single-precision rounding too much


class Chebyshev:
    """Approximate solutions of one system, in single precision where that is safe.

    It needs no inner products: the number of iterations follows from the spectrum's bounds. The result is not
    checked here; ``refinement.solve`` does that, in double precision.
    """

    def __init__(self, system: FixedPoint, *, allow_single: bool = True) -> None:
        self._system = system
        is_safe = allow_single and 1 - system.radius > _MIN_GAP_FOR_FLOAT32
        self.dtype: type[np.floating] = np.float32 if is_safe else np.float64
        self._free = TypeSweep.over(system.coupling, system.part, system.free_types)
        self._core = TypeSweep.over(system.coupling, system.part, system.core_types)
        low, high = system.core_spectrum
        self._step = 2 / (2 - low - high)
        self._contraction = (high - low) / (2 - low - high)

    def __call__(self, b: Block, reduction: float, progress: Progress = silent) -> tuple[Block, int]:
        """Return x, of the solver's ``dtype``, with a residual of about ``reduction`` times b's, and the iterations.

        One iteration follows each link once in each direction. Rounding limits the reduction to about 1e-7.
        """
        n_iterations, n_columns = self._count_iterations(max(reduction, 1e-7)), b.shape[1]

        def solve(columns: slice) -> Block:
            report = stage(progress, columns.start / n_columns, columns.stop / n_columns)
            x = self._iterate(self._system.local_block(b[:, columns], self.dtype), n_iterations, report)
            return self._system.part.own(x)

        return by_blocks(solve, n_columns), n_iterations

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
        part, free, core = self._system.part, self._free.types, self._core.types
        x, previous = (zero_block(len(b), b.shape[1], b.dtype) for _ in range(2))
        for rows in part.own_rows(free):
            x[rows] = b[rows]
        for iteration, weight in zip(range(n_iterations), self._weights(), strict=False):
            progress(iteration / n_iterations)
            part.share(x, free)
            self._core(x, b, previous, (weight * self._step, weight * (1 - self._step), 1 - weight))
            x, previous = previous, x
            part.share(x, core)
            self._free(x, b, x)
        return x

    def _weights(self) -> Iterator[float]:
        yield 1.0
        weight = 2.0
        while True:
            weight = 1 / (1 - weight * self._contraction**2 / 4)
            yield weight
