"""Writes objects."""

import numpy as np
import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.networks.keys import make_keys
from hinlabel.networks.labels import existing_keys, set_labels
from hinlabel.networks.layout import NetworkData, detail_sheets, ids_sheet, keys_sheet
from hinlabel.networks.links import delete_links_of
from hinlabel.networks.schemas import Counts


def put_objects(data: NetworkData, type_name: str, rows: pl.DataFrame) -> Counts:
    """Create the objects that are new, and set the fields that are given. A field that is left out stays."""
    _check_dimensions(data, type_name, rows)
    _check_nesting(rows, data.limits.max_nesting)
    sheets = detail_sheets(type_name)
    objects = rows
    if rows["id"].n_unique() < len(rows):
        objects = rows.group_by("id", maintain_order=True).agg(pl.col(*sheets).drop_nulls().last())
    first_new_key = data.catalog.types[type_name].n_keys
    keys, n_created = make_keys(data, type_name, objects["id"])
    objects = objects.with_columns(key=keys).sort("key")
    changed_keys = []
    for field, sheet in sheets.items():
        given = objects.select("key", field).drop_nulls(field)
        before = data.sheets.put(sheet, given["key"], given[field])
        changed_keys.append(given["key"].filter(before.ne_missing(given[field])).to_numpy())
    n_changed = int(np.count_nonzero(np.unique(np.concatenate(changed_keys)) < first_new_key))
    return Counts(
        n_added=n_created,
        n_changed=n_changed,
        n_unchanged=len(objects) - n_created - n_changed,
        n_repeated=len(rows) - len(objects),
        n_objects_created=n_created,
    )


def delete_objects(data: NetworkData, type_name: str, ids: pl.Series) -> Counts:
    """Remove objects with their links and labels."""
    keys, counts = existing_keys(data, type_name, ids)
    delete_links_of(data, type_name, keys)
    set_labels(data, type_name, keys, None)
    for sheet in detail_sheets(type_name).values():
        data.sheets.put(sheet, keys, None)
    data.sheets.put(keys_sheet(type_name), data.sheets.put(ids_sheet(type_name), keys, None).sort(), None)
    entry = data.catalog.types[type_name]
    entry.n_objects -= len(keys)
    if entry.n_objects == 0:
        entry.n_dimensions = None
    return counts + Counts(n_removed=len(keys))


def _check_nesting(rows: pl.DataFrame, limit: int) -> None:
    """Only attributes are free to nest. Each round takes away their innermost pairs of brackets."""
    text = pl.col("attributes")
    deep = rows.filter(text.str.count_matches(r"[\[{]") > limit)
    brackets = deep.select("row", text.str.replace_all(r'"(?:[^"\\]|\\.)*"|[^\[\]{}"]+', ""))
    for _ in range(limit if len(deep) else 0):
        brackets = brackets.with_columns(text.str.replace_all(r"\[\]|\{\}", ""))
    for row in brackets.filter(text != "")["row"].head(1):
        raise InvalidDataError(f"The attributes in row {row} nest more than {limit} levels deep. Flatten them.")


def _check_dimensions(data: NetworkData, type_name: str, rows: pl.DataFrame) -> None:
    """All vectors of a type have one length, which can change only if all of them are replaced at once."""
    entry = data.catalog.add_type(type_name)
    given = rows.drop_nulls("vector")
    if given.is_empty():
        return
    n_dimensions = len(given["vector"][0])
    if entry.n_dimensions not in (None, n_dimensions):
        holders = data.sheets.read(detail_sheets(type_name)["vector"])["key"]
        if not data.sheets.values(ids_sheet(type_name), holders).is_in(given["id"].implode()).all():
            raise InvalidDataError(
                f"The vector in row {given['row'][0]} has {n_dimensions} numbers, but those of {type_name!r} have "
                f"{entry.n_dimensions}. To change the length, send all of the type's vectors in one write."
            )
    entry.n_dimensions = n_dimensions
