"""What text files and spreadsheets share: cells that a person typed, under a header that may be missing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.formats.tables.batch import Batch
from hinlabel.formats.tables.columns import Fields, Header, distinct, listed
from hinlabel.formats.tables.headers import Row, find_header, without_comments

MAX_COLUMNS = 16_384
BLANKS = " \t\n\r\x0b\x0c\xa0\u2003\u2009\u200b\u202f\u3000\ufeff"
"""Dropped from both ends of a cell."""


@dataclass(frozen=True)
class Layout:
    n_lines_above: int
    """Of titles, comments and the header."""
    header: Sequence[str] | None
    names: Sequence[str]
    columns: Mapping[str, str]
    is_stated: bool
    """Whether the caller said if there is a header."""

    def batch(self, cells: pl.DataFrame, lines: pl.Series, first_row: int) -> Batch:
        """The rows that are not empty, of cells that `tidy` has seen."""
        if cells.to_series(0).has_nulls():
            filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            cells, lines = cells.filter(filled), lines.filter(filled)
        cells.columns = list(self.names)
        batch = Batch(cells, self.columns, self.header, first_row, lines)
        if self.header is not None and not self.is_stated:
            first, *others = (cells.get_column(name) for name in list(self.columns.values())[:2])
            repeated = first == self.header[self.names.index(first.name)]
            for column in others:
                repeated &= column == self.header[self.names.index(column.name)]
            batch.refuse(repeated, first, "repeats the header. Remove the row, or pass `header=true` if it is data.")
        return batch


def find_layout(rows: Sequence[Row], fields: Fields, *, stated: bool | None, is_edge_list: bool = False) -> Layout:
    if not rows:
        raise InvalidDataError("The file is empty. Check the export that made it.")
    if max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise TooLargeError(f"The file has over {MAX_COLUMNS:,} columns. Remove some, or send Parquet.")
    header = find_header(rows, fields, stated=stated, is_edge_list=is_edge_list)
    if header is None:
        return _layout_by_place(rows, fields, stated)
    names = distinct(header.cells)
    columns = {field: names[place] for field, place in Header(header.cells, fields).places().items()}
    return Layout(header.last_line, header.cells, names, columns, stated is not None)


def _layout_by_place(rows: Sequence[Row], fields: Fields, stated: bool | None) -> Layout:
    data = without_comments(rows)
    order = (*fields.required, *fields.unnamed)
    cells = data[0].cells if data else order
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in data), default=0)
    # Past a link's ends comes a number, which shows up a name that was split. Other tables have no such check.
    if stated is None and not fields.is_links and any(cells[margin + len(order) :]):
        raise InvalidDataError(
            f"The file has no header, and line {data[0].line} ({listed(cells)}) has cells beyond {listed(order)}. Add "
            "a header, put quotes around a value that holds the separator, or pass `header=false` to ignore the rest."
        )
    names = distinct([*[""] * margin, *order, *[""] * (len(cells) - margin - len(order))])
    columns = {field: field for field in order if field not in fields.ignored}
    return Layout(data[0].line - 1 if data else rows[-1].last_line, None, names, columns, stated is not None)


def tidy(cell: pl.Expr, *, is_ascii: bool = False) -> pl.Expr:
    """Drop the differences that a person cannot see: outer blanks, no-break spaces and how accents are composed."""
    if not is_ascii:
        cell = cell.str.replace_all("[\xa0\u202f]", " ").str.normalize("NFC")
    cell = cell.str.strip_chars(None if is_ascii else BLANKS)  # In ASCII they are just the usual white space.
    return pl.when(cell != "").then(cell)
