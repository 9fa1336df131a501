"""Turns ids into keys, the dense integers that stand for objects in storage."""

import numpy as np
import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.networks.layout import NetworkData, ids_sheet, keys_sheet

MAX_OBJECTS_OF_A_TYPE = 2**31 - 1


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
    order = ids.arg_sort().to_numpy()
    sorted_ids = ids.gather(order)
    found = find_keys(data, type_name, sorted_ids)
    n_new = found.null_count()
    if entry.n_keys + n_new > MAX_OBJECTS_OF_A_TYPE:
        raise TooLargeError(f"The type {type_name!r} cannot take more than {MAX_OBJECTS_OF_A_TYPE:,} objects.")
    keys, is_new = np.empty(len(ids), dtype=np.uint32), np.empty(len(ids), dtype=bool)
    keys[order], is_new[order] = found.fill_null(0).to_numpy(), found.is_null().to_numpy()
    keys[is_new] = np.arange(entry.n_keys, entry.n_keys + n_new)
    if n_new:
        data.sheets.put(ids_sheet(type_name), pl.Series(keys[is_new]), ids.filter(is_new))
        data.sheets.put(
            keys_sheet(type_name), sorted_ids.filter(found.is_null()), pl.Series(keys[order[is_new[order]]])
        )
    entry.n_keys += n_new
    entry.n_objects += n_new
    return pl.Series("key", keys), n_new
