"""Writes links."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hinlabel.errors import InvalidDataError
from hinlabel.formats.contents import Links
from hinlabel.networks.coding import CodedIds, IdCoder
from hinlabel.networks.counting import count_changes
from hinlabel.networks.keys import find_keys, make_keys
from hinlabel.networks.layout import NetworkData, link_ends, link_keys, links_sheet
from hinlabel.networks.schemas import Counts, OnRepeat

_NO_KEY = 2**32 - 1
_FEW_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class CodedLinks:
    """A whole upload of links, with each distinct id held once. It takes 8 bytes a link, or 16 with weights."""

    source_type: str
    target_type: str
    sources: CodedIds
    targets: CodedIds
    weights: NDArray[np.float64] | None
    """None if every weight is 1."""
    creates_objects: bool

    @classmethod
    def read(cls, links: Links) -> "CodedLinks":
        """Read all the batches. This is the slow part of a write, and needs nothing of the network."""
        sources, targets = IdCoder(), IdCoder()
        weights = []
        for batch in _read_ahead(links.batches):
            sources.add(batch["source"])
            targets.add(batch["target"])
            is_plain = (batch["weight"] == 1).all()
            weights.append((len(batch), None if is_plain else batch["weight"].to_numpy()))
        joined = None
        if any(part is not None for _, part in weights):
            joined = np.concatenate([np.ones(n_rows) if part is None else part for n_rows, part in weights])
        ends = sources.finish(), targets.finish()
        return cls(links.source_type, links.target_type, *ends, joined, links.creates_objects)


def put_links(data: NetworkData, relation: str, links: CodedLinks, *, on_repeat: OnRepeat = "replace") -> Counts:
    """Set each link's weight, where 0 removes the link. Of repeated rows the last counts, or else their sum."""
    data.catalog.add_relation(relation, links.source_type, links.target_type)
    keys, weights, counts = _keyed(data, relation, links, creates_objects=links.creates_objects)
    n_rows = len(keys)
    keys, weights = _without_repeats(keys, weights, on_repeat)
    values = pl.Series(weights)
    if not weights.all():
        values = values.set(values == 0, None)
    return counts + set_links(data, relation, pl.Series(keys), values) + Counts(n_repeated=n_rows - len(keys))


def delete_links(data: NetworkData, relation: str, links: CodedLinks) -> Counts:
    data.catalog.relation_entry(relation)
    data.catalog.add_relation(relation, links.source_type, links.target_type)
    keys, _, counts = _keyed(data, relation, links, creates_objects=False)
    distinct = pl.Series(keys).unique().sort()
    return counts + set_links(data, relation, distinct, None) + Counts(n_repeated=len(keys) - len(distinct))


def delete_relation(data: NetworkData, relation: str) -> Counts:
    """Remove a relation with all its links. Its objects stay."""
    data.catalog.relation_entry(relation)
    counts = set_links(data, relation, data.sheets.read(links_sheet(relation))["key"], None)
    del data.catalog.relations[relation]
    return counts


def delete_links_of(data: NetworkData, type_name: str, keys: pl.Series) -> None:
    """Remove every link of some objects. Links are ordered by source only, so this reads their relations whole."""
    is_doomed = np.zeros(data.catalog.types[type_name].n_keys, dtype=bool)
    is_doomed[keys.to_numpy()] = True
    for relation, entry in data.catalog.relations.items():
        sides = [side for side, name in enumerate((entry.source_type, entry.target_type)) if name == type_name]
        if sides and len(keys):
            doomed = []
            for rows in data.sheets.scan(links_sheet(relation)):
                ends = link_ends(rows["key"])
                doomed.append(rows["key"].filter(np.any([is_doomed[ends[side]] for side in sides], axis=0)))
            set_links(data, relation, pl.concat(doomed), None)


def set_links(data: NetworkData, relation: str, keys: pl.Series, weights: pl.Series | None) -> Counts:
    counts = count_changes(data.sheets.put(links_sheet(relation), keys, weights), weights)
    data.catalog.relations[relation].n_links += counts.n_added - counts.n_removed
    return counts


def _read_ahead(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Read the next batch on a thread while the caller works on a large one."""
    remaining = iter(batches)
    batch = next(remaining, None)
    with ThreadPoolExecutor(1) as reader:
        while batch is not None:
            ahead = reader.submit(lambda: next(remaining, None)) if len(batch) > _FEW_ROWS else None
            yield batch
            batch = ahead.result() if ahead else next(remaining, None)


def _keyed(
    data: NetworkData, relation: str, links: CodedLinks, *, creates_objects: bool
) -> tuple[NDArray[np.uint64], NDArray[np.float64] | None, Counts]:
    """Return the link keys and weights of the rows that count: those between two different, existing objects."""
    is_within_type = links.source_type == links.target_type
    if is_within_type:
        both = CodedIds.of(links.sources.distinct, links.targets.distinct)
        found, n_created = _keys_of(data, links.source_type, both.distinct, creates_objects)
        sources, targets = np.split(found[both.codes], [len(links.sources.distinct)])
    else:
        sources, n_sources = _keys_of(data, links.source_type, links.sources.distinct, creates_objects)
        targets, n_targets = _keys_of(data, links.target_type, links.targets.distinct, creates_objects)
        n_created = n_sources + n_targets
    sources, targets = sources[links.sources.codes], targets[links.targets.codes]
    if data.catalog.relations[relation].source_type != links.source_type:
        sources, targets = targets, sources
    keys, weights = link_keys(sources, targets, is_within_type=is_within_type), links.weights
    is_ignored = (sources == _NO_KEY) | (targets == _NO_KEY) | (is_within_type and sources == targets)
    if n_ignored := int(np.count_nonzero(is_ignored)):
        keys, weights = keys[~is_ignored], None if weights is None else weights[~is_ignored]
    return keys, weights, Counts(n_ignored=n_ignored, n_objects_created=n_created)


def _keys_of(data: NetworkData, type_name: str, ids: pl.Series, creates: bool) -> tuple[NDArray[np.uint32], int]:
    keys, n_created = make_keys(data, type_name, ids) if creates else (find_keys(data, type_name, ids), 0)
    return keys.fill_null(_NO_KEY).to_numpy(), n_created


def _without_repeats(
    keys: NDArray[np.uint64], weights: NDArray[np.float64] | None, on_repeat: OnRepeat
) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
    """Sort by key, in place where the weights allow, and leave one weight for each."""
    if weights is None:
        keys.sort()
        weights = np.ones(len(keys))
    else:
        rows = pl.DataFrame({"key": keys, "weight": weights}).sort("key", maintain_order=True)
        keys, weights = rows["key"].to_numpy(), rows["weight"].to_numpy()
    is_last = np.append(keys[:-1] != keys[1:], True)[: len(keys)]
    if is_last.all():
        return keys, weights
    if on_repeat == "replace":
        return keys[is_last], weights[is_last]
    with np.errstate(over="ignore"):
        sums = np.add.reduceat(weights, np.flatnonzero(np.roll(is_last, 1)))
    if np.isinf(sums).any():
        raise InvalidDataError("The weights of a repeated link add up to more than 1.8e308. Scale the weights down.")
    return keys[is_last], sums
