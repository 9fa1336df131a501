"""Starts, finds, cancels and deletes runs."""

from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from hinlabel.db.database import Database
from hinlabel.db.segments import drop_unneeded
from hinlabel.db.tables import networks, placements, runs
from hinlabel.errors import ConflictError, InvalidRequestError, RunNotFoundError
from hinlabel.methods import dispatch
from hinlabel.methods.options import AutoOptions, MethodOptions
from hinlabel.networks.catalog import Catalog
from hinlabel.networks.service import find_network
from hinlabel.paging import Window
from hinlabel.runs.schemas import OPEN_STATUSES, Run
from hinlabel.schemas import Page

LATEST = "latest"

_SHOWN = [column for column in runs.c if column.name != "request"]
_IN_NETWORK = select(*_SHOWN).join(networks).where(networks.c.name == bindparam("network"))
_BY_ID = _IN_NETWORK.where(runs.c.id == bindparam("run_id"))
_LATEST = _IN_NETWORK.where(runs.c.status == "succeeded").order_by(runs.c.id.desc()).limit(1)


def start_run(database: Database, network: str, options: MethodOptions) -> Run:
    """Queue a run on the network's current version, which is then kept for as long as the run is."""
    with database.writing() as connection:
        stored = find_network(connection, network, for_update=True)
        if isinstance(options, AutoOptions) and options.settings_from is not None:
            options = _with_settings(options, describe(network, find_run(connection, network, options.settings_from)))
        parameters = dispatch.resolve(options, Catalog.model_validate(stored.catalog))
        queue = insert(runs).values(
            network_id=stored.id,
            network_version=stored.version,
            catalog=stored.catalog,
            parameters=parameters.shown(),
            request=parameters.model_dump(mode="json"),
            status="queued",
            progress=0,
            attempt=0,
            created_at=database.now,
        )
        return describe(network, connection.execute(queue.returning(*_SHOWN)).one())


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
    """Remove a run with its results, and whatever of older versions only it still needed."""
    with database.writing() as connection:
        network_id = find_network(connection, network, for_update=True).id
        connection.execute(delete(runs).where(runs.c.id == find_run(connection, network, run).id))
        drop_unneeded(connection, placements.c.network_id == network_id)


def find_run(connection: Connection, network: str, run: str) -> Row[Any]:
    """Find a run by its id, or the newest that succeeded."""
    run_id = int(run) if run.isascii() and run.isdecimal() and len(run) < 19 else 0
    row = connection.execute(_LATEST if run == LATEST else _BY_ID, {"network": network, "run_id": run_id}).first()
    if row is not None:
        return row
    find_network(connection, network)
    if run == LATEST:
        raise RunNotFoundError(f"No run of {network!r} has succeeded yet. Start one, and wait for it to end.")
    raise RunNotFoundError(f"No run {run!r} in {network!r}. GET /v1/networks/{network}/runs lists them.")


def _with_settings(options: AutoOptions, earlier: Run) -> AutoOptions:
    if options.settings is not None:
        raise InvalidRequestError("Give settings or settings_from, not both.")
    if earlier.diagnostics is None or earlier.diagnostics.settings is None:
        raise InvalidRequestError(f"Run {earlier.id} learned no settings. Name a run of auto that succeeded.")
    return options.model_copy(update={"settings": earlier.diagnostics.settings, "settings_from": earlier.id})


def describe(network: str, row: Row[Any]) -> Run:
    fields = {"id": str(row.id), "network": network, "n_starts": row.attempt, "warnings": row.warnings or []}
    return Run.model_validate(row._asdict() | fields)
