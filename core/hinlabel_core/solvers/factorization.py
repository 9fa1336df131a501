"""Direct solution of sparse symmetric positive definite systems, at a cost that is estimated first.

Networks with hubs fill in so badly that a general sparse factorisation is slow on them. Here the objects with few
links are eliminated in rounds, many at once, and the dense remainder goes to LAPACK. A remainder that is still
large is factorised only if it is mesh-like, which is where SuperLU does well.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import ConvergenceError, TooCostlyError
from hinlabel_core.progress import Progress, silent

MAX_DENSE_ROWS = 16_000
"""A dense factor of this order takes 2 GiB and 1.4e12 operations."""
MAX_ENTRIES = 40_000_000
"""The most entries that the matrix may have, at the start or as it fills in."""
MAX_MESH_WIDTH = 5_000
"""A mesh is factorised if no front that sweeps across it holds more rows than this."""

_SMALL_ROWS = 200
_DENSE_OPERATIONS_PER_ENTRY = 1_500  # what LAPACK does in the time that a round spends on one sparse entry
_MIN_ROUND_SHARE = 0.02

Solve = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class _Round:
    """Rows that were eliminated together: no two of them are linked, so their block is diagonal."""

    gone: Mask
    pivots: Floats
    multipliers: csr_array
    """``A_gg^-1 A_gk``, from the rows that are gone to those that are kept."""


def factorize(matrix: csr_array, progress: Progress = silent) -> Solve:
    """Factorise A, and return a function that solves ``A x = b`` for a matrix b.

    Raises ``TooCostlyError``, before the costly step, for a matrix past the limits above.
    """
    if matrix.nnz > MAX_ENTRIES:
        raise _too_costly(f"its matrix has {matrix.nnz:,} entries, and the limit is {MAX_ENTRIES:,}")
    n_rows = matrix.shape[0]
    rounds: list[_Round] = []
    while not is_mesh(matrix, n_rounds=len(rounds)) and (gone := choose_rows(matrix)) is not None:
        progress(1 - matrix.shape[0] / n_rows)
        pivots, links = matrix.diagonal()[gone], matrix[gone][:, ~gone]
        rounds.append(_Round(gone, pivots, csr_array(diags_array(1 / pivots) @ links)))
        matrix = csr_array(matrix[~gone][:, ~gone] - links.T.tocsr() @ rounds[-1].multipliers)
    return partial(_substitute, rounds, _factorize_rest(matrix))


def choose_rows(matrix: csr_array) -> Mask | None:
    """Pick unlinked rows with few entries, or None when another round would not pay or not fit."""
    n_rows = matrix.shape[0]
    if n_rows <= _SMALL_ROWS:
        return None
    degrees = np.diff(matrix.indptr)
    order = np.argsort(degrees, kind="stable")
    gone = _unlinked_rows(matrix.indptr, matrix.indices, order[degrees[order] <= degrees[order[n_rows * 3 // 4]]])
    n_gone, n_entries = int(gone.sum()), matrix.nnz + int(np.square(degrees[gone], dtype=np.int64).sum())
    if n_rows > MAX_DENSE_ROWS:
        pays = n_gone >= _MIN_ROUND_SHARE * n_rows
    else:
        pays = (n_rows**3 - (n_rows - n_gone) ** 3) / 3 > _DENSE_OPERATIONS_PER_ENTRY * n_entries
    return gone if pays and n_entries <= 2 * MAX_ENTRIES and matrix.nnz <= MAX_ENTRIES else None


def is_mesh(matrix: csr_array, *, n_rounds: int = 0) -> bool:
    """Whether a narrow front can sweep the graph. The answer seldom changes, so most rounds skip the test."""
    n_rows = matrix.shape[0]
    if n_rows <= _SMALL_ROWS or n_rounds % 4:
        return False
    position = np.empty(n_rows, dtype=np.int32)
    position[reverse_cuthill_mckee(matrix, symmetric_mode=True)] = np.arange(n_rows)
    first_neighbour = np.minimum.reduceat(position[matrix.indices], matrix.indptr[:-1])
    front = np.cumsum(np.bincount(first_neighbour, minlength=n_rows) - 1)
    return bool(front.max() <= min(MAX_MESH_WIDTH, n_rows / 10))


def _factorize_rest(matrix: csr_array) -> Solve:
    n_rows = matrix.shape[0]
    try:
        if is_mesh(matrix):
            options = {"SymmetricMode": True}
            solve: Solve = splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options).solve
            return solve
        if n_rows <= MAX_DENSE_ROWS:
            factor = cho_factor(matrix.toarray().T, lower=True, overwrite_a=True, check_finite=False)
            return partial(cho_solve, factor, check_finite=False)
    except (LinAlgError, RuntimeError) as error:
        raise ConvergenceError("The weights differ so much that the system is singular in double precision.") from error
    raise _too_costly(
        f"{n_rows:,} objects stay entangled, which would take about {8 * n_rows**2 / 2**30:,.0f} GiB and "
        f"{n_rows**3 / 3:.0e} operations, and the limit is {MAX_DENSE_ROWS:,} objects"
    )


def _substitute(rounds: list[_Round], solve_rest: Solve, b: Floats) -> Floats:
    partial_solutions = []
    for step in rounds:
        partial_solutions.append(b[step.gone] / step.pivots[:, None])
        b = b[~step.gone] - step.multipliers.T @ b[step.gone]
    x = solve_rest(b) if len(b) else b
    for step in reversed(rounds):
        kept, x = x, np.empty((len(step.gone), b.shape[1]))
        x[~step.gone] = kept
        x[step.gone] = partial_solutions.pop() - step.multipliers @ kept
    return np.ascontiguousarray(x)


def _too_costly(reason: str) -> TooCostlyError:
    return TooCostlyError(
        f"This network is too large for the closed_form solver: {reason}. The iterative solver gives the same scores."
    )


@kernel
def _unlinked_rows(indptr: NDArray[np.int32], indices: NDArray[np.int32], candidates: Integers) -> Mask:
    """Take each candidate in turn unless it is linked to one that was taken."""
    taken = np.zeros(len(indptr) - 1, dtype=np.bool_)
    blocked = np.zeros(len(indptr) - 1, dtype=np.bool_)
    for row in candidates:
        if not blocked[row]:
            taken[row] = True
            for link in range(indptr[row], indptr[row + 1]):
                blocked[indices[link]] = True
    return taken
