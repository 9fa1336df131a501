"""Routes for whatever supervises the service."""

from typing import Literal

from fastapi import APIRouter
from sqlalchemy import select

from hinlabel.api.context import Context
from hinlabel.db.tables import networks
from hinlabel.errors import UnavailableError
from hinlabel.schemas import Reply

router = APIRouter(tags=["health"])


class Health(Reply):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def check_health() -> Health:
    """Answers as long as the process lives."""
    return Health()


@router.get("/readyz")
def check_readiness(context: Context) -> Health:
    """Answers 200 when the database can be read and this process has a worker ready, if it has any; else 503."""
    with context.database.reading() as connection:
        connection.execute(select(networks.c.id).limit(1))
    if context.workers and not any(worker.is_ready for worker in context.workers):
        raise UnavailableError("The workers are still starting. The first start after an install compiles the solver.")
    return Health()
