"""Takes a request's body in as a file."""

from collections.abc import Callable
from email.message import Message
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel

from hinlabel.api.context import Service
from hinlabel.api.guards import IS_UPLOAD
from hinlabel.db.database import Database
from hinlabel.formats.media import JSON, TABLE_MEDIA_TYPES
from hinlabel.formats.upload import Upload
from hinlabel.networks.schemas import FileQuery, TextQuery

_Result = TypeVar("_Result")


async def with_upload(request: Request, query: TextQuery, job: Callable[[Database, Upload], _Result]) -> _Result:
    """Write the body to a temporary file, so that memory does not limit its size, and run the job on it."""
    service: Service = request.app.state.service
    request.scope[IS_UPLOAD] = True
    content_type = Message()
    content_type["content-type"] = request.headers.get("content-type", "")
    media_type = content_type["content-type"].partition(";")[0].strip().lower()
    with TemporaryDirectory(prefix="hinlabel-") as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        header = query.header if isinstance(query, FileQuery) else None
        charset = query.charset or content_type.get_content_charset()
        upload = Upload(path, media_type, charset, header, service.settings.max_unpacked_bytes)
        return await service.heavy(lambda: job(service.database, upload))


def rows_body(row: type[BaseModel], example: list[dict[str, Any]]) -> dict[str, Any]:
    """Describe a body of rows for the OpenAPI page, with the example as JSON and as CSV."""
    lines = [example[0], *(map(str, fields.values()) for fields in example)]
    content: dict[str, Any] = {name: {"schema": {"type": "string", "format": "binary"}} for name in TABLE_MEDIA_TYPES}
    content[JSON] = {"schema": {"type": "array", "items": row.model_json_schema()}, "example": example}
    content["text/csv"] = {"schema": {"type": "string"}, "example": "".join(",".join(line) + "\n" for line in lines)}
    return {"requestBody": {"required": True, "content": content}}
