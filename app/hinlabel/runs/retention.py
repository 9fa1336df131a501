"""Removes runs, and with them whatever of older versions only they still needed."""

from sqlalchemy import ColumnElement, Connection, delete, func, select

from hinlabel.db.database import Database
from hinlabel.db.segments import drop_unneeded
from hinlabel.db.tables import networks, placements, runs

_SECONDS_PER_DAY = 86_400


def remove_runs(connection: Connection, network_id: int, which: ColumnElement[bool]) -> None:
    # The network's row keeps a new run from being queued on a version while that version is being dropped.
    connection.execute(select(networks.c.id).where(networks.c.id == network_id).with_for_update(key_share=True))
    connection.execute(delete(runs).where(runs.c.network_id == network_id, which))
    drop_unneeded(connection, placements.c.network_id == network_id)


def remove_old_runs(database: Database, keep_days: float) -> None:
    """Remove the runs that ended longer ago than that, but never a network's newest that succeeded."""
    others = runs.alias()
    newest = select(func.max(others.c.id)).where(others.c.status == "succeeded").group_by(others.c.network_id)
    is_old = (runs.c.finished_at < database.now - keep_days * _SECONDS_PER_DAY) & runs.c.id.not_in(newest)
    with database.reading() as connection:
        network_ids = connection.scalars(select(runs.c.network_id).where(is_old).distinct()).all()
    for network_id in network_ids:
        with database.writing() as connection:
            remove_runs(connection, network_id, is_old)
