"""Writes known labels."""

from collections import Counter

import polars as pl

from hinlabel.networks.counting import count_changes
from hinlabel.networks.keys import find_keys, make_keys
from hinlabel.networks.layout import NetworkData, labels_sheet
from hinlabel.networks.schemas import Counts


def put_labels(data: NetworkData, type_name: str, rows: pl.DataFrame) -> Counts:
    """Set each object's label. One whose rows all have an empty label becomes unlabelled."""
    labels = rows.group_by("id", maintain_order=True).agg(pl.col("label").drop_nulls().last())
    keys, n_created = make_keys(data, type_name, labels["id"])
    labels = labels.with_columns(key=keys).sort("key")
    counts = set_labels(data, type_name, labels["key"], labels["label"])
    return counts + Counts(n_repeated=len(rows) - len(labels), n_objects_created=n_created)


def delete_labels(data: NetworkData, type_name: str, ids: pl.Series) -> Counts:
    keys, counts = existing_keys(data, type_name, ids)
    return counts + set_labels(data, type_name, keys, None)


def existing_keys(data: NetworkData, type_name: str, ids: pl.Series) -> tuple[pl.Series, Counts]:
    """Return the sorted keys of those ids that exist, and count the rest as repeated or ignored."""
    data.catalog.type_entry(type_name)
    keys = find_keys(data, type_name, ids.unique())
    return keys.drop_nulls().sort(), Counts(n_repeated=len(ids) - len(keys), n_ignored=keys.null_count())


def set_labels(data: NetworkData, type_name: str, keys: pl.Series, labels: pl.Series | None) -> Counts:
    before = data.sheets.put(labels_sheet(type_name), keys, labels)
    gained = Counter[str]() if labels is None else _tally(labels)
    data.catalog.recount_classes(type_name, lost=_tally(before), gained=gained, limit=data.limits.max_classes)
    return count_changes(before, labels)


def _tally(labels: pl.Series) -> Counter[str]:
    return Counter(dict(labels.drop_nulls().value_counts().sort(labels.name).iter_rows()))
