"""Routes for runs."""

import time
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import Annotated

import anyio
from fastapi import APIRouter, Body, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from hinlabel.api.context import Context, NetworkName, RunName
from hinlabel.db.database import Database
from hinlabel.errors import HinlabelError
from hinlabel.methods.options import RunRequest, parse_options
from hinlabel.paging import Window
from hinlabel.runs import service
from hinlabel.runs.engines import Capacity
from hinlabel.runs.schemas import Estimate, Run, WaitQuery
from hinlabel.schemas import Page, PageQuery, Problem

router = APIRouter(prefix="/{network}", tags=["runs"])

_EVENT_STREAM = "text/event-stream"
_EVENT_SECONDS = 0.2
_KEEP_ALIVE_SECONDS = 15
_IDEMPOTENCY_KEY = Header(pattern="^[ -~]{1,255}$", description="Sent again, it gives the run that it first started.")
_EXAMPLES = [{}, {"method": "gnetmine", "relation_weights": {"paper-author": 0.4}, "decision": "argmax"}]


@router.post("/runs", status_code=HTTPStatus.ACCEPTED, responses={HTTPStatus.OK: {"model": Run}})
async def start_run(
    network: NetworkName,
    query: Annotated[WaitQuery, Query()],
    context: Context,
    response: Response,
    options: Annotated[RunRequest | None, Body(examples=_EXAMPLES)] = None,
    idempotency_key: Annotated[str | None, _IDEMPOTENCY_KEY] = None,
) -> Run:
    """Queue a run on the network's current version. The answer is 202, or 200 if it ended within `wait`."""
    run = await run_in_threadpool(
        service.start_run,
        context.database,
        network,
        options or parse_options({}),
        limits=context.settings,
        capacity=Capacity.seen_by_api(context.settings),
        idempotency_key=idempotency_key,
    )
    context.wake_workers()
    run = await _await_end(context.database, run, query.wait)
    response.status_code = HTTPStatus.OK if run.is_over else HTTPStatus.ACCEPTED
    return run


@router.post("/estimates")
def estimate_run(
    network: NetworkName, context: Context, options: Annotated[RunRequest | None, Body(examples=_EXAMPLES)] = None
) -> Estimate:
    """Check a run request and estimate its memory, without queueing it."""
    capacity = Capacity.seen_by_api(context.settings)
    return service.estimate_run(context.database, network, options or parse_options({}), capacity)


@router.get("/runs")
def list_runs(network: NetworkName, query: Annotated[PageQuery, Query()], context: Context) -> Page[Run]:
    """List the network's runs, the newest first."""
    return service.list_runs(context.database, network, Window.at(query.cursor, query.limit))


@router.get("/runs/{run}")
async def get_run(network: NetworkName, run: RunName, query: Annotated[WaitQuery, Query()], context: Context) -> Run:
    """Show a run, after waiting up to `wait` seconds for it to end."""
    found = await run_in_threadpool(service.get_run, context.database, network, run)
    return await _await_end(context.database, found, query.wait)


@router.get("/runs/{run}/events", response_class=Response, responses={200: {"content": {_EVENT_STREAM: {}}}})
def follow_run(network: NetworkName, run: RunName, context: Context) -> Response:
    """Follow a run as server-sent events. Each holds the run as JSON, and the last is the one in which it has ended."""
    events = _events(context.database, service.get_run(context.database, network, run))
    return StreamingResponse(events, media_type=_EVENT_STREAM, headers={"cache-control": "no-store"})


@router.post("/runs/{run}/cancel")
def cancel_run(network: NetworkName, run: RunName, context: Context) -> Run:
    """Cancel a run that is queued or running. Repeating this is harmless."""
    return service.cancel_run(context.database, network, run)


@router.delete("/runs/{run}", status_code=HTTPStatus.NO_CONTENT)
def delete_run(network: NetworkName, run: RunName, context: Context) -> None:
    """Remove a run and its results, stopping it if need be."""
    service.delete_run(context.database, network, run)
    context.wake_workers(to_sweep=True)


async def _events(database: Database, run: Run) -> AsyncIterator[str]:
    sent, sent_at = None, 0.0
    while True:
        if run != sent or time.monotonic() - sent_at > _KEEP_ALIVE_SECONDS:
            yield f"data: {run.model_dump_json()}\n\n"
            sent, sent_at = run, time.monotonic()
        if run.is_over:
            return
        try:
            run = await _await_end(database, run, _EVENT_SECONDS)
        except HinlabelError as error:
            yield f"event: problem\ndata: {Problem.of(error).model_dump_json()}\n\n"
            return


async def _await_end(database: Database, run: Run, wait_seconds: float) -> Run:
    """Poll without holding a thread. The pause grows with the wait, so the answer is at most a twentieth late."""
    began = time.monotonic()
    while not run.is_over and (waited := time.monotonic() - began) < wait_seconds:
        await anyio.sleep(min(0.005 + waited / 20, 0.25, wait_seconds - waited))
        run = await run_in_threadpool(service.get_run, database, run.network, run.id)
    return run
