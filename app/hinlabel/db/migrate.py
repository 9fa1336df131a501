"""Brings a database to the current storage format."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from hinlabel.db.database import Database
from hinlabel.errors import ConflictError

_MIGRATION_LOCK = 0


def alembic_config() -> Config:
    package = Path(__file__).parents[1]
    installed, in_checkout = package / "migrations", package.parents[1] / "migrations"
    config = Config()
    config.set_main_option("script_location", str(installed if installed.exists() else in_checkout).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """Apply the missing migrations in one transaction. Processes that start together take turns."""
    config = alembic_config()
    revisions = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with database.reading() as connection:
        current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in revisions:
        raise ConflictError(
            f"The database has storage format {current}, and this release knows up to {revisions[0]}. "
            "It was written by a newer release; upgrade hinlabel."
        )
    if current != revisions[0]:
        with database.lock(_MIGRATION_LOCK), database.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


@contextmanager
def opened_database(url: str) -> Iterator[Database]:
    with closing(Database(url)) as database:
        migrate(database)
        yield database
