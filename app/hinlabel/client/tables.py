"""Turns what a caller has into the body of a request, and a reply into the frame that a caller wants."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from hinlabel.client.connection import Body
from hinlabel.errors import InvalidDataError
from hinlabel.formats import media

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Rows: TypeAlias = "str | PathLike[str] | pl.DataFrame | pd.DataFrame | Iterable[Any]"
"""A file's path, a Polars or pandas frame, or rows that are dicts, tuples or bare ids."""

_CHUNK_BYTES = 2**20


def rows_body(rows: Rows, fields: tuple[str, ...]) -> Body:
    """``fields`` names the parts of a row that is a tuple."""
    if isinstance(rows, str | PathLike):
        return file_body(Path(rows), media.media_type_of(Path(rows).name) or media.TEXT)
    if hasattr(rows, "rename_axis") and not hasattr(rows, "columns") and len(fields) == 2:  # a pandas series of labels
        rows = cast("pd.Series", rows).rename_axis(fields[0]).to_frame(fields[1])
    elif hasattr(rows, "tolist"):
        rows = rows.tolist()
    if hasattr(rows, "columns"):
        content = _as_polars(rows, fields).write_ipc(None).getvalue()
        return Body(media.ARROW, lambda: content)
    return json_body([_as_mapping(row, fields) for row in (rows.items() if hasattr(rows, "items") else rows)])


def file_body(path: Path, media_type: str) -> Body:
    def chunks() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    path.open("rb").close()  # a missing file is the caller's error, and should not look like a broken connection
    return Body(media_type, chunks)


def json_body(value: Any) -> Body:
    content = json.dumps(value, default=_plain).encode()
    return Body(media.JSON, lambda: content)


def read_frame(content: bytes) -> "pl.DataFrame":
    import polars as pl

    return pl.read_parquet(io.BytesIO(content))


def as_pandas(frame: "pl.DataFrame") -> "pd.DataFrame":
    """Convert without needing pyarrow. A struct becomes a column for each field, such as ``confidences.db``."""
    import pandas as pd
    import polars as pl

    columns: dict[str, Any] = {}
    for column in frame:
        if column.dtype == pl.Struct:
            columns |= {f"{column.name}.{field.name}": field.to_numpy() for field in column.struct.unnest()}
        else:
            columns[column.name] = column.to_list() if column.dtype.is_nested() else column.to_numpy()
    return pd.DataFrame(columns)


def _as_polars(frame: Any, fields: tuple[str, ...]) -> "pl.DataFrame":
    import polars as pl

    if isinstance(frame, pl.DataFrame):
        return frame
    if any(name is not None for name in frame.index.names):  # a named index holds data, most often the ids
        frame = frame.reset_index()
    if list(frame.columns) == list(range(len(frame.columns))):
        frame = frame.rename(columns=dict(enumerate(fields)))
    columns = []
    for name, column in frame.items():
        values = column.astype(object).where(column.notna(), None).tolist()
        columns.append(pl.Series(str(name), values, strict=False))
    return pl.DataFrame(columns)


def _as_mapping(row: Any, fields: tuple[str, ...]) -> Mapping[str, Any]:
    if isinstance(row, Mapping):
        return dict(row)
    parts = list(row) if isinstance(row, Iterable) and not isinstance(row, str) else [row]
    if len(parts) > len(fields):
        raise InvalidDataError(f"The row {row!r} has {len(parts)} parts; they can be {', '.join(fields)}.")
    return dict(zip(fields, parts, strict=False))


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InvalidDataError(f"{value!r} cannot be sent, as JSON has no {type(value).__name__}. Turn it into text first.")
