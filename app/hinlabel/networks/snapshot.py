"""One version of a network as the core wants it: matrices, and class numbers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hinlabel.networks.layout import NetworkData, ids_sheet, labels_sheet
from hinlabel.networks.matrices import Keys, key_bounds, live_keys, network_part, whole_network
from hinlabel.sheets import Sheet
from hinlabel_core import NO_LABEL, Network
from hinlabel_core.team import ALONE


@dataclass(frozen=True, eq=False)
class Snapshot:
    """For a member of a team, it has only that member's own objects."""

    data: NetworkData
    network: Network
    spans: Mapping[str, range]
    """By type, the range of keys that was loaded."""
    keys: Mapping[str, Keys]
    """By type, the key of each object. Deleted objects leave gaps in the keys."""
    classes: list[str]
    labels: dict[str, NDArray[np.int32]]

    @classmethod
    def load(
        cls, data: NetworkData, relations: Collection[str], *, labelled: Collection[str] | None = None
    ) -> "Snapshot":
        """Load all types, the named relations, and the labels of the ``labelled`` types (by default, of all)."""
        team, types = data.team or ALONE, data.catalog.types
        bounds = {name: key_bounds(data, name, relations, team.n_members) for name in types}
        spans = {name: range(*bounds[name][team.index : team.index + 2]) for name in types}
        keys = {name: live_keys(data, name, spans[name]) for name in types}
        if team.is_alone:
            network = whole_network(data, relations, keys)
        else:
            network = network_part(data, relations, keys, bounds, team)
        labelled = [name for name in labelled or types if types[name].class_counts]
        snapshot = cls(data, network, spans, keys, data.catalog.classes_of(labelled), {})
        snapshot.labels.update({name: snapshot._read_labels(name) for name in labelled})
        return snapshot

    def rows_of(self, type_name: str, keys: pl.Series) -> NDArray[np.intp]:
        return np.searchsorted(self.keys[type_name], keys.to_numpy())

    def ids_of(self, type_name: str, rows: NDArray[np.intp]) -> pl.Series:
        return self.data.sheets.values(ids_sheet(type_name), pl.Series(self.keys[type_name][rows]))

    def read(self, sheet: Sheet, type_name: str) -> tuple[NDArray[np.intp], pl.Series]:
        """The objects that have a value in one of their type's sheets, and those values."""
        stored = self.data.sheets.read(sheet, self.spans[type_name].start, self.spans[type_name].stop)
        return self.rows_of(type_name, stored["key"]), stored["value"]

    def _read_labels(self, type_name: str) -> NDArray[np.int32]:
        rows, names = self.read(labels_sheet(type_name), type_name)
        labels = np.full(len(self.keys[type_name]), NO_LABEL, dtype=np.int32)
        labels[rows] = class_numbers(names, self.classes)
        return labels


def class_numbers(labels: pl.Series, classes: list[str]) -> NDArray[np.int32]:
    """Number labels by their place among the classes; ``NO_LABEL`` for a null or any other label."""
    numbers = labels.cast(pl.Enum(classes), strict=False).to_physical()
    return numbers.cast(pl.Int32).fill_null(NO_LABEL).to_numpy()
