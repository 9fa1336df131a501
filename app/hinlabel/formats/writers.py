"""Tables out, in bounded memory. No cell of a CSV file or a workbook can run as a formula."""

import io
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from hinlabel.errors import TooLargeError
from hinlabel.formats import media
from hinlabel.formats.escaping import escape_formula
from hinlabel.schemas import TableFormat

MEDIA_TYPES: Mapping[TableFormat, str] = {
    "csv": media.CSV,
    "ndjson": media.NDJSON,
    "parquet": media.PARQUET,
    "arrow": media.ARROW,
    "xlsx": media.XLSX,
}

MAX_SHEET_ROWS = 1_048_575
"""Below the header."""
MAX_SHEET_COLUMNS = 16_384
MAX_CELL_CHARS = 32_767
_CHUNK_BYTES = 2**20
_DICTIONARY_BYTES = 2**16  # Parquet gives up early on a dictionary for text that does not repeat


def write_table(batches: Iterable[pl.DataFrame], format: TableFormat) -> Iterator[bytes]:
    """Write one or more batches of the same schema as one file.

    A workbook goes through a temporary folder, and the rest out batch by batch. CSV and xlsx have no nested
    cells, so a struct becomes the columns ``name.field`` and a list ``name.0``, ``name.1`` and so on.
    """
    if format == "ndjson":
        yield from _ndjson(batches)
        return
    if format in ("parquet", "arrow"):
        yield from _columnar(batches, format)
        return
    with tempfile.TemporaryDirectory(prefix="hinlabel-") as name:
        folder = Path(name)
        if format == "csv":
            yield from _csv(_flattened(batches, folder))
            return
        path = folder / "table"
        _write_workbook(_spool(_within_sheet(_flattened(batches, folder)), folder / "flat"), path)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


class _Outbox(io.RawIOBase):
    """A file that holds on to what is written to it, without a copy, until that is taken."""

    def __init__(self) -> None:
        self._pieces: list[memoryview] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(memoryview(data).cast("B"))
        return len(self._pieces[-1])

    def take(self) -> Iterator[bytes]:
        """Yield it in chunks of a moderate size: a socket's buffer copies larger ones again and again."""
        pieces, self._pieces = self._pieces, []
        held: list[memoryview] = []
        n_bytes = 0
        for piece in pieces:
            for start in range(0, len(piece), _CHUNK_BYTES):
                held.append(piece[start : start + _CHUNK_BYTES])
                n_bytes += len(held[-1])
                if n_bytes >= _CHUNK_BYTES:
                    yield b"".join(held)
                    held, n_bytes = [], 0
        if held:
            yield b"".join(held)


def _columnar(batches: Iterable[pl.DataFrame], format: TableFormat) -> Iterator[bytes]:
    import pyarrow as pa  # type: ignore[import-untyped]
    import pyarrow.parquet as pq  # type: ignore[import-untyped]

    outbox, tables = _Outbox(), map(_as_arrow, batches)
    table = next(tables)
    if format == "arrow":
        writer = pa.ipc.new_file(outbox, table.schema)
    else:
        # Nested columns hold scores and vectors, which neither repeat nor compress.
        plain = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
        texts = [field.name for field in table.schema if field.name in plain and not pa.types.is_floating(field.type)]
        writer = pq.ParquetWriter(
            outbox,
            table.schema,
            compression=dict.fromkeys(plain, "zstd"),
            use_dictionary=texts,
            dictionary_pagesize_limit=_DICTIONARY_BYTES,
            write_statistics=plain,
        )
    with writer:
        while table is not None:
            writer.write_table(table)
            yield from outbox.take()
            table = next(tables, None)
    yield from outbox.take()


def _as_arrow(batch: pl.DataFrame) -> Any:
    """In one piece, and in the layout that every reader knows."""
    whole = pl.DataFrame([column.rechunk() for column in batch.get_columns()])
    return whole.to_arrow(compat_level=pl.CompatLevel.oldest())


def _spool(batches: Iterable[pl.DataFrame], folder: Path) -> list[Path]:
    folder.mkdir(exist_ok=True)
    paths: list[Path] = []
    for batch in batches:
        paths.append(folder / f"{len(paths)}.arrow")
        batch.write_ipc(paths[-1], compression="lz4")
    return paths


def _unspool(paths: Iterable[Path]) -> Iterator[pl.DataFrame]:
    return (pl.read_ipc(path.read_bytes()) for path in paths)


def _flattened(batches: Iterable[pl.DataFrame], folder: Path) -> Iterator[pl.DataFrame]:
    rest = iter(batches)
    first = next(rest)
    whole: Iterable[pl.DataFrame] = chain([first], rest)
    lengths = {name: 0 for name, dtype in first.schema.items() if dtype == pl.List}
    if lengths:
        # The header needs the longest list, which may be in the last batch.
        paths = _spool(whole, folder)
        table = pl.scan_ipc(paths, glob=False).select(pl.col(lengths).list.len().max().fill_null(0))
        lengths, whole = table.collect().row(0, named=True), _unspool(paths)
    for batch in whole:
        yield pl.DataFrame([flat for column in batch for flat in _flat_columns(column, lengths)])


def _flat_columns(column: pl.Series, lengths: Mapping[str, int]) -> list[pl.Series]:
    if isinstance(column.dtype, pl.Struct):
        return [field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest()]
    if isinstance(column.dtype, pl.List | pl.Array):
        length = column.dtype.size if isinstance(column.dtype, pl.Array) else lengths[column.name]
        lists = column.cast(pl.List(column.dtype.inner))
        return [lists.list.get(i, null_on_oob=True).alias(f"{column.name}.{i}") for i in range(length)]
    return [column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column]


def _ndjson(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    outbox: Any = _Outbox()
    for batch in batches:
        batch.write_ndjson(outbox)
        yield from outbox.take()


def _csv(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    outbox: Any = _Outbox()
    for number, batch in enumerate(batches):
        if number == 0:
            header = pl.DataFrame([batch.columns], orient="row")
            header.select(escape_formula(pl.all())).write_csv(outbox, include_header=False)
        batch.with_columns(escape_formula(pl.col(pl.String))).write_csv(outbox, include_header=False)
        yield from outbox.take()


def _within_sheet(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    n_rows = 0
    for batch in batches:
        n_rows += batch.height
        too_long = any((column.str.len_chars() > MAX_CELL_CHARS).any() for column in batch.select(pl.col(pl.String)))
        if n_rows > MAX_SHEET_ROWS or batch.width > MAX_SHEET_COLUMNS or too_long:
            raise TooLargeError(
                f"An Excel sheet holds at most {MAX_SHEET_ROWS:,} rows, {MAX_SHEET_COLUMNS:,} columns and "
                f"{MAX_CELL_CHARS:,} characters a cell, and this table has more. Ask for csv or parquet."
            )
        yield batch


def _write_workbook(spooled: list[Path], path: Path) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        rows = chain.from_iterable(map(_sheet_rows, _unspool(spooled)))
        for row, values in enumerate(chain([tuple(next(_unspool(spooled)).columns)], rows)):
            for column, value in enumerate(values):
                if value is not None:
                    _write_cell(sheet, row, column, value)


def _sheet_rows(batch: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    # Through text, a 32-bit 0.837 stays 0.837 and does not become 0.8370000123.
    batch = batch.with_columns(pl.col(pl.Float32).cast(pl.String).cast(pl.Float64))
    floats = pl.col(pl.Float64)
    return batch.with_columns(pl.when(floats.is_finite()).then(floats)).iter_rows()


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    if isinstance(value, int | float):
        sheet.write(row, column, value)
    elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such text into the sheet as markup. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
