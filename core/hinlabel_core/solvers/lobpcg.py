"""The locally optimal block preconditioned conjugate gradient method (Knyazev, 2001).

SciPy's version stops on an absolute residual and resolves λ only beside the norm of L. A large mesh or a light
bridge has a λ_2 so small that any smooth vector passes such a test.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hinlabel_core.arrays import Floats
from hinlabel_core.solvers.pencil import Pencil

Preconditioner = Callable[[Floats], Floats]
"""Roughly solves ``L x = r`` for each row r."""

_INDEPENDENCE = 1e-12


@dataclass(frozen=True, eq=False)
class Iterate:
    """Estimates of the lowest eigenpairs, in rising order. Each value is at least the true one."""

    values: Floats
    vectors: Floats
    errors: Floats
    """``|L f - λ B f| / |B f|``."""
    rounding: Floats
    """The part of each error that no iteration can remove."""

    def residuals(self, tolerance: float) -> Floats:
        """Each error as a share of its eigenvalue; it is under the tolerance too if only rounding is left."""
        return self.errors / (self.values + self.rounding / tolerance)


def lobpcg(pencil: Pencil, start: Floats, precondition: Preconditioner) -> Iterator[Iterate]:
    """Improve the vectors without end, each time by the best mix of them, their corrections and their last steps.

    Products with L are taken afresh, since updated ones drift by more than a tiny eigenvalue. A step costs three of
    them, one preconditioning, and O(objects x vectors²).
    """
    width = len(start)
    basis, images, weighted = np.empty((3, 3 * width, start.shape[1]))
    current, corrections, steps = (slice(part * width, (part + 1) * width) for part in range(3))

    def put(rows: slice, vectors: Floats) -> None:
        basis[rows] = pencil.centered(vectors)
        images[rows], weighted[rows] = pencil.laplacian_times(basis[rows]), pencil.mass_times(basis[rows])

    put(current, start)
    used = current
    while True:
        mix = _lowest_mixes(basis[used] @ images[used].T, basis[used] @ weighted[used].T, width)
        vectors = mix @ basis[used]
        if used != current:
            put(steps, mix[:, width:] @ basis[width : used.stop])
        put(current, vectors)
        vectors = basis[current]
        values = np.maximum(_dots(vectors, images[current]), 0) / _dots(vectors, weighted[current])
        residuals = images[current] - values[:, None] * weighted[current]
        sizes = pencil.norms(weighted[current])
        yield Iterate(values, vectors.copy(), pencil.norms(residuals) / sizes, pencil.rounding(vectors) / sizes)

        proposals = precondition(residuals)
        put(corrections, proposals - (proposals @ weighted[current].T) @ vectors)
        used = slice(0, corrections.stop if used == current else steps.stop)


def _dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ki,ki->k", left, right))


def _lowest_mixes(energies: Floats, masses: Floats, n_mixes: int) -> Floats:
    """Rayleigh-Ritz: the rows c of least ``cᵀ E c`` with ``cᵀ M c = 1``, each orthogonal to those before.

    They are taken as singular vectors of a root of E, which keeps twice the digits of a tiny eigenvalue.
    """
    sizes, values, axes = _scaled_spectrum(masses)
    kept = values >= min(_INDEPENDENCE * values[-1], values[-n_mixes])
    orthonormal = axes[:, kept] / np.sqrt(values[kept]) / sizes[:, None]
    sizes, values, axes = _scaled_spectrum(energies)
    root = np.sqrt(np.maximum(values, 0))[:, None] * axes.T * sizes
    return np.asarray(np.linalg.svd(root @ orthonormal)[2][::-1][:n_mixes] @ orthonormal.T)


def _scaled_spectrum(gram: Floats) -> tuple[Floats, Floats, Floats]:
    """The roots of the diagonal, and the eigenpairs of the matrix once it is scaled to a unit diagonal."""
    sizes = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    lower = np.tril(gram) / sizes / sizes[:, None]
    values, axes = np.linalg.eigh(lower)
    return sizes, values, axes
