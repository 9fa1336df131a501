"""How well a labelling agrees with the links, judged without any true class."""

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Network


def modularity(network: Network | Graph, labels: Integers) -> float:
    """The share of link weight within classes, less the share that links drawn at random would have.

    Each relation is scored by its own weights and degrees, and counts by its number of links. Links to objects
    with no label are left out. One class for everything scores 0. O(links).
    """
    if isinstance(network, Graph):
        if network.laplacian.is_product:
            members = (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float64)
            return _excess_within(members.T @ network.spread(members))
        network = network.network
    by_type = network.split(labels)
    total = 0.0
    for relation in network.relations.values():
        weights = relation.weights
        ends = by_type[relation.source_type], by_type[relation.target_type]
        unit = 1 / max(weights.data.max(initial=0), np.finfo(float).tiny)
        mixing = _mixing(weights.indptr, weights.indices, weights.data, unit, *ends, int(labels.max()) + 1)
        total += relation.n_links * _excess_within(mixing)
    return float(total / max(network.n_links, 1))


def _excess_within(mixing: Floats) -> float:
    shares = mixing / (mixing.sum() or 1)
    return float(np.trace(shares) - shares.sum(axis=0) @ shares.sum(axis=1))


@kernel
def _mixing(
    indptr: Integers,
    indices: Integers,
    weights: Floats,
    unit: float,
    source_labels: Integers,
    target_labels: Integers,
    n_classes: int,
) -> Floats:
    """The weight between each pair of classes."""
    mixing = np.zeros((n_classes, n_classes))
    for source in range(len(source_labels)):
        if source_labels[source] != NO_LABEL:
            totals = mixing[source_labels[source]]
            for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
                label = target_labels[np.uint64(indices[link])]
                if label != NO_LABEL:
                    totals[np.uint64(label)] += unit * weights[link]
    return mixing
