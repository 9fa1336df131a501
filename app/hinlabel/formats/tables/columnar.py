"""Parquet and Arrow, a slice of rows at a time."""

import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from hinlabel.errors import InvalidDataError
from hinlabel.formats import media
from hinlabel.formats.tables.batch import Batch
from hinlabel.formats.tables.columns import Fields, Header
from hinlabel.formats.upload import Upload

BATCH_ROWS = 2_000_000
STREAM_BATCH_BYTES = 32 * 2**20

_ARROW_FILE_MAGIC = b"ARROW1"
_CONTINUATION = b"\xff\xff\xff\xff"
_RECORD_BATCH = 3


def read_columnar(upload: Upload, fields: Fields) -> Iterator[Batch]:
    first_row = 1
    with unpacked_path(upload) as path, _blaming_the_file("Parquet" if upload.media_type == media.PARQUET else "Arrow"):
        for part in _parts(path, upload.media_type):
            names = part.collect_schema().names()
            columns = {field: names[place] for field, place in Header(names, fields).places().items()}
            if not fields.has_attributes:
                part = part.select(pl.nth(names.index(name)) for name in columns.values())
            for cells in _slices(part):
                yield Batch(cells, columns, names, first_row)
                first_row += cells.height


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
def _blaming_the_file(format_name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, struct.error, EOFError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InvalidDataError(
            f"The file cannot be read as {format_name} ({reason}). Check its media type, and that it is whole."
        ) from None


def _slices(table: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    start = 0
    while True:
        cells = table.slice(start, BATCH_ROWS).collect()
        yield cells
        if cells.height < BATCH_ROWS:
            return
        start += BATCH_ROWS


def _parts(path: Path, media_type: str) -> Iterator[pl.LazyFrame]:
    if media_type == media.PARQUET:
        yield pl.scan_parquet(path, glob=False, hive_partitioning=False)
        return
    with path.open("rb") as file:
        # The two Arrow formats are often sent under each other's name.
        if file.read(len(_ARROW_FILE_MAGIC)) == _ARROW_FILE_MAGIC:
            yield pl.scan_ipc(path, glob=False, hive_partitioning=False)
        else:
            file.seek(0)
            yield from (pl.read_ipc_stream(part).lazy() for part in _short_streams(file, path.stat().st_size))


def _short_streams(file: BinaryIO, n_file_bytes: int) -> Iterator[bytes]:
    """Cut an Arrow stream, which Polars reads only whole, into streams that each repeat its schema and dictionaries."""
    preamble, messages, n_bytes = b"", [], 0
    while message := _next_message(file, n_file_bytes):
        kind, content = message
        messages.append(message)
        n_bytes += len(content)
        if kind == _RECORD_BATCH and n_bytes >= STREAM_BATCH_BYTES:
            yield preamble + b"".join(content for _, content in messages)
            preamble += b"".join(content for kind, content in messages if kind != _RECORD_BATCH)
            messages, n_bytes = [], 0
    yield preamble + b"".join(content for _, content in messages)


def _next_message(file: BinaryIO, n_file_bytes: int) -> tuple[int, bytes] | None:
    """A message is a marker, the size of its metadata, the metadata as a flatbuffer, and a body."""

    def take(n_bytes: int) -> bytes:
        if not 0 <= n_bytes <= n_file_bytes - file.tell():
            raise EOFError("it ends inside a message")
        return file.read(n_bytes)

    if file.tell() == n_file_bytes:
        return None
    prefix = take(8)
    if not prefix.startswith(_CONTINUATION):
        raise EOFError("a message has no start marker")
    metadata = take(int.from_bytes(prefix[4:], "little"))
    if not metadata:
        return None
    return _flatbuffer_field(metadata, 1, "<B"), prefix + metadata + take(_flatbuffer_field(metadata, 3, "<q"))


def _flatbuffer_field(buffer: bytes, index: int, layout: str) -> int:
    """A number in the root table; 0 if it is left out."""
    (table,) = struct.unpack_from("<I", buffer)
    directory = table - struct.unpack_from("<i", buffer, table)[0]
    (n_directory_bytes,) = struct.unpack_from("<H", buffer, directory)
    entry = 4 + 2 * index
    offset = struct.unpack_from("<H", buffer, directory + entry)[0] if entry < n_directory_bytes else 0
    return int(struct.unpack_from(layout, buffer, table + offset)[0]) if offset else 0
