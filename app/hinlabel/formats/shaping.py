"""Brings the frames of bibliographies and graphs into the shape of `contents`."""

import polars as pl

from hinlabel.formats.contents import LINK_SCHEMA, OBJECT_SCHEMA


def object_table(rows: pl.DataFrame) -> pl.DataFrame:
    """Columns that `rows` lacks are null."""
    return rows.select(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in OBJECT_SCHEMA.items()
    )


def link_table(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(pl.col(name).cast(dtype) for name, dtype in LINK_SCHEMA.items())
