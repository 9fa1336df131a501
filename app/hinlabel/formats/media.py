"""The media types of tables. Light to import, for the client and the command line."""

from pathlib import PurePath

JSON = "application/json"
CSV = "text/csv"
TSV = "text/tab-separated-values"
TEXT = "text/plain"
NDJSON = "application/x-ndjson"
PARQUET = "application/vnd.apache.parquet"
ARROW = "application/vnd.apache.arrow.file"
ARROW_STREAM = "application/vnd.apache.arrow.stream"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

TABLE_MEDIA_TYPES = (JSON, CSV, TSV, TEXT, NDJSON, PARQUET, ARROW, ARROW_STREAM, XLSX)

ALIASES = {
    "text/json": JSON,
    "application/csv": CSV,
    "application/x-csv": CSV,
    "text/x-csv": CSV,
    "text/comma-separated-values": CSV,
    "text/tsv": TSV,
    "application/ndjson": NDJSON,
    "application/jsonl": NDJSON,
    "application/jsonlines": NDJSON,
    "application/x-jsonlines": NDJSON,
    "application/parquet": PARQUET,
    "application/x-parquet": PARQUET,
    "application/x-arrow": ARROW,
    "application/x-feather": ARROW,
}

_SUFFIXES = {
    JSON: (".json",),
    CSV: (".csv",),
    TSV: (".tsv", ".tab"),
    TEXT: (".txt", ".edges", ".edgelist"),
    NDJSON: (".ndjson", ".jsonl"),
    PARQUET: (".parquet", ".pq"),
    ARROW: (".arrow", ".feather", ".ipc"),
    ARROW_STREAM: (".arrows",),
    XLSX: (".xlsx",),
}


def media_type_of(filename: str) -> str | None:
    """The media type that a table's suffix stands for, looking past ``.gz``; None for any other suffix."""
    suffix = PurePath(filename.lower().removesuffix(".gz")).suffix
    return next((media_type for media_type, suffixes in _SUFFIXES.items() if suffix in suffixes), None)
