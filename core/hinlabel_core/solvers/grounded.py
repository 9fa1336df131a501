"""The matrix ``A = L + diag(ground)``, held as its links so that nothing is lost to cancellation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, diags_array

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.caching import cached_property
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import TooCostlyError
from hinlabel_core.parts import WHOLE, Part
from hinlabel_core.product import Product
from hinlabel_core.reach import components, marked_components
from hinlabel_core.solvers.lanes import load, prefetch, store, zeros
from hinlabel_core.solvers.sweep import PREFETCH_LINKS, Block, as_block, column_blocks, zero_block
from hinlabel_core.team import Team
from hinlabel_core.threads import run_all

_LINKS_PER_TASK = 200_000
_SINGLE_PRECISION_RANGE = (1e-10, 1e10)


@dataclass(frozen=True, eq=False)
class Laplacian:
    """``(A x)_i = Σ_j w_ij (x_i - x_j) + ground_i x_i``: a graph whose rows are also tied to the value zero.

    A is positive definite if each component has some ground. Unlike ``D x - W x``, the sum of differences keeps a
    light link's share beside a heavy one's, in single precision too.
    """

    weights: csr_array | Product
    """W: symmetric, with no diagonal. A matrix has 32-bit indices and the dtype of ``ground``."""
    ground: Block
    part: Part = WHOLE
    """With a team, W is this part's share, on its local rows. All other arrays have the own rows."""

    @property
    def team(self) -> Team:
        return self.part.team

    @property
    def n_rows(self) -> int:
        return len(self.ground)

    @property
    def is_product(self) -> bool:
        return isinstance(self.weights, Product)

    @property
    def is_implicit(self) -> bool:
        """Whether A can only be multiplied by, as this process has no matrix of it."""
        return self.is_product or not self.team.is_alone

    @property
    def lightest_weight(self) -> float:
        """Of all links, and all ground that is not zero."""
        return float(min(self.links().data.min(initial=np.inf), self.ground.min(initial=np.inf, where=self.ground > 0)))

    @cached_property
    def working_dtype(self) -> type[np.floating]:
        """Single precision, unless the diagonal's squares could leave its range."""
        low, high = _SINGLE_PRECISION_RANGE
        fits = low <= self.diagonal.min(initial=1, where=self.diagonal > 0) and self.diagonal.max(initial=1) <= high
        return np.float64 if self.is_product or self.team.any(not fits) else np.float32

    @cached_property
    def diagonal(self) -> Block:
        degrees: Block = self.part.narrowed(self.weights.sum(axis=1))
        return degrees + self.ground

    @cached_property
    def inverse_diagonal(self) -> Block:
        """Zero for a row with neither link nor ground."""
        is_usable = self.diagonal >= np.finfo(self.ground.dtype).tiny
        inverse: Block = np.divide(1, self.diagonal, out=np.zeros_like(self.diagonal), where=is_usable)
        return inverse

    @cached_property
    def components(self) -> Integers:
        """Each row's component, numbered from 0 in the order of their first rows. A part knows only its own links."""
        return self.part.own(self._local_components)

    def marked(self, marks: Mask) -> Mask:
        """For each component, and each column if there are any, whether a row that is joined to it is marked."""
        return marked_components(self.part, self._local_components, self.part.padded(marks))

    @cached_property
    def _local_components(self) -> Integers:
        return components(self.weights.skeleton() if isinstance(self.weights, Product) else self.weights)

    @cached_property
    def _local(self) -> "Laplacian":
        """This part's term in the sum that is A."""
        return Laplacian(self.weights, self.part.padded(self.ground))

    @cached_property
    def tasks(self) -> list[slice]:
        """Runs of rows with about equal work. They do not depend on the number of cores, so neither does any sum."""
        if self.is_implicit:
            return [slice(0, self.n_rows)]
        assert isinstance(self.weights, csr_array)
        work = self.weights.indptr + 4 * np.arange(self.n_rows + 1)
        n_tasks = max(1, 2 * round(work[-1] / _LINKS_PER_TASK / 2))
        cuts = np.searchsorted(work, np.linspace(0, work[-1], n_tasks + 1)).tolist()
        return list(map(slice, cuts[:-1], cuts[1:]))

    def matrix(self) -> csr_array:
        """Assemble A, whose diagonal rounds away any ground that is tiny beside the links."""
        return csr_array(diags_array(self.diagonal) - self.links())

    def links(self) -> csr_array:
        """W as a matrix. Raises ``TooCostlyError`` if it is implicit."""
        if isinstance(self.weights, Product):
            raise self.weights.too_large()
        if not self.team.is_alone:
            raise TooCostlyError("This needs the whole graph in one process. Choose the iterative solver.")
        return self.weights

    def astype(self, dtype: DTypeLike) -> "Laplacian":
        if self.ground.dtype == dtype:
            return self
        links = self._local.links()
        weights = csr_array((links.data.astype(dtype), links.indices, links.indptr), shape=links.shape)
        return Laplacian(weights, self.ground.astype(dtype), self.part)

    def restricted(self, kept: Mask) -> "Laplacian":
        """A's block on some rows: the links to the others become ground. O(links)."""
        weights = self.weights
        if isinstance(weights, Product):
            lost = weights @ (~kept).astype(float)[:, None]
            return Laplacian(weights.restricted(kept), (self.ground + lost[:, 0])[kept])
        kept = self.part.widened(kept)
        positions = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        ground, part = self._local.ground[kept], self.part.restricted(kept)
        arrays = _restrict(
            weights.indptr.view(np.uint32), weights.indices.view(np.uint32), weights.data, positions, ground
        )
        return Laplacian(csr_array(arrays, shape=(len(ground),) * 2), part.narrowed(ground), part)

    def heaviest_rows(self, among: Mask) -> Integers:
        """Of the marked rows, the one with the largest diagonal in each component that has any."""
        rows = np.flatnonzero(among)
        rows = rows[np.argsort(-self.diagonal[rows], kind="stable")]
        return rows[np.unique(self.components[rows], return_index=True)[1]]

    def anchored(self) -> "Laplacian":
        """Ground one row of each component that has no ground, so that A can be inverted.

        For a right side that sums to zero on such a component, the solution is still one of the original system.
        A team grounds a row in each part of the component, which keeps that true only for a right side of zeros.
        """
        is_floating = ~self.marked(self.ground > 0)
        if not self.team.any(is_floating):
            return self
        ground, rows = self.ground.copy(), self.heaviest_rows(is_floating[self.components])
        ground[rows] = np.where(self.diagonal[rows] > 0, self.diagonal[rows], 1)
        return replace(self, ground=ground)

    def energy(self, x: Floats) -> float:
        """The sum of the columns' ``xᵀ A x``."""
        blocks = (as_block(x[:, columns], np.float64) for columns in column_blocks(x.shape[1]))
        return max(0.0, sum(float(self.multiply(block, np.empty_like(block)).sum()) for block in blocks))

    def times(self, x: Floats) -> Floats:
        """``A x`` for rows x columns. O(links x columns)."""
        parts: list[Any] = []
        for columns in column_blocks(x.shape[1]):
            n_columns = columns.stop - columns.start
            out = zero_block(self.n_rows, n_columns, np.float64)
            self.multiply(as_block(x[:, columns], np.float64), out)
            parts.append(out[:, :n_columns])
        return parts[0] if len(parts) == 1 else np.hstack([x[:, :0], *parts])

    def measure(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Each column's *lag*, ``max |r| / d``, and its norm."""
        lags, squares = _measure(self.inverse_diagonal, np.ascontiguousarray(residuals))
        return self.team.highest(lags), np.sqrt(self.team.total(squares))

    def multiply(self, x: Block, out: Block) -> Floats:
        """Set the block ``out`` to ``A x``, and return each column's ``xᵀ A x``."""
        weights = self.weights
        if isinstance(weights, Product):
            out[:] = weights.laplacian_times(np.asarray(x, dtype=np.float64)) + self.ground[:, None] * x
            return np.asarray(np.einsum("ij,ij->j", x, out))
        if not self.team.is_alone:
            local = self.part.widened(x)
            energies = self._local.multiply(local, image := np.empty_like(local))
            out[:] = self.part.narrowed(image)
            return self.team.total(energies)
        arrays = weights.indptr.view(np.uint32), weights.indices.view(np.uint32), weights.data, self.ground
        return np.asarray(self.over_rows(_multiply, *arrays, x, out)[0])

    def over_rows(self, work: Any, *arguments: Any) -> Floats:
        """Run ``work(start, stop, *arguments, sums, width)`` on all cores, and add up its three rows of sums.

        The last argument is a block, which gives the dtype and the width.
        """
        block = arguments[-1]
        sums, width = np.zeros((len(self.tasks), 3, block.shape[1]), block.dtype), (0,) * block.shape[1]
        if len(sums) == 1:  # coarse levels make thousands of such calls
            work(0, len(block), *arguments, sums[0], width)
            return self.team.total(np.asarray(sums[0], dtype=np.float64))
        tasks = list(zip(self.tasks, sums, strict=True))
        run_all(lambda task: work(task[0].start, task[0].stop, *arguments, task[1], width), tasks)
        total: Floats = sums.sum(axis=0, dtype=np.float64)
        return total


@kernel
def column_sizes(x: Floats) -> Floats:
    """Each column's largest absolute value; NaN if it holds one."""
    sizes = np.zeros(x.shape[1])
    for row in range(len(x)):
        for column in range(len(sizes)):
            sizes[column] = np.maximum(sizes[column], abs(x[row, column]))
    return sizes


@kernel
def _measure(inverse_diagonal: Block, residuals: Floats) -> tuple[Floats, Floats]:
    lags, squares = np.zeros(residuals.shape[1]), np.zeros(residuals.shape[1])
    for row in range(len(residuals)):
        for column in range(len(lags)):
            lags[column] = np.maximum(lags[column], abs(residuals[row, column]) * inverse_diagonal[row])
            squares[column] += residuals[row, column] ** 2
    return lags, squares


@kernel
def _multiply(
    start: int, stop: int, indptr: Any, indices: Any, weights: Any, ground: Any, x: Any, out: Any, sums: Any, width: Any
) -> None:
    energy = zeros(x, width)
    last_link = uint64(max(len(indices) - 1, 0))
    for row in range(uint64(start), uint64(stop)):
        own = load(x, row, width)
        total = ground[row] * own
        for link in range(uint64(indptr[row]), uint64(indptr[row + uint64(1)])):
            prefetch(x, indices[min(link + uint64(PREFETCH_LINKS), last_link)], width)
            total = total + weights[link] * (own - load(x, indices[link], width))
        store(out, row, total)
        energy = energy + own * total
    store(sums, 0, energy)


@kernel
def _restrict(indptr: Any, indices: Any, weights: Any, positions: Any, ground: Any) -> tuple[Any, Any, Any]:
    """Return the kept links as (data, indices, indptr), and add the others to ``ground``."""
    data, columns = np.empty_like(weights), np.empty(len(indices), dtype=np.int32)
    starts, n_kept = np.zeros(len(ground) + 1, dtype=np.int32), uint64(0)
    for row in range(len(positions)):
        if positions[row] >= 0:
            for link in range(indptr[row], indptr[row + 1]):
                column = positions[indices[link]]
                if column >= 0:
                    data[n_kept], columns[n_kept] = weights[link], column
                    n_kept += uint64(1)
                else:
                    ground[positions[row]] += weights[link]
            starts[positions[row] + 1] = n_kept
    return data[:n_kept], columns[:n_kept], starts
