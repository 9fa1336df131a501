"""The linear system that label propagation solves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, diags_array

from hinlabel_core.arrays import Floats
from hinlabel_core.caching import cached_property
from hinlabel_core.parts import Part
from hinlabel_core.solvers.sweep import Block, Sweep, as_block, by_blocks, zero_block


@dataclass(frozen=True, eq=False)
class TypeSweep:
    """A sweep over all objects of some types, whichever parts their links lie in. It works on local blocks."""

    part: Part
    types: tuple[str, ...]
    own: Sweep
    mirrors: Sweep | None

    @classmethod
    def over(cls, matrix: csr_array, part: Part, types: tuple[str, ...]) -> "TypeSweep":
        mirrors = part.mirror_rows(types)
        return cls(
            part, types, Sweep.over(matrix, part.own_rows(types)), Sweep.over(matrix, mirrors) if mirrors else None
        )

    def __call__(self, x: Block, b: Block, out: Block, factors: tuple[float, float, float] = (1, 0, 0)) -> None:
        """As a ``Sweep``. The mirrors of x hold their owners' values and those of b zeros; those of out are spoilt."""
        self.own(x, b, out, factors)
        if self.mirrors:
            self.mirrors(x, b, out, (factors[0], 0, 0))
        self.part.collect(out, self.types)


@dataclass(frozen=True, eq=False)
class FixedPoint:
    """The equation ``x = M x + b``, where ``M >= 0`` and ``A = diag(d) (I - M)`` is symmetric positive definite.

    The rows fall in two sets. No two *free* rows link to each other, so one sweep gives their exact values from
    those of the *core* rows. The core rows then obey a smaller equation with the matrix ``M_cc + M_cf M_fc``.
    """

    coupling: csr_array
    """This part's share of M, on local rows, with 32-bit indices. A row may hold a column more than once."""
    diagonal: Floats
    """d."""
    diagonal_spread: float
    """``sqrt(max d / min d)``: how far the plain norm can differ from the one in which M is symmetric."""
    part: Part
    free_types: tuple[str, ...]
    core_types: tuple[str, ...]
    radius: float
    """A bound below 1 on the size of M's eigenvalues."""
    core_spectrum: tuple[float, float]
    """Bounds on the lowest and highest eigenvalue of the core rows' matrix."""

    @property
    def n_rows(self) -> int:
        return len(self.diagonal)

    def matrix(self) -> csr_array:
        """Assemble A, of a whole network."""
        scale = diags_array(self.diagonal)
        return csr_array(scale - scale @ self.coupling)

    def local_block(self, columns: Block, dtype: DTypeLike) -> Block:
        """Own columns as a local block, with zeros in the mirrors. Nothing is copied if they are one already."""
        if self.part.team.is_alone:
            return as_block(columns, dtype)
        block = zero_block(self.part.n_rows, columns.shape[1], dtype)
        self.part.place(columns, block[:, : columns.shape[1]])
        return block

    def residuals(self, x: Floats, b: Floats) -> Floats:
        """Compute ``M x + b - x`` in double precision. O(links x columns)."""
        residuals: Floats = by_blocks(lambda columns: self._residuals(x[:, columns], b[:, columns]), x.shape[1])
        return residuals

    def _residuals(self, x: Floats, b: Floats) -> Block:
        x_block, b_block = self.local_block(x, np.float64), self.local_block(b, np.float64)
        out = zero_block(len(b), b.shape[1], np.float64) if b_block is b else b_block
        self.part.share(x_block, self.part.bands)
        self._whole(x_block, b_block, out, (1, -1, 0))
        del x_block
        return self.part.own(out)

    @cached_property
    def _whole(self) -> TypeSweep:
        return TypeSweep.over(self.coupling, self.part, self.free_types + self.core_types)
