"""CSV, TSV and whitespace edge lists, parsed by Polars a block of lines at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TextIO

import numpy as np
import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.formats.escaping import unescape_formula
from hinlabel.formats.tables.batch import Batch, place
from hinlabel.formats.tables.columns import Fields, shown
from hinlabel.formats.tables.dialects import SPACE, read_top
from hinlabel.formats.tables.grids import BLANKS, Layout, find_layout, tidy
from hinlabel.formats.upload import Upload

BLOCK_CHARS = 8 * 2**20
"""Small enough for the next block to use the same memory."""
_MOST_NARROW_COLUMNS = 16
"""Each column costs some calls in each block, so a wider table is read in larger ones."""
MAX_LINE_CHARS = 16 * 2**20
_MAX_BLOCK_CELLS = 2**27 + 2**24
_COUNTED_BYTES = 2**18
_TOP_CHARS = 2**16
_TOP_LINES = 1_000
_MAX_QUOTED_CHARS = 2**20
"""How far past the end of a block a quoted cell is followed."""


def read_delimited(upload: Upload, fields: Fields) -> Iterator[Batch]:
    with upload.open_text() as text:
        top = _whole_lines(text, _TOP_CHARS)
        dialect, rows = read_top(top.split("\n")[:_TOP_LINES], upload.media_type, fields)
        layout = find_layout(rows, fields, stated=upload.header, is_edge_list=dialect.separator == SPACE)
        parser = _Parser(layout, dialect.separator, fields, line=layout.n_lines_above + 1)
        n_chars = BLOCK_CHARS if len(layout.names) <= _MOST_NARROW_COLUMNS else 4 * BLOCK_CHARS
        block = top.split("\n", layout.n_lines_above)[-1] + _whole_lines(text, n_chars)
        while True:
            yield parser.parse(dialect.regular(block + _rest_of_quote(text, block)))
            if not (block := _whole_lines(text, n_chars)):
                return


def _whole_lines(text: TextIO, n_chars: int) -> str:
    start, rest = text.read(n_chars), text.readline(MAX_LINE_CHARS)
    if len(rest) == MAX_LINE_CHARS:
        raise TooLargeError(f"A line is longer than {MAX_LINE_CHARS:,} characters. Check that the file is a table.")
    block = start + rest
    return block + "\n" if block and not block.endswith("\n") else block


def _rest_of_quote(text: TextIO, block: str) -> str:
    """The lines that finish a quoted cell in which the block ends."""
    lines: list[str] = []
    n_quotes, n_chars = block.count('"') if '"' in block else 0, 0
    while n_quotes % 2 and n_chars < _MAX_QUOTED_CHARS and (line := _whole_lines(text, 0)):
        lines.append(line)
        n_quotes, n_chars = n_quotes + line.count('"'), n_chars + len(line)
    return "".join(lines)


def _count(source: bytes, char: str) -> int:
    """Several times as fast as `bytes.count`, for a character that is frequent."""
    codes, starts = np.frombuffer(source, np.uint8), range(0, len(source), _COUNTED_BYTES)
    return sum(int(np.count_nonzero(codes[start : start + _COUNTED_BYTES] == ord(char))) for start in starts)


def _split(block: pl.Series) -> pl.Series:
    return block.str.split("\n").explode().head(-1)


@dataclass
class _Parser:
    """Turns blocks into batches, and keeps count of lines and rows."""

    layout: Layout
    separator: str
    fields: Fields
    line: int
    row: int = 1

    def parse(self, block: str) -> Batch:
        if '"' in block:
            block = self._well_quoted(block)
        width = len(self.layout.names)
        # The first line fixes the width, and keeps Polars from taking text such as "x^" for a compressed file.
        names = self.separator.join(f'"{place}"' for place in range(width))
        source = f"{names}\n{block}".encode()
        n_lines = _count(source, "\n") - 1
        if n_lines * width > _MAX_BLOCK_CELLS:
            raise InvalidDataError(f"Most rows have far fewer than the first row's {width:,} cells. Fill them out.")
        is_even = '"' not in block and _count(source, self.separator) == (n_lines + 1) * (width - 1)
        cells = self._even_cells(source) if is_even else None
        if cells is not None:
            lines = pl.int_range(self.line, self.line + n_lines, eager=True)
        else:
            lines = self._checked_lines(block)
            cells = self._cells(source, truncate=True)
        if not self._is_tidy(block):
            cells = cells.select(tidy(pl.all(), is_ascii=block.isascii()))
        if "'" in block:
            cells = cells.select(unescape_formula(pl.all()))
        batch = self.layout.batch(cells, lines, self.row)
        self.line, self.row = self.line + n_lines, self.row + batch.cells.height
        return replace(batch, may_hold_nul="\0" in block)

    def _is_tidy(self, block: str) -> bool:
        """Whether no cell can hold a blank, or be empty but not null."""
        return block.isascii() and not any(char in block for char in {*BLANKS, '"'} - {self.separator, "\n"})

    def _even_cells(self, source: bytes) -> pl.DataFrame | None:
        """None if a row is too long."""
        try:
            return self._cells(source, truncate=False)
        except pl.exceptions.PolarsError:
            return None

    def _cells(self, source: bytes, *, truncate: bool) -> pl.DataFrame:
        return pl.read_csv(source, separator=self.separator, infer_schema=False, truncate_ragged_lines=truncate)

    def _well_quoted(self, block: str) -> str:
        """Rewrite spaces around quotes, and quotes inside a bare cell, as RFC 4180 has them."""
        mark = rf"\x{ord(self.separator):02x}"
        if pl.Series([block]).str.contains(rf'\A(?:(?:"(?:[^"]|"")*"|[^"{mark}\n]*)[{mark}\n])*\z').item():
            return block
        padding = "" if self.separator == SPACE else " *+"
        quoted, bare = rf'{padding}("(?:[^"]++|"")*+"){padding}(?=[{mark}\n])', rf'[^"{mark}\n]*+"[^{mark}\n]*+'

        def rewrite(cell: re.Match[str]) -> str:
            if cell[1]:
                return cell[1]
            if cell[0].lstrip().startswith('"') and cell[0].count('"') % 2:
                line = self.line + block.count("\n", 0, cell.start())
                raise InvalidDataError(
                    f"In line {line}, the quote that opens {shown(cell[0])} is not closed at the end of a cell. "
                    'Close it; inside quotes, write a quote as "".'
                )
            return '"' + cell[0].replace('"', '""') + '"'

        return re.sub(rf"(?<![^{mark}\n])(?:{quoted}|{bare})", rewrite, block)

    def _checked_lines(self, block: str) -> pl.Series:
        """The line in which each row starts, having refused rows whose cells may have slipped out of their columns."""
        records = self._records(block)
        filled = records.filter(pl.col("n_used") > 0).with_row_index("row", self.row)
        ragged = filled.filter(self._is_ragged())
        if not ragged.is_empty():
            first = ragged.row(0, named=True)
            text = block.split("\n", first["line"] - self.line + 1)[-2]
            raise InvalidDataError(
                f"In {place(first['row'], first['line'])}, {shown(text)} has {first['n_cells']} "
                f"{'cell' if first['n_cells'] == 1 else 'cells'} where {len(self.layout.names)} are expected. Separate "
                f"cells by {self.separator!r}, empty ones too, and put quotes around a value that holds it."
            )
        return records.get_column("line")

    def _records(self, block: str) -> pl.DataFrame:
        """For each row: its first line, its number of cells, and that number without the empty ones at its end."""
        text = pl.col("text")
        lines = pl.DataFrame({"text": _split(pl.Series([block]))})
        lines = lines.with_row_index("line", self.line).cast({"line": pl.Int64})
        if '"' in block:
            is_open = text.str.count_matches('"', literal=True).cum_sum() % 2 == 1
            # A quoted cell shrinks to its closing quote, or to nothing if it is empty.
            masked = pl.Series([block]).str.replace_all(r'""|"[^"]+(")', "$1")
            lines = lines.filter(~is_open.shift(1, fill_value=False)).with_columns(text=_split(masked))
        used = text.str.strip_chars_end(self.separator + " \t")
        return lines.select(
            "line",
            n_cells=text.str.count_matches(self.separator, literal=True) + 1,
            n_used=used.str.count_matches(self.separator, literal=True) + (used != ""),
        )

    def _is_ragged(self) -> pl.Expr:
        names, n_cells = self.layout.names, pl.col("n_cells")
        n_needed = max(names.index(self.layout.columns[field]) for field in self.fields.required) + 1
        if self.layout.header is None and names[-1] not in (*self.fields.required, *self.fields.unnamed):
            n_needed = len(names)
        elif self.separator == SPACE and len(names) == 2:
            n_needed = 1
        ragged = (pl.col("n_used") > len(names)) | (n_cells < n_needed)
        if self.fields.is_links and n_needed == len(names) == 2:
            return ragged
        # One separator too many ends a row, or splits a name and pushes out an empty cell: unless all rows have it.
        return ragged | ((n_cells > len(names)) & (n_cells > n_cells.min()))
