"""Backups. A backup is a SQLite database, so restoring one into PostgreSQL is also how a service moves there."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, func, insert, select

from hinlabel.db.database import Database
from hinlabel.db.migrate import migrate
from hinlabel.db.tables import api_keys, networks, placements, runs, segments
from hinlabel.errors import ConflictError, InvalidDataError

_TABLES = (networks, runs, segments, placements, api_keys)
_ROWS_PER_BATCH = 200


def back_up(database: Database, path: Path) -> None:
    """Copy one moment of a database, which may be in use. The file appears only once it is whole."""
    if path.exists():
        raise ConflictError(f"{path} exists already. Choose another name, or remove it.")
    with TemporaryDirectory(dir=path.parent, prefix=".hinlabel-") as folder:
        partial = Path(folder) / "backup.db"
        with closing(Database(f"sqlite:///{partial}")) as backup:
            migrate(backup)
            _copy(database, backup)
        with closing(sqlite3.connect(partial)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")  # one plain file, which opens on read-only storage too
        partial.chmod(0o600)
        partial.replace(path)


def restore(path: Path, database: Database) -> None:
    """Copy a backup, or a service's own SQLite file, into an empty database, all or nothing."""
    with _migrated_copy(path) as backup:
        _copy(backup, database)


@contextmanager
def _migrated_copy(path: Path) -> Iterator[Database]:
    """The file may have an older format, and must not be changed."""
    with TemporaryDirectory(prefix="hinlabel-") as folder:
        copy = Path(folder) / "backup.db"
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source:
                source.execute("SELECT version_num FROM alembic_version, segments LIMIT 1")
                with closing(sqlite3.connect(copy)) as target:
                    source.backup(target)
        except sqlite3.DatabaseError as error:
            raise InvalidDataError(f"{path} cannot be read as a backup of hinlabel: {error}.") from None
        with closing(Database(f"sqlite:///{copy}")) as backup:
            migrate(backup)
            yield backup


def _copy(source: Database, target: Database) -> None:
    with source.reading() as reader, target.writing() as writer:
        if any(writer.execute(select(table).limit(1)).first() for table in (networks, api_keys)):
            raise ConflictError("The database holds networks or keys already. Restore into an empty one.")
        for table in _TABLES:
            rows = reader.execute(select(table), execution_options={"yield_per": _ROWS_PER_BATCH}).mappings()
            for batch in rows.partitions():
                writer.execute(insert(table), list(map(dict, batch)))
        if not target.is_sqlite:
            _continue_sequences(writer)


def _continue_sequences(connection: Connection) -> None:
    for table in (networks, runs):
        sequence = func.pg_get_serial_sequence(table.name, "id")
        connection.execute(select(func.setval(sequence, func.coalesce(func.max(table.c.id), 0) + 1, False)))
