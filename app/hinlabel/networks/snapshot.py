"""One version of a network as the core wants it: matrices, and class numbers."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hinlabel.networks.layout import NetworkData, ids_sheet, labels_sheet, link_ends, links_sheet
from hinlabel_core import NO_LABEL, Network, Relation

Keys = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Snapshot:
    data: NetworkData
    network: Network
    keys: Mapping[str, Keys]
    """By type, the key of the object in each row of the matrices. Deleted objects leave gaps in the keys."""
    classes: list[str]
    labels: Mapping[str, NDArray[np.int32]]

    @classmethod
    def load(
        cls, data: NetworkData, relations: Iterable[str], *, labelled: Collection[str] | None = None
    ) -> "Snapshot":
        """Load all types, the named relations, and the labels of the ``labelled`` types (by default, of all)."""
        keys = {name: _live_keys(data, name) for name in data.catalog.types}
        network = Network(
            {name: len(type_keys) for name, type_keys in keys.items()},
            _relations(data, relations, keys),
        )
        labelled = [name for name in labelled or data.catalog.types if data.catalog.types[name].class_counts]
        classes = data.catalog.classes_of(labelled)
        return cls(data, network, keys, classes, {name: _labels(data, name, keys[name], classes) for name in labelled})

    def rows_of(self, type_name: str, keys: pl.Series) -> NDArray[np.intp]:
        return np.searchsorted(self.keys[type_name], keys.to_numpy())

    def ids_of(self, type_name: str, rows: NDArray[np.intp]) -> pl.Series:
        return self.data.sheets.values(ids_sheet(type_name), pl.Series(self.keys[type_name][rows]))


def class_numbers(labels: pl.Series, classes: list[str]) -> NDArray[np.int32]:
    """Number labels by their place among the classes; ``NO_LABEL`` for a null or any other label."""
    numbers = labels.cast(pl.Enum(classes), strict=False).to_physical()
    return numbers.cast(pl.Int32).fill_null(NO_LABEL).to_numpy()


def _live_keys(data: NetworkData, type_name: str) -> Keys:
    entry = data.catalog.types[type_name]
    if entry.n_objects == entry.n_keys:
        return np.arange(entry.n_keys, dtype=np.uint32)
    return np.concatenate([rows["key"].to_numpy() for rows in data.sheets.scan(ids_sheet(type_name))])


def _labels(data: NetworkData, type_name: str, keys: Keys, classes: list[str]) -> NDArray[np.int32]:
    stored = data.sheets.read(labels_sheet(type_name))
    labels = np.full(len(keys), NO_LABEL, dtype=np.int32)
    labels[np.searchsorted(keys, stored["key"].to_numpy())] = class_numbers(stored["value"], classes)
    return labels


def _relations(data: NetworkData, names: Iterable[str], keys: Mapping[str, Keys]) -> dict[str, Relation]:
    """Load the relations that have changed since they were last loaded, after letting go of all others."""
    marks = {name: _mark(data, name) for name in names}
    for stale in data.matrices.keys() - set(marks.values()):
        del data.matrices[stale]
    for name, mark in marks.items():
        if mark not in data.matrices:
            data.matrices[mark] = _relation(data, name, keys)
    return {name: data.matrices[mark] for name, mark in marks.items()}


def _mark(data: NetworkData, name: str) -> Hashable:
    """What is equal only for equal matrices. Keys are never used twice, so two counts say which objects there are."""
    entry, segment_ids = data.catalog.relations[name], data.sheets.stored_ids(links_sheet(name))
    ends = [(end, data.catalog.types[end]) for end in (entry.source_type, entry.target_type)]
    return object() if None in segment_ids else (segment_ids, *((end, e.n_keys, e.n_objects) for end, e in ends))


def _relation(data: NetworkData, name: str, keys: Mapping[str, Keys]) -> Relation:
    """Links are stored in the order of a compressed sparse matrix, so building one takes a single pass."""
    entry = data.catalog.relations[name]
    source_keys, target_keys = keys[entry.source_type], keys[entry.target_type]
    indices, weights = np.empty(entry.n_links, dtype=np.int32), np.empty(entry.n_links)
    degrees = np.zeros(data.catalog.types[entry.source_type].n_keys, dtype=np.int32)
    n_read = 0
    for rows in data.sheets.scan(links_sheet(name)):
        if len(rows):
            sources, targets = link_ends(rows["key"])
            places = slice(n_read, n_read + len(rows))
            indices[places], weights[places], n_read = targets, rows["value"].to_numpy(), places.stop
            degrees[sources[0] : sources[-1] + 1] += np.bincount(sources - sources[0])
    if len(target_keys) < data.catalog.types[entry.target_type].n_keys:
        row_of_key = np.zeros(data.catalog.types[entry.target_type].n_keys, dtype=np.int32)
        row_of_key[target_keys] = np.arange(len(target_keys))
        indices = row_of_key[indices]
    indptr = np.zeros(len(source_keys) + 1, dtype=np.int32)
    np.cumsum(degrees[source_keys], out=indptr[1:])
    matrix = csr_array((weights, indices, indptr), shape=(len(source_keys), len(target_keys)))
    return Relation(
        entry.source_type, entry.target_type, matrix + matrix.T if entry.source_type == entry.target_type else matrix
    )
