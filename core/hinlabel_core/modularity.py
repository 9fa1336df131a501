"""How well a labelling agrees with the links, judged without any true class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Network


class Agreement(NamedTuple):
    """Two measures that are both 0 when one class has everything."""

    modularity: float
    """The share of link weight within classes, less the share that links drawn at random would have."""
    information: float
    """What the class at one end of a link tells of the class at the other, in nats.

    It is the likelihood of a degree-corrected block model (Karrer and Newman, 2011), which, unlike modularity,
    has no liking for classes of equal size.
    """


def modularity(links: Network | Graph, labels: Integers) -> float:
    return agreement(links, labels).modularity


def agreement(links: Network | Graph, labels: Integers) -> Agreement:
    """Score each relation by its own weights and degrees, and let it count by its number of links.

    Links to objects with no label are left out. O(links).
    """
    within = information = 0.0
    for n_links, mixing in _mixings(links, labels):
        shares, weight = mixing / (mixing.sum() or 1), n_links / max(links.n_links, 1)
        sources, targets = shares.sum(axis=1), shares.sum(axis=0)
        within += weight * (np.trace(shares) - sources @ targets)
        information += weight * (_entropy(sources) + _entropy(targets) - _entropy(shares))
    return Agreement(float(within), information)


def _entropy(shares: Floats) -> float:
    return float(-shares[shares > 0] @ np.log(shares[shares > 0]))


def _mixings(links: Network | Graph, labels: Integers) -> Iterator[tuple[int, Floats]]:
    """For each relation, its number of links and the weight between each pair of classes."""
    n_classes = int(labels.max()) + 1
    if isinstance(links, Graph) and links.laplacian.is_product:
        members = (labels[:, None] == np.arange(n_classes)).astype(np.float64)
        yield links.n_links, members.T @ links.spread(members)
    network = links.network if isinstance(links, Graph) else links
    by_type = network.split(labels)
    for relation in network.relations.values():
        weights = relation.weights
        ends = by_type[relation.source_type], by_type[relation.target_type]
        unit = 1 / max(weights.data.max(initial=0), np.finfo(float).tiny)
        yield relation.n_links, _mixing(weights.indptr, weights.indices, weights.data, unit, *ends, n_classes)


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
    mixing = np.zeros((n_classes, n_classes))
    for source in range(len(source_labels)):
        if source_labels[source] != NO_LABEL:
            totals = mixing[source_labels[source]]
            for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
                label = target_labels[np.uint64(indices[link])]
                if label != NO_LABEL:
                    totals[np.uint64(label)] += unit * weights[link]
    return mixing
