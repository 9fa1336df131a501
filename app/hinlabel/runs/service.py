"""Starts, finds, cancels and deletes runs."""

import hashlib
import json
from typing import Any

from sqlalchemy import Connection, Executable, Row, bindparam, func, insert, select, update

from hinlabel.db.database import Database
from hinlabel.db.tables import networks, runs
from hinlabel.errors import ConflictError, InvalidRequestError, RunNotFoundError, TooLargeError, TooManyRequestsError
from hinlabel.limits import DEFAULT_LIMITS, Limits
from hinlabel.methods import dispatch
from hinlabel.methods.options import TUNE, AutoOptions, MethodOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.service import find_network
from hinlabel.paging import Window
from hinlabel.runs.engines import Capacity
from hinlabel.runs.memory import estimate_memory_bytes
from hinlabel.runs.retention import remove_runs
from hinlabel.runs.schemas import OPEN_STATUSES, Estimate, Run
from hinlabel.schemas import Page

LATEST = "latest"

_SHOWN = [column for column in runs.c if column.name != "request"]
_IN_NETWORK = select(*_SHOWN).join(networks).where(networks.c.name == bindparam("network"))
_BY_ID = _IN_NETWORK.where(runs.c.id == bindparam("run_id"))
_LATEST = _IN_NETWORK.where(runs.c.status == "succeeded").order_by(runs.c.id.desc()).limit(1)
_IDENTITY = (runs.c.id, runs.c.created_at, runs.c.finished_at)
_IDENTITY_BY_ID, _LATEST_IDENTITY = (query.with_only_columns(*_IDENTITY) for query in (_BY_ID, _LATEST))


def start_run(
    database: Database,
    network: str,
    options: MethodOptions,
    *,
    limits: Limits = DEFAULT_LIMITS,
    capacity: Capacity | None = None,
    idempotency_key: str | None = None,
) -> Run:
    """Queue a run on the network's current version, which is then kept for as long as the run is.

    An idempotency key that this network has seen gives the run that it first started.
    """
    digest = idempotency_key and hashlib.sha256(json.dumps(options.model_dump(), sort_keys=True).encode()).hexdigest()
    with database.writing() as connection:
        stored = find_network(connection, network, for_update=True)
        if idempotency_key and (earlier := _started_by(connection, stored.id, idempotency_key, digest)):
            return describe(network, earlier)
        catalog = Catalog.model_validate(stored.catalog)
        parameters = _resolve(connection, network, options, catalog)
        engine = (capacity or Capacity()).choose_engine(parameters, catalog)
        n_queued = connection.scalar(select(func.count()).where(runs.c.status == "queued")) or 0
        if n_queued >= limits.max_queued_runs:
            raise TooManyRequestsError(f"{n_queued:,} runs are queued, which is the limit. Wait, or cancel some.")
        queue = insert(runs).values(
            network_id=stored.id,
            network_version=stored.version,
            catalog=stored.catalog,
            parameters=parameters.shown() | {"engine": engine},
            request=parameters.model_dump(mode="json"),
            idempotency_key=idempotency_key,
            request_digest=digest,
            status="queued",
            progress=0,
            attempt=0,
            created_at=database.now,
        )
        return describe(network, connection.execute(queue.returning(*_SHOWN)).one())


def estimate_run(database: Database, network: str, options: MethodOptions, capacity: Capacity) -> Estimate:
    with database.reading() as connection:
        catalog = Catalog.model_validate(find_network(connection, network).catalog)
        options = _resolve(connection, network, options, catalog)
    try:
        engine = capacity.choose_engine(options, catalog)
    except TooLargeError:
        engine = None
    return Estimate(
        memory_bytes=estimate_memory_bytes(options, catalog),
        limit_bytes=capacity.memory_bytes,
        fits=None if capacity.memory_bytes is None else capacity.fits(options, catalog),
        engine=engine,
    )


def get_run(database: Database, network: str, run: str) -> Run:
    with database.reading() as connection:
        return describe(network, find_run(connection, network, run))


def list_runs(database: Database, network: str, window: Window) -> Page[Run]:
    """List runs, the newest first."""
    with database.reading() as connection:
        query = select(*_SHOWN).where(runs.c.network_id == find_network(connection, network).id)
        if window.start:
            query = query.where(runs.c.id <= window.start)
        rows = connection.execute(query.order_by(runs.c.id.desc()).limit(window.limit + 1)).all()
    next_cursor = str(rows[-1].id) if len(rows) > window.limit else None
    return Page(items=[describe(network, row) for row in rows[: window.limit]], next_cursor=next_cursor)


def cancel_run(database: Database, network: str, run: str) -> Run:
    """Cancel a run that has not ended. Its worker notices at the next heartbeat, and can no longer publish."""
    with database.writing() as connection:
        run_id = find_run(connection, network, run).id
        cancel = update(runs).where(runs.c.id == run_id, runs.c.status.in_(OPEN_STATUSES))
        connection.execute(cancel.values(status="cancelled", finished_at=database.now))
        row = find_run(connection, network, str(run_id))
    if row.status != "cancelled":
        raise ConflictError(f"Run {run_id} has already {row.status}, so it cannot be cancelled. It can be deleted.")
    return describe(network, row)


def delete_run(database: Database, network: str, run: str) -> None:
    with database.writing() as connection:
        row = find_run(connection, network, run)
        remove_runs(connection, row.network_id, runs.c.id == row.id)


def find_run(connection: Connection, network: str, run: str) -> Row[Any]:
    """Find a run by its id, or the newest that succeeded."""
    return _find(connection, _LATEST if run == LATEST else _BY_ID, network, run)


def identify_run(connection: Connection, network: str, run: str) -> tuple[Any, ...]:
    """What tells a run that has ended from any other. Its id alone could come again in a restored database."""
    return tuple(_find(connection, _LATEST_IDENTITY if run == LATEST else _IDENTITY_BY_ID, network, run))


def _find(connection: Connection, query: Executable, network: str, run: str) -> Row[Any]:
    run_id = int(run) if run.isascii() and run.isdecimal() and len(run) < 19 else 0
    row = connection.execute(query, {"network": network, "run_id": run_id}).first()
    if row is not None:
        return row
    find_network(connection, network)
    if run == LATEST:
        raise RunNotFoundError(f"No run of {network!r} has succeeded yet. Start one, and wait for it to end.")
    raise RunNotFoundError(f"No run {run!r} in {network!r}. GET /v1/networks/{network}/runs lists them.")


def _started_by(connection: Connection, network_id: int, idempotency_key: str, digest: str | None) -> Row[Any] | None:
    query = select(*_SHOWN).where(runs.c.network_id == network_id, runs.c.idempotency_key == idempotency_key)
    row = connection.execute(query).first()
    if row and row.request_digest != digest:
        raise InvalidRequestError(f"This Idempotency-Key started run {row.id}, with other options. Use a new key.")
    return row


def _resolve(connection: Connection, network: str, options: MethodOptions, catalog: Catalog) -> MethodOptions:
    if isinstance(options, AutoOptions) and options.settings_from not in (None, TUNE):
        options = _with_settings(options, describe(network, find_run(connection, network, str(options.settings_from))))
    return dispatch.resolve(options, catalog)


def _with_settings(options: AutoOptions, earlier: Run) -> AutoOptions:
    if options.settings is not None:
        raise InvalidRequestError("Give settings or settings_from, not both.")
    if earlier.diagnostics is None or earlier.diagnostics.settings is None:
        raise InvalidRequestError(f"Run {earlier.id} learned no settings. Name a run of auto that succeeded.")
    return options.model_copy(update={"settings": earlier.diagnostics.settings, "settings_from": earlier.id})


def describe(network: str, row: Row[Any]) -> Run:
    fields = {"id": str(row.id), "network": network, "n_starts": row.attempt, "warnings": row.warnings or []}
    return Run.model_validate(row._asdict() | fields)
