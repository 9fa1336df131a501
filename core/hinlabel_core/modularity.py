"""How well a labelling agrees with the links, judged without any true class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Floats, Integers
from hinlabel_core.compiling import kernel
from hinlabel_core.graph import Graph
from hinlabel_core.network import NO_LABEL, Network
from hinlabel_core.threads import MIN_LINKS_FOR_THREADS, run_all

_MOST_TASKS = 16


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
    network = links.network if isinstance(links, Graph) else links
    n_classes = network.count_classes(labels)
    if isinstance(links, Graph) and links.laplacian.is_product:
        members = (labels[:, None] == np.arange(n_classes)).astype(np.float64)
        yield links.n_links, members.T @ links.spread(members)
    by_type = network.part.split(network.part.widened(labels))
    for name, relation in network.relations.items():
        ends = by_type[relation.source_type], by_type[relation.target_type]
        mixing = _mixing(relation.weights, 1 / network.heaviest[name], *ends, n_classes)
        yield network.link_counts[name], network.team.total(mixing)


def _mixing(weights: csr_array, unit: float, sources: Integers, targets: Integers, n_classes: int) -> Floats:
    """The runs of rows do not depend on the number of cores, so neither does any sum."""
    n_tasks = int(np.clip(weights.nnz // max(MIN_LINKS_FOR_THREADS, n_classes**2), 1, _MOST_TASKS))
    cuts = np.searchsorted(weights.indptr[:-1], np.linspace(0, weights.nnz, n_tasks + 1).astype(weights.indptr.dtype))

    def add_up(task: int) -> Floats:
        sums, rows = np.zeros((n_classes + 1, n_classes + 1)), slice(cuts[task], cuts[task + 1])
        _add_links(weights.indptr[rows.start :], weights.indices, weights.data, unit, sources[rows], targets, sums)
        return sums[1:, 1:]

    return np.asarray(sum(run_all(add_up, range(n_tasks))))


@kernel
def _add_links(
    indptr: Integers,
    indices: Integers,
    weights: Floats,
    unit: float,
    sources: Integers,
    targets: Integers,
    sums: Floats,
) -> None:
    """Row and column 0 of the sums take the objects with no label."""
    for source in range(len(sources)):
        row = np.uint64(sources[source] - NO_LABEL)
        for link in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
            sums[row, np.uint64(targets[np.uint64(indices[link])] - NO_LABEL)] += unit * weights[link]
