"""Routes for whatever supervises the service."""

from typing import Literal

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest

from hinlabel.api.context import Context
from hinlabel.errors import UnavailableError
from hinlabel.runs.queue import count_runs, oldest_wait_seconds
from hinlabel.schemas import Reply
from hinlabel.worker.presence import count_workers

router = APIRouter(tags=["health"])


class Health(Reply):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    n_workers: int


@router.get("/healthz")
async def check_health() -> Health:
    """Answers as long as the process lives."""
    return Health()


@router.get("/readyz")
def check_readiness(context: Context) -> Readiness:
    """Answers 200 when the database can be read and some worker is ready; else 503, with the reason."""
    n_workers = count_workers(context.database)
    if context.workers and not any(worker.is_ready for worker in context.workers):
        raise UnavailableError("The workers are still starting. The first start after an install compiles the solver.")
    if n_workers == 0:
        raise UnavailableError("No worker is alive, so runs will wait in the queue. Start `hinlabel worker`.")
    return Readiness(n_workers=n_workers)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def show_metrics(context: Context) -> Response:
    """Prometheus metrics: this process's requests, and the whole service's queue and workers."""
    shared = CollectorRegistry()
    runs = Gauge("hinlabel_runs", "Stored runs.", ["status"], registry=shared)
    for status, count in count_runs(context.database).items():
        runs.labels(status).set(count)
    Gauge("hinlabel_workers", "Live workers.", registry=shared).set(count_workers(context.database))
    wait = Gauge("hinlabel_queue_wait_seconds", "The age of the oldest queued run.", registry=shared)
    wait.set(oldest_wait_seconds(context.database))
    return Response(generate_latest(context.metrics) + generate_latest(shared), media_type=CONTENT_TYPE_LATEST)
