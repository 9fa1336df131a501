"""Builds GNetMine's linear system from a network and its weights."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import TooCostlyError
from hinlabel_core.network import Network, Relation
from hinlabel_core.solvers.system import FixedPoint
from hinlabel_core.threads import run_all

MAX_LINKS = 2**30 - 1
"""Each link is stored in both directions, under 32-bit offsets."""


def propagation_system(
    network: Network, relation_weights: Mapping[str, float], label_weights: Mapping[str, float]
) -> FixedPoint:
    """Assemble ``F = M F + b`` over all objects, given a positive λ for each relation and α for each type.

    The block of M from type i to type j is ``Σ_r λ_r S_r / d_i``, with ``S_r = D_i^-1/2 R D_j^-1/2`` and
    ``d_i = Σ_r λ_r + α_i``; a relation within a type counts twice. As no S_r has a norm above 1, the small matrix
    with each S_r replaced by 1 bounds M's spectrum. O(links + objects).
    """
    if network.n_links > MAX_LINKS:
        raise TooCostlyError(f"The network has {network.n_links:,} links, and one machine takes {MAX_LINKS:,}.")
    types = list(network.sizes)
    pull, n_links = np.zeros((2, len(types), len(types)))
    for name, relation in network.relations.items():
        ends = types.index(relation.source_type), types.index(relation.target_type)
        for pair in (ends, ends[::-1]):
            pull[pair] += relation_weights[name]
            n_links[pair] += relation.n_links
    denominators = pull.sum(axis=1) + [label_weights[name] for name in types]
    bound = np.where(n_links > 0, pull, 0) / np.sqrt(np.outer(denominators, denominators))
    free = _free_types(n_links)
    within_core, to_free = bound[~free][:, ~free], bound[~free][:, free]
    rows = list(network.rows.values())
    return FixedPoint(
        coupling=_coupling(network, relation_weights, dict(zip(types, denominators, strict=True))),
        diagonal=np.repeat(denominators, list(network.sizes.values())),
        free_rows=tuple(rows[index] for index in np.flatnonzero(free)),
        core_rows=tuple(rows[index] for index in np.flatnonzero(~free)),
        radius=_radius(bound),
        core_spectrum=(-_radius(within_core), _radius(within_core + to_free @ to_free.T)),
    )


def _radius(bound: Floats) -> float:
    return min(float(np.linalg.eigvalsh(bound).max(initial=0)), 1 - 1e-15)


def _free_types(n_links: Floats) -> Mask:
    """Choose types with no links among them that cover many links; one whole side, if the types have two."""
    best = np.zeros(len(n_links), dtype=bool)
    for start in range(len(n_links)):
        free = np.zeros_like(best)
        for index in [*breadth_first_order(n_links, start, return_predecessors=False), *range(len(n_links))]:
            free[index] = n_links[index, index] == 0 and not n_links[index, free].any()
        if n_links[free].sum() >= n_links[best].sum():
            best = free
    return best


@dataclass(frozen=True, eq=False)
class _Normalized:
    """``S = diag(source_scale) (unit R) diag(target_scale)``, where ``unit`` keeps the degrees from overflowing."""

    unit: float
    source_scale: Floats
    target_scale: Floats
    target_counts: Integers

    @classmethod
    def of(cls, relation: Relation) -> "_Normalized":
        weights = relation.weights
        unit = 1 / max(weights.data.max(initial=0), np.finfo(float).tiny)
        return cls(unit, *_scales(weights.indptr, weights.indices, weights.data, unit, weights.shape[1]))


def _coupling(network: Network, relation_weights: Mapping[str, float], denominators: Mapping[str, float]) -> csr_array:
    normalized = dict(zip(network.relations, run_all(_Normalized.of, list(network.relations.values())), strict=True))

    # Each relation's part of each row is placed first, so that all the parts can be filled at the same time.
    counts = np.zeros(network.n_objects, dtype=np.int32)
    parts = []
    for name, relation in network.relations.items():
        for transposed in (False,) if relation.is_within_type else (False, True):
            rows = network.rows[relation.target_type if transposed else relation.source_type]
            parts.append((name, transposed, rows, counts[rows].copy()))
            counts[rows] += normalized[name].target_counts if transposed else np.diff(relation.weights.indptr)
    indptr = np.zeros(network.n_objects + 1, dtype=np.int32)
    np.cumsum(counts, out=indptr[1:])
    indices, values = np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1])

    def fill(part: tuple[str, bool, slice, NDArray[np.int32]]) -> None:
        name, transposed, rows, offsets = part
        relation, scales = network.relations[name], normalized[name]
        own, other = (relation.source_type, relation.target_type)[:: -1 if transposed else 1]
        factor = relation_weights[name] * (2 if relation.is_within_type else 1) / denominators[own]
        weights = relation.weights
        _fill(
            (weights.indptr, weights.indices, weights.data),
            (scales.unit, factor * scales.source_scale, scales.target_scale),
            transposed,
            network.rows[other].start,
            indptr[rows] + offsets,
            indices,
            values,
        )

    run_all(fill, sorted(parts, key=lambda part: (not part[1], -network.relations[part[0]].n_links)))
    return csr_array((values, indices, indptr), shape=(network.n_objects,) * 2)


@kernel
def _scales(
    indptr: Integers, indices: Integers, weights: Floats, unit: float, n_targets: int
) -> tuple[Floats, Floats, Integers]:
    """Return the inverse roots of the row and column sums, and the entries in each column."""
    source_degrees, target_degrees = np.zeros(len(indptr) - 1), np.zeros(n_targets)
    target_counts = np.zeros(n_targets, dtype=np.int32)
    for source in range(len(source_degrees)):
        degree = 0.0
        for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
            target = np.uint64(indices[link])
            degree += unit * weights[link]
            target_degrees[target] += unit * weights[link]
            target_counts[target] += 1
        source_degrees[source] = degree
    for degrees in (source_degrees, target_degrees):
        for index in range(len(degrees)):
            degrees[index] = 1 / np.sqrt(degrees[index]) if degrees[index] > 0 else 0.0
    return source_degrees, target_degrees, target_counts


@kernel
def _fill(
    relation: tuple[Integers, Integers, Floats],
    scales: tuple[float, Floats, Floats],
    transposed: bool,
    first_column: int,
    cursors: Integers,
    columns: Integers,
    values: Floats,
) -> None:
    """Write a scaled relation, or its transpose, into the rows of M that begin at the cursors."""
    indptr, indices, weights = relation
    unit, source_scale, target_scale = scales
    for source in range(np.uint64(len(source_scale))):
        for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + np.uint64(1)])):
            target = np.uint64(indices[link])
            row, column = (target, source) if transposed else (source, target)
            place = np.uint64(cursors[row])
            cursors[row] += 1
            columns[place] = np.uint64(first_column) + column
            values[place] = unit * weights[link] * source_scale[source] * target_scale[target]
