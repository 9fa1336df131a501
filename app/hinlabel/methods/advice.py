"""Warnings about signs that the input was not what the user meant."""

from collections.abc import Iterator

import numpy as np

from hinlabel.formats.nearest import nearest_ids
from hinlabel.methods.diagnostics import Diagnostics
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core import NO_LABEL, Network
from hinlabel_core.arrays import Mask

_MOST_NAMED = 5


def label_warnings(snapshot: Snapshot, diagnostics: Diagnostics) -> Iterator[str]:
    for type_name in snapshot.labels:
        if type_name in diagnostics.types:
            yield from _unlinked_labels(snapshot, type_name)
    n_unreached = sum(counts.statuses["unreached"] for counts in diagnostics.types.values())
    if n_unreached:
        yield f"Objects with no path to a known label, and so with no class: {n_unreached:,}."
        for name in diagnostics.types:
            if snapshot.data.catalog.types[name].n_dimensions and not _is_linked(snapshot.network, name).any():
                yield f"The objects of {name!r} have vectors but no links. Join them into a relation with from-vectors."
    if len(snapshot.classes) == 1:
        yield f"Only the class {snapshot.classes[0]!r} is known, so every reached object has it."


def _unlinked_labels(snapshot: Snapshot, type_name: str) -> Iterator[str]:
    """A label on an object without links spreads nowhere. Most often its id is spelt otherwise in the links."""
    is_linked = _is_linked(snapshot.network, type_name)
    unlinked = np.flatnonzero((snapshot.labels[type_name] != NO_LABEL) & ~is_linked)
    if len(unlinked) == 0:
        return
    candidates = snapshot.ids_of(type_name, np.flatnonzero(is_linked))
    for object_id in snapshot.ids_of(type_name, unlinked[:_MOST_NAMED]):
        nearest = ", ".join(map(repr, nearest_ids(object_id, candidates)))
        hint = f" The nearest linked ids are {nearest}." if nearest else ""
        yield f"The labelled {type_name} {object_id!r} has no link, so its label reaches nothing.{hint}"
    if len(unlinked) > _MOST_NAMED:
        yield f"{len(unlinked) - _MOST_NAMED:,} more labelled objects of type {type_name!r} have no link."


def _is_linked(network: Network, type_name: str) -> Mask:
    return network.is_linked[network.rows[type_name]]
