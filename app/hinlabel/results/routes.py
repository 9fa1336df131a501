"""Routes for results."""

from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from hinlabel.api.context import Context, NetworkName, RunName, TypeName
from hinlabel.api.direct import DirectRoute
from hinlabel.api.replies import FILE_RESPONSES, rows_response
from hinlabel.api.uploads import rows_body, with_upload
from hinlabel.db.database import Database
from hinlabel.db.segments import NotInMemoryError
from hinlabel.formats.tables import read_labels
from hinlabel.formats.upload import Upload
from hinlabel.networks.schemas import FileQuery, Label
from hinlabel.results import service
from hinlabel.results.schemas import Item, ResultQuery, SpectralItem, TruthEvaluation
from hinlabel.results.scoring import score_result
from hinlabel.schemas import Page

router = APIRouter(prefix="/{network}/runs/{run}", tags=["results"], route_class=DirectRoute)


@router.get(
    "/results/{type}",
    response_model=Page[Item] | Page[SpectralItem],
    responses=FILE_RESPONSES | {304: {"description": "Not modified."}},
)
async def list_results(
    network: NetworkName,
    run: RunName,
    type_name: TypeName,
    query: Annotated[ResultQuery, Query()],
    request: Request,
    context: Context,
) -> Response:
    """Read the result for each object of a type: a page at a time, or all as one file.

    The ETag stands for the run, so with `If-None-Match` the answer is 304 until `latest` is another run.
    """

    def respond(opened: AbstractContextManager[service.Result]) -> Response:
        with ExitStack() as stack:
            result = stack.enter_context(opened)
            listing, etag = service.list_results(result, type_name, query), result.etag
            if etag in request.headers.get("if-none-match", ""):
                response = Response(status_code=HTTPStatus.NOT_MODIFIED)
            else:
                response = rows_response(stack.pop_all(), lambda _: listing, query, type_name)
        response.raw_headers += [(b"etag", etag.encode()), (b"cache-control", b"private, no-cache")]
        return response

    if service.is_brief(query) and not context.is_busy:
        with suppress(NotInMemoryError):  # the hop to a thread would take longer than the answer
            return respond(nullcontext(service.remembered_result(context.database, network, run)))
    on_thread = context.quick if query.format == "json" and query.q is None else context.heavy
    return await on_thread(lambda: respond(service.reading_result(context.database, network, run)))


@router.post("/evaluations/{type}", openapi_extra=rows_body(Label, [{"id": "a1", "label": "db"}]))
async def evaluate_results(
    network: NetworkName, run: RunName, type_name: TypeName, query: Annotated[FileQuery, Query()], request: Request
) -> TruthEvaluation:
    """Score the results of a type against a table of true labels, which is not stored."""

    def evaluate(database: Database, upload: Upload) -> TruthEvaluation:
        truth = read_labels(upload, type_name)
        with service.reading_result(database, network, run) as result:
            return score_result(result, type_name, truth)

    return await with_upload(request, query, evaluate)
