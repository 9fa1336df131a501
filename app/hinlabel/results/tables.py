"""The tables of a result: how they are laid out as sheets, and how their rows are shown.

A classifier's table has the columns ``key``, ``label`` (a class number), ``status`` (a place in ``STATUSES``),
``confidence``, and the arrays ``confidences`` and ``scores``. A spectral one has ``key``, ``vector``,
``cluster``, ``component`` and ``label``. These are part of the storage format.
"""

import numpy as np
import polars as pl

from hinlabel.methods.diagnostics import STATUSES
from hinlabel.networks.layout import NetworkData, detail_sheets, ids_sheet
from hinlabel.sheets import Sheet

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
    names = {
        "id": data.sheets.values(ids_sheet(type_name), rows["key"]),
        "name": data.sheets.values(detail_sheets(type_name)["name"], rows["key"]),
    }
    return pl.DataFrame(names | named_columns(classes, rows))


def named_columns(classes: list[str], rows: pl.DataFrame) -> dict[str, pl.Series]:
    """The columns after the key, with the names of classes and statuses."""
    columns = {column.name: column for column in rows.get_columns()[1:]}
    if "label" in columns:
        columns["label"] = pl.Series(classes, dtype=pl.String)[rows["label"].cast(pl.UInt32)]
    if "scores" in columns:
        columns["status"] = pl.Series(STATUSES)[rows["status"].cast(pl.UInt32)]
        columns["scores"] = _by_class(rows["scores"], classes)
        columns["confidences"] = _by_class(rows["confidences"], classes)
        if rows["confidence"].has_nulls():
            places = np.arange(len(rows), dtype=np.uint32)
            columns["confidences"] = columns["confidences"][pl.Series(places).set(rows["confidence"].is_null(), None)]
    return columns


def _by_class(arrays: pl.Series, classes: list[str]) -> pl.Series:
    """Not ``arr.to_struct``, which is a query: it would wait for Polars' threads while an import keeps them busy."""
    table = np.ascontiguousarray(arrays.to_numpy().reshape(len(arrays), len(classes)).T)
    return pl.DataFrame([pl.Series(name, column) for name, column in zip(classes, table, strict=True)]).to_struct()
