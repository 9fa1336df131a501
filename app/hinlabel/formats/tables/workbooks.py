"""Excel workbooks, read by fastexcel."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from hinlabel.errors import InvalidDataError, TooLargeError
from hinlabel.formats.tables.batch import Batch
from hinlabel.formats.tables.columnar import unpacked_path
from hinlabel.formats.tables.columns import Fields, listed
from hinlabel.formats.tables.grids import find_layout, tidy
from hinlabel.formats.tables.headers import Row, naming_row
from hinlabel.formats.upload import Upload

if TYPE_CHECKING:
    import fastexcel

MAX_XML_BYTES = 2**30
MAX_CELLS = 50_000_000
"""In the rectangle around a sheet's values, all of which is held in memory."""
_TOP_CELLS = 20_000

_ERROR_CELL = re.compile(rb' t="e"')
_UNCALCULATED_CELL = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_ROW_NUMBER = re.compile(rb'row r="(\d{1,9})"')
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,9})\d+"[^>/]*>')


def read_workbook(upload: Upload, fields: Fields) -> Iterator[Batch]:
    with unpacked_path(upload) as path:
        cells = _choose(_sheets(path), fields)
    layout = find_layout(_top_rows(cells), fields, stated=upload.header)
    cells = cells.slice(layout.n_lines_above)
    # Cells cannot slip in a sheet, so whatever lies to the right of the table is a note.
    cells = cells.select(
        (pl.nth(place) if place < cells.width else pl.lit(None, pl.String)).alias(str(place))
        for place in range(len(layout.names))
    )
    yield layout.batch(cells, pl.int_range(cells.height, eager=True) + layout.n_lines_above + 1, 1)


def _sheets(path: Path) -> dict[str, pl.DataFrame]:
    """The visible sheets that hold anything, as text."""
    import fastexcel

    try:
        _inspect(path)
        workbook = fastexcel.read_excel(path.read_bytes())
        sheets = {name: _cells(workbook, name) for name in workbook.sheet_names}
        return {name: cells for name, cells in sheets.items() if not cells.is_empty()}
    except (
        *(fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error),
        *(EOFError, NotImplementedError, OSError, RuntimeError, ValueError),
    ) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InvalidDataError(f"The file cannot be read as xlsx ({reason}). Save it again as xlsx or CSV.") from None


def _cells(workbook: "fastexcel.ExcelReader", name: str) -> pl.DataFrame:
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if sheet.visible != "visible" or not sheet.height:
        return pl.DataFrame()
    # As text, fastexcel rounds to nine decimals, and a weight of 1e-12 would become no link.
    numbers = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    texts = sheet.to_polars()
    return pl.select(
        pl.when(text.cast(pl.Float64, strict=False) != number).then(number.cast(pl.String)).otherwise(text)
        for text, number in zip(texts, numbers, strict=True)
    ).select(tidy(pl.all()))


def _inspect(path: Path) -> None:
    """Refuse what fastexcel would read as an empty cell, or run out of memory on."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_XML_BYTES:
            raise TooLargeError(f"The workbook unpacks to over {MAX_XML_BYTES // 2**20:,} MiB. Save it as CSV.")
        for member in archive.infolist():
            if re.search(r"worksheets/[^/]+\.xml$", member.filename):
                with archive.open(member) as file:
                    xml = file.read(member.file_size)
                _refuse_missing_values(xml)
                _refuse_vast_sheet(xml)


def _refuse_missing_values(xml: bytes) -> None:
    for pattern, problem in ((_ERROR_CELL, "an error such as #N/A"), (_UNCALCULATED_CELL, "a formula with no result")):
        for match in pattern.finditer(xml):
            cell = xml[max(xml.rfind(b"<c ", 0, match.start()), 0) : match.end()]
            if b't="str"' not in cell and (name := re.search(rb' r="(\w+)"', cell)):
                raise InvalidDataError(f"Cell {name[1].decode()} holds {problem}. Give it a value, or clear it.")


def _refuse_vast_sheet(xml: bytes) -> None:
    n_rows = max(map(int, _ROW_NUMBER.findall(xml)), default=0)
    n_columns = max(map(_column_number, set(_FAR_COLUMN.findall(xml))), default=26)
    if n_rows * n_columns > MAX_CELLS:
        raise TooLargeError(
            f"A sheet spans {n_rows:,} rows and {n_columns:,} columns, which is over {MAX_CELLS:,} cells. "
            "Clear stray cells far from the table, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _choose(sheets: dict[str, pl.DataFrame], fields: Fields) -> pl.DataFrame:
    if len(sheets) <= 1:
        return next(iter(sheets.values()), pl.DataFrame())
    fitting = [cells for cells in sheets.values() if naming_row(_top_rows(cells), fields)]
    if len(fitting) != 1:
        raise InvalidDataError(
            f"The workbook has the sheets {listed(list(sheets))}, and {len(fitting)} of them have the columns "
            f"{listed(fields.required)}. Send a workbook in which just one does."
        )
    return fitting[0]


def _top_rows(cells: pl.DataFrame) -> list[Row]:
    top = cells.head(min(max(_TOP_CELLS // max(cells.width, 1), 40), 1_000)).fill_null("")
    return [Row(line, line, row) for line, row in enumerate(top.iter_rows(), 1) if any(row)]
