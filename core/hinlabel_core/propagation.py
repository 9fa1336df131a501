"""Builds GNetMine's linear system from a network and its weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.errors import TooCostlyError
from hinlabel_core.network import Network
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
    if (n_held := sum(relation.n_links for relation in network.relations.values())) > MAX_LINKS:
        raise TooCostlyError(f"One process would hold {n_held:,} links, and it takes {MAX_LINKS:,}. Use more of them.")
    types = list(network.sizes)
    pull, n_links = np.zeros((2, len(types), len(types)))
    for name, relation in network.relations.items():
        ends = types.index(relation.source_type), types.index(relation.target_type)
        for pair in (ends, ends[::-1]):
            pull[pair] += relation_weights[name]
            n_links[pair] += network.link_counts[name]
    denominators = pull.sum(axis=1) + [label_weights[name] for name in types]
    bound = np.where(n_links > 0, pull, 0) / np.sqrt(np.outer(denominators, denominators))
    free = _free_types(n_links)
    within_core, to_free = bound[~free][:, ~free], bound[~free][:, free]
    present = denominators[network.team.total(np.array(list(network.sizes.values()))) > 0]
    return FixedPoint(
        coupling=_coupling(network, relation_weights, dict(zip(types, denominators, strict=True))),
        diagonal=np.repeat(denominators, list(network.sizes.values())),
        diagonal_spread=float(np.sqrt(present.max() / present.min())),
        part=network.part,
        free_types=tuple(types[index] for index in np.flatnonzero(free)),
        core_types=tuple(types[index] for index in np.flatnonzero(~free)),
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


def _coupling(network: Network, relation_weights: Mapping[str, float], denominators: Mapping[str, float]) -> csr_array:
    local, heaviest = network.part, network.heaviest
    scales = {name: run_all(_inverse_roots, sums[:2]) for name, sums in network.sums.items()}

    # Each relation's piece of each row is placed first, so that all the pieces can be filled at the same time.
    counts = np.zeros(local.n_rows, dtype=np.int32)
    pieces = []
    for name, relation in network.relations.items():
        for transposed in (False,) if relation.is_within_type else (False, True):
            rows = local.rows[relation.target_type if transposed else relation.source_type]
            pieces.append((name, transposed, rows, counts[rows].copy()))
            counts[rows] += network.sums[name].n_target_links if transposed else np.diff(relation.weights.indptr)
    indptr = np.zeros(local.n_rows + 1, dtype=np.int32)
    np.cumsum(counts, out=indptr[1:])
    indices, values = np.empty(indptr[-1], dtype=np.int32), np.empty(indptr[-1])

    def fill(piece: tuple[str, bool, slice, NDArray[np.int32]]) -> None:
        name, transposed, rows, offsets = piece
        relation, (source_scale, target_scale) = network.relations[name], scales[name]
        own, other = (relation.source_type, relation.target_type)[:: -1 if transposed else 1]
        factor = relation_weights[name] * (2 if relation.is_within_type else 1) / denominators[own]
        weights = relation.weights
        _fill(
            (weights.indptr, weights.indices, weights.data),
            (1 / heaviest[name], factor * source_scale, target_scale),
            transposed,
            local.rows[other].start,
            indptr[rows] + offsets,
            indices,
            values,
        )

    run_all(fill, sorted(pieces, key=lambda piece: (not piece[1], -network.relations[piece[0]].n_links)))
    return csr_array((values, indices, indptr), shape=(local.n_rows,) * 2)


def _inverse_roots(degrees: NDArray[Any]) -> Floats:
    roots: Floats = np.sqrt(np.where(degrees > 0, degrees, np.inf))
    return np.reciprocal(roots, out=roots)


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
