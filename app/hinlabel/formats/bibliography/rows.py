"""The rows of a database's CSV export.

These go through the standard library's reader, which shows each row's own length: exports that were joined or cut
have rows of several lengths, and one of them must not cost the rest.
"""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import TextIO
from unicodedata import normalize

from hinlabel.errors import InvalidDataError
from hinlabel.formats.contents import Skipped

_N_TITLE_LINES = 20
_MAX_CELL_LENGTH = 2**31 - 1


def export_rows(
    file: TextIO, source: str, needed: Collection[Collection[str]]
) -> tuple[list[str], Iterator[tuple[str, list[str]]]]:
    """The header as words in lower case, and each row with its place. The header has a column from each of `needed`.

    Where a joined file starts again with another header, the list changes to that one.
    """
    csv.field_size_limit(_MAX_CELL_LENGTH)
    for n_lines, line in enumerate(islice(file, _N_TITLE_LINES), 1):
        for delimiter in ",;\t|":
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if all(set(header) & set(names) for names in needed):
                return header, _rows(file, header, delimiter, n_lines)
    columns = " and ".join(" or ".join(map(repr, names)) for names in needed)
    raise InvalidDataError(f"The file has no header with {columns}, as an export from {source} has. Export it again.")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r'[\s._"\ufeff]+', " ", normalize("NFKC", cell)).strip().lower() for cell in cells]


def _rows(file: TextIO, header: list[str], delimiter: str, n_lines: int) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    last = n_lines
    for row in reader:
        first, last = last + 1, n_lines + reader.line_num
        if row and header[0] in row[0].lower() and _names(row[:3]) == header[:3]:
            header[:] = _names(row)
        elif any(map(str.strip, row)):
            yield f"line {first}" if first == last else f"lines {first} to {last}", row


def misshapen(place: str, row: list[str], header: list[str]) -> Skipped | None:
    """Why a row cannot be trusted, if its cells do not line up with the header."""
    if len(row) >= len(header) and not any(row[len(header) :]):
        return None
    return Skipped(
        place, f"It has {len(row)} cells, and the header has {len(header)}; look for a stray quote or comma."
    )
