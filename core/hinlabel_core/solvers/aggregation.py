"""Coarsens a graph by merging rows along their heaviest links."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.solvers.grounded import Laplacian

LEFT_OUT = -1
"""The group of a row that has no link, and so nothing to gain from a coarser level."""

_STRONG_SHARE = 0.5  # of a row's heaviest link
_ISLAND_SHARE = 0.1  # a pair that sends less of its weight outward is not merged further on this level


def coarsen(system: Laplacian) -> tuple[Integers, Laplacian]:
    """Pair rows, then pair the pairs. Returns each row's group and ``Pᵀ A P``, at most half as large. O(links)."""
    pairs, paired = _merge(system, np.zeros(system.n_rows, dtype=np.bool_))
    volumes = np.bincount(pairs + 1, system.diagonal, minlength=paired.n_rows + 1)[1:]
    groups, coarse = _merge(paired, paired.diagonal - paired.ground < _ISLAND_SHARE * volumes)
    return np.append(groups, np.int32(LEFT_OUT))[pairs], coarse


def _merge(system: Laplacian, is_island: Any) -> tuple[Integers, Laplacian]:
    links = system.links()
    arrays = links.indptr.view(np.uint32), links.indices.view(np.uint32), links.data
    groups, n_groups = _match(*arrays, is_island)
    ground = np.bincount(groups + 1, system.ground, minlength=n_groups + 1)[1:].astype(np.float64)
    weights = csr_array(_contract(*arrays, groups, n_groups), shape=(n_groups, n_groups))
    return groups, Laplacian(weights, ground)


@kernel
def _match(indptr: Any, indices: Any, weights: Any, is_island: Any) -> tuple[Integers, int]:
    """Pair each row with a free neighbour over a strong link, or else add it to its heaviest neighbour's group."""
    groups, n_groups = np.full(len(is_island), LEFT_OUT, dtype=np.int32), 0
    for row in range(len(groups)):
        if groups[row] != LEFT_OUT:
            continue
        heaviest, partner, top_weight, partner_weight = row, row, 0.0, 0.0
        for link in range(indptr[row], indptr[row + 1]):
            other, weight = indices[link], weights[link]
            if weight > top_weight:
                heaviest, top_weight = other, weight
            if weight > partner_weight and groups[other] == LEFT_OUT:
                partner, partner_weight = other, weight
        if is_island[row]:
            groups[row], n_groups = n_groups, n_groups + 1
        elif partner_weight > _STRONG_SHARE * top_weight:
            groups[row], groups[partner], n_groups = n_groups, n_groups, n_groups + 1
        else:
            groups[row] = groups[heaviest]
    return groups, n_groups


@kernel
def _contract(indptr: Any, indices: Any, weights: Any, groups: Any, n_groups: int) -> tuple[Any, Any, Any]:
    """Add up the links between groups, as (data, indices, indptr)."""
    first_member, next_member = np.full(n_groups, -1, dtype=np.int32), np.empty(len(groups), dtype=np.int32)
    for row in range(len(groups)):
        if groups[row] != LEFT_OUT:
            next_member[row], first_member[groups[row]] = first_member[groups[row]], row
    data, columns = np.empty_like(weights), np.empty(len(indices), dtype=np.int32)
    starts, places = np.zeros(n_groups + 1, dtype=np.int32), np.full(n_groups, -1, dtype=np.int32)
    n_entries = 0
    for group in range(n_groups):
        row = first_member[group]
        while row >= 0:
            for link in range(indptr[row], indptr[row + 1]):
                other = groups[indices[link]]
                if other == group:
                    continue
                if places[other] < starts[group]:
                    places[other], columns[n_entries], data[n_entries] = n_entries, other, 0
                    n_entries += 1
                data[places[other]] += weights[link]
            row = next_member[row]
        starts[group + 1] = n_entries
    return data[:n_entries].copy(), columns[:n_entries].copy(), starts
