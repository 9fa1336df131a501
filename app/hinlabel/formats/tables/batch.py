"""Rows as a format's module hands them over, and the checks on their text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats.contents import MAX_ID_BYTES
from hinlabel.formats.tables.columns import shown

_LARGEST_EXACT = {pl.Float64(): 2**53, pl.Float32(): 2**24}


@dataclass(frozen=True)
class Batch:
    cells: pl.DataFrame
    columns: Mapping[str, str]
    """The column of `cells` that holds each field."""
    header: Sequence[str] | None
    first_row: int = 1
    lines: pl.Series | None = None
    """Where each row starts in a text file or a sheet."""
    may_hold_nul: bool = True

    @property
    def rows(self) -> pl.Series:
        return pl.int_range(self.first_row, self.first_row + self.cells.height, dtype=pl.UInt32, eager=True)

    def column(self, field: str) -> pl.Series | None:
        return self.cells.get_column(self.columns[field]) if field in self.columns else None

    def place(self, index: int) -> str:
        return place(self.first_row + index, None if self.lines is None else self.lines[index])

    def error(self, index: int, column: str, value: object, problem: str) -> InvalidDataError:
        return cell_error(self.place(index), column, value, problem)

    def refuse(self, bad: pl.Series, column: pl.Series, problem: str) -> None:
        """Raise for the first row in which `bad` is true."""
        if bad.any():
            index = bad.arg_true()[0]
            raise self.error(index, column.name, column.slice(index, 1).to_list()[0], problem)


def place(row: int, line: int | None) -> str:
    return f"row {row}" if line is None else f"row {row} (line {line})"


def cell_error(where: str, column: str, value: object, problem: str) -> InvalidDataError:
    subject = "the value" if value is None else shown(value)
    return InvalidDataError(f"In {where}, column {column!r}: {subject} {problem}")


def ids(batch: Batch, field: str) -> pl.Series:
    column = keys(batch, field)
    batch.refuse(column.is_null(), column, "is empty. Give the id, or remove the row.")
    return column


def keys(batch: Batch, field: str) -> pl.Series:
    """Ids or classes; null where empty."""
    column = texts(batch, field)
    batch.refuse(column.str.len_bytes() > MAX_ID_BYTES, column, f"is longer than {MAX_ID_BYTES:,} bytes. Shorten it.")
    empty = column == ""
    return column.set(empty, None) if empty.any() else column


def texts(batch: Batch, field: str) -> pl.Series:
    column = batch.column(field)
    if column is None:
        return pl.repeat(None, batch.cells.height, dtype=pl.String, eager=True)
    if column.dtype.is_float():
        column = _whole_numbers(batch, column.fill_nan(None))
    try:
        column = column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InvalidDataError(f"Column {column.name!r} holds {column.dtype}. It must be text or integers.") from None
    if batch.may_hold_nul:
        batch.refuse(column.str.contains("\0", literal=True), column, "has a NUL character. Remove it.")
    return column


def _whole_numbers(batch: Batch, column: pl.Series) -> pl.Series:
    """Undo what pandas does to a column of integers with a gap in it."""
    inexact = (column != column.floor()) | (column.abs() >= _LARGEST_EXACT.get(column.dtype, 2**11))  # type: ignore[call-overload]
    batch.refuse(inexact, column, "is a floating-point number. Save the column as text or integers.")
    return column.cast(pl.Int64)
