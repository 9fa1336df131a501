"""Parquet and Arrow, a slice of rows at a time."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats.tables.batch import Batch
from hinlabel.formats.tables.columns import Fields, Header
from hinlabel.formats.upload import Upload

BATCH_ROWS = 2_000_000
_ARROW_FILE_MAGIC = b"ARROW1"


def read_parquet(upload: Upload, fields: Fields) -> Iterator[Batch]:
    with unpacked_path(upload) as path, _blaming_the_file("Parquet"):
        yield from _batches([pl.scan_parquet(path, glob=False, hive_partitioning=False)], fields)


def read_arrow(upload: Upload, fields: Fields) -> Iterator[Batch]:
    """The file or the stream format, as the two are often sent under each other's name.

    Polars' own reader takes a stream only whole, and aborts the process on a damaged length.
    """
    import pyarrow as pa  # type: ignore[import-untyped]

    with unpacked_path(upload) as path, _blaming_the_file("Arrow", pa.ArrowException), pa.OSFile(str(path)) as file:
        is_file = file.read(len(_ARROW_FILE_MAGIC)) == _ARROW_FILE_MAGIC
        file.seek(0)
        yield from _batches(_arrow_parts(pa.ipc.open_file(file) if is_file else pa.ipc.open_stream(file)), fields)


@contextmanager
def unpacked_path(upload: Upload) -> Iterator[Path]:
    """The content on disk, for formats that are read from their end."""
    if not upload.is_gzipped:
        yield upload.path
        return
    with tempfile.TemporaryDirectory(prefix="hinlabel-") as folder:
        path = Path(folder, "unpacked")
        with upload.open_bytes() as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield path


@contextmanager
def _blaming_the_file(format_name: str, own_error: type[Exception] = OSError) -> Iterator[None]:
    signs_of_damage = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, own_error)
    try:
        yield
    except signs_of_damage as error:
        reason = str(error).partition("\n")[0][:200]
        raise InvalidDataError(
            f"The file cannot be read as {format_name} ({reason}). Check its media type, and that it is whole."
        ) from None


def _batches(parts: Iterable[pl.LazyFrame], fields: Fields) -> Iterator[Batch]:
    first_row = 1
    for part in parts:
        names = part.collect_schema().names()
        columns = {field: names[place] for field, place in Header(names, fields).places().items()}
        if not fields.has_attributes:
            part = part.select(pl.nth(names.index(name)) for name in columns.values())
        for start in range(0, max(part.select(pl.len()).collect().item(), 1), BATCH_ROWS):
            cells = part.slice(start, BATCH_ROWS).collect()
            yield Batch(cells, columns, names, first_row)
            first_row += cells.height
            if cells.height < BATCH_ROWS:  # A damaged footer may claim any number of rows.
                break


def _arrow_parts(reader: Any) -> Iterator[pl.LazyFrame]:
    """Record batches, joined until they fill one of ours."""
    is_file = hasattr(reader, "num_record_batches")
    parts, n_rows = [pl.DataFrame(reader.schema.empty_table())], 0
    for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
        if n_rows >= BATCH_ROWS:
            yield pl.concat(parts).lazy()
            parts, n_rows = [], 0
        batch.validate(full=True)
        parts.append(pl.DataFrame(batch))
        n_rows += batch.num_rows
    yield pl.concat(parts).lazy()
