"""Turns ids into keys, the dense integers that stand for objects in storage."""

import numpy as np
import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.networks.coding import CodedIds
from hinlabel.networks.layout import NetworkData, ids_sheet, keys_sheet

MAX_OBJECTS_OF_A_TYPE = 2**31 - 1
_FEW_IDS = 10_000
_MOST_SCANNED_PER_ID = 2


def find_keys(data: NetworkData, type_name: str, ids: pl.Series) -> pl.Series:
    """Return the key of each id, or null where there is no such object."""
    return data.sheets.values(keys_sheet(type_name), ids)


def make_keys(data: NetworkData, type_name: str, ids: pl.Series) -> tuple[pl.Series, int]:
    """Return the keys of distinct ids and the number of objects created. New objects get keys in the ids' order."""
    entry = data.catalog.add_type(type_name)
    for long_id in ids.filter(ids.str.len_bytes() > data.limits.max_id_bytes).head(1):
        raise InvalidDataError(
            f"The id {long_id[:50]!r}... is longer than {data.limits.max_id_bytes:,} bytes. Shorten it."
        )
    keys = _find_distinct(data, type_name, ids)
    n_new = keys.null_count()
    if entry.n_keys + n_new > MAX_OBJECTS_OF_A_TYPE:
        raise TooLargeError(f"The type {type_name!r} cannot take more than {MAX_OBJECTS_OF_A_TYPE:,} objects.")
    if n_new:
        is_new = keys.is_null()
        new_ids, new_keys = (
            ids.filter(is_new),
            pl.Series(np.arange(entry.n_keys, entry.n_keys + n_new, dtype=np.uint32)),
        )
        order = new_ids.arg_sort()
        data.sheets.put(ids_sheet(type_name), new_keys, new_ids)
        data.sheets.put(keys_sheet(type_name), new_ids.gather(order), new_keys.gather(order))
        keys = keys.scatter(is_new.arg_true(), new_keys)
    entry.n_keys += n_new
    entry.n_objects += n_new
    return keys.rename("key"), n_new


def _find_distinct(data: NetworkData, type_name: str, ids: pl.Series) -> pl.Series:
    """As `find_keys`. A search wants many ids sorted, and if they are much of the type, a scan takes less time."""
    if len(ids) <= _FEW_IDS:
        return find_keys(data, type_name, ids)
    keys = pl.repeat(None, len(ids), dtype=pl.UInt32, eager=True)
    n_objects = data.catalog.types[type_name].n_objects
    if n_objects > _MOST_SCANNED_PER_ID * len(ids):
        order = ids.arg_sort()
        return keys.scatter(order, find_keys(data, type_name, ids.gather(order)))
    if n_objects == 0:
        return keys
    stored = data.sheets.read(ids_sheet(type_name))
    places = pl.Series(CodedIds.of(stored["value"], ids).codes[len(stored) :])
    return stored["key"].rechunk().gather(places.set(places >= len(stored), None))
