"""Checked tables of links, labels, objects and ids. The rules here hold for every format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError, UnsupportedMediaTypeError
from hinlabel.formats import media
from hinlabel.formats.contents import LABEL_SCHEMA, LINK_SCHEMA, OBJECT_SCHEMA
from hinlabel.formats.tables import objects
from hinlabel.formats.tables.batch import Batch, ids, keys, place, texts
from hinlabel.formats.tables.columnar import read_arrow, read_parquet
from hinlabel.formats.tables.columns import Fields, id_fields, label_fields, link_fields, object_fields, shown
from hinlabel.formats.tables.delimited import read_delimited
from hinlabel.formats.tables.headers import UnclearHeaderError
from hinlabel.formats.tables.numbers import NumberReader
from hinlabel.formats.tables.records import batch_of_rows, read_json, read_ndjson
from hinlabel.formats.tables.workbooks import read_workbook
from hinlabel.formats.upload import Upload

MAX_LINK_ROWS = 1_000_000_000
MAX_OBJECT_ROWS = 50_000_000
"""Of objects, labels or ids, which are held in memory whole."""

_READERS: dict[str, Callable[[Upload, Fields], Iterator[Batch]]] = {
    media.JSON: read_json,
    media.CSV: read_delimited,
    media.TSV: read_delimited,
    media.TEXT: read_delimited,
    media.NDJSON: read_ndjson,
    media.PARQUET: read_parquet,
    media.ARROW: read_arrow,
    media.ARROW_STREAM: read_arrow,
    media.XLSX: read_workbook,
}


def read_links(
    upload: Upload, source_type: str, target_type: str, *, with_weights: bool = True
) -> Iterator[pl.DataFrame]:
    """Batches of `LINK_SCHEMA`, at least one. A bad row raises when its batch is reached.

    A weight is 1 where it is absent or empty, and everywhere without `with_weights`.
    """
    numbers = NumberReader()
    batches = _batches(upload, link_fields(source_type, target_type, with_weights=with_weights))
    return (_links(batch, numbers) for batch in batches)


def read_labels(upload: Upload, type_name: str) -> pl.DataFrame:
    """A table of `LABEL_SCHEMA`, in which all rows of one object have the same label."""
    return _labels(_batches(upload, label_fields(type_name)))


def read_objects(upload: Upload, type_name: str, *, vector_columns: str | None = None) -> pl.DataFrame:
    """A table of `OBJECT_SCHEMA`. Columns that match the glob `vector_columns` make up the vector, in name order."""
    fields = object_fields(type_name, vector_columns=vector_columns)
    return _objects(_batches(upload, fields), fields)


def read_ids(upload: Upload, type_name: str) -> pl.DataFrame:
    """A table of ``row`` and ``id``."""
    batches = _batches(upload, id_fields(type_name))
    return pl.concat(pl.DataFrame({"row": batch.rows, "id": ids(batch, "id")}) for batch in batches)


def link_columns(upload: Upload) -> list[str] | None:
    """The names in a link file's header; None if it has none, or if only the types could tell."""
    try:
        header = next(_batches(upload, link_fields(with_weights=False))).header
    except UnclearHeaderError:
        return None
    return [name for name in header if name] if header else None


def links_from_rows(rows: list[dict[str, Any]]) -> pl.DataFrame:
    """As `read_links`, for JSON that is already parsed."""
    return _links(batch_of_rows(rows, link_fields()), NumberReader())


def labels_from_rows(rows: list[dict[str, Any]]) -> pl.DataFrame:
    """As `read_labels`, for JSON that is already parsed."""
    return _labels([batch_of_rows(rows, label_fields())])


def objects_from_rows(rows: list[dict[str, Any]]) -> pl.DataFrame:
    """As `read_objects`, for JSON that is already parsed."""
    return _objects([batch_of_rows(rows, object_fields())], object_fields())


def _batches(upload: Upload, fields: Fields) -> Iterator[Batch]:
    media_type = media.ALIASES.get(upload.media_type, upload.media_type)
    if media_type not in _READERS:
        problem = f"A table cannot be read as {shown(media_type)}" if media_type else "The body has no media type"
        raise UnsupportedMediaTypeError(f"{problem}. Set Content-Type to one of {', '.join(_READERS)}.")
    batches = _READERS[media_type](replace(upload, media_type=media_type), fields)
    return _limited(batches, MAX_LINK_ROWS if fields.is_links else MAX_OBJECT_ROWS)


def _limited(batches: Iterable[Batch], max_rows: int) -> Iterator[Batch]:
    for batch in batches:
        if batch.first_row - 1 + batch.cells.height > max_rows:
            raise TooLargeError(f"The file has over {max_rows:,} rows. Send it in parts.")
        yield batch


def _links(batch: Batch, numbers: NumberReader) -> pl.DataFrame:
    ends = {"source": ids(batch, "source"), "target": ids(batch, "target")}
    weights = pl.repeat(1.0, batch.cells.height, eager=True)
    if (column := batch.column("weight")) is not None:
        weights = numbers.read(batch, [column])[0].fill_null(1.0)
        batch.refuse(weights < 0, column, "is negative. A weight is 0 or more.")
    return pl.DataFrame({"row": batch.rows, **ends, "weight": weights}, schema=LINK_SCHEMA)


def _with_lines(batch: Batch, columns: dict[str, pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({"row": batch.rows, **columns}).with_columns(line=batch.lines)


def _labels(batches: Iterable[Batch]) -> pl.DataFrame:
    table = pl.concat(_with_lines(batch, {"id": ids(batch, "id"), "label": keys(batch, "label")}) for batch in batches)
    if table.get_column("id").n_unique() < table.height:
        table = table.with_columns(first_label=pl.col("label").drop_nulls().first().over("id"))
        _refuse_two_classes(table)
        table = table.with_columns(label="first_label")
    return table.select(LABEL_SCHEMA.names())


def _refuse_two_classes(table: pl.DataFrame) -> None:
    for second in table.filter(pl.col("label") != pl.col("first_label")).head(1).iter_rows(named=True):
        first = table.filter(pl.col("id") == second["id"], pl.col("label").is_not_null()).row(0, named=True)
        raise InvalidDataError(
            f"The object {shown(first['id'])} has the class {shown(first['label'])} in {_place(first)} and "
            f"{shown(second['label'])} in {_place(second)}. An object has one class; remove one of the rows."
        )


def _objects(batches: Iterable[Batch], fields: Fields) -> pl.DataFrame:
    numbers = NumberReader()
    table = pl.concat(_object_batch(batch, fields, numbers) for batch in batches)
    sized = table.select("row", "line", length=pl.col("vector").list.len()).drop_nulls("length")
    for odd in sized.filter(pl.col("length") != pl.col("length").first()).head(1).iter_rows(named=True):
        first = sized.row(0, named=True)
        raise InvalidDataError(
            f"The vector has {first['length']} numbers in {_place(first)} and {odd['length']} in {_place(odd)}. "
            "Give all vectors the same length."
        )
    return table.select(OBJECT_SCHEMA.names())


def _object_batch(batch: Batch, fields: Fields, numbers: NumberReader) -> pl.DataFrame:
    parts, others = objects.split_other_columns(batch, fields)
    columns = {
        "id": ids(batch, "id"),
        "name": texts(batch, "name"),
        "attributes": objects.attributes(batch, others),
        "vector": objects.vectors(batch, parts, numbers),
    }
    return _with_lines(batch, columns)


def _place(row: dict[str, Any]) -> str:
    return place(row["row"], row["line"])
