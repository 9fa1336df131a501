"""Routes for whole files."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from hinlabel.api.context import Context, NetworkName, WriteTarget
from hinlabel.api.replies import FileStream
from hinlabel.api.uploads import with_upload
from hinlabel.exchange import service
from hinlabel.exchange.archive import write_archive
from hinlabel.exchange.schemas import ExportQuery, Import, ImportQuery

router = APIRouter(prefix="/{network}", tags=["imports and exports"])

_ZIP, _GRAPHML = "application/zip", "application/graphml+xml"
_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.post("/imports", openapi_extra={"requestBody": _FILE})
async def import_file(target: WriteTarget, query: Annotated[ImportQuery, Query()], request: Request) -> Import:
    """Add a bibliography, a graph or an exported archive, gzipped or not. Importing it again changes nothing."""
    return await with_upload(request, query, lambda _, file: service.import_file(target, file, query))


@router.get("/export", response_class=Response, responses={200: {"content": {_ZIP: {}, _GRAPHML: {}}}})
def export_network(network: NetworkName, query: Annotated[ExportQuery, Query()], context: Context) -> Response:
    """Download the whole network."""
    opened = service.reading_export(context.database, network, query.run)
    if query.format == "graphml":
        return FileStream(opened, lambda source: service.export_graphml(*source), _GRAPHML, f"{network}.graphml")
    return FileStream(opened, lambda source: write_archive(source[0]), _ZIP, f"{network}.zip")
