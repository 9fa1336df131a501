"""The linear system that label propagation solves."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array, diags_array

from hinlabel_core.arrays import Floats
from hinlabel_core.solvers.sweep import Sweep, as_block, column_blocks, zero_block
from hinlabel_core.threads import run_all


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """The equation ``x = M x + b``, where ``M >= 0`` and ``A = diag(d) (I - M)`` is symmetric positive definite.

    The rows fall in two sets. No two *free* rows link to each other, so one sweep gives their exact values from
    those of the *core* rows. The core rows then obey a smaller equation with the matrix ``M_cc + M_cf M_fc``.
    """

    coupling: csr_array
    """M, with 32-bit indices. A row may hold a column more than once."""
    diagonal: Floats
    """d."""
    free_rows: tuple[slice, ...]
    core_rows: tuple[slice, ...]
    radius: float
    """A bound below 1 on the size of M's eigenvalues."""
    core_spectrum: tuple[float, float]
    """Bounds on the lowest and highest eigenvalue of the core rows' matrix."""

    @property
    def n_rows(self) -> int:
        return len(self.diagonal)

    @cached_property
    def diagonal_spread(self) -> float:
        """``sqrt(max d / min d)``: how far the plain norm can differ from the one in which M is symmetric."""
        return float(np.sqrt(self.diagonal.max() / self.diagonal.min()))

    def matrix(self) -> csr_array:
        """Assemble A."""
        scale = diags_array(self.diagonal)
        return csr_array(scale - scale @ self.coupling)

    def residuals(self, x: Floats, b: Floats) -> Floats:
        """Compute ``M x + b - x`` in double precision. O(links x columns)."""
        parts = []
        for columns in column_blocks(x.shape[1]):
            n_columns = columns.stop - columns.start
            out = zero_block(self.n_rows, n_columns, np.float64)
            x_block, b_block = run_all(partial(as_block, dtype=np.float64), (x[:, columns], b[:, columns]))
            self._whole(x_block, b_block, out, (1, -1, 0))
            parts.append(out[:, :n_columns])
        return np.ascontiguousarray(parts[0]) if len(parts) == 1 else np.hstack(parts)

    @cached_property
    def _whole(self) -> Sweep:
        return Sweep.over(self.coupling, self.free_rows + self.core_rows)
