"""Finds the lowest eigenpairs of a Laplacian, choosing its route by how the iteration goes.

Every route ends in LOBPCG, which measures the residuals afresh in double precision. It starts from a dense solution
where the graph is small, and else from filtered or random vectors. It is preconditioned by the degrees until the
vectors prove so smooth that coarser graphs pay, and it takes on more vectors whenever it is slow.
"""

import math
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
from scipy.linalg import eigh

from hinlabel_core.arrays import Floats
from hinlabel_core.errors import ConvergenceError, TooCostlyError
from hinlabel_core.progress import Progress, silent, stage
from hinlabel_core.solvers.filtering import STIFF, can_filter, filtered
from hinlabel_core.solvers.grounded import Laplacian
from hinlabel_core.solvers.lobpcg import Iterate, Preconditioner, lobpcg
from hinlabel_core.solvers.multilevel import Multilevel
from hinlabel_core.solvers.pencil import Pencil

MAX_VECTORS = 500
MAX_VECTOR_ENTRIES = 50_000_000
"""The most objects x vectors. The iteration holds about fifteen times as many numbers."""

_DENSE_OBJECTS = 300
_DENSE_OBJECTS_PER_VECTOR = 25
_MAX_DENSE_OBJECTS = 5_000
_ROUND_STEPS = (40, 80, 160, 320, 640)
_SHIFT = 1e-12  # keeps a preconditioner from blowing rounding errors up along a nearly separate component


@dataclass(frozen=True, eq=False)
class Eigenpairs:
    values: Floats
    """Rising. After those that were asked for comes an upper bound on the next, if there is one."""
    vectors: Floats
    """A row for each pair that was asked for."""
    residual: float
    """The largest ``|L f - λ B f| / |λ B f|``, where λ is raised just enough to allow for the rounding of f."""
    is_resolved: bool
    """False if an eigenvalue is so tiny that rounding alone could spoil it. It is then an upper bound."""
    n_iterations: int


def lowest_eigenpairs(pencil: Pencil, n_pairs: int, *, tolerance: float, progress: Progress = silent) -> Eigenpairs:
    """Find the first ``n_pairs`` solutions with λ > 0, to a residual under the tolerance, or raise."""
    n_objects = len(pencil.masses)
    require_few_vectors(n_pairs, n_objects)
    width = min(n_pairs + 1 + n_pairs // 4, pencil.n_solutions)
    vectors, is_stiff, n_iterations = _start(pencil, width, n_pairs, tolerance, stage(progress, 0, 0.3))
    done = 0.3
    for index, n_steps in enumerate(_ROUND_STEPS):
        precondition = _preconditioner(pencil, is_stiff=bool(is_stiff), is_careful=index > 1)
        for state in islice(lobpcg(pencil, vectors, precondition), n_steps):
            residual = float(state.residuals(tolerance)[:n_pairs].max())
            if residual <= tolerance and (index > 1 or _is_next_placed(state, n_pairs, tolerance)):
                return _eigenpairs(state, n_pairs, tolerance, n_iterations)
            n_iterations += 1
            done = max(done, math.log(max(residual, tolerance)) / math.log(tolerance))
            progress(done)
            if is_stiff is None and _smoothness(pencil, state)[-1] < STIFF / 3:
                break
        was_stiff, is_stiff = is_stiff, bool(_smoothness(pencil, state).min() < STIFF)
        vectors = state.vectors if is_stiff and not was_stiff else _widened(pencil, state.vectors, n_pairs)
    raise ConvergenceError(
        f"After {n_iterations:,} iterations the eigenvectors' residual is {residual:.1e}, above the tolerance of "
        f"{tolerance:g}. Raise the tolerance, or bring the extreme weights closer together."
    )


def require_few_vectors(n_vectors: int, n_objects: int) -> None:
    limit = min(MAX_VECTORS, max(MAX_VECTOR_ENTRIES // n_objects, 2))
    if n_vectors > limit:
        raise TooCostlyError(
            f"That needs {n_vectors:,} eigenvectors, and the limit for {n_objects:,} objects is {limit:,}. "
            "Ask for fewer vectors or clusters."
        )


def _start(
    pencil: Pencil, width: int, n_pairs: int, tolerance: float, progress: Progress
) -> tuple[Floats, bool | None, int]:
    """First vectors, whether coarser graphs will pay (None if that is not yet known), and the sweeps made."""
    n_objects = np.count_nonzero(pencil.masses)
    if n_objects <= np.clip(_DENSE_OBJECTS_PER_VECTOR * width, _DENSE_OBJECTS, _MAX_DENSE_OBJECTS):
        return _dense_vectors(pencil, width), True, 0
    if can_filter(pencil, width):
        result = filtered(pencil, width, n_wanted=n_pairs, tolerance=tolerance, progress=progress)
        return result.vectors, result.is_stiff, result.n_sweeps
    return _random_vectors(pencil, width), None, 0


def _dense_vectors(pencil: Pencil, width: int) -> Floats:
    """LAPACK's answer, with the solutions for λ = 0 moved to the top of the spectrum."""
    rows = np.flatnonzero(pencil.masses)
    masses, components = pencil.masses[rows], pencil.graph.components[rows]
    weights = pencil.graph.laplacian.restricted(pencil.masses > 0).weights @ np.eye(len(rows))
    degrees = weights.sum(axis=1)
    means = (components[:, None] == components) * masses / pencil.component_masses[components]
    left = np.diag(degrees) - weights + 3 * (degrees / masses).max() * masses[:, None] * means
    right = np.diag(masses)
    if pencil.repulsion is not None:
        right += (pencil.repulsion.T @ pencil.repulsion)[rows][:, rows].toarray()
    vectors = np.zeros((width, len(pencil.masses)))
    vectors[:, rows] = eigh(left, right, subset_by_index=(0, width - 1))[1].T
    return vectors


def _random_vectors(pencil: Pencil, width: int) -> Floats:
    return np.random.default_rng(width).uniform(-1, 1, (width, len(pencil.masses)))


def _widened(pencil: Pencil, vectors: Floats, n_pairs: int) -> Floats:
    """More vectors step over a cluster of close eigenvalues, which is what slows the iteration down."""
    room = MAX_VECTOR_ENTRIES // len(pencil.masses)
    width = min(3 * len(vectors), 2 * n_pairs + 30, pencil.n_solutions, room)
    return np.vstack((vectors, _random_vectors(pencil, max(width - len(vectors), 0))))


def _is_next_placed(state: Iterate, n_pairs: int, tolerance: float) -> bool:
    """Whether the first spare vector has settled above the others. Until then it may yet tie with them, or pass."""
    if len(state.values) == n_pairs or state.residuals(tolerance)[n_pairs] <= tolerance:
        return True
    return bool(state.errors[n_pairs] <= 0.2 * (state.values[n_pairs] - state.values[n_pairs - 1]))


def _smoothness(pencil: Pencil, state: Iterate) -> Floats:
    """``fᵀ L f / fᵀ D f``. With the degrees as preconditioner, the iterations grow as its inverse root."""
    return np.asarray(state.values / np.einsum("ki,ki,i->k", state.vectors, state.vectors, pencil.graph.degrees))


def _preconditioner(pencil: Pencil, *, is_stiff: bool, is_careful: bool) -> Preconditioner:
    """Coarser graphs are built on first use, as the start is often good enough already."""
    system = pencil.graph.laplacian
    if not is_stiff or system.is_product:
        return lambda residuals: residuals * system.inverse_diagonal

    @cache
    def levels() -> Multilevel:
        if is_careful:
            return Multilevel.of(Laplacian(system.weights, _SHIFT * system.diagonal), np.float64)
        return Multilevel.of(system)

    return lambda residuals: np.ascontiguousarray(levels()(residuals.T).T)


def _eigenpairs(state: Iterate, n_pairs: int, tolerance: float, n_iterations: int) -> Eigenpairs:
    """An eigenvalue is off by at most its residual, and by about its square over the gap to those not in the block."""
    values, errors = state.values[:n_pairs], np.maximum(state.errors, state.rounding)[:n_pairs]
    gaps = state.values[-1] - values if len(state.values) > n_pairs else np.inf
    is_resolved = bool((errors**2 <= max(tolerance, 1e-6) * values * np.maximum(errors, gaps)).all())
    residual = float(state.residuals(tolerance)[:n_pairs].max())
    return Eigenpairs(state.values[: n_pairs + 1], state.vectors[:n_pairs], residual, is_resolved, n_iterations)
