"""Which workers are alive, for readiness and the metrics."""

import secrets
import time

from sqlalchemy import delete, func, insert, select

from hinlabel.db.database import Database
from hinlabel.db.tables import workers


class Presence:
    """One worker's row, which lapses unless it is renewed."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease_seconds = lease_seconds
        self._id = secrets.token_hex(8)
        self._next_renewal = 0.0

    def renew(self) -> None:
        """Call this often; it writes only when a third of the lease has passed."""
        if time.monotonic() >= self._next_renewal:
            with self._database.writing() as connection:
                connection.execute(delete(workers).where(workers.c.id == self._id))
                until = self._database.now + self._lease_seconds
                connection.execute(insert(workers).values(id=self._id, alive_until=until))
            self._next_renewal = time.monotonic() + self._lease_seconds / 3

    def withdraw(self) -> None:
        """Remove this worker's row, and those of workers that died."""
        self._next_renewal = 0
        with self._database.writing() as connection:
            connection.execute(
                delete(workers).where((workers.c.id == self._id) | (workers.c.alive_until < self._database.now))
            )


def count_workers(database: Database) -> int:
    with database.reading() as connection:
        return (
            connection.scalar(select(func.count()).select_from(workers).where(workers.c.alive_until > database.now))
            or 0
        )
