"""Turns an embedding, or whole components, into clusters. Nothing here is random."""

import heapq

import numpy as np
from scipy.linalg import qr
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers

_MAX_STEPS = 50
_SETTLED_SHARE = 1e-4
_NEGLIGIBLE = 1e-12


def sign_affinities(vector: Floats) -> Floats:
    """Objects x 2, larger in the second column where the vector is positive by more than rounding."""
    shifted = vector - _NEGLIGIBLE * np.abs(vector).max()
    return np.column_stack((-shifted, shifted))


def direction_affinities(embedding: Floats, n_clusters: int, seeds: Integers) -> Floats:
    """Objects x clusters: the cosine between each row and each centre that spherical k-means finds.

    The first centres stay on the rows ``seeds``. The others start on the rows that lie most nearly at right angles
    to those before, or opposite them. O(objects x columns x clusters) a step.
    """
    directions = _unit_rows(embedding)
    centres = directions[_far_rows(embedding, n_clusters, seeds)]
    clusters = np.full(len(directions), -1)
    for _ in range(_MAX_STEPS):
        affinities = directions @ centres.T
        before, clusters = clusters, affinities.argmax(axis=1)
        if np.mean(before != clusters) <= _SETTLED_SHARE:
            break
        sums = membership(clusters, n_clusters).T @ directions
        moves = sums.any(axis=1) & (np.arange(n_clusters) >= len(seeds))
        centres[moves] = _unit_rows(sums[moves])
    return np.asarray(affinities)


def without_empty(clusters: Integers, affinities: Floats) -> Integers:
    """Give each empty cluster the object that fits its own cluster worst, and is not alone there."""
    clusters = clusters.copy()
    sizes = np.bincount(clusters, minlength=affinities.shape[1])
    for empty in np.flatnonzero(sizes == 0):
        fits = affinities[np.arange(len(clusters)), clusters]
        moved = np.where(sizes[clusters] > 1, fits, np.inf).argmin()
        sizes[clusters[moved]] -= 1
        clusters[moved], sizes[empty] = empty, 1
    return clusters


def packed(sizes: Integers, n_clusters: int) -> Integers:
    """Share out whole parts evenly: each goes, largest first, to the cluster that holds least."""
    clusters = np.empty(len(sizes), dtype=np.int32)
    loads = [(0, cluster) for cluster in range(n_clusters)]
    order = np.argsort(-sizes, kind="stable")
    for part, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        load, clusters[part] = loads[0]
        heapq.heapreplace(loads, (load + size, loads[0][1]))
    return clusters


def in_order_of_appearance(clusters: Integers, n_clusters: int) -> Integers:
    firsts = np.full(n_clusters, len(clusters))
    np.minimum.at(firsts, clusters, np.arange(len(clusters)))
    return np.argsort(np.argsort(firsts)).astype(np.int32)[clusters]


def membership(groups: Integers, n_groups: int) -> csr_array:
    """Objects x groups, with a 1 where an object is in a group."""
    starts = np.arange(len(groups) + 1, dtype=np.int32)
    return csr_array((np.ones(len(groups)), groups.astype(np.int32), starts), shape=(len(groups), n_groups))


def _unit_rows(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))


def _far_rows(embedding: Floats, n_rows: int, seeds: Integers) -> list[int]:
    """Without seeds, the pivots of a QR factorisation (Damle, Minden and Ying, 2019); else furthest first."""
    rows: list[int] = seeds.tolist()
    if not rows:
        rows = qr(embedding.T, mode="r", pivoting=True)[1][: min(n_rows, embedding.shape[1])].tolist()
    directions = _unit_rows(embedding)
    nearness = (directions @ directions[rows].T).max(axis=1)
    while len(rows) < n_rows:
        rows.append(int(nearness.argmin()))
        nearness = np.maximum(nearness, directions @ directions[rows[-1]])
    return rows
