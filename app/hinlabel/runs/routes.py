"""Routes for runs."""

import time
from http import HTTPStatus
from typing import Annotated

import anyio
from fastapi import APIRouter, Body, Query, Response
from fastapi.concurrency import run_in_threadpool

from hinlabel.api.context import Context, NetworkName, RunName
from hinlabel.db.database import Database
from hinlabel.methods.options import RunRequest, parse_options
from hinlabel.paging import Window
from hinlabel.runs import service
from hinlabel.runs.schemas import Run, WaitQuery
from hinlabel.schemas import Page, PageQuery

router = APIRouter(prefix="/{network}/runs", tags=["runs"])

_EXAMPLES = [{}, {"method": "gnetmine", "relation_weights": {"paper-author": 0.4}, "decision": "argmax"}]


@router.post("", status_code=HTTPStatus.ACCEPTED, responses={HTTPStatus.OK: {"model": Run}})
async def start_run(
    network: NetworkName,
    query: Annotated[WaitQuery, Query()],
    context: Context,
    response: Response,
    options: Annotated[RunRequest | None, Body(examples=_EXAMPLES)] = None,
) -> Run:
    """Queue a run on the network's current version. The answer is 202, or 200 if it ended within `wait`."""
    run = await run_in_threadpool(service.start_run, context.database, network, options or parse_options({}))
    context.wake_workers()
    run = await _await_end(context.database, run, query.wait)
    response.status_code = HTTPStatus.OK if run.is_over else HTTPStatus.ACCEPTED
    return run


@router.get("")
def list_runs(network: NetworkName, query: Annotated[PageQuery, Query()], context: Context) -> Page[Run]:
    """List the network's runs, the newest first."""
    return service.list_runs(context.database, network, Window.at(query.cursor, query.limit))


@router.get("/{run}")
async def get_run(network: NetworkName, run: RunName, query: Annotated[WaitQuery, Query()], context: Context) -> Run:
    """Show a run, after waiting up to `wait` seconds for it to end."""
    found = await run_in_threadpool(service.get_run, context.database, network, run)
    return await _await_end(context.database, found, query.wait)


@router.post("/{run}/cancel")
def cancel_run(network: NetworkName, run: RunName, context: Context) -> Run:
    """Cancel a run that is queued or running. Repeating this is harmless."""
    return service.cancel_run(context.database, network, run)


@router.delete("/{run}", status_code=HTTPStatus.NO_CONTENT)
def delete_run(network: NetworkName, run: RunName, context: Context) -> None:
    """Remove a run and its results, stopping it if need be."""
    service.delete_run(context.database, network, run)
    context.wake_workers(to_sweep=True)


async def _await_end(database: Database, run: Run, wait_seconds: float) -> Run:
    """Poll without holding a thread. The pause grows with the wait, so the answer is at most a twentieth late."""
    began = time.monotonic()
    while not run.is_over and (waited := time.monotonic() - began) < wait_seconds:
        await anyio.sleep(min(0.005 + waited / 20, 0.25, wait_seconds - waited))
        run = await run_in_threadpool(service.get_run, database, run.network, run.id)
    return run
