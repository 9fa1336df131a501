"""Reads stored links into sparse matrices: all of them, or the block of rows that one member of a team works on."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hinlabel.networks.layout import NetworkData, ids_sheet, link_key_of, links_sheet, source_key_of
from hinlabel_core import Network, Relation
from hinlabel_core.compiling import kernel
from hinlabel_core.numbering import Numbering
from hinlabel_core.parts import Band, Part
from hinlabel_core.team import Team

Keys = NDArray[np.uint32]

_LINKS_PER_OBJECT = 4  # an object costs a run about as much memory and time as this many links


def key_bounds(data: NetworkData, type_name: str, relations: Collection[str], n_members: int) -> list[int]:
    """Cut a type's keys into ranges of about equal cost. A link goes with its source, by which it is stored."""
    entry = data.catalog.types[type_name]
    if n_members == 1:
        return [0, entry.n_keys]
    curves = [([0, entry.n_keys], _LINKS_PER_OBJECT * max(entry.n_objects, 1))]
    for name in relations:
        if (relation := data.catalog.relations[name]).source_type == type_name:
            starts = map(source_key_of, data.sheets.first_keys(links_sheet(name)))
            curves.append(([*starts, entry.n_keys], relation.n_links))
    keys = np.unique(np.concatenate([starts for starts, _ in curves]))
    costs = np.sum([np.interp(keys, starts, np.linspace(0, cost, len(starts))) for starts, cost in curves], axis=0)
    inner = np.interp(np.linspace(0, costs[-1], n_members + 1)[1:-1], costs, keys)
    return [0, *map(round, inner), entry.n_keys]


def live_keys(data: NetworkData, type_name: str, span: range) -> Keys:
    """Deleted objects leave gaps in the keys."""
    entry = data.catalog.types[type_name]
    if entry.n_objects == entry.n_keys:
        return np.arange(span.start, span.stop, dtype=np.uint32)
    pieces = data.sheets.scan(ids_sheet(type_name), span.start, span.stop)
    return np.concatenate([rows["key"].to_numpy() for rows in pieces])


def whole_network(data: NetworkData, relations: Collection[str], keys: Mapping[str, Keys]) -> Network:
    """Load the relations that have changed since they were last loaded, after letting go of all others."""
    marks = {name: _mark(data, name) for name in relations}
    for stale in data.matrices.keys() - set(marks.values()):
        del data.matrices[stale]
    sizes = {name: len(own) for name, own in keys.items()}
    for name, mark in marks.items():
        if mark not in data.matrices:
            links = _Links.read(data, name, keys)
            if len(targets := keys[links.target_type]) < (n_keys := data.catalog.types[links.target_type].n_keys):
                Numbering.of(n_keys, [targets]).renumber(links.targets)
            data.matrices[mark] = links.relation(Part.whole(sizes))
    return Network(sizes, {name: data.matrices[mark] for name, mark in marks.items()})


def network_part(
    data: NetworkData, relations: Collection[str], keys: Mapping[str, Keys], bounds: Mapping[str, list[int]], team: Team
) -> Network:
    """Load the links whose sources have the given keys, and agree with the team on who mirrors what."""
    blocks = {name: _Links.read(data, name, keys) for name in relations}
    bands = {}
    for name, own in keys.items():
        targets = [links.targets for links in blocks.values() if links.target_type == name]
        numbering = Numbering.of(data.catalog.types[name].n_keys, [own, *targets])
        for array in targets:
            numbering.renumber(array)
        bands[name] = Band.agreed(team, numbering.members(), np.array(bounds[name][:-1], dtype=np.uint32))
    part, sizes = Part(team, bands), {name: len(own) for name, own in keys.items()}
    return Network(sizes, {name: blocks.pop(name).relation(part) for name in relations}, part=part)


def _mark(data: NetworkData, name: str) -> Hashable:
    """What is equal only for equal matrices. Keys are never used twice, so two counts say which objects there are."""
    entry, segment_ids = data.catalog.relations[name], data.sheets.stored_ids(links_sheet(name))
    ends = [(end, data.catalog.types[end]) for end in (entry.source_type, entry.target_type)]
    return object() if None in segment_ids else (segment_ids, *((end, e.n_keys, e.n_objects) for end, e in ends))


@dataclass(frozen=True, eq=False)
class _Links:
    """The links of some sources, in the order of a compressed sparse matrix, which is how they are stored."""

    source_type: str
    target_type: str
    counts: NDArray[np.int32]
    """By source."""
    targets: NDArray[np.int32]
    """Their keys, until they are renumbered as rows."""
    weights: NDArray[np.float64]

    @classmethod
    def read(cls, data: NetworkData, relation: str, keys: Mapping[str, Keys]) -> "_Links":
        entry, sheet = data.catalog.relations[relation], links_sheet(relation)
        sources = keys[entry.source_type]
        first, stop = (int(sources[0]), int(sources[-1]) + 1) if len(sources) else (0, 0)
        span = link_key_of(first), link_key_of(stop)
        n_segments = 1 + sum(span[0] < start < span[1] for start in data.sheets.first_keys(sheet))
        room = min(entry.n_links, n_segments * sheet.segment_rows)  # what is never written takes no memory
        counts, targets, weights = np.zeros(stop - first, np.int32), np.empty(room, np.int32), np.empty(room)
        n_read = 0
        for piece in data.sheets.scan(sheet, *span):
            for column, values in zip(piece["key"].get_chunks(), piece["value"].get_chunks(), strict=True):
                places = slice(n_read, n_read := n_read + len(values))
                weights[places] = values.to_numpy()
                _unpack(column.to_numpy(), first, counts, targets[places])
        return cls(entry.source_type, entry.target_type, counts[sources - first], targets[:n_read], weights[:n_read])

    def relation(self, part: Part) -> Relation:
        rows, columns = part.bands[self.source_type], part.bands[self.target_type]
        indptr = np.zeros(rows.size + 1, dtype=np.int32)
        indptr[1:][rows.own] = self.counts
        matrix = csr_array((self.weights, self.targets, indptr.cumsum(dtype=np.int32)), shape=(rows.size, columns.size))
        matrix.has_canonical_format = True
        return Relation(self.source_type, self.target_type, matrix + matrix.T if rows is columns else matrix)


@kernel
def _unpack(keys: NDArray[np.uint64], first_source: int, counts: NDArray[np.int32], targets: NDArray[np.int32]) -> None:
    for link, key in enumerate(keys):
        counts[(key >> np.uint64(32)) - np.uint64(first_source)] += 1
        targets[link] = key & np.uint64(2**32 - 1)
