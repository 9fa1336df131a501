"""Warnings about signs that the input was not what the user meant."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import polars as pl

from hinlabel.formats.nearest import nearest_ids
from hinlabel.methods.diagnostics import Diagnostics
from hinlabel.networks.snapshot import Snapshot
from hinlabel_core import NO_LABEL, Network
from hinlabel_core.arrays import Mask

_MOST_NAMED = 5


def label_warnings(snapshot: Snapshot, diagnostics: Diagnostics) -> Iterator[str]:
    team = snapshot.network.team
    for type_name in snapshot.labels:
        if type_name in diagnostics.types:
            yield from _unlinked_labels(snapshot, type_name)
    n_unreached = sum(counts.statuses["unreached"] for counts in diagnostics.types.values())
    if n_unreached:
        yield f"Objects with no path to a known label, and so with no class: {n_unreached:,}."
        for name in diagnostics.types:
            if snapshot.data.catalog.types[name].n_dimensions and not team.any(_is_linked(snapshot.network, name)):
                yield f"The objects of {name!r} have vectors but no links. Join them into a relation with from-vectors."
    if len(snapshot.classes) == 1:
        yield f"Only the class {snapshot.classes[0]!r} is known, so every reached object has it."


def _unlinked_labels(snapshot: Snapshot, type_name: str) -> Iterator[str]:
    """A label on an object without links spreads nowhere. Most often its id is spelt otherwise in the links."""
    is_linked, team = _is_linked(snapshot.network, type_name), snapshot.network.team
    unlinked = np.flatnonzero((snapshot.labels[type_name] != NO_LABEL) & ~is_linked)
    if (n_unlinked := team.total(len(unlinked))) == 0:
        return
    candidates = snapshot.ids_of(type_name, np.flatnonzero(is_linked))
    named = chain(*team.gathered(snapshot.ids_of(type_name, unlinked[:_MOST_NAMED]).to_list()))
    for object_id in islice(named, _MOST_NAMED):
        shortlist = pl.Series(chain(*team.gathered(nearest_ids(object_id, candidates))), dtype=pl.String)
        nearest = ", ".join(map(repr, nearest_ids(object_id, shortlist)))
        hint = f" The nearest linked ids are {nearest}." if nearest else ""
        yield f"The labelled {type_name} {object_id!r} has no link, so its label reaches nothing.{hint}"
    if n_unlinked > _MOST_NAMED:
        yield f"{n_unlinked - _MOST_NAMED:,} more labelled objects of type {type_name!r} have no link."


def _is_linked(network: Network, type_name: str) -> Mask:
    return network.is_linked[network.rows[type_name]]
