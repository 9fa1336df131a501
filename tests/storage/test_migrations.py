import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from hinlabel.db.database import Database
from hinlabel.db.migrate import migrate
from hinlabel.db.tables import metadata
from hinlabel.errors import ConflictError, InvalidRequestError


def test_the_migrations_build_exactly_the_tables_of_the_code(database):
    with database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_release_is_refused(database):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(ConflictError, match="newer release"):
        migrate(database)


@pytest.mark.parametrize("url", ["mysql://user:secret@host/db", "secret", "sqlite://"])
def test_an_unusable_url_is_refused_without_being_shown(url):
    with pytest.raises(InvalidRequestError) as refusal:
        Database(url)

    assert "secret" not in str(refusal.value)
