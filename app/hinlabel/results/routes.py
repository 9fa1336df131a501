"""Routes for results."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from hinlabel.api.context import Context, NetworkName, RunName, TypeName
from hinlabel.api.replies import FILE_RESPONSES, rows_response
from hinlabel.results import service
from hinlabel.results.schemas import Item, ResultQuery
from hinlabel.schemas import Page

router = APIRouter(prefix="/{network}/runs/{run}", tags=["results"])


@router.get("/results/{type}", response_model=Page[Item], responses=FILE_RESPONSES)
def list_results(
    network: NetworkName, run: RunName, type_name: TypeName, query: Annotated[ResultQuery, Query()], context: Context
) -> Response:
    """Read the result for each object of a type: a page at a time, or all as one file."""
    opened = service.reading_result(context.database, network, run)
    return rows_response(opened, lambda result: service.list_results(result, type_name, query), query, type_name)
