"""The queue, as workers see it. A run's row is its job.

A worker holds a run under a lease, which it renews while it lives. Each claim raises the run's attempt number, and
every later update names that number, so a worker that froze and lost its lease can change nothing.
"""

from dataclasses import dataclass
from typing import Any, get_args

from sqlalchemy import Connection, func, select, update

from hinlabel.db.database import Database
from hinlabel.db.tables import runs
from hinlabel.errors import HinlabelError, RunFailedError
from hinlabel.runs.schemas import RunStatus
from hinlabel.schemas import Problem

MAX_STARTS = 3


@dataclass(frozen=True)
class Claim:
    run_id: int
    attempt: int


def claim_next(database: Database, lease_seconds: float) -> Claim | None:
    """Take the oldest run that is queued or whose worker is gone."""
    is_abandoned = (runs.c.status == "running") & (runs.c.lease_until < database.now)
    is_free = (runs.c.status == "queued") | is_abandoned
    with database.reading() as connection:
        if connection.scalar(select(runs.c.id).where(is_free).limit(1)) is None:
            return None
    gave_up = RunFailedError(f"The run's worker died {MAX_STARTS} times, most likely for lack of memory.")
    oldest = select(runs.c.id).where(is_free, runs.c.attempt < MAX_STARTS).order_by(runs.c.id).limit(1)
    take = update(runs).where(runs.c.id == oldest.with_for_update(skip_locked=True).correlate(None).scalar_subquery())
    take = take.values(
        status="running",
        attempt=runs.c.attempt + 1,
        progress=0,
        started_at=database.now,
        lease_until=database.now + lease_seconds,
    )
    with database.writing() as connection:
        hopeless = update(runs).where(is_abandoned, runs.c.attempt >= MAX_STARTS)
        connection.execute(hopeless.values(_failure(database, gave_up)))
        row = connection.execute(take.returning(runs.c.id, runs.c.attempt)).first()
    return Claim(row.id, row.attempt) if row else None


def renew(database: Database, claim: Claim, lease_seconds: float, progress: float) -> bool:
    """Extend the lease. False means that the run was cancelled, deleted or taken over."""
    return _update(database, claim, {"lease_until": database.now + lease_seconds, "progress": progress})


def abandon(database: Database, claim: Claim) -> None:
    """End the lease at once, because the process that held the run has died."""
    _update(database, claim, {"lease_until": 0})


def give_back(database: Database, claim: Claim) -> None:
    """Queue the run again as if this start had not happened. The process that held it must be dead."""
    _update(database, claim, {"status": "queued", "attempt": claim.attempt - 1, "progress": 0, "started_at": None})


def fail(database: Database, claim: Claim, error: HinlabelError) -> None:
    _update(database, claim, _failure(database, error))


def count_runs(database: Database) -> dict[str, int]:
    with database.reading() as connection:
        counts = connection.execute(select(runs.c.status, func.count()).group_by(runs.c.status)).all()
    return dict.fromkeys(get_args(RunStatus), 0) | dict(counts)


def oldest_wait_seconds(database: Database) -> float:
    with database.reading() as connection:
        return (
            connection.scalar(select(database.now - func.min(runs.c.created_at)).where(runs.c.status == "queued")) or 0
        )


def update_if_held(connection: Connection, claim: Claim, values: dict[str, Any]) -> bool:
    is_held = (runs.c.id == claim.run_id) & (runs.c.attempt == claim.attempt) & (runs.c.status == "running")
    return connection.execute(update(runs).where(is_held).values(values)).rowcount == 1


def _update(database: Database, claim: Claim, values: dict[str, Any]) -> bool:
    with database.writing() as connection:
        return update_if_held(connection, claim, values)


def _failure(database: Database, error: HinlabelError) -> dict[str, Any]:
    return {"status": "failed", "error": Problem.of(error).model_dump(), "finished_at": database.now}
