"""Deals the known objects into folds, in a way that does not hang on how objects or classes are numbered."""

import numpy as np
from numpy.typing import NDArray

from hinlabel_core.arrays import Floats, Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.network import NO_LABEL, Network

NO_FOLD = -1

_N_HOPS = 2

Hashes = NDArray[np.uint64]


def assign_folds(network: Network, known: Integers, hashes: Hashes, n_folds: int) -> Integers:
    """Give each known object a fold, with every class spread evenly over the folds.

    Unlabelled objects get ``NO_FOLD``, and so does a class's only label: no fold leaves a class without one.
    The objects of a class are dealt in the order of their ``fingerprints``, which is as good as random.
    Row order only decides between objects that look alike for two hops around.
    """
    objects = np.flatnonzero(known != NO_LABEL)
    class_sizes = network.count_labels(known).sum(axis=0)
    objects = objects[class_sizes[known[objects]] > 1]
    is_own, (classes, hashes) = network.from_all_parts(objects, known[objects], hashes[objects])
    class_hashes = np.zeros(len(class_sizes), dtype=np.uint64)
    np.add.at(class_hashes, classes, hashes)
    dealt, folds = np.empty(len(classes), dtype=np.int32), np.full(len(known), NO_FOLD, dtype=np.int32)
    dealt[np.lexsort((hashes, classes, class_hashes[classes]))] = np.arange(len(classes)) % n_folds
    folds[objects] = dealt[is_own]
    return folds


def fingerprints(network: Network, is_known: Mask) -> Hashes:
    """Hash each object with its neighbours' hashes and its links' relative weights (Weisfeiler and Leman). O(links)."""
    hashes, part = scrambled(is_known.astype(np.uint64)), network.part
    for _ in range(_N_HOPS):
        sums, hashes = part.padded(hashes * np.uint64(3)), part.widened(hashes)
        for name, relation in network.relations.items():
            weights = relation.weights
            sources, targets = part.rows[relation.source_type], part.rows[relation.target_type]
            links = weights.indptr, weights.indices, weights.data, network.heaviest[name]
            _add_neighbours(*links, hashes[sources], hashes[targets], sums[sources], sums[targets])
        hashes = scrambled(part.narrowed(sums))
    return hashes


def scrambled(values: Hashes) -> Hashes:
    """The mixing step of SplitMix64."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


@kernel
def _add_neighbours(
    indptr: Integers,
    indices: Integers,
    weights: Floats,
    heaviest: float,
    source_hashes: Hashes,
    target_hashes: Hashes,
    source_sums: Hashes,
    target_sums: Hashes,
) -> None:
    """The sums wrap around, so their order does not matter. The odd scale keeps round weights off the steps."""
    for source in range(len(source_hashes)):
        for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
            target = np.uint64(indices[link])
            step = np.uint64(2 * int(weights[link] / heaviest * 1000.6180339887) + 1)
            source_sums[source] += step * target_hashes[target]
            target_sums[target] += step * source_hashes[source]
