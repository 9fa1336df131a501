"""Routes for networks and their objects, links and labels."""

from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from hinlabel.api.context import Context, NetworkName, RelationName, TypeName, WriteTarget
from hinlabel.api.guards import KEY
from hinlabel.api.replies import FILE_RESPONSES, rows_response
from hinlabel.api.uploads import rows_body, with_upload
from hinlabel.methods.options import PointOptions
from hinlabel.networks import links, rows, service, writes
from hinlabel.networks.schemas import (
    FileQuery,
    Label,
    Link,
    LinkEndsQuery,
    LinkFileQuery,
    Network,
    Object,
    ObjectFileQuery,
    ObjectId,
    ObjectSearchQuery,
    ObjectsQuery,
    VectorLinks,
    VectorsQuery,
    Write,
)
from hinlabel.paging import Window
from hinlabel.schemas import Page, PageQuery, RowsQuery

router = APIRouter(tags=["networks"])

_OBJECTS = rows_body(Object, [{"id": "p1", "name": "Joins in a column store"}, {"id": "p2", "name": "Deep kernels"}])
_LINKS = rows_body(Link, [{"source": "p1", "target": "a1"}, {"source": "p2", "target": "a2"}])
_LABELS = rows_body(Label, [{"id": "p1", "label": "db"}, {"id": "p2", "label": "ml"}])
_IDS = rows_body(ObjectId, [{"id": "p3"}])
_LINK_ENDS = rows_body(Link, [{"source": "p3", "target": "a1"}])


@router.get("")
def list_networks(query: Annotated[PageQuery, Query()], context: Context, request: Request) -> Page[Network]:
    """List the networks that the caller's key is for."""
    key = request.scope[KEY]
    return service.list_networks(context.database, Window.at(query.cursor, query.limit), among=key and key.networks)


@router.put("/{network}", status_code=HTTPStatus.CREATED, responses={HTTPStatus.OK: {"model": Network}})
def create_network(network: NetworkName, context: Context, response: Response) -> Network:
    """Create a network. If it exists, the answer is 200 and nothing changes."""
    described, is_new = service.create_network(context.database, network)
    response.status_code = HTTPStatus.CREATED if is_new else HTTPStatus.OK
    return described


@router.get("/{network}")
def get_network(network: NetworkName, context: Context, response: Response) -> Network:
    """Describe a network. Its ETag is its version, which a write can take as `If-Match`."""
    described = service.get_network(context.database, network)
    response.headers["etag"] = f'"{described.version}"'
    return described


@router.delete("/{network}", status_code=HTTPStatus.NO_CONTENT)
async def delete_network(target: WriteTarget, context: Context) -> None:
    """Remove a network with all its runs."""
    version = target.expected_version
    await context.heavy(lambda: service.delete_network(target.database, target.network, expected_version=version))
    context.wake_workers(to_sweep=True)


@router.post("/{network}/objects/{type}", openapi_extra=_OBJECTS)
async def put_objects(
    target: WriteTarget, type_name: TypeName, query: Annotated[ObjectFileQuery, Query()], request: Request
) -> Write:
    """Create or update objects. A field that is left out keeps its value."""
    return await with_upload(request, query, lambda _, file: writes.put_objects(target, type_name, file, query))


@router.get("/{network}/objects/{type}", response_model=Page[Object], responses=FILE_RESPONSES)
def list_objects(
    network: NetworkName, type_name: TypeName, query: Annotated[ObjectSearchQuery, Query()], context: Context
) -> Response:
    opened = service.reading(context.database, network)
    return rows_response(opened, lambda data: rows.list_objects(data, type_name, query.id, query.q), query, type_name)


@router.post("/{network}/objects/{type}/delete", openapi_extra=_IDS)
async def delete_objects(
    target: WriteTarget, type_name: TypeName, query: Annotated[FileQuery, Query()], request: Request
) -> Write:
    """Remove objects with their links and labels."""
    return await with_upload(request, query, lambda _, file: writes.delete_objects(target, type_name, file))


@router.post("/{network}/links/{relation}", openapi_extra=_LINKS)
async def put_links(
    target: WriteTarget, relation: RelationName, query: Annotated[LinkFileQuery, Query()], request: Request
) -> Write:
    """Create links or replace their weights; weight 0 removes a link. Types and objects are created as needed."""
    return await with_upload(request, query, lambda _, file: writes.put_links(target, relation, file, query))


@router.get("/{network}/links/{relation}", response_model=Page[Link], responses=FILE_RESPONSES)
def list_links(
    network: NetworkName, relation: RelationName, query: Annotated[RowsQuery, Query()], context: Context
) -> Response:
    opened = service.reading(context.database, network)
    return rows_response(opened, lambda data: rows.list_links(data, relation), query, relation)


@router.post("/{network}/links/{relation}/delete", openapi_extra=_LINK_ENDS)
async def delete_links(
    target: WriteTarget, relation: RelationName, query: Annotated[LinkEndsQuery, Query()], request: Request
) -> Write:
    return await with_upload(request, query, lambda _, file: writes.delete_links(target, relation, file, query))


@router.post("/{network}/links/{relation}/from-vectors")
async def link_vectors(
    target: WriteTarget,
    relation: RelationName,
    query: Annotated[VectorsQuery, Query()],
    context: Context,
    options: PointOptions | None = None,
) -> VectorLinks:
    """Make a relation from the vectors of a type. Links that the relation had before are replaced."""
    return await context.heavy(lambda: writes.link_vectors(target, relation, query.type, options or PointOptions()))


@router.delete("/{network}/links/{relation}")
async def delete_relation(target: WriteTarget, relation: RelationName, context: Context) -> Write:
    """Remove a relation with all its links. Its objects stay."""
    return await context.heavy(lambda: writes.apply(target, lambda data: links.delete_relation(data, relation)))


@router.post("/{network}/labels/{type}", openapi_extra=_LABELS)
async def put_labels(
    target: WriteTarget, type_name: TypeName, query: Annotated[FileQuery, Query()], request: Request
) -> Write:
    """Set known labels; an empty one makes its object unlabelled. The type and objects are created as needed."""
    return await with_upload(request, query, lambda _, file: writes.put_labels(target, type_name, file))


@router.get("/{network}/labels/{type}", response_model=Page[Label], responses=FILE_RESPONSES)
def list_labels(
    network: NetworkName, type_name: TypeName, query: Annotated[ObjectsQuery, Query()], context: Context
) -> Response:
    opened = service.reading(context.database, network)
    return rows_response(opened, lambda data: rows.list_labels(data, type_name, query.id), query, type_name)


@router.post("/{network}/labels/{type}/delete", openapi_extra=_IDS)
async def delete_labels(
    target: WriteTarget, type_name: TypeName, query: Annotated[FileQuery, Query()], request: Request
) -> Write:
    """Remove the labels of objects. The objects stay."""
    return await with_upload(request, query, lambda _, file: writes.delete_labels(target, type_name, file))
