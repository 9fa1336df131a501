"""The graph that a path of relations makes, held as two sparse factors since their product may be dense."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.sparse import csr_array, hstack

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import TooCostlyError

MAX_FACTOR_ENTRIES = 200_000_000
"""The most entries that either half of a path may have."""


@dataclass(frozen=True, eq=False)
class Product:
    """The symmetric matrix ``W = A Bᵀ`` without its diagonal.

    Each column of the factors is a *hub*, such as a venue, which links each pair of its members i ≠ j with the
    weight ``A[i, hub] B[j, hub]``. Products with W cost O(entries of the factors x columns).
    """

    members: csr_array
    """Hubs x objects. The real parts are A's entries and the imaginary parts B's, so both share one pattern."""

    @classmethod
    def of(cls, steps: Sequence[csr_array], *, is_symmetric: bool) -> "Product":
        """Multiply two or more steps out from the smallest type on the way. An unsymmetric W becomes (W + Wᵀ) / 2."""
        cut = min(range(1, len(steps)), key=lambda index: (steps[index].shape[0], abs(2 * index - len(steps))))
        left = reduce(_times, [csr_array(step.T) for step in reversed(steps[:cut])])
        right = reduce(_times, steps[cut:])
        if not is_symmetric:
            left, right = hstack([left.T, right.T]).T.tocsr() / 2, hstack([right.T, left.T]).T.tocsr()
        return cls._pruned(csr_array(left + 1j * right))

    @classmethod
    def _pruned(cls, members: csr_array) -> "Product":
        """Keep the hubs that link at least one pair."""
        totals = members.sum(axis=1)
        return cls(members[(totals.real > 0) & (totals.imag > 0) & (np.diff(members.indptr) > 1)])

    def restricted(self, kept: Mask) -> "Product":
        """W's block on some objects."""
        return self._pruned(self.members[:, kept])

    def too_large(self) -> TooCostlyError:
        """The error for a step that needs W as a matrix."""
        return TooCostlyError(
            f"This path joins up to {self.n_pairs // 2:,} pairs of objects, too many to hold as a matrix. "
            "Use the iterative solver, or merge the path's relations."
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.members.shape[1], self.members.shape[1]

    @property
    def n_pairs(self) -> int:
        """A bound on W's entries, and on the work of forming it."""
        return int(np.square(np.diff(self.members.indptr), dtype=np.int64).sum())

    def formed(self) -> csr_array:
        """W as a matrix. O(``n_pairs``)."""
        weights = csr_array(self.members.real.T @ self.members.imag)
        weights.data[weights.indices == np.repeat(np.arange(self.shape[0]), np.diff(weights.indptr))] = 0
        return csr_array((weights + weights.T) / 2)

    def skeleton(self) -> csr_array:
        """A matrix with the same components as W: each hub's members, linked to the first of them."""
        indptr, members = self.members.indptr, self.members.indices
        firsts = np.repeat(members[indptr[:-1]], np.diff(indptr))
        return csr_array((np.ones(len(members)), (members, firsts)), shape=self.shape)

    def sum(self, axis: int) -> Floats:
        """W's sums along either axis, which are the same."""
        return (self @ np.ones((self.shape[axis], 1)))[:, 0]

    def __matmul__(self, x: Floats) -> Floats:
        """``W x`` for objects x columns. The diagonal is skipped, not subtracted, so small results stay exact."""
        return _spread(self.members.indptr, self.members.indices, self.members.data, np.ascontiguousarray(x))

    def laplacian_times(self, x: Floats) -> Floats:
        """``(D - W) x`` for objects x columns, from differences within each hub."""
        return _differences(self.members.indptr, self.members.indices, self.members.data, np.ascontiguousarray(x))


def _times(left: csr_array, right: csr_array) -> csr_array:
    pattern = csr_array((np.ones(left.nnz), left.indices, left.indptr), shape=left.shape)
    n_entries = int(np.minimum(pattern @ np.diff(right.indptr), right.shape[1]).sum())
    if n_entries > MAX_FACTOR_ENTRIES:
        raise TooCostlyError(
            f"Half of this path joins up to {n_entries:,} pairs of objects, and the limit is "
            f"{MAX_FACTOR_ENTRIES:,}. Choose a shorter path, or merge its relations."
        )
    return csr_array(left @ right)


@kernel
def _spread(indptr: Integers, members: Integers, factors: np.ndarray, x: Floats) -> Floats:
    """Each member receives from those before it, and then from those after it."""
    out, total = np.zeros(x.shape), np.empty(x.shape[1])
    for hub in range(len(indptr) - 1):
        first, last = np.int64(indptr[hub]), indptr[hub + 1] - 1
        for start, stop, step in ((first, last + 1, 1), (last, first - 1, -1)):
            total[:] = 0
            for entry in range(start, stop, step):
                member, factor = members[entry], factors[entry]
                for column in range(len(total)):
                    out[member, column] += factor.real * total[column]
                    total[column] += factor.imag * x[member, column]
    return out


@kernel
def _differences(indptr: Integers, members: Integers, factors: np.ndarray, x: Floats) -> Floats:
    """Values are taken relative to the hub's heaviest member, whose link to itself then drops out exactly."""
    out, total = np.zeros(x.shape), np.empty(x.shape[1])
    for hub in range(len(indptr) - 1):
        heaviest, weight = indptr[hub], 0.0
        for entry in range(indptr[hub], indptr[hub + 1]):
            weight += factors[entry].imag
            heaviest = entry if factors[entry].imag > factors[heaviest].imag else heaviest
        origin = members[heaviest]
        total[:] = 0
        for entry in range(indptr[hub], indptr[hub + 1]):
            for column in range(len(total)):
                total[column] += factors[entry].imag * (x[members[entry], column] - x[origin, column])
        for entry in range(indptr[hub], indptr[hub + 1]):
            member = members[entry]
            for column in range(len(total)):
                flow = weight * (x[member, column] - x[origin, column]) - total[column]
                out[member, column] += factors[entry].real * flow
    return out
