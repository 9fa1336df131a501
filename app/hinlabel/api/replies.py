"""Sends tables as pages of JSON or as streamed files."""

import json
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import quote

import polars as pl
from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from hinlabel.formats.media import JSON
from hinlabel.formats.writers import MEDIA_TYPES, write_table
from hinlabel.paging import Listing, Window
from hinlabel.schemas import RowsQuery

_Source = TypeVar("_Source")

FILE_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {name: {} for name in MEDIA_TYPES.values()}}}


def rows_response(
    opened: AbstractContextManager[_Source], list_rows: Callable[[_Source], Listing], query: RowsQuery, name: str
) -> Response:
    """Answer with the page or the file that the query asks for. The source stays open until it is all sent."""
    if (table_format := query.format) != "json":
        return FileStream(
            opened,
            lambda source: write_table(list_rows(source).batches(), table_format),
            MEDIA_TYPES[table_format],
            f"{name}.{table_format}",
        )
    with opened as source:
        items, next_cursor = list_rows(source).page(Window.at(query.cursor, query.limit))
    return Response(f'{{"items":{items_json(items)},"next_cursor":{json.dumps(next_cursor)}}}', media_type=JSON)


def items_json(items: pl.DataFrame) -> str:
    """Write rows as a JSON array. Attributes are stored as JSON text, and go in as they are."""
    if "attributes" not in items.columns:
        return items.write_json()
    rest = items.drop("attributes").write_ndjson().split("\n")[:-1]
    rows = (f'{row[:-1]},"attributes":{text or "null"}}}' for row, text in zip(rest, items["attributes"], strict=True))
    return f"[{','.join(rows)}]"


class FileStream(StreamingResponse):
    """A download. Its first bytes are made at once, so that an early error still becomes a problem document."""

    def __init__(
        self,
        opened: AbstractContextManager[_Source],
        write: Callable[[_Source], Iterable[bytes]],
        media_type: str,
        filename: str,
    ) -> None:
        def chunks() -> Generator[bytes]:
            with opened as source:
                yield from write(source)

        self._chunks = chunks()
        headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(filename)}"}
        super().__init__(chain([next(self._chunks, b"")], self._chunks), headers=headers, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._chunks.close()  # ends the transaction even if the caller hung up
