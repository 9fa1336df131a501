"""Which objects the known labels can get to."""

import numpy as np
from scipy.sparse import csr_array

from hinlabel_core.arrays import Integers, Mask
from hinlabel_core.compiling import kernel
from hinlabel_core.network import Network
from hinlabel_core.parts import Part


def reached_from(network: Network, sources: Mask) -> Mask:
    """Mark each object that has a path to one of the sources. Nearly O(links + objects), by union-find.

    All sources begin in one set, so the more of them there are, the less is left to join.
    """
    part = network.part
    if not part.team.any(network.is_linked & ~sources):
        return sources.copy()
    sources, parents = part.widened(sources), np.arange(part.n_rows, dtype=np.int32)
    parents[sources] = parents[sources][:1]
    for relation in network.relations.values():
        starts = part.rows[relation.source_type].start, part.rows[relation.target_type].start
        _join(parents, relation.weights.indptr, relation.weights.indices, *starts)
    _flatten(parents)
    return part.own(marked_components(part, parents, sources)[parents])


def marked_components(part: Part, components: Integers, marks: Mask) -> Mask:
    """For each component of a part's local rows, whether it has a marked row, here or in any part that it leads to.

    ``marks`` has a row for each local row, and may have columns.
    """
    found, places = np.zeros((components.max(initial=-1) + 1, *marks.shape[1:]), dtype=np.bool_), np.nonzero(marks)
    found[components[places[0]], *places[1:]] = True
    return part.flooded(found, components)


def components(links: csr_array) -> Integers:
    """Number the components of a square matrix's graph from 0, in the order of their first rows."""
    rows = np.arange(links.shape[0], dtype=np.int32)
    parents = rows.copy()
    _join(parents, links.indptr, links.indices, 0, 0)
    _flatten(parents)
    numbers: Integers = (np.cumsum(parents == rows, dtype=np.int32) - 1)[parents]
    return numbers


@kernel
def _root(parents: Integers, member: int) -> int:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@kernel
def _join(parents: Integers, indptr: Integers, indices: Integers, first_source: int, first_target: int) -> None:
    for row in range(len(indptr) - 1):
        for link in range(indptr[row], indptr[row + 1]):
            source, target = first_source + row, first_target + indices[link]
            if parents[source] != parents[target]:
                source, target = _root(parents, source), _root(parents, target)
                parents[max(source, target)] = min(source, target)


@kernel
def _flatten(parents: Integers) -> None:
    for member in range(len(parents)):
        parents[member] = _root(parents, member)
