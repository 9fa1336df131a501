"""An aggregation multigrid cycle, which makes the iterations on a mesh-like graph independent of its size.

Each level smooths with damped Jacobi steps, and solves for the rest on a graph of merged rows by one or two steps
of conjugate gradients: the K-cycle of Notay and Vassilevski (2008).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import DTypeLike

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.solvers.aggregation import LEFT_OUT, coarsen
from hinlabel_core.solvers.conjugate import ConjugateGradients
from hinlabel_core.solvers.elimination import eliminate_dense
from hinlabel_core.solvers.factorization import Solve, factorize, is_mesh
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.lanes import load, store
from hinlabel_core.solvers.sweep import Block, column_blocks, zero_block

_MAX_DENSE_ROWS = 300
_MAX_MESH_ROWS = 2_500
_MAX_MESH_SPREAD = 1e8  # of the weights; past it, a factorisation that subtracts cannot be trusted
_DAMPING = 0.75
_SHRINKAGE_FOR_TWO_STEPS = 2.5  # a level is visited twice only if that leaves the whole cycle O(links)

Cycle = Callable[[Block], Block]


@dataclass(frozen=True, eq=False)
class Multilevel:
    """A rough inverse of A, as a preconditioner. It is not quite linear. Set-up and each use are O(links).

    A may be singular, as a plain Laplacian is. The right sides must then sum to zero on each component without
    ground, and the answers hold an arbitrary constant there.
    """

    levels: list[Laplacian]
    groups: list[Integers]
    """For each level but the last, the row of the next level that each row is merged into."""
    solve_coarsest: Solve

    @classmethod
    def of(cls, system: Laplacian, dtype: DTypeLike | None = None) -> "Multilevel":
        """Build the levels. They work in ``dtype``; by default single precision, where the weights allow it."""
        dtype = dtype or system.working_dtype
        levels, groups = [], []
        while (solve_coarsest := _direct_solver(system)) is None:
            levels.append(system.astype(dtype))
            merged, system = coarsen(system)
            groups.append(merged)
        return cls([*levels, system.astype(dtype)], groups, solve_coarsest)

    def __call__(self, b: Floats) -> Floats:
        """Approximate ``A⁻¹ b`` for rows x columns."""
        x = np.empty(b.shape)
        for columns in column_blocks(b.shape[1]):
            part = b[:, columns]
            size = max(part.max(initial=0), -part.min(initial=0)) or 1.0
            block = zero_block(len(part), part.shape[1], self.levels[0].ground.dtype)
            np.divide(part, size, out=block[:, : part.shape[1]])
            np.multiply(self.cycle(block.shape[1])(block)[:, : part.shape[1]], size, out=x[:, columns], dtype=float)
        return x

    def cycle(self, width: int, depth: int = 0) -> Cycle:
        """The preconditioner for blocks of one width. It owns the block that it returns, and overwrites it."""
        if depth == len(self.groups):
            return lambda b: self.solve_coarsest(b.astype(np.float64)).astype(b.dtype)
        fine, coarse, groups = self.levels[depth], self.levels[depth + 1], self.groups[depth]
        x, image = (zero_block(fine.n_rows, width, fine.ground.dtype) for _ in range(2))
        scales = _DAMPING * fine.inverse_diagonal
        below, precondition = ConjugateGradients(coarse, width), self.cycle(width, depth + 1)
        is_small = _SHRINKAGE_FOR_TWO_STEPS * coarse.links().nnz < fine.links().nnz
        n_steps = 2 if is_small and depth + 1 < len(self.groups) else 1

        def apply(b: Block) -> Block:
            fine.over_rows(_begin, scales, b, x)
            fine.multiply(x, image)
            below.residuals.fill(0)
            _gather(groups, b, image, below.residuals, (0,) * width)
            below.start()
            for _ in range(n_steps):
                below.flexible_step(precondition)
            fine.over_rows(_correct, groups, below.x, x)
            fine.multiply(x, image)
            fine.over_rows(_smooth, scales, b, image, x)
            return x

        return apply


def _direct_solver(system: Laplacian) -> Solve | None:
    """An exact solver, if the level is so small that one costs less than the calls that further levels would take."""
    if system.n_rows <= _MAX_DENSE_ROWS:
        inverse = eliminate_dense(system.links().toarray(), system.anchored().ground, np.eye(system.n_rows))
        return partial(np.matmul, inverse)
    if system.n_rows > _MAX_MESH_ROWS or system.diagonal.max() > _MAX_MESH_SPREAD * system.lightest_weight:
        return None
    matrix = system.anchored().matrix()
    return factorize(matrix) if is_mesh(matrix) else None


@kernel
def _begin(start: int, stop: int, scales: Any, b: Any, x: Any, sums: Any, width: Any) -> None:
    for row in range(uint64(start), uint64(stop)):
        store(x, row, scales[row] * load(b, row, width))


@kernel
def _gather(groups: Any, b: Any, image: Any, coarse: Any, width: Any) -> None:
    for row in range(uint64(len(groups))):
        if groups[row] != LEFT_OUT:
            residual = load(b, row, width) - load(image, row, width)
            store(coarse, groups[row], load(coarse, groups[row], width) + residual)


@kernel
def _correct(start: int, stop: int, groups: Any, coarse: Any, x: Any, sums: Any, width: Any) -> None:
    for row in range(uint64(start), uint64(stop)):
        if groups[row] != LEFT_OUT:
            store(x, row, load(x, row, width) + load(coarse, groups[row], width))


@kernel
def _smooth(start: int, stop: int, scales: Any, b: Any, image: Any, x: Any, sums: Any, width: Any) -> None:
    for row in range(uint64(start), uint64(stop)):
        store(x, row, load(x, row, width) + scales[row] * (load(b, row, width) - load(image, row, width)))
