"""The vectors and attributes of objects."""

import re
from collections.abc import Sequence

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats.tables.batch import Batch
from hinlabel.formats.tables.columns import Fields, listed
from hinlabel.formats.tables.numbers import NumberReader
from hinlabel.formats.tables.records import attribute_texts, vector_lists

_VECTOR = pl.List(pl.Float64())


def split_other_columns(batch: Batch, fields: Fields) -> tuple[list[pl.Series], list[pl.Series]]:
    """Those that make up the vector, and those that become attributes."""
    others = [column for column in batch.cells if column.name not in batch.columns.values()]
    parts = [column for column in others if fields.is_vector_column(column.name)]
    if fields.vector_columns is not None and not parts:
        raise InvalidDataError(
            f"No column matches vector_columns={fields.vector_columns!r}. The file has {listed(batch.cells.columns)}."
        )
    parts.sort(key=lambda column: _natural_order(column.name))
    return parts, [column for column in others if not fields.is_vector_column(column.name)]


def _natural_order(name: str) -> str:
    """``x2`` before ``x10``, so that files agree on the coordinates whatever the order of their columns."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def vectors(batch: Batch, parts: Sequence[pl.Series], numbers: NumberReader) -> pl.Series:
    """From a column for each coordinate, or else from the column ``vector``; null for an object without one."""
    if parts:
        return _joined(batch, parts, numbers)
    column = batch.column("vector")
    if column is None or column.null_count() == len(column):
        return pl.repeat(None, batch.cells.height, dtype=_VECTOR, eager=True)
    if column.dtype == pl.String:
        column = vector_lists(batch, column)
    if not isinstance(column.dtype, pl.List | pl.Array) or not column.dtype.inner.is_numeric():
        raise InvalidDataError(f"Column {column.name!r} holds {column.dtype}. It must hold lists of numbers.")
    column = column.cast(_VECTOR)
    is_finite = column.list.eval(pl.element().is_finite().fill_null(False)).list.all()
    batch.refuse(~is_finite | (column.list.len() == 0), column, "is not a list of finite numbers. Correct it.")
    return column


def _joined(batch: Batch, parts: Sequence[pl.Series], numbers: NumberReader) -> pl.Series:
    coordinates = pl.DataFrame(numbers.read(batch, parts))
    has_vector = coordinates.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    for column in coordinates:
        if column.has_nulls():
            batch.refuse(column.is_null() & has_vector, column, "is empty. A vector needs all of its numbers.")
    return coordinates.select(pl.when(has_vector).then(pl.concat_arr(pl.all()).cast(_VECTOR))).to_series()


def attributes(batch: Batch, others: Sequence[pl.Series]) -> pl.Series:
    """The column ``attributes`` and the filled cells of the other columns, as the text of one JSON object."""
    given = batch.column("attributes")
    members = [_members(column) for column in others if column.null_count() < len(column)]
    if given is not None and given.null_count() < len(given):
        text = given.struct.json_encode().set(given.is_null(), None) if given.dtype == pl.Struct else given
        if text.dtype != pl.String:
            raise InvalidDataError(f"Column {given.name!r} holds {given.dtype}. It must hold JSON objects.")
        members.insert(0, attribute_texts(batch, text).str.slice(1).str.head(-1))
    if not members:
        return pl.repeat(None, batch.cells.height, dtype=pl.String, eager=True)
    frame = pl.DataFrame({str(place): column for place, column in enumerate(members)})
    joined = pl.concat_str(pl.all(), separator=",", ignore_nulls=True).str.strip_chars_start(",")
    return frame.select(pl.when(pl.any_horizontal(pl.all().is_not_null())).then("{" + joined + "}")).to_series()


def _members(column: pl.Series) -> pl.Series:
    """``"name":value`` for each cell that is not empty."""
    try:
        text = column.to_frame().to_struct().struct.json_encode()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InvalidDataError(f"Column {column.name!r} holds {column.dtype}, which JSON cannot. Remove it.") from None
    return text.str.slice(1).str.head(-1).set(column.is_null(), None)
