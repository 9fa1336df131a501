"""The tables of a result: how they are laid out as sheets, and how their rows are shown.

A classifier's table has the columns ``key``, ``label`` (a class number), ``status`` (a place in ``STATUSES``),
``confidence``, and the arrays ``confidences`` and ``scores``. A spectral one has ``key``, ``vector``,
``cluster``, ``component`` and ``label``. These are part of the storage format.
"""

from functools import lru_cache

import numpy as np
import polars as pl

from hinlabel.methods.diagnostics import STATUSES
from hinlabel.networks.layout import NetworkData, detail_sheets, ids_sheet
from hinlabel.sheets import Sheet, side_by_side

_KEYED = pl.Schema({"key": pl.UInt32()})


def result_sheet(run_id: int, type_name: str) -> Sheet:
    """Its columns after the key depend on the method. Floats do not compress, so no time is spent on trying."""
    return Sheet(f"results/{run_id}/{type_name}", _KEYED, segment_rows=4096, is_compressed=False)


def ranking_sheet(run_id: int, type_name: str) -> Sheet:
    """From an object's place by confidence to its key (``object``), with the columns that filters look at."""
    return Sheet(f"rankings/{run_id}/{type_name}", _KEYED, segment_rows=16384, is_compressed=False)


def digest_sheet(run_id: int, name: str) -> Sheet:
    """One of the tables that ``insights.digest`` describes."""
    return Sheet(f"digests/{run_id}/{name}", _KEYED, segment_rows=8192, is_compressed=False)


def present(data: NetworkData, type_name: str, classes: list[str], rows: pl.DataFrame) -> pl.DataFrame:
    """Turn stored rows into the items that callers see, with names in place of numbers."""
    keys = rows.get_column("key")
    names = {name: data.sheets.values(sheet, keys) for name, sheet in _naming_sheets(type_name).items()}
    columns = names | named_columns(classes, rows)
    return side_by_side([column if column.name == name else column.alias(name) for name, column in columns.items()])


def named_columns(classes: list[str], rows: pl.DataFrame) -> dict[str, pl.Series]:
    """The columns after the key, with the names of classes and statuses."""
    columns = {column.name: column for column in rows.get_columns()[1:]}
    if "label" in columns:
        columns["label"] = _texts(tuple(classes))[columns["label"].cast(pl.UInt32)]
    if "scores" in columns:
        columns["status"] = _texts(STATUSES)[columns["status"].cast(pl.UInt32)]
        columns["scores"] = _by_class(columns["scores"], classes)
        columns["confidences"] = _by_class(columns["confidences"], classes)
        if columns["confidence"].has_nulls():
            places = np.arange(len(rows), dtype=np.uint32)
            columns["confidences"] = columns["confidences"][pl.Series(places).set(rows["confidence"].is_null(), None)]
    return columns


@lru_cache
def _naming_sheets(type_name: str) -> dict[str, Sheet]:
    return {"id": ids_sheet(type_name), "name": detail_sheets(type_name)["name"]}


@lru_cache(maxsize=16)
def _texts(names: tuple[str, ...]) -> pl.Series:
    return pl.Series(names, dtype=pl.String)


def _by_class(arrays: pl.Series, classes: list[str]) -> pl.Series:
    """Not ``arr.to_struct``, which is a query: it would wait for Polars' threads while an import keeps them busy."""
    n_rows = len(arrays)
    cells = pl.Series(arrays.to_numpy().reshape(n_rows, len(classes)).ravel("F"))
    fields = [cells.slice(number * n_rows, n_rows).alias(name) for number, name in enumerate(classes)]
    return side_by_side(fields).to_struct()
