"""Reads a table that a test holds in memory."""

import io
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import xlsxwriter

from hinlabel.formats import media
from hinlabel.formats.tables import read_ids, read_labels, read_links, read_objects
from hinlabel.formats.upload import Upload


@dataclass(frozen=True)
class Reader:
    """Each method gives plain rows, without their numbers."""

    folder: Path

    def upload(self, content, media_type=media.CSV, **options):
        path = self.folder / "upload [1]"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Upload(path, media_type, **options)

    def links(self, *file, types=("paper", "author"), with_weights=True, **options):
        batches = read_links(self.upload(*file, **options), *types, with_weights=with_weights)
        return pl.concat(batches).drop("row").rows()

    def labels(self, *file, **options):
        return read_labels(self.upload(*file, **options), "author").drop("row").rows()

    def objects(self, *file, vector_columns=None, **options):
        return read_objects(self.upload(*file, **options), "paper", vector_columns=vector_columns).drop("row").rows()

    def ids(self, *file, **options):
        return read_ids(self.upload(*file, **options), "paper")["id"].to_list()


def workbook(*sheets, corner=(0, 0)):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows, corner[0]):
                sheet.write_row(number, corner[1], row)
    return buffer.getvalue()


def saved(frame, media_type):
    """The frame as Polars or XlsxWriter saves it."""
    if media_type == media.XLSX:
        return workbook([frame.columns, *frame.rows()])
    buffer = io.BytesIO()
    {
        media.JSON: frame.write_json,
        media.CSV: frame.write_csv,
        media.TSV: lambda file: frame.write_csv(file, separator="\t"),
        media.TEXT: lambda file: frame.write_csv(file, separator=" "),
        media.NDJSON: frame.write_ndjson,
        media.PARQUET: frame.write_parquet,
        media.ARROW: frame.write_ipc,
        media.ARROW_STREAM: frame.write_ipc_stream,
    }[media_type](buffer)
    return buffer.getvalue()
