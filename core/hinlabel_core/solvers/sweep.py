"""The inner loop of every iteration: one pass over a sparse matrix, for a block of columns at once.

A block is a row-major array whose rows are as wide as a SIMD vector, so that following a link costs one load and
one fused multiply-add, whatever the number of classes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from hinlabel_core.arrays import aligned
from hinlabel_core.compiling import kernel
from hinlabel_core.solvers.lanes import load, prefetch, store, zeros
from hinlabel_core.threads import MIN_LINKS_FOR_THREADS, copy_rows, n_threads, run_all

Block = NDArray[np.floating[Any]]

BLOCK_WIDTHS = (2, 4, 8, 16)
PREFETCH_LINKS = 96
_PARTIAL_SUM_LINKS = 128  # a hub's links are summed in runs of this length, which keeps rounding errors small
_CACHED_BYTES = 4 * 2**20  # a smaller block stays near enough to the processor that prefetching only costs time
_LINKS_AT_ONCE = 4  # a row is followed in steps of this many links, so that the processor can guess where it ends
_ROW_COST_LINKS = 4  # starting a row takes about as long as following this many links
_LINKS_PER_TASK = 500_000


def column_blocks(n_columns: int) -> Iterator[slice]:
    """Split columns into runs that each fit one block."""
    widest = BLOCK_WIDTHS[-1]
    return (slice(start, min(start + widest, n_columns)) for start in range(0, n_columns, widest))


def by_blocks(work: Callable[[slice], Block], n_columns: int) -> Any:
    """Call ``work`` on each run of columns, and join the blocks that it returns, without their padding."""
    joined = None
    for columns in column_blocks(n_columns):
        block = work(columns)
        if block.shape[1] == n_columns:
            return block
        joined = np.empty((len(block), n_columns), block.dtype) if joined is None else joined
        copy_rows(block[:, : columns.stop - columns.start], joined[:, columns])
    return joined


def padded_width(n_columns: int) -> int:
    """The width of the narrowest block for so many columns. More than any block holds stay as they are."""
    return next((width for width in BLOCK_WIDTHS if width >= n_columns), n_columns)


def zero_block(n_rows: int, n_columns: int, dtype: DTypeLike) -> Block:
    """Allocate the narrowest block for so many columns."""
    return aligned((n_rows, padded_width(n_columns)), dtype, np.zeros)


def as_block(columns: Block, dtype: DTypeLike) -> Block:
    """Return the columns as a block: themselves if they are one, else a copy padded with zeros."""
    if columns.dtype == dtype and columns.shape[1] in BLOCK_WIDTHS and columns.flags.c_contiguous:
        return columns
    block = zero_block(len(columns), columns.shape[1], dtype)
    copy_rows(columns, block[:, : columns.shape[1]])
    return block


@dataclass(frozen=True, eq=False)
class Sweep:
    """Some rows of a sparse matrix M, shared out between threads by their number of links."""

    matrix: csr_array
    tasks: list[NDArray[np.uint64]]
    """For each task, the (start, stop) of its runs of rows."""

    @classmethod
    def over(cls, matrix: csr_array, runs: Sequence[slice]) -> "Sweep":
        """Plan sweeps over the given runs of rows. The matrix needs 32-bit indices."""
        if matrix.indices.dtype != np.int32:
            raise TypeError(f"A sweep needs int32 indices, not {matrix.indices.dtype}.")
        return cls(matrix, _share_out(matrix.indptr, runs))

    def __call__(self, x: Block, b: Block, out: Block, factors: tuple[float, float, float] = (1, 0, 0)) -> None:
        """Set ``out = p (M x + b) + q x + r out`` on the sweep's rows, where ``(p, q, r)`` are the factors.

        ``out`` may be ``b``, and ``x`` if no swept row links to another. Each row is summed by one thread in a fixed
        order, so the result does not depend on the number of threads. O(links x block width).
        """
        arrays = (self.matrix.indptr.view(np.uint32), self.matrix.indices.view(np.uint32), self.matrix.data)
        p, q, r = np.array(factors, dtype=x.dtype)
        width, is_far = (0,) * x.shape[1], x.nbytes > _CACHED_BYTES
        run_all(lambda runs: _sweep(runs, *arrays, x, b, out, p, q, r, is_far, width), self.tasks)


def _share_out(indptr: NDArray[np.int32], runs: Sequence[slice]) -> list[NDArray[np.uint64]]:
    """Give each task an equal part of every run, since links of different types differ in cost."""
    n_links = sum(int(indptr[run.stop] - indptr[run.start]) for run in runs)
    n_tasks = 1 if n_links < MIN_LINKS_FOR_THREADS else n_threads() * max(1, n_links // n_threads() // _LINKS_PER_TASK)
    cuts = np.empty((n_tasks + 1, len(runs)), dtype=np.uint64)
    for column, run in enumerate(runs):
        cuts[:, column] = _equal_cuts(indptr, run.start, run.stop, n_tasks)
    return [np.column_stack((cuts[task], cuts[task + 1])) for task in range(n_tasks)]


@kernel
def _equal_cuts(indptr: NDArray[np.int32], start: int, stop: int, n_parts: int) -> NDArray[np.int64]:
    total = indptr[stop] - indptr[start] + _ROW_COST_LINKS * (stop - start)
    cuts = np.empty(n_parts + 1, dtype=np.int64)
    row = start
    for part in range(n_parts + 1):
        while (indptr[row] - indptr[start] + _ROW_COST_LINKS * (row - start)) * n_parts < total * part:
            row += 1
        cuts[part] = row
    return cuts


@kernel
def _sweep(
    runs: Any,
    indptr: Any,
    indices: Any,
    values: Any,
    x: Any,
    b: Any,
    out: Any,
    p: Any,
    q: Any,
    r: Any,
    is_far: bool,
    width: Any,
) -> None:
    """Unsigned indices spare numba its check for negative ones."""
    last_link, n_steps = uint64(max(len(indices) - 1, 0)), uint64(_LINKS_AT_ONCE)
    for run in range(len(runs)):
        for row in range(runs[run, 0], runs[run, 1]):
            start, end = uint64(indptr[row]), uint64(indptr[row + uint64(1)])
            total = p * load(b, row, width)
            while start < end:
                stop = min(start + uint64(_PARTIAL_SUM_LINKS), end)
                partial = zeros(x, width)
                while True:
                    if is_far:
                        for step in range(n_steps):
                            prefetch(x, indices[min(start + step + uint64(PREFETCH_LINKS), last_link)], width)
                    if start + n_steps >= stop:
                        break
                    group = zeros(x, width)
                    for step in range(n_steps):
                        group = group + values[start + step] * load(x, indices[start + step], width)
                    partial, start = partial + group, start + n_steps
                for step in range(n_steps):  # the last links, made up with zeros
                    link = min(start + step, stop - uint64(1))
                    partial = partial + values[link] * (start + step < stop) * load(x, indices[link], width)
                total, start = total + p * partial, stop
            if q != 0:
                total = total + q * load(x, row, width)
            if r != 0:
                total = total + r * load(out, row, width)
            store(out, row, total)
