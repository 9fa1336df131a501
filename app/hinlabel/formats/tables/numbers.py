"""Numbers as spreadsheets of any country write them."""

from collections.abc import Sequence

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats.tables.batch import Batch

_EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WRITTEN_WITH = {
    ".": r"^[+-]?(\d*|[1-9]\d{0,2}([, '’]\d{3})+)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d*)?([eE][+-]?\d+)?$",
}


class NumberReader:
    """Reads the numbers of one file, and remembers its decimal mark.

    ``1,234`` has two readings. It follows the file's other numbers, and is refused if none settles it.
    """

    def __init__(self) -> None:
        self._mark: str | None = None

    def read(self, batch: Batch, columns: Sequence[pl.Series]) -> list[pl.Series]:
        """Finite floats, and null for an empty cell."""
        texts = [column for column in columns if column.dtype == pl.String]
        if texts and self._mark is None:
            self._mark = _decimal_mark(pl.concat(texts))
        return [self._finite(batch, column) for column in columns]

    def _finite(self, batch: Batch, column: pl.Series) -> pl.Series:
        if column.dtype == pl.String:
            numbers = self._parse(batch, column)
        elif column.dtype.is_numeric() or column.dtype in (pl.Null, pl.Boolean):
            numbers = column.cast(pl.Float64)
        else:
            raise InvalidDataError(f"Column {column.name!r} holds {column.dtype}. It must hold numbers.")
        batch.refuse(~numbers.is_finite(), column, "is not a finite number. Correct it, or remove the row.")
        return numbers

    def _parse(self, batch: Batch, column: pl.Series) -> pl.Series:
        numbers = column.cast(pl.Float64, strict=False)
        if self._mark != "," and numbers.null_count() == column.null_count():
            return numbers
        if self._mark != ".":
            # Among decimal commas, 1.234 may be the one number that a spreadsheet or a program wrote.
            doubtful = column.str.contains(_EITHER_WAY) & column.str.contains("." if self._mark else ",", literal=True)
            batch.refuse(doubtful, column, "has a decimal or a thousands mark. Leave out the latter, or add a last 0.")
        mark = self._mark or "."
        bare = column.str.replace_all(rf"[^\d{mark}eE+-]", "").str.replace(",", ".", literal=True)
        numbers = bare.cast(pl.Float64, strict=False)
        bad = (column != "") & (numbers.is_null() | ~column.str.contains(_WRITTEN_WITH[mark]))
        batch.refuse(bad, column, f"is not a finite number. Write one such as 1{mark}5, with one decimal mark a file.")
        return numbers


def _decimal_mark(cells: pl.Series) -> str | None:
    """The mark of the first number that can be read in only one way."""
    marked = cells.filter(cells.str.contains_any([".", ","]))
    for sample in (marked.head(100), marked):
        clear = sample.filter(~sample.str.contains(_EITHER_WAY))
        point, comma = (clear.str.contains(_WRITTEN_WITH[mark]) for mark in ".,")
        if (point != comma).any():
            return "." if point.filter(point != comma)[0] else ","
    return None
