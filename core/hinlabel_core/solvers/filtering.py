"""Estimates the lowest eigenvectors of a normalised Laplacian by Chebyshev-filtered subspace iteration.

A sweep over sixteen single-precision columns costs little more than one over a single column, and needs no inner
product. So wide a block converges at the pace of the gap to λ_17, however close λ_2 is to λ_3, as it is in a graph
of several communities.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.progress import Progress
from hinlabel_core.solvers.pencil import Pencil
from hinlabel_core.solvers.sweep import BLOCK_WIDTHS, Block, Sweep, zero_block
from hinlabel_core.threads import run_all

STIFF = 0.05
"""Where many eigenvalues lie below this, passing values along links is slow, and coarser graphs pay."""

_WIDTH = BLOCK_WIDTHS[-1]
_MIN_SPARE_COLUMNS = 3
_FIRST_CUTOFF = 0.5
_MAX_GROWTH = 1e5  # of one direction over another in a round; more would drown the weaker in rounding
_LEAST_ERROR = 2e-7
_MAX_ROUNDS = 12
_ROWS_PER_PRODUCT = 512  # stays in the cache, and is too small for BLAS to wake threads of its own
_ROWS_PER_TASK = 16 * _ROWS_PER_PRODUCT


@dataclass(frozen=True, eq=False)
class Filtered:
    vectors: Floats
    is_stiff: bool
    n_sweeps: int


def can_filter(pencil: Pencil, n_vectors: int) -> bool:
    graph = pencil.graph
    return (
        isinstance(graph.weights, csr_array)
        and pencil.repulsion is None
        and int(np.count_nonzero(pencil.component_masses)) + n_vectors + _MIN_SPARE_COLUMNS <= _WIDTH
        and bool(((pencil.masses == graph.degrees) | (pencil.masses == 0)).all())
    )


def filtered(pencil: Pencil, n_vectors: int, *, n_wanted: int, tolerance: float, progress: Progress) -> Filtered:
    """Filter random vectors until the first ``n_wanted`` are as good as single precision allows, or gain slowly."""
    scales = np.sqrt(pencil.inverse_masses)
    sweep = _normalized_sweep(pencil.graph.matrix(), scales)
    block, spare, zeros = (zero_block(len(scales), _WIDTH, np.float32) for _ in range(3))
    np.random.default_rng(0).random(dtype=np.float32, out=block)
    block -= 0.5
    block[scales == 0] = 0
    components = np.flatnonzero(pencil.component_masses)
    nulls = np.sqrt(pencil.masses)[:, None] * (pencil.graph.components[:, None] == components)

    cutoff, degree, n_sweeps = _FIRST_CUTOFF, 10, 0
    for index in range(_MAX_ROUNDS):
        progress(index / _MAX_ROUNDS)
        block, spare = _filter(sweep, block, spare, zeros, cutoff, degree)
        block[:, : len(components)] = nulls
        sweep(block, zeros, spare)
        n_sweeps += degree + 1
        values, errors, mixes = _ritz_pairs(_gram(block, spare), len(components))
        cutoff = min(float(values[-1]), 1.5)
        excess = float((errors / np.maximum(tolerance * values, 2 * _LEAST_ERROR))[:n_wanted].max())
        if excess <= 1 or cutoff < STIFF or index == _MAX_ROUNDS - 1:
            break
        needed = math.log(6 * excess) / max(_growth_rate(values[n_wanted - 1], cutoff), 1e-3)
        degree = math.ceil(min(needed, math.log(_MAX_GROWTH) / _growth_rate(0, cutoff)))
        _mix(block, np.pad(mixes, ((0, 0), (len(components), 0))).astype(np.float32), block)
    vectors = np.empty((len(scales), n_vectors))
    _mix(block, mixes[:, :n_vectors], vectors)
    return Filtered(np.ascontiguousarray(vectors.T) * scales, cutoff < STIFF, n_sweeps)


def _normalized_sweep(weights: csr_array, scales: Floats) -> Sweep:
    """Sweeps over ``S = D^-1/2 W D^-1/2``, whose eigenvalues are 1 - λ."""
    data = _scaled_entries(weights.indptr.view(np.uint32), weights.indices.view(np.uint32), weights.data, scales)
    return Sweep.over(csr_array((data, weights.indices, weights.indptr), shape=weights.shape), [slice(0, len(scales))])


def _growth_rate(value: float, cutoff: float) -> float:
    """The logarithm of what each degree of the filter multiplies an eigenvector by."""
    return math.acosh(max(1, (2 + cutoff - 2 * value) / (2 - cutoff)))


def _filter(sweep: Sweep, block: Block, spare: Block, zeros: Block, cutoff: float, degree: int) -> tuple[Block, Block]:
    """Apply the Chebyshev polynomial that stays within ±1 for λ from the cutoff to 2. Returns it and the free block."""
    slope, offset = 2 / (2 - cutoff), cutoff / (2 - cutoff)
    for step in range(degree):
        sweep(block, zeros, spare, (2 * slope, 2 * offset, -1) if step else (slope, offset, 0))
        block, spare = spare, block
    return block, spare


def _ritz_pairs(gram: Floats, n_nulls: int) -> tuple[Floats, Floats, Floats]:
    """Values, residual norms and mixes of the columns X, past the first few, from the Gram matrix of ``[X, S X]``."""
    overlaps, forms, squares = gram[:_WIDTH, :_WIDTH], gram[_WIDTH:, :_WIDTH], gram[_WIDTH:, _WIDTH:]
    factor = np.linalg.cholesky(overlaps + np.diag(1e-13 * overlaps.diagonal() + 1e-30))
    orthonormal = solve_triangular(factor, np.eye(_WIDTH), lower=True).T[:, n_nulls:]
    values, axes = np.linalg.eigh(orthonormal.T @ (overlaps - (forms + forms.T) / 2) @ orthonormal)
    mixes = orthonormal @ axes
    return values, np.sqrt(np.abs(np.diag(mixes.T @ squares @ mixes) - (1 - values) ** 2)), mixes


def _gram(block: Block, images: Block) -> Floats:
    def part(task: int) -> Floats:
        rows = slice(task, task + _ROWS_PER_TASK)
        return _gram_of_rows(block[rows], images[rows])

    return np.asarray(sum(run_all(part, range(0, len(block), _ROWS_PER_TASK))))


def _mix(block: Block, mixes: Block, out: Block) -> None:
    def part(task: int) -> None:
        for start in range(task, task + _ROWS_PER_TASK, _ROWS_PER_PRODUCT):
            out[start : start + _ROWS_PER_PRODUCT] = block[start : start + _ROWS_PER_PRODUCT] @ mixes

    run_all(part, range(0, len(block), _ROWS_PER_TASK))


@kernel
def _gram_of_rows(block: Block, images: Block) -> Floats:
    """Summed in double precision, so that eigenvalues which lie close together are still told apart."""
    gram, both = np.zeros((2 * _WIDTH, 2 * _WIDTH)), np.empty((_ROWS_PER_PRODUCT // 2, 2 * _WIDTH))
    for start in range(0, len(block), len(both)):
        n_rows = min(len(both), len(block) - start)
        for row in range(n_rows):
            for column in range(_WIDTH):
                both[row, column], both[row, _WIDTH + column] = block[start + row, column], images[start + row, column]
        gram += both[:n_rows].T @ both[:n_rows]
    return gram


@kernel
def _scaled_entries(indptr: Integers, indices: Integers, weights: Floats, scales: Floats) -> Block:
    entries = np.empty(len(weights), dtype=np.float32)
    for row in range(len(scales)):
        for link in range(indptr[row], indptr[row + 1]):
            entries[link] = scales[row] * weights[link] * scales[indices[link]]
    return entries
