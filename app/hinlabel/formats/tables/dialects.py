"""Which character separates the cells of a text file, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats import media
from hinlabel.formats.tables.columns import Fields
from hinlabel.formats.tables.grids import BLANKS
from hinlabel.formats.tables.headers import MAX_TITLE_ROWS, Row, naming_row, without_comments

SPACE = " "
"""As a separator, any run of spaces and tabs."""

_DECLARED = {media.CSV: ",", media.TSV: "\t", media.TEXT: SPACE}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_NUMERIC_EDGE = re.compile(r"\s*(\d+[ \t]+\d+([ \t]+[\d.,eE+-]+)*|[^\s,;|]+ +[^\s,;|]+ +\d+(,\d+)?)\s*")
_COMMENT_LINE = r"(?m)^[ \t]*[#%].*$"
_NETWORKX_DATA = r"(?m) \{(?:'weight': ([^,{}\n]+))?\}$"


@dataclass(frozen=True)
class Dialect:
    separator: str
    has_comments: bool

    def regular(self, text: str) -> str:
        """The same lines with comments emptied, and one space for each run of them if those separate."""
        if not self.has_comments and self.separator != SPACE:
            return text
        lines = pl.Series([text])
        if self.has_comments and ("#" in text or "%" in text):
            lines = lines.str.replace_all(_COMMENT_LINE, "")
        if self.separator == SPACE:
            lines = lines.str.replace_all("\t", " ", literal=True).str.replace_all("  +", " ")
            lines = lines.str.replace_all(_NETWORKX_DATA, " $1").str.replace_all("(?m)^ | $", "")
        return str(lines.item())

    def rows(self, lines: Sequence[str]) -> list[Row]:
        """Split the first lines leniently; they are read again, and checked, with the rest."""
        comments = {n for n, line in enumerate(lines, 1) if self.has_comments and re.match(_COMMENT_LINE, line)}
        texts = [line.lstrip(" \t#%").replace('"', "") if n in comments else line for n, line in enumerate(lines, 1)]
        if self.separator == SPACE:
            texts = Dialect(SPACE, has_comments=False).regular("\n".join(texts)).split("\n")
        reader = csv.reader((text + "\n" for text in texts), delimiter=self.separator, skipinitialspace=True)
        rows, line = [], 1
        try:
            for record in reader:
                if any(cells := [cell.strip(BLANKS) for cell in record]):
                    rows.append(Row(line, reader.line_num, cells, line in comments))
                line = reader.line_num + 1
        except csv.Error:
            # The module limits the size of a cell. What lies above that one is enough to go by.
            return rows or [Row(line, line, [lines[line - 1]])]
        return rows


def read_top(lines: Sequence[str], media_type: str, fields: Fields) -> tuple[Dialect, list[Row]]:
    if lines[0].startswith("```"):
        raise InvalidDataError("The file starts with ```, a Markdown code fence. Remove it, and the one at the end.")
    has_comments = media_type == media.TEXT
    hint = _EXCEL_HINT.fullmatch(lines[0])
    if hint and hint[1].isascii() and hint[1] not in '"\0':
        separator, lines = hint[1], ["", *lines[1:]]
    else:
        declared = _DECLARED[media_type]
        others = [mark for mark in ("\t", ",", ";", "|") if any(mark in line for line in lines) and mark != declared]
        order = [*others, SPACE] if has_comments else [declared, *others]
        dialects = [Dialect(mark, has_comments) for mark in order]
        separator = _by_header(lines, dialects, fields) or _by_regularity(lines, dialects, declared)
    dialect = Dialect(separator, has_comments)
    return dialect, dialect.rows(lines)


def _by_header(lines: Sequence[str], dialects: Sequence[Dialect], fields: Fields) -> str | None:
    """The separator under which a line names the fields; of several, the one that finds most columns there."""
    headers = {dialect.separator: naming_row(dialect.rows(lines[:MAX_TITLE_ROWS]), fields) for dialect in dialects}
    # A comment may set its words apart differently from the data.
    widths = {mark: row.n_filled for mark, row in headers.items() if row and not row.is_comment}
    if len(widths) > 1:
        widths.pop(SPACE, None)
    if SPACE in widths and len(dialects) > 1:
        return None
    return max(widths, key=widths.__getitem__, default=None)


def _by_regularity(lines: Sequence[str], dialects: Sequence[Dialect], declared: str) -> str:
    """The separator that splits most lines into the same number of cells."""
    tables = {dialect.separator: without_comments(dialect.rows(lines)) for dialect in dialects}
    data = [lines[row.line - 1] for row in tables[declared]]
    if declared == SPACE and all(map(_NUMERIC_EDGE.fullmatch, data)):
        return SPACE
    shares = {mark: _regular_share(rows) for mark, rows in tables.items() if mark != SPACE}
    best = [mark for mark, share in shares.items() if share == max(shares.values()) and share >= 0.5]
    if declared == SPACE and not any(all(len(row.cells) > 1 for row in tables[mark][1:]) for mark in best):
        return SPACE
    if len(best) > 1 and not any(re.search(r"(?<!\d),(?! )|,(?![ \d])", line) for line in data):
        best = [mark for mark in best if mark != ","]  # Every comma is a decimal mark, or as in "Liu, Sijia".
    if len(best) > 1 and "\t" not in best:
        raise InvalidDataError(
            f"The cells could be separated by {' or '.join(map(repr, best))}. "
            f"Start the file with a header, or with a line such as sep={best[0]}"
        )
    return "\t" if "\t" in best else next(iter(best), declared)


def _regular_share(rows: Sequence[Row]) -> float:
    """Lines that are split count first, and among equals those split alike."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return (widths.total() + max(widths.values()) / (len(rows) + 1)) / (len(rows) + 1) if widths else 0.0
