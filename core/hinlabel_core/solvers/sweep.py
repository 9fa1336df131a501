"""The inner loop of every iteration: one pass over a sparse matrix, for a block of columns at once.

A block is a row-major array whose rows are as wide as a SIMD vector, so that following a link costs one load and
one fused multiply-add, whatever the number of classes. numba has no vector type of its own; ``_Lanes`` adds one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from hinlabel_core.compiling import kernel
from hinlabel_core.threads import MIN_LINKS_FOR_THREADS, n_threads, run_all

Block = NDArray[np.floating[Any]]

BLOCK_WIDTHS = (2, 4, 8, 16)
_CACHE_LINE_BYTES = 64
_PREFETCH_LINKS = 96
_PARTIAL_SUM_LINKS = 128  # a hub's links are summed in runs of this length, which keeps rounding errors small
_ROW_COST_LINKS = 4  # starting a row takes about as long as following this many links
_LINKS_PER_TASK = 500_000


def column_blocks(n_columns: int) -> Iterator[slice]:
    """Split columns into runs that each fit one block."""
    widest = BLOCK_WIDTHS[-1]
    return (slice(start, min(start + widest, n_columns)) for start in range(0, n_columns, widest))


def zero_block(n_rows: int, n_columns: int, dtype: DTypeLike) -> Block:
    """Allocate the narrowest block for so many columns, aligned so that no row straddles two cache lines."""
    width = next(width for width in BLOCK_WIDTHS if width >= n_columns)
    n_bytes = n_rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(n_bytes + _CACHE_LINE_BYTES, dtype=np.uint8)
    offset = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[offset : offset + n_bytes].view(dtype).reshape(n_rows, width)


def as_block(columns: Block, dtype: DTypeLike) -> Block:
    """Return the columns as a block: themselves if they are one, else a copy padded with zeros."""
    if columns.dtype == dtype and columns.shape[1] in BLOCK_WIDTHS and columns.flags.c_contiguous:
        return columns
    block = zero_block(len(columns), columns.shape[1], dtype)
    block[:, : columns.shape[1]] = columns
    return block


@dataclass(frozen=True, eq=False)
class Sweep:
    """Some rows of a sparse matrix M, shared out between threads by their number of links."""

    matrix: csr_array
    tasks: list[NDArray[np.uint64]]
    """For each task, the (start, stop) of its runs of rows."""

    @classmethod
    def over(cls, matrix: csr_array, runs: Sequence[slice]) -> "Sweep":
        """Plan sweeps over the given runs of rows. The matrix needs 32-bit indices, and the blocks' dtype."""
        if matrix.indices.dtype != np.int32:
            raise TypeError(f"A sweep needs int32 indices, not {matrix.indices.dtype}.")
        return cls(matrix, _share_out(matrix.indptr, runs))

    def __call__(self, x: Block, b: Block, out: Block, factors: tuple[float, float, float] = (1, 0, 0)) -> None:
        """Set ``out = p (M x + b) + q x + r out`` on the sweep's rows, where ``(p, q, r)`` are the factors.

        ``out`` may be ``x`` if no swept row links to another. Each row is summed by one thread in a fixed order,
        so the result does not depend on the number of threads. O(links x block width).
        """
        arrays = (self.matrix.indptr.view(np.uint32), self.matrix.indices.view(np.uint32), self.matrix.data)
        p, q, r = np.array(factors, dtype=x.dtype)
        width = (0,) * x.shape[1]
        run_all(lambda runs: _sweep(runs, *arrays, x, b, out, p, q, r, width), self.tasks)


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


class _Lanes(types.Type):
    """The numba type of one row of a block, held in registers."""

    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype} x {width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def _row_pointer(context: Any, builder: Any, block_type: Any, block: Any, row: Any, lanes: _Lanes) -> Any:
    data = context.make_array(block_type)(context, builder, block).data
    return builder.gep(builder.bitcast(data, context.get_value_type(lanes).as_pointer()), [row])


@intrinsic
def _zero(typing_context: Any, block: Any, width: Any) -> Any:
    lanes = _Lanes(block.dtype, len(width))
    return lanes(block, width), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic
def _add_row(typing_context: Any, total: Any, factor: Any, block: Any, row: Any) -> Any:
    """``total + factor * block[row]``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _row_pointer(context, builder, block, arguments[2], arguments[3], total)
        values = builder.load(pointer, align=block.dtype.bitwidth // 8)
        return _multiply_add(builder, arguments[0], arguments[1], values)

    return total(total, block.dtype, block, types.uint64), generate


@intrinsic
def _add(typing_context: Any, total: Any, factor: Any, values: Any) -> Any:
    """``total + factor * values``."""
    return total(total, total.dtype, values), lambda _, builder, __, arguments: _multiply_add(builder, *arguments)


def _multiply_add(builder: Any, total: Any, factor: Any, values: Any) -> Any:
    first_lane = builder.insert_element(ir.Constant(values.type, None), factor, cgutils.int32_t(0))
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, values.type.count), None)
    factors = builder.shuffle_vector(first_lane, first_lane, mask)
    return builder.fadd(total, builder.fmul(factors, values, flags=["contract"]), flags=["contract"])


@intrinsic
def _store(typing_context: Any, block: Any, row: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _row_pointer(context, builder, block, arguments[0], arguments[1], values)
        builder.store(arguments[2], pointer, align=block.dtype.bitwidth // 8)

    return types.void(block, types.uint64, values), generate


@intrinsic
def _prefetch(typing_context: Any, block: Any, row: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _row_pointer(context, builder, block, arguments[0], arguments[1], like)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for_reading, keep_in_cache, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), for_reading, keep_in_cache, is_data])

    return types.void(block, types.uint64, like), generate


@kernel
def _sweep(
    runs: Any, indptr: Any, indices: Any, values: Any, x: Any, b: Any, out: Any, p: Any, q: Any, r: Any, width: Any
) -> None:
    """``width`` is a tuple only for its length, which numba knows when it compiles. Unsigned indices skip checks."""
    zero = _zero(x, width)
    last_link = uint64(max(len(indices) - 1, 0))
    for run in range(len(runs)):
        for row in range(runs[run, 0], runs[run, 1]):
            start, end = uint64(indptr[row]), uint64(indptr[row + uint64(1)])
            total = _add_row(zero, p, b, row)
            while start < end:
                stop = min(start + uint64(_PARTIAL_SUM_LINKS), end)
                partial = zero
                for link in range(start, stop):
                    _prefetch(x, indices[min(link + uint64(_PREFETCH_LINKS), last_link)], zero)
                    partial = _add_row(partial, values[link], x, indices[link])
                total = _add(total, p, partial)
                start = stop
            if q != 0:
                total = _add_row(total, q, x, row)
            if r != 0:
                total = _add_row(total, r, out, row)
            _store(out, row, total)
